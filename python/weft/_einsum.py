"""Einstein's summation, as a sequence of matrix products."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from weft._arguments import Array, Operand
from weft._dtypes import BOOL, promote, type_code
from weft._operands import binary, deliver
from weft._products import matmul
from weft._scalars import as_scalar
from weft._transfer import arrays_of, astype, converted
from weft._views import permute_dims, reshape, view

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"


class _Term(NamedTuple):
    """An array with a label for each axis, and none twice."""

    array: Array
    labels: str

    def arranged(self, order: str) -> Array:
        """Its axes in this order, with an extent of 1 for each label that it lacks."""
        x = permute_dims(self.array, [self.labels.index(c) for c in order if c in self.labels])
        extents = iter(x.shape)
        return reshape(x, [next(extents) if c in self.labels else 1 for c in order])

    def summed_to(self, kept: str) -> _Term:
        axes = [axis for axis, c in enumerate(self.labels) if c not in kept]
        if not axes:
            return self
        x = self.array
        total = x.any(axes) if x._type == BOOL else x.sum(axes, x.dtype)
        return _Term(total, "".join(c for c in self.labels if c in kept))


def _parsed(subscripts: str, arrays: list[Array]) -> tuple[list[str], str]:
    """Returns the labels of each operand and of the result. An ellipsis becomes digits."""
    text = subscripts.replace(" ", "")
    if not re.fullmatch(rf"{_TERM}(,{_TERM})*(->{_TERM})?", text):
        raise ValueError(f"{subscripts!r} is not letters, commas, ... and one ->")
    left, arrow, output = text.partition("->")
    terms = left.split(",")
    if len(terms) != len(arrays):
        raise ValueError(f"{subscripts!r} has {len(terms)} operands, but {len(arrays)} were given")
    inputs, broadcast = [], ""
    for number, (term, x) in enumerate(zip(terms, arrays, strict=True)):
        spare = x.ndim - len(term.replace("...", ""))
        if spare < 0 or (spare > 0 and "..." not in term):
            raise ValueError(f"operand {number} has {x.ndim} dimensions, but the labels {term!r}")
        digits = "".join(map(str, range(spare)))[::-1]
        inputs.append(term.replace("...", digits))
        broadcast = max(broadcast, digits, key=len)
    if not arrow:
        output = "..." + "".join(sorted(c for c in set(left) if c.isalpha() and left.count(c) == 1))
    if broadcast and "..." not in output:
        raise ValueError(f"the result of {subscripts!r} needs ... too")
    output = output.replace("...", broadcast)
    if len(set(output)) < len(output) or not set(output) <= set("".join(inputs)):
        raise ValueError(f"each label of the result of {subscripts!r} must be an operand's, once")
    return inputs, output


def _term_of(x: Array, labels: str, extents: dict[str, int]) -> _Term:
    """Takes diagonals, and drops the axes that are broadcast."""
    strides: dict[str, int] = {}
    for label, extent, stride in zip(labels, x.shape, x._strides, strict=True):
        if extent not in (1, extents[label]) or extent != x.shape[labels.index(label)]:
            raise ValueError(f"the axes that are labelled {label!r} have different extents")
        if extent == extents[label]:
            strides[label] = strides.get(label, 0) + stride
    return _Term(view(x, [extents[c] for c in strides], list(strides.values())), "".join(strides))


def _contracted(a: _Term, b: _Term, kept: str, extents: dict[str, int]) -> _Term:
    a, b = a.summed_to(kept + b.labels), b.summed_to(kept + a.labels)
    batch = "".join(c for c in a.labels if c in b.labels and c in kept)
    inner = "".join(c for c in a.labels if c not in kept)
    rows = "".join(c for c in a.labels if c not in b.labels)
    columns = "".join(c for c in b.labels if c not in a.labels)
    labels = batch + rows + columns
    if not inner:
        return _Term(binary("multiply", a.arranged(labels), b.arranged(labels)), labels)
    left, right = (
        reshape(term.arranged("".join(groups)), [math.prod(extents[c] for c in g) for g in groups])
        for term, groups in ((a, (batch, rows, inner)), (b, (batch, inner, columns)))
    )
    return _Term(reshape(matmul(left, right), [extents[c] for c in labels]), labels)


def einsum(
    subscripts: str,
    /,
    *operands: Operand,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    optimize: object = True,
) -> Array:
    """Sums products over the labels that the result lacks, as in `einsum("ij,jk->ik", a, b)`.

    Whatever `optimize` is, it takes first the pair of operands whose product is smallest.
    """
    if not isinstance(subscripts, str):
        raise TypeError(f"subscripts must be text, but is a {type(subscripts).__name__}")
    arrays = arrays_of(*operands)
    inputs, output = _parsed(subscripts, arrays)
    typed = [*arrays, out] if isinstance(out, Array) else arrays
    code = promote(*(x._type for x in typed)) if dtype is None else type_code(dtype)
    if dtype is not None and not all(np.can_cast(x.dtype, dtype) for x in arrays):
        raise TypeError(f"dtype is {np.dtype(dtype)}, which does not hold every operand")
    extents: dict[str, int] = {}
    for x, labels in zip(arrays, inputs, strict=True):
        extents |= {c: n for c, n in zip(labels, x.shape, strict=True) if extents.get(c, 1) == 1}
    terms = [_term_of(converted(x, code), c, extents) for x, c in zip(arrays, inputs, strict=True)]

    def kept_by(pair: tuple[int, int]) -> str:
        return output + "".join(t.labels for n, t in enumerate(terms) if n not in pair)

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        first, second = (set(terms[n].labels) for n in pair)
        return not first & second, math.prod(
            extents[c] for c in (first | second) & set(kept_by(pair))
        )

    while len(terms) > 1:
        pair = min(((m, n) for n in range(len(terms)) for m in range(n)), key=cost)
        product = _contracted(terms[pair[0]], terms[pair[1]], kept_by(pair), extents)
        terms = [t for n, t in enumerate(terms) if n not in pair] + [product]
    result = terms[0].summed_to(output).arranged(output)
    return deliver(result if output else as_scalar(astype(result, result.dtype)), out, "einsum")
