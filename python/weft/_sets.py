"""Distinct elements. These wait, since the data decide their results' sizes."""

from __future__ import annotations

from typing import Any, NamedTuple

from weft import _ops
from weft._arguments import Array, Operand
from weft._creation import full, ones, zeros
from weft._dtypes import INT64, KINDS, UINT64, promote
from weft._indexing import taken
from weft._operands import binary, unary
from weft._sorting import argsort, searchsorted, sort
from weft._statistics import cumulative_sum
from weft._transfer import allocate, array_of, arrays_of, converted
from weft._views import reshape


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: Array
    inverse_indices: Array


def _order_of(flat: Array) -> Array:
    """Complex numbers go by their real parts and then their imaginary ones, with NaN last."""
    if KINDS[flat._type] != "c":
        return argsort(flat)
    order = argsort(flat.imag)
    for key in (flat.real, unary("isnan", flat)):
        order = taken(order, argsort(taken(key, order)))
    return order


def _sorted(x: Array) -> Array:
    flat = reshape(x, -1)
    return taken(flat, _order_of(flat)) if KINDS[flat._type] == "c" else sort(flat)


def _starts_run(rising: Array, equal_nan: bool = False) -> Array:
    starts = ones(rising.shape, bool, device=rising.device)
    binary("not_equal", rising[1:], rising[:-1], starts[1:])
    if equal_nan and KINDS[rising._type] in "fc":
        starts[1:] &= ~unary("isnan", rising[:-1])
    return starts


def _run_lengths(starts: Array, size: int) -> Array:
    ends = full(starts.shape, size, device=starts.device)
    ends[:-1] = starts[1:]
    return binary("subtract", ends, starts, ends)


def unique_values(x: Array, /) -> Array:
    """Returns the distinct elements in rising order. Each NaN is distinct."""
    values: Array = unique(x, equal_nan=False)
    return values


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """Returns `unique_values`, and how often each occurs."""
    rising = _sorted(x)
    starts = _ops.nonzero(_starts_run(rising))
    return UniqueCountsResult(taken(rising, starts), _run_lengths(starts, rising.size))


def unique_all(x: Array, /) -> UniqueAllResult:
    """Returns `unique_values`, where each first occurs, which each element is, and the counts."""
    return _runs(x, False)


def _runs(x: Array, equal_nan: bool) -> UniqueAllResult:
    x = array_of(x)
    flat = reshape(x, -1)
    order = _order_of(flat)
    rising = taken(flat, order)
    is_start = _starts_run(rising, equal_nan)
    starts = _ops.nonzero(is_start)
    inverse = allocate(flat.shape, INT64, x.device)
    _ops.scatter(cumulative_sum(is_start) - 1, 0, order, inverse, False)
    return UniqueAllResult(
        taken(rising, starts),
        taken(order, starts),
        reshape(inverse, x.shape),
        _run_lengths(starts, x.size),
    )


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """Returns `unique_values`, and the indices into those that make `x` again."""
    found = unique_all(x)
    return UniqueInverseResult(found.values, found.inverse_indices)


def unique(
    x: Array,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """Returns the distinct elements, with the parts of `unique_all` that are asked for."""
    if not (return_index or return_inverse or return_counts):
        rising = _sorted(x)
        return rising[_starts_run(rising, equal_nan)]
    wanted = (True, return_index, return_inverse, return_counts)
    return tuple(part for part, is_wanted in zip(_runs(x, equal_nan), wanted) if is_wanted)


def isin(element: Operand, test_elements: Operand, /, *, invert: bool = False) -> Array:
    """Returns whether each of the first is among the second. It does not wait."""
    x, among = arrays_of(element, test_elements)
    if among.size == 0:
        found = zeros(x.shape, bool, device=x.device)
    else:
        code = promote(x._type, among._type)
        if KINDS[code] == "f" and KINDS[x._type] in "iu" and KINDS[among._type] in "iu":
            code = UINT64  # It tells apart what a real would not.
        rising = sort(converted(among, code), None)
        places = searchsorted(rising, reshape(converted(x, code), -1))
        nearest = taken(rising, binary("minimum", places, rising.size - 1))
        found = reshape(converted(nearest, among._type), x.shape) == x
    return ~found if invert else found
