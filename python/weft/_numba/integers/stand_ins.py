"""Python forms of functions whose integers Numba would let wrap, compiled as the user's own are."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import types

from weft._numba.integers import kinds


def _sum_in_turn(terms: Any, start: Any) -> Any:
    total = start
    for term in terms:
        total += term
    return total


def _sum(terms: Any) -> Any:
    return _sum_in_turn(terms, 0)


def _sum_from(terms: Any, start: Any) -> Any:
    return sum(terms, start)


def _least(terms: Any) -> Any:
    best = next(terms)
    for term in terms:
        best = min(best, term)
    return best


def _greatest(terms: Any) -> Any:
    best = next(terms)
    for term in terms:
        best = max(best, term)
    return best


def _exponent(number: Any) -> Any:
    """C takes 32 bits, and far fewer reach from the least real to the greatest."""
    return np.int32(max(min(number, 2**16), -(2**16)))


def _ldexp(fraction: Any, number: Any) -> Any:
    return math.ldexp(fraction, _exponent(number))


def _numpys_ldexp(fraction: Any, number: Any) -> Any:
    return np.ldexp(fraction, _exponent(number))


def stand_in(function: object, args: list[Any], keywords: list[str]) -> Callable[..., Any] | None:
    """It takes the same arguments, all by position. `args` ends with the types of `keywords`."""
    if function is sum and args and keywords in ([], ["start"]):
        if isinstance(args[0], types.BaseTuple):
            return _sum_from if keywords else None
        is_iterable = isinstance(args[0], (types.RangeType, types.IteratorType))
        if is_iterable and kinds.is_integer(args[0].iterator_type.yield_type):
            return _sum if len(args) == 1 else _sum_in_turn
    is_iterator = len(args) == 1 and isinstance(args[0], types.IteratorType)
    if function in (min, max) and is_iterator and isinstance(args[0].yield_type, kinds.Either):
        return _least if function is min else _greatest
    is_long = len(args) == 2 and isinstance(args[1], types.Integer) and args[1].maxval >= 2**31
    if is_long and not keywords:
        return _ldexp if function is math.ldexp else _numpys_ldexp if function is np.ldexp else None
    return None
