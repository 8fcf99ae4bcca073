"""Questions about whole arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from weft._arguments import Array, Operand
from weft._dtypes import promote
from weft._operands import binary, operand_of, unary
from weft._transfer import arrays_of, converted, first_device


def isclose(
    a: Operand, b: Operand, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Returns where `a` is within `atol + rtol * abs(b)` of `b`."""
    wanted: Any = operand_of(b, "b", first_device(a, b))
    if isinstance(wanted, Array):
        wanted = converted(wanted, promote(wanted._type, float))
    elif not isinstance(wanted, complex | np.inexact):
        wanted = float(wanted)
    gap = unary("abs", binary("subtract", a, wanted))
    is_equal = binary("equal", a, wanted)
    is_finite, is_nan = np.isfinite(wanted), np.isnan(wanted)
    close: Array = (gap <= atol + rtol * abs(wanted)) & is_finite | is_equal
    return close | (binary("not_equal", a, a) & is_nan) if equal_nan else close


def allclose(a: Operand, b: Operand, *arguments: Any, **options: Any) -> bool:
    """Waits, and returns whether `isclose` holds everywhere."""
    return bool(isclose(a, b, *arguments, **options).all())


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Waits, and returns whether they have the same shape and elements."""
    a, b = arrays_of(a1, a2)
    if a.shape != b.shape:
        return False
    same = a == b
    return bool((same | (unary("isnan", a) & unary("isnan", b)) if equal_nan else same).all())
