"""Functions that copy elements into a new arrangement."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from weft import _ops
from weft._arguments import Array, Axes, Operand, Shape, checked_axis, checked_shape, integers
from weft._creation import arange
from weft._dtypes import BOOL, INT64, KINDS, promote
from weft._indexing import get_item, taken
from weft._operands import binary, deliver, operand_of, promotable
from weft._scalars import as_array
from weft._sorting import searchsorted
from weft._statistics import cumulative_sum
from weft._transfer import allocate, array_of, converted, copied, first_device, from_host
from weft._views import broadcast, expand_dims, reshape, section

_PADDINGS = ("constant", "edge", "reflect", "symmetric", "wrap")


def _on_one_device(arrays: Sequence[Array]) -> list[Array]:
    given = list(arrays)
    if not given:
        raise ValueError("arrays is empty, but at least one array is needed")
    device = first_device(*given)
    return [as_array(array_of(x, f"arrays[{number}]", device)) for number, x in enumerate(given)]


def concat(arrays: Sequence[Array], /, axis: int | None = 0, out: Array | None = None) -> Array:
    """Joins arrays along an axis that they have. With `axis=None` they are flattened first."""
    parts = [reshape(x, -1) if axis is None else x for x in _on_one_device(arrays)]
    first = parts[0]
    axis = checked_axis(0 if axis is None else axis, first.ndim)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    for number, x in enumerate(parts):
        if x.ndim != first.ndim or (x.shape[:axis], x.shape[axis + 1 :]) != (before, after):
            raise ValueError(
                f"arrays[{number}] has the shape {x.shape} and arrays[0] has {first.shape}, "
                f"but they may differ only along axis {axis}"
            )
    ends = list(itertools.accumulate(x.shape[axis] for x in parts))
    code = promote(*{x._type for x in parts})
    result = allocate((*before, ends[-1], *after), code, first.device)
    for x, end in zip(parts, ends, strict=True):
        _ops.convert(x, section(result, axis, end - x.shape[axis], end))
    return deliver(result, out, "concat")


def stack(arrays: Sequence[Array], /, axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    parts = _on_one_device(arrays)
    for number, x in enumerate(parts):
        if x.shape != parts[0].shape:
            raise ValueError(
                f"arrays[{number}] has the shape {x.shape}, but arrays[0] has {parts[0].shape}"
            )
    return concat([expand_dims(x, axis) for x in parts], axis)


def roll(x: Array, /, shift: Axes, axis: Axes | None = None) -> Array:
    """Shifts elements round, along the given axes or in the flattened array."""
    x = array_of(x)
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, 0), x.shape)
    shifts, axes = integers(shift, "shift"), integers(axis, "axis")
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"shift has {len(shifts)} elements, but axis has {len(axes)}")
    result = x
    for number in range(max(len(shifts), len(axes)) if shifts and axes else 0):
        along = checked_axis(axes[number % len(axes)], x.ndim)
        extent = x.shape[along]
        cut = -shifts[number % len(shifts)] % max(extent, 1)
        result = concat(
            [section(result, along, cut, extent), section(result, along, 0, cut)], along
        )
    return copied(x) if result is x else result


def _spread(x: Array, axis: int, count: int, keeps_together: bool) -> Array:
    """Repeats each element along an axis, or the whole axis."""
    before, extent, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    result = allocate(checked_shape((*before, extent * count, *after)), x._type, x.device)
    if result.size > 0:
        rows = math.prod(before)
        source = reshape(x, (rows, extent, 1, -1) if keeps_together else (rows, 1, extent, -1))
        middle = (extent, count) if keeps_together else (count, extent)
        _ops.convert(source, reshape(result, (rows, *middle, -1)))
    return result


def tile(x: Array, repetitions: Shape, /) -> Array:
    """Repeats the whole array, so many times along each of its last axes."""
    x = array_of(x)
    counts = checked_shape(repetitions, "repetitions")
    result = x = reshape(x, (1,) * (len(counts) - x.ndim) + x.shape)
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        result = result if count == 1 else _spread(result, axis, count, False)
    return copied(x) if result is x else result


def repeat(x: Array, repeats: Operand, /, axis: int | None = None) -> Array:
    """Repeats each element along an axis, or of the flattened array. An array of counts waits."""
    x = reshape(x, -1) if axis is None else array_of(x)
    axis = checked_axis(0 if axis is None else axis, x.ndim)
    if isinstance(repeats, int):
        return _spread(x, axis, checked_shape(repeats, "repeats")[0], True)
    counts = array_of(repeats, "repeats", x.device)
    if KINDS[counts._type] not in "biu":
        raise TypeError(f"repeats must be integers, but is of {counts.dtype}")
    counts = broadcast(converted(counts, INT64), [x.shape[axis]], "repeats")
    if counts.size > 0 and int(counts.min()) < 0:
        raise ValueError("repeats holds a negative count")
    starts = cumulative_sum(counts, include_initial=True)
    places = arange(int(starts[-1]), device=x.device)
    return take(x, searchsorted(starts[1:], places, side="right"), axis)


def _integer_array(indices: Operand, x: Array) -> Array:
    result = as_array(array_of(indices, "indices", x.device))
    if KINDS[result._type] not in "iu" and result.size > 0:
        raise TypeError(f"indices must be integers, but is of {result.dtype}")
    return result if result.size > 0 else converted(result, INT64)


def take(x: Array, indices: Operand, /, axis: int | None = None) -> Array:
    """Returns the elements at `indices` along an axis, or of the flattened array."""
    x = reshape(x, -1) if axis is None else array_of(x)
    axis = checked_axis(0 if axis is None else axis, x.ndim)
    return get_item(x, (*[slice(None)] * axis, _integer_array(indices, x)))


def take_along_axis(x: Array, indices: Operand, /, axis: int = -1) -> Array:
    """Returns, from each line along an axis, the elements at that line's own `indices`."""
    x = array_of(x)
    axis = checked_axis(axis, x.ndim)
    chosen = _integer_array(indices, x)
    if chosen.ndim != x.ndim:
        raise ValueError(f"indices has {chosen.ndim} dimensions, but x has {x.ndim}")
    key = tuple(
        chosen
        if each == axis
        else reshape(arange(extent, device=x.device), [extent] + [1] * (x.ndim - 1 - each))
        for each, extent in enumerate(x.shape)
    )
    return get_item(x, key)


def diff(
    x: Array,
    /,
    n: int = 1,
    axis: int = -1,
    *,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """Returns the differences of neighbours along an axis, taken `n` times."""
    x = array_of(x)
    axis = checked_axis(axis, x.ndim)
    if operator.index(n) < 0:
        raise ValueError(f"n is {n}, but cannot be negative")
    if n > 0 and (prepend is not None or append is not None):
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        given = {"prepend": prepend, "x": x, "append": append}
        parts = [array_of(each, name, x.device) for name, each in given.items() if each is not None]
        x = concat([each if each.ndim else broadcast(each, edge, "x") for each in parts], axis)
    for _ in range(min(n, x.shape[axis])):
        extent = x.shape[axis]
        name = "not_equal" if x._type == BOOL else "subtract"
        x = binary(name, section(x, axis, 1, extent), section(x, axis, 0, extent - 1))
    return x


def copyto(dst: Array, src: Operand, *, where: Operand = True) -> None:
    """Broadcasts `src` into `dst`, wherever the mask is true."""
    if not isinstance(dst, Array):
        raise TypeError(f"dst must be a weft.Array, but is a {type(dst).__name__}")
    source = operand_of(src, "src", dst.device)
    if not isinstance(source, Array):
        code = promote(dst._type, promotable(source, "src"))
        source = from_host(source, code, dst.device, "src")
    deliver(source, dst, "copyto", where)


def pad(
    x: Array, /, pad_width: Operand, mode: str = "constant", *, constant_values: Operand = 0
) -> Array:
    """Returns `x` with more elements before and after each axis.

    The mode is "constant", "edge", "reflect", "symmetric" or "wrap".
    """
    x = array_of(x)
    if mode not in _PADDINGS:
        raise ValueError(f"mode is {mode!r}, but must be one of {_PADDINGS}")
    widths = np.broadcast_to(np.asarray(pad_width), (x.ndim, 2)).tolist()
    widths = [checked_shape(pair, "pad_width") for pair in widths]
    if mode != "constant":
        result = x
        for axis, pair in enumerate(widths):
            places = np.pad(np.arange(x.shape[axis]), pair, cast(Any, mode))
            result = taken(result, array_of(places, "pad_width", x.device), axis)
        return copied(x) if result is x else result
    shape = checked_shape([n + sum(pair) for n, pair in zip(x.shape, widths, strict=True)])
    result = allocate(shape, x._type, x.device)
    result[tuple(slice(pair[0], pair[0] + n) for n, pair in zip(x.shape, widths, strict=True))] = x
    values = np.broadcast_to(np.asarray(constant_values), (x.ndim, 2))
    for axis, (before, after) in enumerate(widths):
        section(result, axis, 0, before).fill(values[axis, 0])
        section(result, axis, shape[axis] - after, shape[axis]).fill(values[axis, 1])
    return result
