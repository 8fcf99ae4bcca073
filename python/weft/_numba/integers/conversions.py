"""Code for where integers meet reals."""

from typing import Any

from numba.core import types

from weft._numba.integers import kinds
from weft._numba.integers.arithmetic import Arithmetic, Number, fail_if
from weft._numba.integers.either import number_of
from weft._numba.target import WORD


def _holds(builder: Any, real: Any, target: Any) -> Any:
    """Whether the integer type holds the real's whole part. Both bounds are exact as reals."""
    digits = 24 if real.type.intrinsic_name == "f32" else 53
    is_exact = not target.signed or target.bitwidth <= digits
    symbol, least = (">", target.minval - 1) if is_exact else (">=", target.minval)
    return builder.and_(
        builder.fcmp_ordered(symbol, real, real.type(float(least))),
        builder.fcmp_ordered("<", real, real.type(float(target.maxval + 1))),
    )


def convert(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """A cast that fails where a real has no value in an integer type."""
    if isinstance(kind, types.Optional):
        value, kind = context.cast(builder, value, kind, kind.type), kind.type
    if isinstance(kind, types.Float) and isinstance(target, types.Integer):
        words = f"a real is NaN, or out of the range of {types.unliteral(target)}"
        fail_if(
            context, builder, builder.not_(_holds(builder, value, target)), OverflowError, words
        )
    return context.cast(builder, value, kind, target)


def as_bound(context: Any, builder: Any, value: Any, kind: Any, target: Any, is_upper: bool) -> Any:
    """An integer for a minimum or a maximum with a `target`, which its low bits would not do for.

    Beyond one end of that type it changes nothing. Beyond the other no element can hold the result.
    """
    number = number_of(context, builder, value, kind)
    compare_exactly = Arithmetic(context, builder, True).compare
    least, most = (Number(WORD(end), target) for end in (target.minval, target.maxval))
    is_below, is_above = compare_exactly("<", number, least), compare_exactly(">", number, most)
    words = f"the result is out of the range of {types.unliteral(target)}"
    fail_if(context, builder, is_below if is_upper else is_above, OverflowError, words)
    is_idle, end = (is_above, most) if is_upper else (is_below, least)
    bits = builder.select(is_idle, end.bits, number.bits)
    return context.cast(builder, bits, types.int64, target)


def astype(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """NumPy's cast, which has no branch where x86-64 defines its result for every real."""
    if not isinstance(kind, types.Float):
        return convert(context, builder, value, kind, target)
    wide = types.int32 if target.bitwidth < 32 else target
    if not wide.signed:
        return convert(context, builder, value, kind, target)
    whole = context.cast(builder, value, kind, wide)
    whole = builder.select(_holds(builder, value, wide), whole, whole.type(wide.minval))
    return context.cast(builder, whole, wide, target)


def compare(context: Any, builder: Any, symbol: str, types_: Any, values: Any) -> Any:
    """A Python int with a real. That is exact, though a `float64` may not hold the int."""
    if kinds.EITHER_SIGN in types_:
        place = types_.index(kinds.EITHER_SIGN)
        number = number_of(context, builder, values[place], kinds.EITHER_SIGN)
        kinds_, given, results = list(types_), list(values), []
        for kind in (kinds.INT, kinds.NATURAL):
            kinds_[place], given[place] = kind, number.bits
            results.append(compare(context, builder, symbol, kinds_, given))
        return builder.select(Arithmetic(context, builder, True).is_negative(number), *results)
    compare_reals = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
    reals = [context.cast(builder, *each, types.float64) for each in zip(values, types_)]
    place = int(isinstance(types_[0], types.Float))
    whole, rounded = values[place], reals[place]
    target = kinds.NATURAL if kinds.needs_top_bit(types_[place]) else kinds.INT

    # Only a tie needs more, and then the real is whole. It is at most one too large for `target`.
    compare_wholes = builder.icmp_signed if target.signed else builder.icmp_unsigned
    is_held = _holds(builder, rounded, target)
    pair = [
        builder.select(is_held, whole, WORD(0)),
        builder.select(is_held, context.cast(builder, rounded, types.float64, target), WORD(1)),
    ]
    is_long = compare_wholes(">", whole, WORD(2**53))
    if target.signed:
        is_long = builder.or_(is_long, builder.icmp_signed("<", whole, WORD(-(2**53))))
    return builder.select(
        builder.and_(is_long, builder.fcmp_ordered("==", *reals)),
        compare_wholes(symbol, *(pair[::-1] if place else pair)),
        compare_reals(symbol, *reals),
    )
