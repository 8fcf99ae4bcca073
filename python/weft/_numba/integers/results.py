"""The type of each integer operation's result."""

from typing import Any

from numba.core import types

from weft._numba.integers import kinds
from weft._numba.integers.kinds import INT, INT64, NATURAL, STRONG_INT, STRONG_NATURAL, UINT64

COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}
BITWISE = ("and", "or", "xor")
ROUNDINGS = ("int", "floor", "ceil", "round")


def _python_result(name: str, a: Any, b: Any) -> Any:
    """A Python int is unsigned only where it cannot be negative, and may need all 64 bits."""
    is_long = kinds.needs_top_bit(a) or kinds.needs_top_bit(b)
    is_signed = kinds.may_be_negative(a) or kinds.may_be_negative(b)
    if name == "and":
        is_natural = is_long
    elif name == "mod":
        is_natural = kinds.needs_top_bit(b)
    elif name in ("rshift", "pow"):
        is_natural = kinds.needs_top_bit(a)
    elif name == "lshift":
        is_short = isinstance(a, types.Boolean) or kinds.literal_of(a) is not None
        if (count := kinds.literal_of(b)) is not None:
            is_short = kinds.greatest(a) << min(max(count, 0), 64) < 2**63
        is_natural = kinds.needs_top_bit(a) or not (is_short or kinds.may_be_negative(a))
    elif name == "mul":
        is_natural = not is_signed and (is_long or kinds.greatest(a) * kinds.greatest(b) >= 2**63)
    else:
        is_natural = name != "sub" and is_long and not is_signed
    return NATURAL if is_natural else INT


def _is_bit_set(a: Any, b: Any) -> bool:
    """As in `bits | 1 << k`, which needs the top bit more than it needs a sign."""
    return bool({a, b} & {UINT64, STRONG_NATURAL} and {a, b} & {INT, STRONG_INT})


def binary_result(name: str, a: Any, b: Any) -> Any:
    pair = (a, b)
    if any(isinstance(each, kinds.Either) for each in pair):
        return kinds.merged(binary_result(name, *map(kinds.as_wrapping, pair)), pair)
    if name in BITWISE and all(isinstance(each, types.Boolean) for each in pair):
        return types.boolean
    if name == "pow" and (kinds.literal_of(b) or 0) < 0:
        return types.float64
    is_clash = UINT64 in pair and any(map(kinds.clashes_with_uint64, pair))
    if name in ("lshift", "rshift", "pow"):
        if a in (INT64, UINT64) and not (is_clash and name == "pow"):
            return a
    elif UINT64 in pair:
        if not is_clash:
            return UINT64
    elif INT64 in pair and (name not in ("and", "mod") or _python_result(name, a, b) == INT):
        return INT64
    if name in ("or", "xor") and _is_bit_set(a, b):
        return STRONG_NATURAL
    return kinds.derived(_python_result(name, a, b), pair)


def unary_result(name: str, a: Any) -> Any:
    if kinds.has_sign_flag(a) and name in ROUNDINGS:
        return kinds.EITHER_SIGN
    if isinstance(a, kinds.Either):
        return kinds.merged(unary_result(name, a.wrapping), [a])
    is_unsigned = isinstance(a, types.Boolean) or not (a.signed or kinds.is_python(a))
    if name == "invert" and is_unsigned:
        return types.unliteral(a)
    if a in (INT64, UINT64) and name not in ROUNDINGS:
        return a
    result = NATURAL if kinds.needs_top_bit(a) and name not in ("neg", "invert") else INT
    return result if name in ROUNDINGS else kinds.derived(result, [a])
