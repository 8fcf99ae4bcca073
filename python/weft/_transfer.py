"""Copies: to and from the host, between devices, and between dtypes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from weft import _core, _ops
from weft._arguments import MAX_RANK, Array, DeviceLike, Operand, check_device
from weft._dtypes import BOOL, KINDS, NAMES, dtype_of, type_code
from weft._scalars import as_array, like

_DLPACK_CPU = 1


def allocate(shape: Sequence[int], code: int, device: _core.Device) -> Array:
    """Returns an uninitialised row-major array."""
    new: Array = _core.empty(shape, code, device)
    return new


def to_numpy(x: Array) -> NDArray[Any]:
    """Waits, and returns a copy."""
    host = np.empty(x.shape, dtype_of(x._type))
    _core.download(x, host.reshape(-1).view(np.uint8))
    return host


def from_host(data: Any, code: int | None, device: _core.Device, name: str) -> Array:
    """Returns a copy of anything that NumPy makes an array of."""
    if code is not None and isinstance(data, np.ndarray | np.generic) and data.dtype.kind == "c":
        check_keeps_parts(type_code(data.dtype, name), code, name)
    host = np.asarray(data, None if code is None else dtype_of(code))
    code = type_code(host.dtype, name)
    if host.ndim > MAX_RANK:
        raise ValueError(f"{name} has {host.ndim} dimensions, but the most is {MAX_RANK}")
    new = allocate(host.shape, code, device)
    dense = np.ascontiguousarray(host, dtype_of(code))
    _core.upload(dense.reshape(-1).view(np.uint8), new)
    return new


def check_keeps_parts(source: int, target: int, name: str) -> None:
    """Refuses a conversion that would drop imaginary parts."""
    if KINDS[source] == "c" and KINDS[target] != "c" and target != BOOL:
        raise TypeError(
            f"{name} is of {NAMES[source]}, and {NAMES[target]} would lose its imaginary part. "
            "Take real() or abs() first."
        )


def copied(x: Array, code: int | None = None) -> Array:
    """Returns a new row-major array, of another type if one is given."""
    result = allocate(x.shape, x._type if code is None else code, x.device)
    _ops.convert(x, result)
    return result


def converted(x: Array, code: int) -> Array:
    """Returns `x` itself if it has that type."""
    return x if x._type == code else like(x, copied(x, code))


def contiguous(x: Array) -> Array:
    """Returns `x` itself if it is row-major."""
    return x if x._is_contiguous else copied(x)


def _is_on_a_gpu(data: Any) -> bool:
    if hasattr(data, "__dlpack_device__"):
        return bool(data.__dlpack_device__()[0] != _DLPACK_CPU)
    return hasattr(data, "__cuda_array_interface__")


def is_foreign(data: Any) -> bool:
    """Returns whether this is an array of a library other than NumPy."""
    return not isinstance(data, np.ndarray) and (hasattr(data, "__dlpack__") or _is_on_a_gpu(data))


def array_of(data: Operand, name: str = "x", device: _core.Device | None = None) -> Array:
    """Returns an argument as an array. It must be on `device` if that is given, or is put there."""
    if not isinstance(data, Array):
        if not is_foreign(data):
            return from_host(data, None, device or _core.device(None), name)
        data = asarray(data, device=None if _is_on_a_gpu(data) else device)
    if device is not None:
        check_device(data, name, device)
    return data


def first_device(*operands: object) -> _core.Device | None:
    """Returns the device of the first operand that is an array."""
    return next((each.device for each in operands if isinstance(each, Array)), None)


def on_host(value: Any) -> Any:
    """Returns one of Weft's arrays as NumPy's, and anything else as it is."""
    return to_numpy(value) if isinstance(value, Array) else value


def arrays_of(*operands: Operand) -> list[Array]:
    """Returns the arguments as arrays on one device."""
    device = first_device(*operands)
    return [array_of(each, f"argument {n}", device) for n, each in enumerate(operands, 1)]


def asarray(
    obj: object,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
) -> Array:
    """Returns `obj` as an array.

    A Weft array is copied only if need be. Anything else, a scalar too, is copied unless
    `copy=False`, which shares its memory or raises ValueError. Without a `device`, a copy of host
    data goes to the default device, and other arrays stay where they are.
    """
    code = None if dtype is None else type_code(dtype)
    target = None if device is None else _core.device(device)
    if isinstance(obj, Array):
        x = obj
        if x._is_scalar:
            x, copy = as_array(x), copy is not False
    elif is_foreign(obj) or (copy is False and isinstance(obj, np.ndarray)):
        x = _core.from_dlpack(obj)
        if copy is not False:
            copy = True
            target = target or (x.device if _is_on_a_gpu(obj) else _core.device(None))
    elif copy is False:
        raise ValueError(f"copy is False, but obj is a {type(obj).__name__}, which must be copied")
    else:
        return from_host(obj, code, target or _core.device(None), "obj")

    code = x._type if code is None else code
    moves = target is not None and target != x.device
    if copy is False and (moves or code != x._type):
        raise ValueError(
            f"copy is False, but obj is of {NAMES[x._type]} on {x.device.id}, so it must be copied"
        )
    check_keeps_parts(x._type, code, "obj")
    if target is None or not moves:
        return copied(x, code) if copy else converted(x, code)
    # The source's device is sure to have the source's type.
    moved = allocate(x.shape, code, target)
    _core.copy(converted(x, code), moved)
    return moved


def array(
    object: object,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    ndmin: int = 0,
    device: DeviceLike = None,
) -> Array:
    """As `asarray`, but it copies by default. It puts new axes first until there are `ndmin`."""
    x = asarray(object, dtype, device=device, copy=copy)
    return x.reshape((1,) * (ndmin - x.ndim) + x.shape) if ndmin > x.ndim else x


def copy(x: Operand, /) -> Array:
    """Returns a row-major copy."""
    return copied(array_of(x))


def ascontiguousarray(x: Operand, /, dtype: DTypeLike | None = None) -> Array:
    """Returns a row-major array of one dimension or more, which is `x` if that is one."""
    return contiguous(array(x, dtype, copy=None, ndmin=1))


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """Returns `x` with another dtype. With `copy=False`, that is `x` itself if nothing changes."""
    x = array_of(x)
    code = type_code(dtype)
    check_keeps_parts(x._type, code, "x")
    source = as_array(x)
    result = asarray(source, dtype_of(code), device=device, copy=copy or None)
    return x if result is source else like(x, result)
