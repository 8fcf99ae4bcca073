"""Reductions and scans. None waits: reducing every axis gives a scalar on the device."""

from __future__ import annotations

import builtins
import math

from numpy.typing import DTypeLike

from weft import _core, _ops
from weft._arguments import Array, Axes, Operand, check_ordered, checked_axes, checked_axis
from weft._dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    KINDS,
    dtype_of,
    element_bytes,
    is_half,
    promote,
    real_code,
    type_code,
)
from weft._operands import binary, deliver, mask_of, unary
from weft._scalars import as_scalar
from weft._transfer import allocate, array_of, asarray, check_keeps_parts, converted, copied
from weft._views import broadcast, part, permute_dims, reshape, reshaped_view, section

_REDUCTIONS = {name: number for number, name in enumerate(_ops.REDUCTIONS)}


def _around(x: Array, axes: list[int]) -> Array:
    """Returns `x` in three dimensions, with the rising `axes` in the middle."""
    shape = x.shape
    count = math.prod(shape[axis] for axis in axes)
    if axes and axes[-1] - axes[0] < len(axes):
        before, after = math.prod(shape[: axes[0]]), math.prod(shape[axes[-1] + 1 :])
        if (direct := reshaped_view(x, (before, count, after))) is not None:
            return direct
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    rows = math.prod(shape[axis] for axis in kept)
    return reshape(permute_dims(x, kept + axes), (rows, count, 1))


def _reduce(name: str, x: Array, axis: Axes | None, keepdims: bool) -> Array:
    x = array_of(x)
    reduction = _REDUCTIONS[name]
    axes = sorted(checked_axes(axis, x.ndim))
    if name in ("min", "max", "argmin", "argmax"):
        check_ordered(x, "x", name)
        if 0 in (x.shape[each] for each in axes):
            raise ValueError(
                f"{name} of an empty axis has no answer, and x has the shape {x.shape}"
            )
    shape = [
        1 if each in axes else n for each, n in enumerate(x.shape) if keepdims or each not in axes
    ]
    result = allocate(shape, _ops.reduction_result(reduction, x._type), x.device)
    if result.size == 1:
        _ops.reduce(reduction, x, result)
    elif result.size > 1:
        source = _around(x, axes)
        _ops.reduce_middle(reduction, source, reshape(result, source.shape[::2]))
    return as_scalar(result)


def _in_dtype(x: Array, dtype: DTypeLike) -> Array:
    x = array_of(x)
    check_keeps_parts(x._type, type_code(dtype), "x")
    return converted(x, type_code(dtype))


def _masked(x: Array, where: Operand, neutral: object) -> Array:
    """Returns `x` with `neutral` in place of what the mask leaves out."""
    x = array_of(x)
    if where is True:
        return x
    mask = broadcast(mask_of(where, x.device), x.shape, "where")
    return _ops.where(mask, x._type, x, element_bytes(neutral, x._type), None)


def _working_dtype(x: Array, dtype: DTypeLike | None, out: Array | None) -> DTypeLike | None:
    """As in NumPy, a wider `out` widens the sums."""
    if dtype is not None or not isinstance(out, Array):
        return dtype
    code = array_of(x)._type
    return None if promote(code, out._type) == code else dtype_of(promote(code, out._type))


def _accumulate(
    name: str,
    x: Array,
    axis: Axes | None,
    dtype: DTypeLike | None,
    keepdims: bool,
    initial: Operand | None,
) -> Array:
    if dtype is None:
        total = _reduce(name, x, axis, keepdims)
    else:
        total = converted(_reduce(name, _in_dtype(x, dtype), axis, keepdims), type_code(dtype))
    if initial is None:
        return total
    start = asarray(initial, total.dtype, device=total.device)
    return binary("add" if name == "sum" else "multiply", start, total, total)


def _extreme(
    name: str, x: Array, axis: Axes | None, keepdims: bool, initial: Operand | None, where: Operand
) -> Array:
    if initial is None:
        if where is not True:
            raise ValueError(f"{name} needs initial, since where may leave out every element")
        return _reduce(name, x, axis, keepdims)
    x = _masked(x, where, initial)
    start = asarray(initial, x.dtype, device=x.device)
    if _count(x, axis) > 0:
        return binary(f"{name}imum", _reduce(name, x, axis, keepdims), start)
    return as_scalar(copied(broadcast(start, _reduce("any", x, axis, keepdims).shape, "initial")))


def sum(
    x: Array,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Returns the sum along the given axes, or all. Integers have 64 bits by default."""
    dtype = _working_dtype(x, dtype, out)
    total = _accumulate("sum", _masked(x, where, 0), axis, dtype, keepdims, initial)
    return deliver(total, out, "sum")


def prod(
    x: Array,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Returns the product along the given axes, or all. Integers have 64 bits by default."""
    dtype = _working_dtype(x, dtype, out)
    total = _accumulate("prod", _masked(x, where, 1), axis, dtype, keepdims, initial)
    return deliver(total, out, "prod")


def min(
    x: Array,
    /,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Returns the least element along the given axes, or all. NaN wins."""
    return deliver(_extreme("min", x, axis, keepdims, initial, where), out, "min")


def max(
    x: Array,
    /,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Operand | None = None,
    where: Operand = True,
) -> Array:
    """Returns the greatest element along the given axes, or all. NaN wins."""
    return deliver(_extreme("max", x, axis, keepdims, initial, where), out, "max")


def argmin(
    x: Array, /, axis: Axes | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """Returns the index of the first least element. Several axes count as one, flattened."""
    return deliver(_reduce("argmin", x, axis, keepdims), out, "argmin")


def argmax(
    x: Array, /, axis: Axes | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """Returns the index of the first greatest element. Several axes count as one, flattened."""
    return deliver(_reduce("argmax", x, axis, keepdims), out, "argmax")


def any(
    x: Array,
    /,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """Returns whether some element along the given axes, or all, is not zero."""
    return deliver(_reduce("any", _masked(x, where, 0), axis, keepdims), out, "any")


def all(
    x: Array,
    /,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """Returns whether no element along the given axes, or all, is zero."""
    return deliver(_reduce("all", _masked(x, where, 1), axis, keepdims), out, "all")


def count_nonzero(x: Array, /, axis: Axes | None = None, *, keepdims: bool = False) -> Array:
    """Returns how many elements along the given axes, or all, are not zero."""
    return _reduce("sum", converted(array_of(x), BOOL), axis, keepdims)


def _for_averages(x: Array, dtype: DTypeLike | None) -> tuple[Array, int]:
    """Returns `x` in a type that its sums fit in, and the type of its mean."""
    x = array_of(x) if dtype is None else _in_dtype(x, dtype)
    if KINDS[x._type] not in "fc":
        if dtype is not None:
            raise TypeError(f"dtype must be a floating type, but is {x.dtype}")
        return converted(x, FLOAT64), FLOAT64
    return converted(x, FLOAT32) if is_half(x._type) else x, x._type


def _count(x: Array, axis: Axes | None) -> int:
    return math.prod(x.shape[each] for each in checked_axes(axis, x.ndim))


def _terms(x: Array, axis: Axes | None, keepdims: bool, where: Operand) -> Array | int:
    """Returns how many elements the mask keeps, in the type of their parts."""
    if where is True:
        return _count(x, axis)
    mask = broadcast(mask_of(where, x.device), x.shape, "where")
    return converted(_reduce("sum", mask, axis, keepdims), real_code(x._type))


def mean(
    x: Array,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Operand = True,
) -> Array:
    """Returns the mean along the given axes, or all. That of integers is a float64."""
    x, code = _for_averages(x, _working_dtype(x, dtype, out))
    total = _reduce("sum", _masked(x, where, 0), axis, keepdims)
    binary("divide", total, _terms(x, axis, keepdims, where), total)
    return deliver(converted(total, code), out, "mean")


def _variance(
    x: Array, axis: Axes | None, corrections: tuple[float, float], keepdims: bool, where: Operand
) -> Array:
    if builtins.all(corrections):
        raise ValueError("ddof and correction are one thing, so give only one of them")
    squares = binary("subtract", x, mean(x, axis, keepdims=True, where=where))
    if KINDS[x._type] == "c":
        squares = binary("add", *(unary("square", part(squares, each)) for each in (0, 1)))
    else:
        unary("square", squares, squares)
    total = _reduce("sum", _masked(squares, where, 0), axis, keepdims)
    terms = _terms(x, axis, keepdims, where) - float(builtins.sum(corrections))
    if isinstance(terms, Array):
        return binary("divide", total, binary("maximum", terms, 0), total)
    return binary("divide", total, builtins.max(terms, 0.0), total)


def var(
    x: Array,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float = 0,
) -> Array:
    """Returns the variance along the given axes, or all, over the count less `ddof`."""
    x, code = _for_averages(x, _working_dtype(x, dtype, out))
    variance = _variance(x, axis, (ddof, correction), keepdims, where)
    return deliver(converted(variance, real_code(code)), out, "var")


def std(
    x: Array,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Operand = True,
    correction: float = 0,
) -> Array:
    """Returns the square root of `var`."""
    x, code = _for_averages(x, _working_dtype(x, dtype, out))
    deviation = unary("sqrt", _variance(x, axis, (ddof, correction), keepdims, where))
    return deliver(converted(deviation, real_code(code)), out, "std")


def _scan(
    name: str, x: Array, axis: int | None, dtype: DTypeLike | None, include_initial: bool
) -> Array:
    x = array_of(x) if dtype is None else _in_dtype(x, dtype)
    if axis is None and x.ndim > 1:
        raise ValueError(f"axis must be given, since x has the shape {x.shape}")
    x = x if x.ndim else reshape(x, 1)
    axis = checked_axis(0 if axis is None else axis, x.ndim)
    code = _ops.reduction_result(_REDUCTIONS[name], x._type)
    shape = list(x.shape)
    shape[axis] += include_initial
    result = allocate(shape, code, x.device)
    if include_initial:
        _core.fill(section(result, axis, 0, 1), element_bytes(name == "prod", code))
    if x.size > 0:
        source, out = x, section(result, axis, include_initial, shape[axis])
        if x._type != code:
            _ops.convert(x, out)
            source = out
        _ops.scan(_REDUCTIONS[name], source, axis, out)
    return result if dtype is None else converted(result, x._type)


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Returns the running sums along an axis, which only a vector may leave out."""
    return _scan("sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """Returns the running products along an axis, which only a vector may leave out."""
    return _scan("prod", x, axis, dtype, include_initial)


def cumsum(
    x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Returns the running sums along an axis, or of the flattened array."""
    dtype = _working_dtype(x, dtype, out)
    totals = _scan("sum", reshape(x, -1) if axis is None else x, axis, dtype, False)
    return deliver(totals, out, "cumsum")


def cumprod(
    x: Array, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """Returns the running products along an axis, or of the flattened array."""
    dtype = _working_dtype(x, dtype, out)
    totals = _scan("prod", reshape(x, -1) if axis is None else x, axis, dtype, False)
    return deliver(totals, out, "cumprod")
