"""Statistics that are made of sorts, products and the plain reductions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from weft import _statistics
from weft._arguments import Array, Axes, Operand, checked_axes
from weft._creation import arange, full
from weft._dtypes import FLOAT64, INT64, KINDS, promote, type_code
from weft._elementwise import clip, where
from weft._indexing import taken
from weft._operands import binary, deliver, unary
from weft._scalars import as_scalar
from weft._sorting import sort
from weft._stacks import atleast_2d, vstack
from weft._transfer import array_of, arrays_of, converted, copied
from weft._views import broadcast, diagonal, expand_dims, moveaxis, reshape, squeeze

#: Where between two neighbours each method puts a quantile, from the fraction and the lower place.
_METHODS: dict[str, Callable[[Array, Array], Any]] = {
    "linear": lambda fraction, _: fraction,
    "lower": lambda fraction, _: 0 * fraction,
    "higher": lambda fraction, _: unary("ceil", fraction),
    "nearest": lambda fraction, lower: unary("round", lower + fraction) - lower,
    "midpoint": lambda fraction, _: unary("ceil", fraction) / 2,
}


def _between(low: Array, high: Array, fraction: Array) -> Array:
    """Exact at both ends, and where they are equal."""
    gap = high - low
    inside = where(fraction < 0.5, low + gap * fraction, high - gap * (1 - fraction))
    is_infinite = unary("isinf", gap)
    inside = where(is_infinite, low * (1 - fraction) + high * fraction, inside)
    return where((fraction == 0) | (low == high), low, where(fraction == 1, high, inside))


def _quantiles(
    x: Array, q: Operand, axis: Axes | None, method: str, keepdims: bool, skips_nan: bool
) -> Array:
    x = array_of(x)
    levels = np.asarray(q, float)
    if not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError("a quantile must be from 0 to 1, and a percentile from 0 to 100")
    if method not in _METHODS:
        raise ValueError(f"method is {method!r}, but must be one of {list(_METHODS)}")
    axes = checked_axes(axis, x.ndim)
    shape = [1 if n in axes else m for n, m in enumerate(x.shape) if keepdims or n not in axes]
    count, lines = math.prod(x.shape[each] for each in axes), math.prod(shape)
    given = np.asarray(q).dtype
    picks = method in ("lower", "higher", "nearest") or (method == "linear" and given.kind in "iu")
    code = promote(x._type, float if type(q) in (int, float) else type_code(given), float)
    if count == 0:
        return as_scalar(full((*levels.shape, *shape), math.nan, device=x.device))

    rows = sort(reshape(moveaxis(x, axes, range(-len(axes), 0)), (lines, count)))
    numbers = count - _statistics.count_nonzero(unary("isnan", rows), 1)
    last = binary("maximum", numbers - 1, 0)
    places = array_of(levels.reshape(-1, 1), "q", x.device) * last
    lower = unary("floor", places)
    fraction = _METHODS[method](places - lower, lower)
    starts = arange(lines, device=x.device) * count
    low, high = (
        reshape(taken(reshape(rows, -1), reshape(starts + place, -1)), place.shape)
        for place in (converted(lower, INT64), binary("minimum", converted(lower, INT64) + 1, last))
    )
    if picks:
        result = where(fraction == 0, low, high)
    else:
        result = converted(
            _between(converted(low, FLOAT64), converted(high, FLOAT64), fraction), code
        )
    if KINDS[x._type] == "f" and not skips_nan:
        result = where(numbers < count, math.nan, result)
    return as_scalar(reshape(result, (*levels.shape, *shape)))


def _order_statistics(prefix: str) -> list[Callable[..., Array]]:
    skips_nan = bool(prefix)

    def quantile(
        x: Array,
        /,
        q: Operand,
        axis: Axes | None = None,
        out: Array | None = None,
        *,
        method: str = "linear",
        keepdims: bool = False,
    ) -> Array:
        """Returns the values below which these fractions of the elements lie"""
        return deliver(_quantiles(x, q, axis, method, keepdims, skips_nan), out, "quantile")

    def percentile(x: Array, /, q: Operand, *arguments: Any, **options: Any) -> Array:
        """As `quantile`, for hundredths"""
        return quantile(
            x, q / 100 if isinstance(q, int | float) else np.asarray(q) / 100, *arguments, **options
        )

    def median(
        x: Array, /, axis: Axes | None = None, out: Array | None = None, *, keepdims: bool = False
    ) -> Array:
        """Returns the middle element along the given axes, or all, or the mean of the middle two"""
        return quantile(x, 0.5, axis, out, keepdims=keepdims)

    functions: list[Callable[..., Array]] = [quantile, percentile, median]
    for function in functions:
        function.__name__ = function.__qualname__ = prefix + function.__name__
        function.__doc__ = f"{function.__doc__}. NaN {'is left out' if skips_nan else 'wins'}."
    return functions


quantile, percentile, median = _order_statistics("")
nanquantile, nanpercentile, nanmedian = _order_statistics("nan")


def ptp(x: Array, /, axis: Axes | None = None, *, keepdims: bool = False) -> Array:
    """Returns the greatest element less the least, along the given axes or all."""
    return _statistics.max(x, axis, keepdims=keepdims) - _statistics.min(x, axis, keepdims=keepdims)


def average(
    x: Array, /, axis: Axes | None = None, weights: Operand | None = None, *, keepdims: bool = False
) -> Array:
    """Returns the weighted mean. The weights have the shape of `x`, or of its given axes."""
    if weights is None:
        return _statistics.mean(x, axis, keepdims=keepdims)
    x, given = arrays_of(x, weights)
    if given.shape != x.shape:
        axes = checked_axes(axis, x.ndim)
        if axis is None or given.shape != tuple(x.shape[each] for each in axes):
            raise ValueError(f"weights has the shape {given.shape}, but x has {x.shape}")
        given = moveaxis(expand_dims(given, range(len(axes), x.ndim)), range(len(axes)), axes)
    code = promote(x._type, given._type, *([FLOAT64] if KINDS[x._type] in "biu" else []))
    given = broadcast(converted(given, code), x.shape, "weights")
    totals = (_statistics.sum(each, axis, keepdims=keepdims) for each in (x * given, given))
    return binary("divide", *totals)


def cov(
    m: Array,
    y: Operand | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Array:
    """Returns the covariances of the rows, or else the columns, of `m` and `y`."""
    parts = arrays_of(m) if y is None else arrays_of(m, y)
    if any(each.ndim > 2 for each in parts):
        raise ValueError("m and y must be vectors or matrices")
    rows = vstack([each if rowvar or each.ndim < 2 else each.T for each in parts])
    rows = converted(rows, promote(rows._type, FLOAT64))
    rows = rows - _statistics.mean(rows, 1, keepdims=True)
    freedom = rows.shape[1] - ((0 if bias else 1) if ddof is None else ddof)
    return squeeze(rows @ unary("conj", rows).T / max(float(freedom), 0.0))


def corrcoef(x: Array, y: Operand | None = None, rowvar: bool = True) -> Array:
    """Returns Pearson's correlations of what `cov` takes."""
    covariances = atleast_2d(cov(x, y, rowvar))
    deviations = unary("sqrt", diagonal(covariances).real)
    result = copied(covariances / deviations[:, None] / deviations)
    for part in (result.real, result.imag) if KINDS[result._type] == "c" else (result,):
        clip(part, -1, 1, part)
    return squeeze(result)
