"""Reductions that leave out NaN."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from weft import _statistics
from weft._arguments import Array, Axes, Operand
from weft._dtypes import KINDS, finfo
from weft._elementwise import where
from weft._operands import deliver, unary
from weft._scalars import as_scalar, like
from weft._transfer import array_of, copied


def _replaced(x: Array, value: float) -> Array:
    x = array_of(x)
    return where(unary("isnan", x), value, x) if KINDS[x._type] in "fc" else x


def _named(function: Callable[..., Array], plain: Callable[..., Array]) -> Callable[..., Array]:
    function.__name__ = function.__qualname__ = f"nan{plain.__name__}"
    function.__doc__ = f"As `{plain.__name__}`, of the elements that are not NaN."
    return function


def _with_neutral(plain: Callable[..., Array], neutral: float) -> Callable[..., Array]:
    def function(x: Array, /, *arguments: Any, **options: Any) -> Array:
        return plain(_replaced(x, neutral), *arguments, **options)

    return _named(function, plain)


def nanmean(x: Array, /, *arguments: Any, where: Operand = True, **options: Any) -> Array:
    """As `mean`, of the elements that are not NaN."""
    options["where"] = ~unary("isnan", x) & where
    return _statistics.mean(x, *arguments, **options)


def _spread(plain: Callable[..., Array]) -> Callable[..., Array]:
    def function(
        x: Array,
        /,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Array:
        is_number = ~unary("isnan", x)
        result = plain(x, axis, dtype, ddof=ddof, keepdims=keepdims, where=is_number)
        return as_scalar(where(is_number.sum(axis, keepdims=keepdims) > ddof, result, math.nan))

    return _named(function, plain)


def _extreme(plain: Callable[..., Array], worst: float) -> Callable[..., Array]:
    def function(
        x: Array, /, axis: Axes | None = None, out: Array | None = None, keepdims: bool = False
    ) -> Array:
        result = plain(_replaced(x, worst), axis, keepdims=keepdims)
        if KINDS[result._type] == "f":
            has_none = _statistics.all(unary("isnan", x), axis, keepdims=keepdims)
            result = as_scalar(where(has_none, math.nan, result))
        return deliver(result, out, function.__name__)

    return _named(function, plain)


def _place(plain: Callable[..., Array], best: Callable[..., Array]) -> Callable[..., Array]:
    def function(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
        value = best(x, axis, keepdims=True)
        if unary("isnan", value).any():
            raise ValueError(f"{function.__name__} has no answer where every element is NaN")
        return _statistics.argmax(value == x, axis, keepdims=keepdims)

    return _named(function, plain)


nansum = _with_neutral(_statistics.sum, 0)
nanprod = _with_neutral(_statistics.prod, 1)
nancumsum = _with_neutral(_statistics.cumsum, 0)
nancumprod = _with_neutral(_statistics.cumprod, 1)
nanvar = _spread(_statistics.var)
nanstd = _spread(_statistics.std)
nanmin = _extreme(_statistics.min, math.inf)
nanmax = _extreme(_statistics.max, -math.inf)
nanargmin = _place(_statistics.argmin, nanmin)
nanargmax = _place(_statistics.argmax, nanmax)


def nan_to_num(
    x: Operand,
    /,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """Replaces NaN, and the infinities by the greatest finite numbers unless others are given."""
    x = array_of(x)
    result = like(x, copied(x)) if copy else x
    if KINDS[x._type] in "fc":
        most = finfo(x).max
        for part in (result.real, result.imag) if KINDS[x._type] == "c" else (result,):
            masks = unary("isnan", part), part == math.inf, part == -math.inf
            values = nan, most if posinf is None else posinf, -most if neginf is None else neginf
            for mask, value in zip(masks, values, strict=True):
                part[...] = where(mask, float(value), part)
    return result
