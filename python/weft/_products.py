"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from weft import _ops
from weft._arguments import Array, Operand, checked_axes, checked_axis, checked_shape
from weft._dtypes import BOOL, FLOAT32, KINDS, is_half, promote
from weft._operands import binary, deliver, unary
from weft._scalars import as_scalar
from weft._statistics import any as any_along
from weft._statistics import sum as sum_along
from weft._transfer import allocate, array_of, converted, first_device
from weft._views import broadcast, diagonal, expand_dims, moveaxis, permute_dims, reshape

#: Up to this many products in each of a stack of matrices, a launch for each stack costs more than
#: copying them into one.
_SMALL = 512


def _promoted(x1: Operand, x2: Operand) -> tuple[Array, Array]:
    a = array_of(x1, "x1", first_device(x1, x2))
    b = array_of(x2, "x2", a.device)
    code = promote(a._type, b._type)
    return converted(a, code), converted(b, code)


def _mismatch(name: str, a: Array, b: Array) -> ValueError:
    return ValueError(f"{name} cannot pair x1 of shape {a.shape} with x2 of shape {b.shape}")


def _sum_of_products(a: Array, b: Array, axis: int) -> Array:
    code = a._type
    if a.ndim == b.ndim == 1 and code != BOOL:
        total = allocate((), code, a.device)
        _ops.dot(a, b, total)
        return as_scalar(total)
    if is_half(code):
        a, b = converted(a, FLOAT32), converted(b, FLOAT32)
    products = binary("multiply", a, b)
    return any_along(products, axis) if code == BOOL else converted(sum_along(products, axis), code)


def _stacked_product(a: Array, b: Array, batch: tuple[int, ...]) -> Array:
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    shape = checked_shape((*batch, rows, columns), "the result")
    if math.prod(b.shape[:-2]) == 1:
        count = math.prod(batch)
        a, b, batch = (reshape(a, (count * rows, depth)), reshape(b, (depth, columns)), ())
    a, b = (broadcast(a, batch + a.shape[-2:], "x1"), broadcast(b, batch + b.shape[-2:], "x2"))
    if len(batch) > 1 and rows * depth * columns <= _SMALL:
        batch = (math.prod(batch),)
        a, b = (reshape(x, batch + x.shape[-2:]) for x in (a, b))
    result = allocate((*a.shape[:-1], columns), a._type, a.device)
    for place in itertools.product(*map(range, batch[:-1])):
        _ops.matmul(a[place], b[place], result[place])
    return reshape(result, shape)


def matmul(x1: Operand, x2: Operand, /, out: Array | None = None) -> Array:
    """Returns `x1 @ x2`. A vector is a row on the left, and a column on the right."""
    if out is not None:
        return deliver(matmul(x1, x2), out, "matmul")
    a, b = _promoted(x1, x2)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise _mismatch("matmul", a, b)
    if a.ndim == b.ndim == 1:
        return _sum_of_products(a, b, 0)
    try:
        batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise _mismatch("matmul", a, b) from None
    shape = batch + a.shape[-2:-1] + (b.shape[-1:] if b.ndim > 1 else ())
    left, right = (a if a.ndim > 1 else expand_dims(a, 0), b if b.ndim > 1 else expand_dims(b, 1))
    if a._type == BOOL:  # A sum of ones in floating point never wraps to zero.
        left, right = converted(left, FLOAT32), converted(right, FLOAT32)
    return reshape(converted(_stacked_product(left, right, batch), a._type), shape)


def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    """Returns the sums of `conj(x1) * x2` along an axis. The other axes are broadcast."""
    a, b = _promoted(x1, x2)
    left, right = (moveaxis(x, checked_axis(axis, x.ndim), -1) for x in (a, b))
    if left.shape[-1] != right.shape[-1]:
        raise _mismatch("vecdot", a, b)
    return _sum_of_products(unary("conj", left) if KINDS[a._type] == "c" else left, right, -1)


def tensordot(
    x1: Operand, x2: Operand, /, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Array:
    """Sums products over the last `axes` axes of `x1` and the first of `x2`, or over two lists."""
    a, b = _promoted(x1, x2)
    if isinstance(axes, int | np.integer):
        if axes < 0:
            raise ValueError(f"axes is {axes}, but cannot be negative")
        axes = (range(-axes, 0), range(axes))
    inner_a, inner_b = (
        checked_axes(axes[0], a.ndim, "axes"),
        checked_axes(axes[1], b.ndim, "axes"),
    )
    extents = [a.shape[axis] for axis in inner_a]
    if extents != [b.shape[axis] for axis in inner_b]:
        raise _mismatch("tensordot", a, b)
    outer_a = [axis for axis in range(a.ndim) if axis not in inner_a]
    outer_b = [axis for axis in range(b.ndim) if axis not in inner_b]
    rows, columns = ([a.shape[axis] for axis in outer_a], [b.shape[axis] for axis in outer_b])
    count = math.prod(extents)
    left = reshape(permute_dims(a, [*outer_a, *inner_a]), (math.prod(rows), count))
    right = reshape(permute_dims(b, [*inner_b, *outer_b]), (count, math.prod(columns)))
    return reshape(matmul(left, right), rows + columns)


def dot(x1: Operand, x2: Operand, /, out: Array | None = None) -> Array:
    """As NumPy's: sums products over the last axis of `x1` and the last but one of `x2`."""
    a, b = _promoted(x1, x2)
    if a.ndim == 0 or b.ndim == 0:
        return binary("multiply", a, b, out)
    return deliver(matmul(a, b) if b.ndim <= 2 else tensordot(a, b, ([-1], [-2])), out, "dot")


def vdot(x1: Operand, x2: Operand, /) -> Array:
    """Returns the sum of `conj(x1) * x2`, with both flattened."""
    return vecdot(*(reshape(x, -1) for x in _promoted(x1, x2)))


def inner(x1: Operand, x2: Operand, /) -> Array:
    """Sums products over the last axis of each."""
    a, b = _promoted(x1, x2)
    return tensordot(a, b, ([-1], [-1])) if a.ndim and b.ndim else binary("multiply", a, b)


def outer(x1: Operand, x2: Operand, /, out: Array | None = None) -> Array:
    """Returns the matrix of each element of `x1` times each of `x2`."""
    a, b = _promoted(x1, x2)
    return binary("multiply", reshape(a, (a.size, 1)), reshape(b, -1), out)


def kron(x1: Operand, x2: Operand, /) -> Array:
    """Returns the Kronecker product: a block `x2` times each element of `x1`."""
    a, b = _promoted(x1, x2)
    rank = max(a.ndim, b.ndim)
    left, right = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    blocks = binary(
        "multiply",
        reshape(a, [each for n in left for each in (n, 1)]),
        reshape(b, [each for n in right for each in (1, n)]),
    )
    return reshape(blocks, [n * m for n, m in zip(left, right, strict=True)])


def cross(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    """Returns the cross products of the vectors of three elements along an axis."""
    a, b = (moveaxis(x, axis, -1) for x in _promoted(x1, x2))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross needs vectors of 3 elements, not {a.shape[-1]} and {b.shape[-1]}")
    result = allocate(np.broadcast_shapes(a.shape, b.shape), a._type, a.device)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        binary("subtract", a[..., j] * b[..., k], a[..., k] * b[..., j], result[..., i])
    return moveaxis(result, -1, axis)


def trace(
    x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None
) -> Array:
    """Returns the sum of `diagonal`."""
    return sum_along(diagonal(x, offset, axis1, axis2), -1, dtype)
