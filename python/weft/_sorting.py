"""Sorting and searching. A function whose result's size depends on the data waits."""

from __future__ import annotations

from typing import Literal

from weft import _ops
from weft._arguments import Array, Operand, check_ordered, checked_axis
from weft._dtypes import BOOL, INT64, promote
from weft._operands import binary
from weft._scalars import as_scalar
from weft._transfer import allocate, array_of, contiguous, converted, copied
from weft._views import flip, moveaxis, reshape


def _lines(x: Array, axis: int | None, descending: bool) -> tuple[Array, int]:
    """Returns a view with the axis last. Reversing twice keeps a descending sort stable."""
    x = reshape(x, -1) if axis is None else array_of(x)
    axis = checked_axis(0 if axis is None else axis, x.ndim)
    check_ordered(x, "x", "sorting")
    lines = moveaxis(x, axis, -1)
    return flip(lines, -1) if descending else lines, axis


def sort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """Returns a copy that is sorted along an axis. NaN is greatest, and it is always stable."""
    lines, axis = _lines(x, axis, descending)
    result = copied(lines)
    _ops.sort(result, result.ndim - 1)
    return contiguous(moveaxis(flip(result, -1) if descending else result, -1, axis))


def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """Returns the indices along an axis that `sort` would take the elements from."""
    lines, axis = _lines(x, axis, descending)
    result = allocate(lines.shape, INT64, lines.device)
    _ops.argsort(lines, lines.ndim - 1, result)
    if descending:
        result = binary("subtract", lines.shape[-1] - 1, flip(result, -1))
    return contiguous(moveaxis(result, -1, axis))


def searchsorted(
    x1: Array, x2: Operand, /, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Returns where each element of `x2` would go in the sorted vector `x1`, or `x1[sorter]`."""
    x1 = array_of(x1, "x1")
    needles = array_of(x2, "x2", x1.device)
    if side not in ("left", "right"):
        raise ValueError(f'side is {side!r}, but must be "left" or "right"')
    if x1.ndim != 1:
        raise ValueError(f"x1 has the shape {x1.shape}, but must have one dimension")
    check_ordered(x1, "x1", "searchsorted")
    check_ordered(needles, "x2", "searchsorted")
    code = promote(x1._type, needles._type)
    haystack = converted(x1 if sorter is None else x1[sorter], code)
    result = allocate([needles.size], INT64, x1.device)
    _ops.search(side == "right", haystack, reshape(converted(needles, code), -1), result)
    return as_scalar(reshape(result, needles.shape))


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """Returns, for each axis, the indices of the elements that are not zero."""
    x = array_of(x)
    if x.ndim == 0:
        raise ValueError("x has no dimensions, so its element has no index")
    rest = _ops.nonzero(reshape(converted(x, BOOL), -1))
    indices = []
    for extent in x.shape[:0:-1]:
        indices.append(rest % extent)
        rest = rest // extent
    return (rest, *reversed(indices))


def flatnonzero(x: Array, /) -> Array:
    """Returns the indices of the elements that are not zero, in the flattened array."""
    return nonzero(reshape(x, -1))[0]
