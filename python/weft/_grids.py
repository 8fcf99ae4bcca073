"""Arrays of indices and coordinates."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from weft._arguments import Array, DeviceLike, Shape, checked_shape
from weft._creation import arange, empty, linspace, meshgrid, ones, tril, triu
from weft._manipulation import stack
from weft._operands import binary
from weft._sorting import nonzero


def indices(
    dimensions: Shape, dtype: DTypeLike = int, sparse: bool = False, *, device: DeviceLike = None
) -> Any:
    """Returns each element's index along each axis. With `sparse`, a tuple that broadcasts."""
    lines = [arange(n, device=device).astype(dtype) for n in checked_shape(dimensions)]
    if sparse:
        return tuple(meshgrid(*lines, indexing="ij", sparse=True))
    return stack(meshgrid(*lines, indexing="ij")) if lines else empty(0, dtype, device=device)


def fromfunction(
    function: Callable[..., Any],
    shape: Shape,
    *,
    dtype: DTypeLike = float,
    device: DeviceLike = None,
    **keywords: Any,
) -> Any:
    """Calls `function` once, with an array of indices for each axis."""
    return function(*indices(shape, dtype, device=device), **keywords)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """Returns the rows and columns of the elements that `tril` keeps. It waits."""
    return nonzero(tril(ones((n, n if m is None else m), bool), k))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """Returns the rows and columns of the elements that `triu` keeps. It waits."""
    return nonzero(triu(ones((n, n if m is None else m), bool), k))


def _points(part: slice) -> Array:
    start, step = part.start or 0, 1 if part.step is None else part.step
    if isinstance(step, complex):
        return linspace(start, part.stop, int(abs(step)))
    steps = arange(max(math.ceil((part.stop - start) / step), 0))
    # A real stop makes the points real too.
    return binary("add", steps * step, start + 0 * part.stop)


class _Mesh:
    """`mgrid[0:1:5j, 0:3]` gives a grid's coordinates, and `ogrid` the same to be broadcast.

    An imaginary step is a number of points, of which the last is the stop.
    """

    def __init__(self, is_sparse: bool) -> None:
        self._is_sparse = is_sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _points(key)
        lines = [_points(part) for part in key]
        if any(line.dtype.kind == "f" for line in lines):
            lines = [line.astype(float, copy=False) for line in lines]
        grids = meshgrid(*lines, indexing="ij", sparse=self._is_sparse)
        return tuple(grids) if self._is_sparse else stack(grids)


mgrid, ogrid = _Mesh(False), _Mesh(True)
