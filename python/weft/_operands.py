"""Promotes the operands of elementwise operations, and runs those."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from weft import _core, _ops
from weft._arguments import Array, Operand, Scalar, check_device
from weft._dtypes import (
    BOOL,
    FLOAT16,
    FLOAT64,
    INT8,
    KINDS,
    NAMES,
    UINT64,
    WEAK,
    Promotable,
    casts_within_kind,
    dtype_of,
    element_bytes,
    promote,
    type_code,
)
from weft._scalars import as_scalar
from weft._transfer import allocate, array_of, converted, first_device

_UNARY = {name: number for number, name in enumerate(_ops.UNARY)}
_BINARY = {name: number for number, name in enumerate(_ops.BINARY)}
_COMPARISONS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
_NEVER_PROMOTED = {"negative", "positive", "sign", "subtract", "reciprocal"}
_POWERS = {2: "square", 0.5: "sqrt", -1: "reciprocal"}


def operand_of(value: Any, name: str, device: _core.Device | None) -> Array | Scalar:
    """Returns a scalar, for a kernel to capture, or an array on the device."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if type(value) in WEAK or isinstance(value, np.generic):
        scalar: Scalar = value
        return scalar
    return array_of(value, name, device)


def promotable(operand: Array | Scalar, name: str) -> Promotable:
    """Returns what promotion needs to know of an operand."""
    if isinstance(operand, Array):
        return operand._type
    return type_code(operand.dtype, name) if isinstance(operand, np.generic) else type(operand)


def in_type(operand: Array | Scalar, code: int) -> Array | bytes:
    """Returns an operand as the extension takes it."""
    return converted(operand, code) if isinstance(operand, Array) else element_bytes(operand, code)


@functools.cache
def _types(name: str, *operands: Promotable) -> tuple[int, int]:
    """Returns the type that an operation is computed in, and the type of its result."""
    common = promote(*operands)
    strong = [each for each in operands if isinstance(each, int)]
    if name.startswith("logical"):
        choices = [BOOL]
    elif KINDS[common] in "fc" or name in _NEVER_PROMOTED:
        choices = [common]
    elif name == "divide":
        choices = [FLOAT64]
    elif name == "round":
        choices = [common, FLOAT16]
    else:
        real = promote(FLOAT16, *(strong if len(strong) == len(operands) else [common]))
        choices = [common, INT8 if common == BOOL else common, real]
    for code in choices:
        if name in _UNARY:
            result = _ops.unary_result(_UNARY[name], code)
        else:
            result = _ops.binary_result(_BINARY[name], code)
        if result is not None:
            return code, result
    given = [NAMES[each] if isinstance(each, int) else each.__name__ for each in operands]
    names = ["x"] if len(operands) == 1 else ["x1", "x2"]
    described = " and ".join(f"{each} of {of}" for each, of in zip(names, given, strict=True))
    raise TypeError(f"{name} does not take {described}")


def _check_out(out: Array, result: int, name: str) -> None:
    if not isinstance(out, Array):
        raise TypeError(f"out must be a weft.Array, but is a {type(out).__name__}")
    if not out.writeable:
        raise ValueError(f"{name} cannot write to out, which is read-only")
    if not casts_within_kind(result, out._type):
        raise TypeError(f"{name} gives {NAMES[result]}, but out is of {NAMES[out._type]}")


def _run_into(name: str, code: int, out: Array, run: Callable[[Array], object]) -> Array:
    """Has `run` write a result of that type, and sees that it gets to `out`."""
    _check_out(out, code, name)
    result = out if out._type == code else allocate(out.shape, code, out.device)
    run(result)
    if result is not out:
        _ops.convert(result, out)
    return out


def deliver(result: Array, out: Array | None, name: str, where: Operand = True) -> Array:
    """Returns `result`, or else `out` once that holds it wherever the mask is true."""
    if out is None:
        return result
    _check_out(out, result._type, name)
    if np.broadcast_shapes(result.shape, out.shape) != out.shape:
        raise ValueError(f"{name} gives the shape {result.shape}, but out has {out.shape}")
    if where is True:
        _ops.convert(result, out)
    else:
        _ops.where(mask_of(where, out.device), out._type, converted(result, out._type), out, out)
    return out


def mask_of(where: Operand, device: _core.Device) -> Array:
    """Returns the argument `where` as an array."""
    mask = array_of(where, "where", device)
    if mask._type != BOOL:
        raise TypeError(f"where must be of bool, but is of {mask.dtype}")
    return mask


def unary(name: str, x: Operand, out: Array | None = None) -> Array:
    """Runs the operation with that name."""
    if not isinstance(x, Array):
        x = array_of(x, "x", first_device(out))
    given = x._type
    code, result = _types(name, given)
    source = x if code == given else converted(x, code)
    if out is None:
        return as_scalar(_ops.unary(_UNARY[name], source, None))
    return _run_into(name, result, out, lambda to: _ops.unary(_UNARY[name], source, to))


def binary(name: str, x1: Operand, x2: Operand, out: Array | None = None) -> Array:
    """Runs the operation with that name."""
    a: Any = x1
    b: Any = x2
    if not (isinstance(a, Array) and (isinstance(b, Array) or type(b) in WEAK)):
        device = first_device(a, b, out)
        a = operand_of(a, "x1", device)
        b = operand_of(b, "x2", device or first_device(a))
    code, result = _types(name, promotable(a, "x1"), promotable(b, "x2"))
    if not isinstance(a, Array) and not isinstance(b, Array):
        a = array_of(np.array(a, dtype_of(code)), "x1", first_device(out))
    if name in _COMPARISONS and (exact := _compare_integers(name, a, b, code)) is not None:
        return as_scalar(exact) if out is None else unary("real", exact, out)
    if name == "pow" and KINDS[code] == "f" and type(b) in (int, float) and b in _POWERS:
        return unary(_POWERS[b], converted(a, code), out)
    arguments = (_BINARY[name], code, in_type(a, code), in_type(b, code))
    if out is None:
        return as_scalar(_ops.binary(*arguments, None))
    return _run_into(name, result, out, lambda to: _ops.binary(*arguments, to))


def _compare_integers(name: str, a: Any, b: Any, code: int) -> Array | None:
    """Compares integers that no one type holds. Returns `None` for all other operands."""
    compare = getattr(np, name)
    if isinstance(a, Array) and isinstance(b, Array):
        if code != FLOAT64 or KINDS[a._type] not in "iu" or KINDS[b._type] not in "iu":
            return None
        check_device(b, "x2", a.device)
        # One is uint64 and the other signed. Where that is negative, it is the lesser.
        signed, if_negative = (b, compare(0, -1)) if a._type == UINT64 else (a, compare(-1, 0))
        as_unsigned = binary(name, converted(a, UINT64), converted(b, UINT64))
        negative = binary("less", signed, 0)
        return _ops.where(negative, BOOL, element_bytes(if_negative, BOOL), as_unsigned, None)

    array, scalar = (a, b) if isinstance(a, Array) else (b, a)
    if KINDS[array._type] not in "iu" or not isinstance(scalar, int | np.integer):
        return None
    low, high = _limits(array._type)
    if low <= int(scalar) <= high:
        if code == array._type:
            return None
        return binary(name, a, int(b)) if array is a else binary(name, int(a), b)
    side = -1 if scalar < 0 else 1
    result = allocate(array.shape, BOOL, array.device)
    _core.fill(result, element_bytes(compare(0, side) if array is a else compare(side, 0), BOOL))
    return result


@functools.cache
def _limits(code: int) -> tuple[int, int]:
    limits = np.iinfo(dtype_of(code))
    return limits.min, limits.max
