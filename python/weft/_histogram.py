"""Counts in bins."""

from __future__ import annotations

import math
import operator
from typing import Literal, SupportsIndex, cast

import numpy as np

from weft import _ops
from weft._arguments import Array, Operand, check_ordered
from weft._creation import linspace, ones, zeros
from weft._dtypes import BOOL, FLOAT32, INT64, KINDS, UINT8, dtype_of, is_half, promote
from weft._sorting import searchsorted, sort
from weft._transfer import array_of, arrays_of, astype, converted, to_numpy
from weft._views import broadcast_to, reshape


def _between_edges(values: Array, edges: Array) -> Array:
    on_host = to_numpy(edges)
    if edges.ndim != 1 or edges.size < 2 or not (on_host[:-1] <= on_host[1:]).all():
        raise ValueError("bins must be a number of bins, or a vector of two or more rising edges")
    rising = sort(values)
    below = searchsorted(rising, edges)
    below[-1:] = searchsorted(rising, edges[-1:], "right")
    return below[1:] - below[:-1]


def histogram(
    x: Array,
    /,
    bins: Operand = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Array, Array]:
    """Returns the count in each bin, and the bins' edges. Only the last bin includes its top edge.

    `bins` is the edges, or a number of equal bins over `range`. Without a range they span the
    data, which waits. With `density`, the result integrates to 1.
    """
    x = array_of(x)
    counts, edges = _counted(reshape(x, -1), bins, range)
    if weights is not None:
        terms = array_of(weights, "weights", x.device)
        if terms.shape != x.shape:
            raise ValueError(f"weights has the shape {terms.shape}, but x has {x.shape}")
        # The first and the last of these are for what lies outside.
        places = reshape(searchsorted(edges, x, "right") - (x == edges[-1]), -1)
        wide = np.int64 if KINDS[terms._type] in "biu" else np.float64
        totals = zeros(edges.size + 1, wide, device=x.device)
        _ops.scatter_add(totals, places, reshape(astype(terms, totals.dtype, copy=False), -1))
        counts = astype(totals[1:-1], terms.dtype)
    return counts / (edges[1:] - edges[:-1]) / counts.sum() if density else counts, edges


def _counted(
    values: Array, bins: Operand, range: tuple[float, float] | None
) -> tuple[Array, Array]:
    check_ordered(values, "x", "histogram")
    values = converted(values, UINT8) if values._type == BOOL else values
    is_count = isinstance(bins, Array) and bins._is_scalar and KINDS[bins._type] in "iu"
    if not (is_count or isinstance(bins, int | np.integer)):
        edges = array_of(bins, "bins", values.device)
        return _between_edges(values, edges), edges

    ends = range or ((values.min(), values.max()) if values.size else (0, 1))
    low, high = map(float, ends)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        name = "range is" if range else "x spans"
        raise ValueError(f"{name} ({low}, {high}), but bins need a finite range that rises")
    if low == high:
        low, high = low - 0.5, high + 0.5
    count = operator.index(cast(SupportsIndex, bins))
    counts = _ops.histogram(values, count, low, high)
    dtype = dtype_of(FLOAT32 if is_half(values._type) else promote(values._type, float))
    return counts, linspace(low, high, count + 1, dtype=dtype, device=values.device)


def bincount(x: Array, /, weights: Operand | None = None, minlength: int = 0) -> Array:
    """Returns how often each number from 0 up is in `x`, or the sum of its weights. It waits."""
    x = array_of(x)
    if x.ndim != 1:
        raise ValueError(f"x has the shape {x.shape}, but must have one dimension")
    if KINDS[x._type] not in "biu" and x.size > 0:
        raise TypeError(f"x must be integers, but is of {x.dtype}")
    places = converted(x, INT64)
    low, high = (int(places.min()), int(places.max())) if x.size else (0, -1)
    if low < 0 or minlength < 0:
        raise ValueError("x and minlength cannot be negative")
    length = max(high + 1, minlength)
    if weights is None:
        terms = broadcast_to(ones((), np.int64, device=x.device), x.shape)
    else:
        terms = astype(array_of(weights, "weights", x.device), np.float64, copy=False)
        if terms.shape != x.shape:
            raise ValueError(f"weights has the shape {terms.shape}, but x has {x.shape}")
    totals = zeros(length, terms.dtype, device=x.device)
    _ops.scatter_add(totals, places, terms)
    return totals


def digitize(x: Operand, /, bins: Operand, right: bool = False) -> Array:
    """Returns which bin each element is in, of edges that rise or fall. It waits, to check them."""
    x, edges = arrays_of(x, bins)
    side: Literal["left", "right"] = "left" if right else "right"
    if edges.ndim == 1 and (edges[:-1] <= edges[1:]).all():
        return searchsorted(edges, x, side)
    if edges.ndim == 1 and (edges[:-1] >= edges[1:]).all():
        return edges.size - searchsorted(edges[::-1], x, side)
    raise ValueError("bins must be a vector that rises or falls")
