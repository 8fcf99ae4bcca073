"""The class of elementwise functions, with NumPy's keywords and methods."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from weft import _ops
from weft._arguments import Array, Axes, Operand, checked_axes, checked_axis
from weft._creation import arange, empty, full, zeros
from weft._dtypes import (
    BOOL,
    INT64,
    KINDS,
    NAMES,
    SIZES,
    can_cast,
    casts_within_kind,
    iinfo,
    promote,
    type_code,
)
from weft._elementwise import where as either
from weft._indexing import flat_positions, taken
from weft._operands import deliver, mask_of, operand_of, promotable
from weft._scalars import as_array, as_scalar
from weft._sorting import argsort, searchsorted
from weft._transfer import array_of, arrays_of, asarray, astype, contiguous, copied, first_device
from weft._views import broadcast, moveaxis, reshape


class Ufunc:
    """An elementwise function. It takes `out`, `where` and `dtype`, as NumPy's do."""

    __module__ = "weft"

    def __init__(
        self,
        name: str,
        doc: str,
        nin: int,
        run: Callable[..., Array],
        *,
        identity: float | None = None,
        is_associative: bool = False,
        fold: Callable[..., Array] | None = None,
        scan: Callable[..., Array] | None = None,
    ) -> None:
        """`run` takes the operands and then `out`. `fold` and `scan` do it along axes, faster."""
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.nin, self.nout, self.identity = nin, 1, identity
        self._run, self._fold, self._scan = run, fold, scan
        self._is_associative = is_associative or identity is not None

    def __repr__(self) -> str:
        return f"<weft ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__qualname__

    @property
    def __signature__(self) -> inspect.Signature:
        names = ["x"] if self.nin == 1 else [f"x{n}" for n in range(1, self.nin + 1)]
        _, *keywords = inspect.signature(self.__call__).parameters.values()
        operands = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
        return inspect.Signature([*operands, *keywords])

    def __call__(
        self,
        *operands: Any,
        out: Array | None = None,
        where: Operand = True,
        dtype: DTypeLike | None = None,
    ) -> Array:
        if len(operands) != self.nin:
            if len(operands) != self.nin + 1 or out is not None:
                raise TypeError(f"{self.__name__} takes {self.nin} operands, not {len(operands)}")
            operands, out = operands[:-1], operands[-1]
        if where is True and dtype is None:
            return self._run(*operands, out)
        if dtype is not None and type_code(dtype) != BOOL:
            device = first_device(*operands, out)
            operands = tuple(
                self._cast(operand_of(x, "x", device), dtype, device) for x in operands
            )
        if self.__name__ == "pow" and where is not True and np.ndim(operands[1]) > 0:
            # A negative power of an integer fails, even where it is not wanted.
            operands = (operands[0], either(where, operands[1], True))
        result = self._run(*operands, None)
        if dtype is not None and result._type != type_code(dtype):
            raise TypeError(f"{self.__name__} cannot give {np.dtype(dtype)}, only {result.dtype}")
        if out is None and where is not True:
            shape = np.broadcast_shapes(result.shape, mask_of(where, result.device).shape)
            out = as_scalar(zeros(shape, result.dtype, device=result.device))
        return deliver(result, out, self.__name__, where)

    def _cast(self, operand: Any, dtype: DTypeLike, device: Any) -> Array:
        code = type_code(dtype)
        given = promotable(operand, "x")
        source = given if isinstance(given, int) else promote(code, given)
        if not casts_within_kind(source, code):
            raise TypeError(f"{self.__name__} cannot take {NAMES[source]} as {NAMES[code]}")
        return asarray(operand, dtype, device=device)

    def _check_binary(self, method: str) -> None:
        if self.nin != 2:
            raise ValueError(f"{method} needs a function of two operands, not {self.__name__}")

    def _lines(self, x: Operand, dtype: DTypeLike | None) -> Array:
        """Returns `x` in the type that the function keeps."""
        x = array_of(x) if dtype is None else astype(array_of(x), dtype, copy=False)
        none = empty(0, x.dtype, device=x.device)
        kept = self(none, none).dtype
        if not (can_cast(x, kept) or self.__name__.startswith("logical")):
            raise TypeError(f"{self.__name__} of {x.dtype} gives {kept}, so it cannot go on")
        return astype(x, kept, copy=False)

    def outer(self, x1: Operand, x2: Operand, /, **options: Any) -> Array:
        """Applies it to each element of `x1` with each of `x2`."""
        self._check_binary("outer")
        a, b = arrays_of(x1, x2)
        return self(reshape(a, a.shape + (1,) * b.ndim), b, **options)

    def reduce(
        self,
        x: Operand,
        /,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Operand | None = None,
        where: Operand = True,
    ) -> Array:
        """Combines the elements along the given axes, or all."""
        self._check_binary("reduce")
        x = array_of(x)
        axes = () if x.ndim == 0 and axis in (0, -1) else checked_axes(axis, x.ndim)
        if self._fold is not None:
            taken_by_fold = inspect.signature(self._fold).parameters
            options = {"dtype": dtype, "initial": initial}
            given = {key: value for key, value in options.items() if value is not None}
            if given.keys() <= taken_by_fold.keys():
                return self._fold(x, axes, out=out, keepdims=keepdims, where=where, **given)
        x = self._lines(x, dtype)
        if len(axes) > 1 and not self._is_associative:
            raise ValueError(f"the order matters to {self.__name__}, so it takes only one axis")
        count = math.prod(x.shape[each] for each in axes)
        if self.identity is not None:
            neutral = np.array(self.identity).astype(x.dtype)
            initial = neutral if initial is None else initial
            if where is not True:
                x = either(broadcast(mask_of(where, x.device), x.shape, "where"), x, neutral)
        elif where is not True or count == 0:
            raise ValueError(f"{self.__name__} has no identity, so it needs every element")
        rest = [n for each, n in enumerate(x.shape) if each not in axes]
        rows = reshape(moveaxis(x, axes, range(len(axes))), (count, *rest))
        start = None if initial is None else asarray(initial, x.dtype, device=x.device)
        if self._is_associative:
            total = self._folded(rows) if count else full(rest, neutral, device=x.device)
            total = total if start is None else self(start, total)
        else:
            total = self._folded(rows, start)
        shape = [1 if each in axes else n for each, n in enumerate(x.shape)] if keepdims else rest
        return deliver(as_scalar(copied(reshape(total, shape))), out, self.__name__)

    def _folded(self, rows: Array, start: Array | None = None) -> Array:
        total = start
        if self._is_associative:
            while len(rows) > 1:
                if len(rows) % 2 == 1:
                    total = rows[-1] if total is None else self(rows[-1], total)
                rows = self(rows[:-1:2], rows[1::2])
            return rows[0] if total is None else self(rows[0], total)
        for row in rows:
            total = row if total is None else self(total, row)
        assert total is not None
        return total

    def accumulate(
        self, x: Operand, /, axis: int = 0, dtype: DTypeLike | None = None, out: Array | None = None
    ) -> Array:
        """Returns the running results along an axis."""
        self._check_binary("accumulate")
        if self._scan is not None:
            return self._scan(x, checked_axis(axis, array_of(x).ndim), dtype, out)
        result = copied(self._lines(x, dtype))
        rows = moveaxis(result, checked_axis(axis, result.ndim), 0)
        if self._is_associative:
            for distance in (1 << level for level in range((len(rows) - 1).bit_length())):
                rows[distance:] = self(rows[:-distance], rows[distance:])
        else:
            for row in range(1, len(rows)):
                rows[row] = self(rows[row - 1], rows[row])
        return deliver(result, out, self.__name__)

    def at(self, x: Array, indices: object, values: Operand | None = None, /) -> None:
        """As `x[indices] = f(x[indices], values)`, but an index counts each time. It waits."""
        if not isinstance(x, Array):
            raise TypeError(f"at writes to a weft.Array, but was given a {type(x).__name__}")
        if (values is None) != (self.nin == 1):
            raise ValueError(f"{self.__name__}.at takes {self.nin + 1} arguments")
        if not x.writeable:
            raise ValueError("the array that is assigned to is read-only")
        positions = flat_positions(x, indices)
        dense = contiguous(as_array(x))
        flat, places = reshape(dense, -1), reshape(positions, -1)
        terms = []
        if values is not None:
            operand = operand_of(values, "values", x.device)
            code = promote(x._type, promotable(operand, "values"))
            if type(operand) is int and KINDS[code] in "iu":
                is_held = iinfo(NAMES[code]).min <= operand <= iinfo(NAMES[code]).max
                code = code if is_held else promote(code, INT64)
            given = asarray(operand, NAMES[code], device=x.device)
            terms = [copied(broadcast(given, positions.shape, "values")).reshape(-1)]
        is_plain_sum = (
            self.__name__ == "add" and self._scan is not None and terms[0]._type == x._type
        )
        if is_plain_sum and SIZES[x._type] >= 4 and KINDS[x._type] != "c":
            _ops.scatter_add(flat, places, terms[0])
        elif places.size > 0:
            self._at_in_turns(flat, places, terms)
        if dense is not x:
            _ops.convert(dense, x)

    def _at_in_turns(self, flat: Array, places: Array, terms: list[Array]) -> None:
        """Turn `k` takes the `k`th mention of each place."""
        order = argsort(places)
        rising = taken(places, order)
        turns = arange(places.size, device=flat.device) - searchsorted(rising, rising)
        by_turn = argsort(turns)
        order, turns = taken(order, by_turn), taken(turns, by_turn)
        starts = searchsorted(turns, arange(int(turns[-1]) + 2, device=flat.device)).tolist()
        places, *terms = (taken(each, order) for each in (places, *terms))
        for start, stop in itertools.pairwise(starts):
            here = places[start:stop]
            results = self(taken(flat, here), *(each[start:stop] for each in terms))
            _ops.scatter(astype(results, flat.dtype, copy=False), 0, here, flat, False)
