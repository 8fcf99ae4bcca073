"""NumPy's ways to join and split arrays."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weft._arguments import Array, Operand, checked_axis, integers
from weft._manipulation import concat, stack
from weft._sorting import nonzero
from weft._transfer import array_of, arrays_of
from weft._views import reshape


def _padded(x: Array, rank: int) -> Array:
    if x.ndim >= rank:
        return x
    if rank == 3:
        return reshape(x, (*_padded(x, 2).shape, 1))
    return reshape(x, (1,) * (rank - x.ndim) + x.shape)


def _at_least(rank: int) -> Callable[..., Any]:
    def function(*arrays: Operand) -> Any:
        views = tuple(_padded(x, rank) for x in arrays_of(*arrays))
        return views[0] if len(views) == 1 else views

    function.__name__ = function.__qualname__ = f"atleast_{rank}d"
    function.__doc__ = f"Returns a view of each argument, with {rank} or more dimensions."
    return function


atleast_1d, atleast_2d, atleast_3d = map(_at_least, (1, 2, 3))


def vstack(arrays: Sequence[Operand], /) -> Array:
    """Joins arrays along their first axis. A vector is a row."""
    return concat([_padded(x, 2) for x in arrays_of(*arrays)], 0)


def hstack(arrays: Sequence[Operand], /) -> Array:
    """Joins vectors, or else arrays along their second axis."""
    parts = [_padded(x, 1) for x in arrays_of(*arrays)]
    return concat(parts, 0 if parts and parts[0].ndim == 1 else 1)


def dstack(arrays: Sequence[Operand], /) -> Array:
    """Joins arrays along their third axis."""
    return concat([_padded(x, 3) for x in arrays_of(*arrays)], 2)


def column_stack(arrays: Sequence[Operand], /) -> Array:
    """Joins arrays along their second axis. A vector is a column."""
    return concat([x if x.ndim > 1 else reshape(x, (x.size, 1)) for x in arrays_of(*arrays)], 1)


def append(x: Operand, values: Operand, axis: int | None = None) -> Array:
    """Returns `x` followed by `values`, along an axis or flattened."""
    return concat(arrays_of(x, values), axis)


def argwhere(x: Array, /) -> Array:
    """Returns a row of indices for each element that is not zero. It waits."""
    return stack(nonzero(x), 1)


def array_split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Returns views that are cut at these indices, or so many of nearly one length."""
    x = array_of(x)
    axis = checked_axis(axis, x.ndim)
    if np.ndim(indices_or_sections) > 0:
        cuts = [0, *integers(indices_or_sections, "indices_or_sections"), x.shape[axis]]
    elif (count := operator.index(indices_or_sections)) > 0:
        length, longer = divmod(x.shape[axis], count)
        cuts = [part * length + min(part, longer) for part in range(count + 1)]
    else:
        raise ValueError(f"the number of sections is {count}, but must be positive")
    return [x[(slice(None),) * axis + (slice(*ends),)] for ends in itertools.pairwise(cuts)]


def split(x: Array, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As `array_split`, but so many sections must have one length."""
    parts = array_split(x, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError(f"axis {axis} cannot be split in {len(parts)} equal sections")
    return parts


def vsplit(x: Array, indices_or_sections: Any) -> list[Array]:
    """Splits along the first axis."""
    return split(x, indices_or_sections, 0)


def hsplit(x: Array, indices_or_sections: Any) -> list[Array]:
    """Splits a vector, or else along the second axis."""
    return split(x, indices_or_sections, min(array_of(x).ndim - 1, 1))
