"""Functions that make new arrays. Without a `device`, they use the default one."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from weft import _core, _ops
from weft._arguments import Array, DeviceLike, Operand, Shape, checked_shape
from weft._dtypes import (
    BOOL,
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    KINDS,
    NAMES,
    SIZES,
    dtype_of,
    element_bytes,
    type_code,
)
from weft._indexing import assign
from weft._operands import binary, unary
from weft._transfer import (
    allocate,
    array_of,
    arrays_of,
    astype,
    check_keeps_parts,
    converted,
    copied,
)
from weft._views import broadcast_arrays, diagonal, reshape, section, writable_diagonal


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Returns an uninitialised array, of float64 by default."""
    code = FLOAT64 if dtype is None else type_code(dtype)
    return allocate(checked_shape(shape), code, _core.device(device))


def full(
    shape: Shape, fill_value: Operand, dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> Array:
    """Returns an array of copies of a value, whose dtype it has by default."""
    if isinstance(fill_value, Array):
        dtype = fill_value.dtype if dtype is None else dtype
        device = device or fill_value.device
    elif dtype is None:
        dtype = dtype_of(type_code(np.asarray(fill_value).dtype, "fill_value"))
    result = empty(shape, dtype, device=device)
    assign(result, fill_value, "fill_value")
    return result


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Returns an array of zeros, of float64 by default."""
    result = empty(shape, dtype, device=device)
    _core.fill(result, bytes(SIZES[result._type]))
    return result


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Returns an array of ones, of float64 by default."""
    return full(shape, 1.0, dtype, device=device)


def empty_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> Array:
    """Returns an uninitialised array, by default with the shape, dtype and device of `x`."""
    x = array_of(x)
    return empty(
        x.shape if shape is None else shape,
        x.dtype if dtype is None else dtype,
        device=device or x.device,
    )


def full_like(
    x: Array,
    /,
    fill_value: Operand,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> Array:
    """As `empty_like`, filled with a value."""
    result = empty_like(x, dtype, shape=shape, device=device)
    assign(result, fill_value, "fill_value")
    return result


def zeros_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> Array:
    """As `empty_like`, filled with zeros."""
    return full_like(x, 0, dtype, shape=shape, device=device)


def ones_like(
    x: Array,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: DeviceLike = None,
) -> Array:
    """As `empty_like`, filled with ones."""
    return full_like(x, 1, dtype, shape=shape, device=device)


def _number(value: Any, name: str) -> Any:
    """Returns a Python scalar."""
    if isinstance(value, np.generic) or getattr(value, "ndim", None) == 0:
        value = value.item()
    if not isinstance(value, int | float | complex):
        raise TypeError(f"{name} must be a number, but is a {type(value).__name__}")
    return value


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Returns `start`, `start + step` and so on, short of `stop`. With one number, from 0 to it."""
    start, stop = (0, start) if stop is None else (start, stop)
    start, stop, step = (_number(start, "start"), _number(stop, "stop"), _number(step, "step"))
    if step == 0 or not all(math.isfinite(each) for each in (start, stop, step)):
        raise ValueError(f"arange cannot go from {start} to {stop} with a step of {step}")
    is_whole = all(isinstance(each, int) for each in (start, stop, step))
    code = type_code(dtype) if dtype is not None else INT64 if is_whole else FLOAT64
    if code == BOOL:
        raise TypeError("dtype cannot be bool in arange")
    count = int(-((start - stop) // step)) if is_whole else math.ceil((stop - start) / step)
    result = empty(max(count, 0), dtype_of(code), device=device)
    if count > 0:
        # As in NumPy, the step is the difference of the first two elements.
        first = np.array([start, start + step if count > 1 else start], dtype_of(code))
        if is_whole and KINDS[code] in "iu":
            element_bytes(start + (count - 1) * step, code)  # Refuses a range that would wrap.
        if SIZES[code] == 2 and KINDS[code] == "f":
            first = first.astype(np.float32)
            result = empty(count, np.float32, device=device)
        _ops.ramp(first[:1].tobytes(), np.diff(first).tobytes(), result)
    return converted(result, code)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """Returns `num` evenly spaced numbers. The last is `stop` if `endpoint` is true."""
    start, stop, num = (_number(start, "start"), _number(stop, "stop"), operator.index(num))
    if num < 0:
        raise ValueError(f"num is {num}, but cannot be negative")
    is_complex = isinstance(start, complex) or isinstance(stop, complex)
    wide, narrow = (COMPLEX128, COMPLEX64) if is_complex else (FLOAT64, FLOAT32)
    code = wide if dtype is None else type_code(dtype)
    check_keeps_parts(wide, code, "start or stop")
    target = _core.device(device)
    if not target.info["has_float64"] and code not in (FLOAT64, COMPLEX128):
        wide = narrow
    step = (stop - start) / max(num - 1 if endpoint else num, 1)
    result = empty(num, NAMES[wide], device=target)
    _ops.ramp(element_bytes(start, wide), element_bytes(step, wide), result)
    if endpoint and num > 1:
        assign(section(result, 0, num - 1, num), stop, "stop")
    return converted(unary("floor", result) if KINDS[code] in "iu" else result, code)


def logspace(
    start: float,
    stop: float,
    /,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Returns `base` to the power of each number of `linspace`."""
    powers = binary("pow", base, linspace(start, stop, num, endpoint, device=device))
    return powers if dtype is None else astype(powers, dtype, copy=False)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Returns a matrix with ones on the `k`th diagonal above the main one, and zeros elsewhere."""
    result = zeros((n_rows, n_rows if n_cols is None else n_cols), dtype, device=device)
    assign(writable_diagonal(result, k), 1, "value")
    return result


def identity(n: int, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Returns a square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype, device=device)


def diag(x: Array, /, k: int = 0) -> Array:
    """Returns a matrix's `k`th diagonal, or a matrix with a vector on that diagonal."""
    x = array_of(x)
    if x.ndim not in (1, 2):
        raise ValueError(f"x has the shape {x.shape}, but must be a vector or a matrix")
    if x.ndim == 2:
        return diagonal(x, k)
    result = zeros((x.size + abs(k),) * 2, x.dtype, device=x.device)
    assign(writable_diagonal(result, k), x, "x")
    return result


def fill_diagonal(x: Array, value: Operand, /) -> None:
    """Sets a matrix's main diagonal, to a number or to a vector of its length."""
    if not isinstance(x, Array) or x.ndim != 2:
        raise TypeError("x must be a weft.Array of two dimensions")
    writable_diagonal(x)[...] = value


def meshgrid(
    *arrays: Array, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False
) -> list[Array]:
    """Returns the coordinates of a grid's points. With "xy", the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing is {indexing!r}, but must be "xy" or "ij"')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = (
        reshape(x, [x.size if each == axis else 1 for each in range(len(arrays))])
        for x, axis in zip(arrays_of(*arrays), axes, strict=True)
    )
    return [copied(x) for x in (lines if sparse else broadcast_arrays(*lines))]


def _triangle(x: Array, k: int, comparison: str) -> Array:
    x = array_of(x)
    if x.ndim < 2:
        raise ValueError(f"x has the shape {x.shape}, but needs two dimensions or more")
    rows, columns = x.shape[-2:]
    diagonal = reshape(arange(k, k + rows, device=x.device), (rows, 1))
    is_kept = binary(comparison, arange(columns, device=x.device), diagonal)
    return _ops.where(is_kept, x._type, x, bytes(SIZES[x._type]), None)


def tril(x: Array, /, k: int = 0) -> Array:
    """Returns the matrices in `x` with zeros above their `k`th diagonal."""
    return _triangle(x, k, "less_equal")


def triu(x: Array, /, k: int = 0) -> Array:
    """Returns the matrices in `x` with zeros below their `k`th diagonal."""
    return _triangle(x, k, "greater_equal")
