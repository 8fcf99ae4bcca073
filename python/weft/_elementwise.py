"""The elementwise functions that are not ufuncs."""

from __future__ import annotations

import operator
from typing import Any, overload

from weft import _core, _ops
from weft._arguments import Array, Operand
from weft._dtypes import BOOL, FLOAT64, KINDS, iinfo, promote
from weft._operands import binary, deliver, in_type, operand_of, promotable, unary
from weft._scalars import as_scalar, like
from weft._transfer import array_of, converted, copied, first_device
from weft._views import part


def real(x: Operand, /) -> Array:
    """Returns a view of the real parts."""
    x = array_of(x)
    return part(x, 0) if KINDS[x._type] == "c" else x


def imag(x: Operand, /) -> Array:
    """Returns a view of the imaginary parts, or read-only zeros if there are none."""
    x = array_of(x)
    if KINDS[x._type] == "c":
        return part(x, 1)
    zeros = unary("imag", x)
    return like(x, zeros._view(0, zeros._type, zeros.shape, zeros._strides, False))


def angle(z: Operand, /) -> Array:
    """Returns the argument of each complex number, in radians."""
    return binary("atan2", imag(z), real(z))


def round(x: Operand, /, decimals: int = 0, out: Array | None = None) -> Array:
    """Returns the nearest number with so many decimals, with ties to even."""
    if operator.index(decimals) == 0:
        return unary("round", x, out)
    x = array_of(x)
    if KINDS[x._type] in "iu" and decimals > 0:
        return unary("positive", x, out)
    if KINDS[x._type] == "c":
        result = like(x, copied(x))
        for each in (real(result), imag(result)):
            round(each, decimals, each)
        return deliver(result, out, "round")
    scale = 10.0 ** abs(decimals)
    there, back = ("multiply", "divide") if decimals > 0 else ("divide", "multiply")
    whole = unary(
        "round", binary(there, x if KINDS[x._type] == "f" else converted(x, FLOAT64), scale)
    )
    return deliver(converted(binary(back, whole, scale), x._type), out, "round")


def clip(
    x: Operand,
    /,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Array | None = None,
    *,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
) -> Array:
    """Returns `x` with each element brought within the limits that are given, by either name."""
    result = x = array_of(x)
    min, max = (a_min if min is None else min), (a_max if max is None else max)
    if KINDS[x._type] in "iu":
        limits = iinfo(x)
        min = None if type(min) is int and min < limits.min else min
        max = None if type(max) is int and max > limits.max else max
    if min is not None:
        result = binary("maximum", result, operand_of(min, "min", x.device))
    if max is not None:
        result = binary("minimum", result, operand_of(max, "max", x.device))
    return deliver(as_scalar(copied(x)) if result is x else result, out, "clip")


@overload
def where(condition: Operand, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Operand, x1: Operand, x2: Operand, /) -> Array: ...
def where(condition: Operand, x1: Any = ..., x2: Any = ..., /) -> Array | tuple[Array, ...]:
    """Returns `x1` where `condition` is true, and `x2` elsewhere. Alone, it is `nonzero`."""
    if x1 is ...:
        return array_of(condition, "condition").nonzero()
    if x2 is ...:
        raise TypeError("where takes both x1 and x2, or neither")
    device = first_device(condition, x1, x2) or _core.device(None)
    mask = converted(array_of(condition, "condition", device), BOOL)
    a, b = operand_of(x1, "x1", device), operand_of(x2, "x2", device)
    code = promote(promotable(a, "x1"), promotable(b, "x2"))
    return _ops.where(mask, code, in_type(a, code), in_type(b, code), None)
