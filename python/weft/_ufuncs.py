"""The elementwise functions. They broadcast and promote as NumPy's do."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

from weft import _statistics
from weft._arguments import Array, Operand
from weft._dtypes import FLOAT16, KINDS, promote
from weft._elementwise import where
from weft._operands import binary, deliver, unary
from weft._transfer import array_of, arrays_of, converted
from weft._ufunc import Ufunc


def _unary(name: str, result: str) -> Ufunc:
    return Ufunc(name, f"Returns {result}.", 1, functools.partial(unary, name))


def _binary(name: str, result: str, **traits: Any) -> Ufunc:
    return Ufunc(name, f"Returns {result}.", 2, functools.partial(binary, name), **traits)


def _composed(count: int, **traits: Any) -> Callable[[Callable[..., Array]], Ufunc]:
    """Makes a ufunc of a formula."""

    def make(formula: Callable[..., Array]) -> Ufunc:
        name = formula.__name__

        def run(*operands: Any) -> Array:
            return deliver(formula(*operands[:-1]), operands[-1], name)

        return Ufunc(name, formula.__doc__ or "", count, run, **traits)

    return make


def _inexact(x: Operand) -> Array:
    x = array_of(x)
    return x if KINDS[x._type] in "fc" else converted(x, promote(FLOAT16, x._type))


abs = _unary("abs", "the size of each element")
acos = _unary("acos", "the inverse cosine")
acosh = _unary("acosh", "the inverse hyperbolic cosine")
asin = _unary("asin", "the inverse sine")
asinh = _unary("asinh", "the inverse hyperbolic sine")
atan = _unary("atan", "the inverse tangent")
atanh = _unary("atanh", "the inverse hyperbolic tangent")
bitwise_invert = _unary("bitwise_invert", "`~x`")
ceil = _unary("ceil", "each element rounded up")
conj = _unary("conj", "the complex conjugate")
cos = _unary("cos", "the cosine")
cosh = _unary("cosh", "the hyperbolic cosine")
exp = _unary("exp", "the exponential")
expm1 = _unary("expm1", "`exp(x) - 1`, accurately for small `x`")
floor = _unary("floor", "each element rounded down")
isfinite = _unary("isfinite", "where `x` is neither infinite nor NaN")
isinf = _unary("isinf", "where `x` is infinite")
isnan = _unary("isnan", "where `x` is NaN")
log = _unary("log", "the natural logarithm")
log10 = _unary("log10", "the logarithm to base 10")
log1p = _unary("log1p", "`log(1 + x)`, accurately for small `x`")
log2 = _unary("log2", "the logarithm to base 2")
logical_not = _unary("logical_not", "where `x` is zero")
negative = _unary("negative", "`-x`")
positive = _unary("positive", "`+x`, which is a copy")
reciprocal = _unary("reciprocal", "`1 / x`, for a floating dtype")
sign = _unary("sign", "`x / abs(x)`, or 0 for 0")
signbit = _unary("signbit", "where the sign bit is set")
sin = _unary("sin", "the sine")
sinh = _unary("sinh", "the hyperbolic sine")
sqrt = _unary("sqrt", "the square root")
square = _unary("square", "`x * x`")
tan = _unary("tan", "the tangent")
tanh = _unary("tanh", "the hyperbolic tangent")
trunc = _unary("trunc", "each element rounded towards zero")

add = _binary("add", "`x1 + x2`", identity=0, fold=_statistics.sum, scan=_statistics.cumsum)
atan2 = _binary("atan2", "the angle of the point (`x2`, `x1`)")
bitwise_and = _binary("bitwise_and", "`x1 & x2`", identity=-1)
bitwise_left_shift = _binary("bitwise_left_shift", "`x1 << x2`")
bitwise_or = _binary("bitwise_or", "`x1 | x2`", identity=0)
bitwise_right_shift = _binary("bitwise_right_shift", "`x1 >> x2`")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`", identity=0)
copysign = _binary("copysign", "the size of `x1` with the sign of `x2`")
divide = _binary("divide", "`x1 / x2`, in float64 for integers")
equal = _binary("equal", "`x1 == x2`")
floor_divide = _binary("floor_divide", "`x1 // x2`. An integer over 0 is 0")
greater = _binary("greater", "`x1 > x2`")
greater_equal = _binary("greater_equal", "`x1 >= x2`")
hypot = _binary("hypot", "`sqrt(x1**2 + x2**2)`, without needless overflow", identity=0)
less = _binary("less", "`x1 < x2`")
less_equal = _binary("less_equal", "`x1 <= x2`")
logaddexp = _binary(
    "logaddexp", "`log(exp(x1) + exp(x2))`, without needless overflow", identity=-math.inf
)
logical_and = _binary("logical_and", "where neither is zero", identity=True, fold=_statistics.all)
logical_or = _binary("logical_or", "where either is not zero", identity=False, fold=_statistics.any)
logical_xor = _binary("logical_xor", "where just one is zero", identity=False)
maximum = _binary(
    "maximum", "the greater, or NaN if either is", is_associative=True, fold=_statistics.max
)
minimum = _binary(
    "minimum", "the lesser, or NaN if either is", is_associative=True, fold=_statistics.min
)
multiply = _binary(
    "multiply", "`x1 * x2`", identity=1, fold=_statistics.prod, scan=_statistics.cumprod
)
nextafter = _binary("nextafter", "the next number after `x1` towards `x2`")
not_equal = _binary("not_equal", "`x1 != x2`")
pow = _binary("pow", "`x1 ** x2`")
remainder = _binary("remainder", "`x1 % x2`, which has the sign of `x2`")
subtract = _binary("subtract", "`x1 - x2`")


@_composed(1)
def rint(x: Operand) -> Array:
    """Returns the nearest whole number as a real, with ties to even."""
    return unary("round", _inexact(x))


@_composed(1)
def fabs(x: Operand) -> Array:
    """Returns the size of each element, as a real."""
    return copysign(_inexact(x), 1)


@_composed(1)
def exp2(x: Operand) -> Array:
    """Returns `2 ** x`."""
    return pow(2, _inexact(x))


@_composed(1)
def deg2rad(x: Operand) -> Array:
    """Returns degrees in radians."""
    return _inexact(x) * (math.pi / 180)


@_composed(1)
def rad2deg(x: Operand) -> Array:
    """Returns radians in degrees."""
    return _inexact(x) * (180 / math.pi)


def _unless_nan(picked: Array, x1: Operand, x2: Operand) -> Array:
    if KINDS[picked._type] != "f":
        return picked
    a, b = (converted(x, picked._type) for x in arrays_of(picked, x1, x2)[1:])
    return where(isnan(a), b, where(isnan(b), a, picked))


@_composed(2, is_associative=True)
def fmax(x1: Operand, x2: Operand) -> Array:
    """Returns the greater, or NaN if both are."""
    return _unless_nan(maximum(x1, x2), x1, x2)


@_composed(2, is_associative=True)
def fmin(x1: Operand, x2: Operand) -> Array:
    """Returns the lesser, or NaN if both are."""
    return _unless_nan(minimum(x1, x2), x1, x2)
