"""Code for operations on integers of either signedness, and for whether their results fit."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils, types

from weft._numba.integers import kinds
from weft._numba.target import WORD, call

ZERO, ONE, LEAST = WORD(0), WORD(1), WORD(-(2**63))


class Flags(NamedTuple):
    """What a `kinds.Either` holds now. All are zero while it holds the type that wraps."""

    is_exact: Any
    #: Only read if `kinds.has_sign_flag`.
    is_negative: Any
    #: As in `kinds.is_typed_beside`.
    is_typed: Any
    #: A copy of the bits, for checks. LLVM can often bound it, as in a sum that starts as 0.
    exact_bits: Any


class Number(NamedTuple):
    """An integer of any type, extended to 64 bits."""

    bits: Any
    kind: Any
    flags: Flags | None = None


class Result(NamedTuple):
    """The low 64 bits, and what makes the test for whether they are not the whole result."""

    bits: Any
    overflows: Callable[[], Any] | None = None


def fail_if(context: Any, builder: Any, condition: Any, error: type, words: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, (words,))


class Arithmetic:
    """For results of one signedness. With `is_exact`, nothing will use one that overflows."""

    def __init__(self, context: Any, builder: Any, signed: bool, is_exact: bool = False) -> None:
        self.context, self.builder, self.signed = context, builder, signed
        self.is_exact = is_exact
        self.kind = kinds.INT if signed else kinds.NATURAL

    def is_negative(self, a: Number) -> Any:
        if not kinds.may_be_negative(a.kind):
            return cgutils.false_bit
        if a.flags and kinds.has_sign_flag(a.kind):
            return a.flags.is_negative
        return self.builder.icmp_signed("<", a.bits, ZERO)

    def _misfit(self, a: Number) -> Any:
        has_top_bit = self.builder.icmp_signed("<", a.bits, ZERO)
        if not kinds.has_sign_flag(a.kind):
            return has_top_bit
        is_negative = self.is_negative(a)
        return self.builder.xor(has_top_bit, is_negative) if self.signed else is_negative

    def misfits(self, *numbers: Number) -> Any:
        """The test for whether the result's type cannot hold one of them. None if it always can."""
        tests = [self._misfit(each) for each in numbers if not kinds.fits(each.kind, self.signed)]
        return self.builder.or_(*tests) if len(tests) == 2 else tests[0] if tests else None

    def _size(self, a: Number) -> Any:
        return self.builder.select(self.is_negative(a), self.builder.neg(a.bits), a.bits)

    def _with_sign(self, size: Any, is_negative: Any, is_lost: Any = cgutils.false_bit) -> Result:
        builder = self.builder

        def overflows() -> Any:
            ends = (LEAST, WORD(2**63 - 1)) if self.signed else (ZERO, WORD(-1))
            limit = builder.select(is_negative, *ends)
            return builder.or_(is_lost, builder.icmp_unsigned(">", size, limit))

        return Result(builder.select(is_negative, builder.neg(size), size), overflows)

    def _with_high_word(self, bits: Any, high: Callable[[], Any]) -> Result:
        def overflows() -> Any:
            wanted = self.builder.ashr(bits, WORD(63)) if self.signed else ZERO
            return self.builder.icmp_unsigned("!=", high(), wanted)

        return Result(bits, overflows)

    def _high_word(self, a: Number) -> Any:
        return self.builder.sext(self.is_negative(a), WORD)

    def _carries(self, name: str, a: Any, b: Any, signed: bool = False) -> Any:
        pair = ir.LiteralStructType([WORD, ir.IntType(1)])
        intrinsic = f"llvm.{'s' if signed else 'u'}{name}.with.overflow.i64"
        return self.builder.extract_value(call(self.builder, intrinsic, pair, a, b), 1)

    def _ring(self, name: str, a: Number, b: Number) -> Result:
        builder, misfits = self.builder, self.misfits(a, b)
        step = getattr(builder, name)
        has_flag = self.is_exact and self.signed and misfits is None
        bits = step(a.bits, b.bits, flags=["nsw"] if has_flag else [])

        def overflows() -> Any:
            # LLVM can reason about this form, so it is used wherever the operands allow.
            usual = self._carries(name, a.bits, b.bits, self.signed)
            if misfits is None:
                return usual
            if name == "mul":
                sizes = self._size(a), self._size(b)
                differ = builder.xor(self.is_negative(a), self.is_negative(b))
                mixed = self._with_sign(builder.mul(*sizes), differ, self._carries(name, *sizes))
            else:
                carry = builder.zext(self._carries(name, a.bits, b.bits), WORD)
                high = step(step(self._high_word(a), self._high_word(b)), carry)
                mixed = self._with_high_word(bits, lambda: high)
            assert mixed.overflows
            return builder.select(misfits, mixed.overflows(), usual)

        return Result(bits, overflows)

    def add(self, a: Number, b: Number) -> Result:
        return self._ring("add", a, b)

    def sub(self, a: Number, b: Number) -> Result:
        return self._ring("sub", a, b)

    def mul(self, a: Number, b: Number) -> Result:
        return self._ring("mul", a, b)

    def square(self, a: Number) -> Result:
        return self.mul(a, a)

    def neg(self, a: Number) -> Result:
        return self.sub(Number(ZERO, types.literal(0)), a)

    def invert(self, a: Number) -> Result:
        if kinds.has_sign_flag(a.kind):
            return self.bitwise("xor", a, Number(WORD(-1), types.literal(-1)))
        return Result(self.builder.not_(a.bits), self.pos(a).overflows)

    def pos(self, a: Number) -> Result:
        is_safe = kinds.fits(a.kind, self.signed)
        return Result(a.bits, None if is_safe else lambda: self.misfits(a))

    def abs(self, a: Number) -> Result:
        if not kinds.may_be_negative(a.kind):
            return self.pos(a)
        if kinds.has_sign_flag(a.kind):
            return self.pos(Number(self._size(a), kinds.NATURAL))
        return Result(self._size(a), lambda: self.builder.icmp_signed("==", a.bits, LEAST))

    def sign(self, a: Number) -> Result:
        is_not_zero = self.builder.zext(self.builder.icmp_unsigned("!=", a.bits, ZERO), WORD)
        bits = self.builder.or_(self._high_word(a), is_not_zero)
        return self._with_high_word(bits, lambda: self._high_word(a)) if a.flags else Result(bits)

    def bitwise(self, name: str, a: Number, b: Number) -> Result:
        step = getattr(self.builder, name if name == "xor" else f"{name}_")
        bits = step(a.bits, b.bits)
        if all(kinds.fits(each.kind, self.signed) for each in (a, b)):
            return Result(bits)
        if (
            name == "and"
            and not self.signed
            and not all(kinds.may_be_negative(x.kind) for x in (a, b))
        ):
            return Result(bits)
        return self._with_high_word(bits, lambda: step(self._high_word(a), self._high_word(b)))

    def _shift_right(self, bits: Any, count: Any, signed: bool) -> Any:
        builder = self.builder
        is_short = builder.icmp_unsigned("<", count, WORD(64))
        if signed:
            return builder.ashr(bits, builder.select(is_short, count, WORD(63)))
        return builder.select(is_short, builder.lshr(bits, count), ZERO)

    def rshift(self, a: Number, b: Number) -> Result:
        """As in NumPy, a negative count shifts every bit out, in either direction."""
        if kinds.has_sign_flag(a.kind):
            builder, high = self.builder, self._high_word(a)
            bits = builder.xor(self._shift_right(builder.xor(a.bits, high), b.bits, False), high)
            return self._with_high_word(bits, lambda: high)
        return Result(self._shift_right(a.bits, b.bits, kinds.may_be_negative(a.kind)))

    def lshift(self, a: Number, b: Number) -> Result:
        builder, count = self.builder, kinds.literal_of(b.kind)
        if count is not None and 0 <= count < 63:
            return self.mul(a, Number(WORD(1 << count), types.literal(1 << count)))
        is_short = builder.icmp_unsigned("<", b.bits, WORD(64))
        bits = builder.select(is_short, builder.shl(a.bits, b.bits), ZERO)

        def overflows() -> Any:
            if (value := kinds.literal_of(a.kind) or 0) > 0:
                room = WORD(64 - self.signed - value.bit_length())
                is_lost = builder.icmp_unsigned(">", b.bits, room)
            else:
                back = self._shift_right(bits, b.bits, self.signed)
                is_lost = builder.icmp_unsigned("!=", back, a.bits)
                if kinds.has_sign_flag(a.kind):
                    is_lost = builder.or_(is_lost, self._misfit(a))
            return builder.and_(is_lost, builder.not_(self.is_negative(b)))

        return Result(bits, overflows)

    def divmod(self, a: Number, b: Number) -> tuple[Result, Result]:
        """As in NumPy, both are 0 if `b` is. No division that could trap is made."""
        builder = self.builder
        by_zero = builder.icmp_unsigned("==", b.bits, ZERO)
        if any(kinds.needs_top_bit(each.kind) for each in (a, b)):
            return self._divide_sizes(a, b, by_zero)
        is_least = builder.icmp_signed("==", a.bits, LEAST)
        is_lost = builder.and_(is_least, builder.icmp_signed("==", b.bits, WORD(-1)))
        divisor = builder.select(builder.or_(by_zero, is_lost), ONE, b.bits)
        quotient, rest = builder.sdiv(a.bits, divisor), builder.srem(a.bits, divisor)
        is_above = builder.select(
            self.is_negative(b),
            builder.icmp_signed(">", rest, ZERO),
            builder.icmp_signed("<", rest, ZERO),
        )
        quotient = builder.sub(quotient, builder.zext(is_above, WORD), flags=["nsw"])
        rest = builder.add(rest, builder.select(is_above, divisor, ZERO), flags=["nsw"])
        return Result(builder.select(by_zero, ZERO, quotient), lambda: is_lost), Result(rest)

    def _divide_sizes(self, a: Number, b: Number, by_zero: Any) -> tuple[Result, Result]:
        builder = self.builder
        size, divisor = self._size(a), builder.select(by_zero, ONE, self._size(b))
        quotient, rest = builder.udiv(size, divisor), builder.urem(size, divisor)
        differ = builder.xor(self.is_negative(a), self.is_negative(b))
        is_above = builder.and_(differ, builder.icmp_unsigned("!=", rest, ZERO))
        quotient = builder.add(quotient, builder.zext(is_above, WORD))
        rest = builder.select(is_above, builder.sub(divisor, rest), rest)
        return (
            self._with_sign(builder.select(by_zero, ZERO, quotient), differ),
            self._with_sign(rest, self.is_negative(b)),
        )

    def floordiv(self, a: Number, b: Number) -> Result:
        return self.divmod(a, b)[0]

    def mod(self, a: Number, b: Number) -> Result:
        return self.divmod(a, b)[1]

    def fmod(self, a: Number, b: Number) -> Result:
        builder = self.builder
        divisor = builder.select(builder.icmp_unsigned("==", b.bits, ZERO), ONE, self._size(b))
        return self._with_sign(builder.urem(self._size(a), divisor), self.is_negative(a))

    def pow(self, a: Number, b: Number) -> Result:
        builder = self.builder
        if (exponent := kinds.literal_of(b.kind)) is not None and 0 <= exponent <= 64:
            return self._fixed_power(a, exponent)
        size = self._size(a)
        is_fraction = builder.and_(self.is_negative(b), builder.icmp_unsigned("!=", size, ONE))
        words = "an integer has no negative powers. Make the base a float"
        fail_if(self.context, builder, is_fraction, ValueError, words)
        is_odd = builder.trunc(b.bits, ir.IntType(1))
        power, is_lost = self._power(size, self._size(b))
        return self._with_sign(power, builder.and_(self.is_negative(a), is_odd), is_lost)

    def _fixed_power(self, a: Number, exponent: int) -> Result:
        if exponent == 1:
            return self.pos(a)
        power, products = a if exponent else Number(ONE, types.literal(1)), []
        for digit in f"{exponent:b}"[1:]:
            for factor in [power, a][: 1 + int(digit)]:
                products.append(self.mul(power, factor))
                power = Number(products[-1].bits, self.kind)

        def overflows() -> Any:
            # A product after one that overflowed may be poison, which `select` leaves unread.
            is_lost = cgutils.false_bit
            for product in products:
                assert product.overflows
                is_lost = self.builder.select(is_lost, is_lost, product.overflows())
            return is_lost

        return Result(power.bits, overflows)

    def _power(self, base: Any, exponent: Any) -> tuple[Any, Any]:
        """Of two unsigned numbers, by squaring, and whether it overflows."""
        builder = self.builder
        before, loop = builder.block, builder.append_basic_block("square")
        builder.branch(loop)
        builder.position_at_end(loop)
        firsts = (ONE, base, exponent, cgutils.false_bit)
        state = power, square, left, was_lost = [builder.phi(each.type) for each in firsts]
        factor = builder.select(builder.trunc(left, ir.IntType(1)), square, ONE)
        product, rest = builder.mul(power, factor), builder.lshr(left, ONE)
        has_more = builder.icmp_unsigned("!=", rest, ZERO)
        is_lost = builder.or_(
            builder.or_(was_lost, self._carries("mul", power, factor)),
            builder.and_(has_more, builder.icmp_unsigned(">=", square, WORD(2**32))),
        )
        nexts = (product, builder.mul(square, square), rest, is_lost)
        for phi, first, following in zip(state, firsts, nexts, strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(following, loop)
        after = builder.append_basic_block("squared")
        builder.cbranch(has_more, loop, after)
        builder.position_at_end(after)
        return product, is_lost

    def round(self, a: Number, digits: Number) -> Result:
        """To a multiple of a power of ten, with ties to even."""
        builder = self.builder
        places = builder.select(self.is_negative(digits), self._size(digits), ZERO)
        unit, is_huge = self._power(WORD(10), places)
        size, unit = (
            builder.select(is_huge, ZERO, self._size(a)),
            builder.select(is_huge, ONE, unit),
        )
        count, rest = builder.udiv(size, unit), builder.urem(size, unit)
        biased = builder.add(rest, builder.and_(count, ONE))
        is_up = builder.icmp_unsigned(">", biased, builder.sub(unit, rest))
        count = builder.add(count, builder.zext(is_up, WORD))
        is_lost = self._carries("mul", count, unit)
        return self._with_sign(builder.mul(count, unit), self.is_negative(a), is_lost)

    def gcd(self, a: Number, b: Number) -> Result:
        of_sizes = self.context.get_function(math.gcd, types.uint64(types.uint64, types.uint64))
        divisor = of_sizes(self.builder, [self._size(a), self._size(b)])
        return self.pos(Number(divisor, kinds.NATURAL))

    def lcm(self, a: Number, b: Number) -> Result:
        builder, divisor = self.builder, self.gcd(a, b).bits
        divisor = builder.select(builder.icmp_unsigned("==", divisor, ZERO), ONE, divisor)
        factors = builder.udiv(self._size(a), divisor), self._size(b)
        is_lost = self._carries("mul", *factors)
        return self._with_sign(builder.mul(*factors), cgutils.false_bit, is_lost)

    def compare(self, symbol: str, a: Number, b: Number) -> Any:
        builder = self.builder
        if not any(kinds.needs_top_bit(each.kind) for each in (a, b)):
            return builder.icmp_signed(symbol, a.bits, b.bits)
        signs = self._high_word(a), self._high_word(b)
        return builder.select(
            builder.icmp_signed("==", *signs),
            builder.icmp_unsigned(symbol, a.bits, b.bits),
            builder.icmp_signed(symbol, *signs),
        )
