"""Functions that give another view of an array's memory."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from weft import _ops
from weft._arguments import (
    MAX_RANK,
    Array,
    Axes,
    Shape,
    checked_axes,
    checked_axis,
    checked_shape,
    integers,
)
from weft._dtypes import KINDS, SIZES, real_code
from weft._scalars import as_array, as_scalar, like
from weft._transfer import array_of, contiguous, copied, first_device


def view(x: Array, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> Array:
    """Returns a view that starts `offset` elements on. The caller keeps it within `x`."""
    if len(shape) > MAX_RANK:
        raise ValueError(f"the result would have {len(shape)} dimensions, of at most {MAX_RANK}")
    if x._is_scalar:  # A write to an array that is made of it must not change it.
        return view(copied(x), shape, strides) if shape else as_scalar(x._view(0, x._type, (), ()))
    return x._view(0 if 0 in shape else offset * SIZES[x._type], x._type, shape, strides)


def section(x: Array, axis: int, start: int, stop: int) -> Array:
    """Returns the view from `start` to `stop` along an axis."""
    shape = (*x.shape[:axis], stop - start, *x.shape[axis + 1 :])
    return view(x, shape, x._strides, start * x._strides[axis])


def part(x: Array, number: int) -> Array:
    """Returns a view of the real parts, for 0, or the imaginary parts of a complex array."""
    assert KINDS[x._type] == "c"
    code = real_code(x._type)
    offset = number * SIZES[code] if x.size else 0
    return like(x, x._view(offset, code, x.shape, [2 * stride for stride in x._strides]))


def reshaped_view(x: Array, shape: Sequence[int]) -> Array | None:
    """Returns a view with another shape of the same size, if the strides allow one."""
    strides = _ops.reshaped_strides(x, shape)
    return None if strides is None else view(x, shape, strides)


def reshape(x: Array, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """Returns the elements in another shape, as a view if possible. One extent may be -1."""
    x = array_of(x)
    wanted = extents = integers(shape, "shape")
    if extents.count(-1) == 1 and (known := -math.prod(extents)) > 0:
        extents = tuple(x.size // known if extent == -1 else extent for extent in extents)
    if math.prod(extents) != x.size or min(extents, default=0) < 0:
        raise ValueError(f"x has the shape {x.shape}, which cannot become the shape {wanted}")
    extents = checked_shape(extents)
    x = as_array(x) if copy is False and extents else x
    result = None if copy else reshaped_view(x, extents)
    if result is not None:
        return result
    if copy is False:
        raise ValueError(f"copy is False, but the strides of x allow no view of shape {extents}")
    return reshape(copied(x), extents)


def permute_dims(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """Returns a view with the axes in the given order, or reversed."""
    x = array_of(x)
    order = range(x.ndim)[::-1] if axes is None else checked_axes(axes, x.ndim, "axes")
    if len(order) != x.ndim:
        raise ValueError(f"axes is {axes}, but x has {x.ndim} dimensions")
    shape, strides = x.shape, x._strides
    return view(x, [shape[axis] for axis in order], [strides[axis] for axis in order])


def matrix_transpose(x: Array, /) -> Array:
    """Returns a view with the last two axes swapped."""
    x = array_of(x)
    if x.ndim < 2:
        raise ValueError(f"x has the shape {x.shape}, but needs two dimensions or more")
    return moveaxis(x, -1, -2)


def moveaxis(x: Array, source: Axes, destination: Axes, /) -> Array:
    """Returns a view with some axes moved, and the others in their old order."""
    x = array_of(x)
    sources = checked_axes(source, x.ndim, "source")
    places = checked_axes(destination, x.ndim, "destination")
    if len(sources) != len(places):
        raise ValueError(f"source has {len(sources)} axes, but destination has {len(places)}")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return permute_dims(x, order)


def swapaxes(x: Array, axis1: int, axis2: int) -> Array:
    """Returns a view with two axes swapped."""
    x = array_of(x)
    order = list(range(x.ndim))
    first, second = checked_axis(axis1, x.ndim, "axis1"), checked_axis(axis2, x.ndim, "axis2")
    order[first], order[second] = second, first
    return permute_dims(x, order)


def ravel(x: Array, /) -> Array:
    """Returns the elements as a vector, which is a view if they are row-major."""
    return reshape(contiguous(array_of(x)), -1)


def diagonal(x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Returns a read-only view of the diagonal `offset` above the main one, as the last axis."""
    line = writable_diagonal(x, offset, axis1, axis2)
    return line._view(0, line._type, line.shape, line._strides, False)


def writable_diagonal(x: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The same, but it may be written."""
    x = array_of(x)
    if x.ndim < 2:
        raise ValueError(f"x has the shape {x.shape}, but needs two dimensions or more")
    x = moveaxis(x, (axis1, axis2), (-2, -1))
    *others, rows, columns = x.shape
    *steps, down, across = x._strides
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(rows - row, columns - column), 0)
    return view(x, [*others, length], [*steps, down + across], row * down + column * across)


def expand_dims(x: Array, /, axis: Axes = 0) -> Array:
    """Returns a view with a new axis of extent 1 at each given position."""
    x = array_of(x)
    shape = list(x.shape)
    for place in sorted(checked_axes(axis, x.ndim + len(integers(axis, "axis")))):
        shape.insert(place, 1)
    return reshape(x, shape)


def squeeze(x: Array, /, axis: Axes | None = None) -> Array:
    """Returns a view without the given axes of extent 1, or without all such."""
    x = array_of(x)
    axes = checked_axes(axis, x.ndim)
    if axis is not None and any(x.shape[each] != 1 for each in axes):
        raise ValueError(f"axis is {axis}, but x has the shape {x.shape}, which is not 1 there")
    return reshape(x, [n for each, n in enumerate(x.shape) if n != 1 or each not in axes])


def flip(x: Array, /, axis: Axes | None = None) -> Array:
    """Returns a view that runs backwards along the given axes, or along all."""
    x = array_of(x)
    strides, offset = list(x._strides), 0
    for each in checked_axes(axis, x.ndim):
        offset += (x.shape[each] - 1) * strides[each]
        strides[each] = -strides[each]
    return view(x, x.shape, strides, offset) if x.ndim else as_scalar(copied(x))


def flipud(x: Array, /) -> Array:
    """Returns a view with the rows in reverse order."""
    return flip(x, 0)


def fliplr(x: Array, /) -> Array:
    """Returns a view with the columns in reverse order."""
    return flip(x, 1)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Returns a view for each index along an axis, or a vector's elements as scalars."""
    x = array_of(x)
    x = moveaxis(x, checked_axis(axis, x.ndim), 0)
    x = copied(x) if x.ndim == 1 else x
    step, *strides = x._strides
    return tuple(as_scalar(view(x, x.shape[1:], strides, index * step)) for index in range(len(x)))


def broadcast(x: Array, shape: Sequence[int], name: str) -> Array:
    """As `broadcast_to`, for an argument with another name."""
    new = len(shape) - x.ndim
    if new < 0 or any(n not in (1, m) for n, m in zip(x.shape, shape[new:], strict=True)):
        raise ValueError(
            f"{name} has the shape {x.shape}, which cannot be broadcast to {tuple(shape)}"
        )
    strides = [0 if n == 1 else stride for n, stride in zip(x.shape, x._strides, strict=True)]
    return x._view(0, x._type, shape, [0] * new + strides, False)


def broadcast_to(x: Array, /, shape: Shape) -> Array:
    """Returns a read-only view that repeats `x` to fill a shape."""
    extents = checked_shape(shape)
    if math.prod(extents) >= 2**63:
        raise ValueError(f"shape is {extents}, which has more than 2**63 - 1 elements")
    return broadcast(array_of(x), extents, "x")


def broadcast_arrays(*arrays: Array) -> list[Array]:
    """Returns read-only views of one shape."""
    device = first_device(*arrays)
    each = [array_of(x, f"arrays[{number}]", device) for number, x in enumerate(arrays)]
    shape = np.broadcast_shapes(*(x.shape for x in each))
    return [broadcast_to(x, shape) for x in each]
