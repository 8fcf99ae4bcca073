"""Functions that are known by their samples: interpolation, slopes, integrals and convolution."""

from __future__ import annotations

from typing import Any, Literal

from weft._arguments import Array, Axes, Operand, checked_axes, checked_axis
from weft._creation import zeros
from weft._dtypes import FLOAT64, KINDS, promote
from weft._elementwise import clip, where
from weft._indexing import taken
from weft._manipulation import diff, pad
from weft._operands import unary
from weft._scalars import as_scalar
from weft._sorting import searchsorted
from weft._transfer import allocate, array_of, arrays_of, converted
from weft._views import moveaxis, reshape, view


def interp(
    x: Operand, xp: Operand, fp: Operand, left: complex | None = None, right: complex | None = None
) -> Array:
    """Returns the broken line through the points (`xp`, `fp`) at `x`. `xp` rises."""
    x, xp, fp = arrays_of(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape or xp.size == 0:
        raise ValueError(f"xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    at, xp = reshape(x.astype(float, copy=False), -1), xp.astype(float, copy=False)
    fp = converted(fp, promote(fp._type, FLOAT64))
    before = clip(searchsorted(xp, at, "right") - 1, 0)
    after = clip(before + 1, None, xp.size - 1)
    x0, x1, y0, y1 = (taken(each, place) for each in (xp, fp) for place in (before, after))
    slope = (y1 - y0) / (x1 - x0)
    inside = slope * (at - x0) + y0
    inside = where(unary("isnan", inside), slope * (at - x1) + y1, inside)  # If y0 is infinite.
    inside = where((at == x0) | (y0 == y1), y0, inside)
    result = where(at > xp[-1], fp[-1] if right is None else right, inside)
    result = where(at < xp[0], fp[0] if left is None else left, result)
    return as_scalar(reshape(where(unary("isnan", at), at, result), x.shape))


def trapezoid(y: Array, x: Operand | None = None, dx: Operand = 1.0, axis: int = -1) -> Array:
    """Returns the integral along an axis, by the trapezium rule."""
    y = array_of(y, "y")
    axis = checked_axis(axis, y.ndim)
    widths: Operand = dx
    if x is not None:
        x = array_of(x, "x", y.device)
        trailing = (1,) * (y.ndim - 1 - axis)
        widths = reshape(diff(x), (-1, *trailing)) if x.ndim == 1 else diff(x, axis=axis - y.ndim)
    before = (slice(None),) * axis
    sums = y[*before, 1:] + y[*before, :-1]
    return (sums * widths / 2.0).sum(axis - y.ndim)


def gradient(f: Array, /, *spacings: float, axis: Axes | None = None) -> Any:
    """Returns the slopes along each axis of an even grid: central, and one-sided at the ends."""
    f = array_of(f)
    f = f if KINDS[f._type] in "fc" else converted(f, FLOAT64)
    axes = checked_axes(axis, f.ndim)
    steps = [float(each) for each in spacings or (1,)]
    if len(steps) not in (1, len(axes)):
        raise TypeError(f"gradient takes one spacing, or one for each of {len(axes)} axes")
    slopes = []
    for number, along in enumerate(axes):
        if f.shape[along] < 2:
            raise ValueError(f"f has the shape {f.shape}, but a slope needs two elements")
        slopes.append(allocate(f.shape, f._type, f.device))
        rows, result = moveaxis(f, along, 0), moveaxis(slopes[-1], along, 0)
        step = steps[number % len(steps)]
        result[1:-1] = (rows[2:] - rows[:-2]) / (2 * step)
        result[:1] = (rows[1:2] - rows[:1]) / step
        result[-1:] = (rows[-1:] - rows[-2:-1]) / step
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def convolve(a: Operand, v: Operand, mode: Literal["full", "same", "valid"] = "full") -> Array:
    """Returns the convolution of two vectors, by direct sums. It waits."""
    parts = [x if x.ndim else reshape(x, 1) for x in arrays_of(a, v)]
    if any(x.ndim != 1 or x.size == 0 for x in parts):
        raise ValueError("a and v must be vectors with elements")
    code = promote(*(x._type for x in parts))
    short, long = sorted((converted(x, code) for x in parts), key=len)
    reach = short.size - 1
    margins = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    if mode not in margins:
        raise ValueError(f"mode is {mode!r}, but must be one of {list(margins)}")
    if not unary("isfinite", short).all():  # Such an element times the padding would be NaN.
        whole = zeros(long.size + reach, long.dtype, device=long.device)
        for shift, factor in enumerate(short):
            whole[shift : shift + long.size] += factor * long
        return whole[reach - margins[mode][0] : long.size + margins[mode][1]]
    padded = pad(long, margins[mode])
    return view(padded, (padded.size - reach, short.size), (1, 1)) @ short[::-1]
