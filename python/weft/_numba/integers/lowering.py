"""Lowers the operations that `inference` has typed, with the checks that `demands` asks for."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from numba.core import cgutils, ir, lowering, types

from weft._numba.integers import conversions, either, kinds
from weft._numba.integers.arithmetic import ZERO, Arithmetic, Flags, Number, Result, fail_if
from weft._numba.integers.demands import INDEX, SIGN_MAKERS, UNSIGNED, WHOLE, Demands, operands_of
from weft._numba.integers.results import (
    BITWISE,
    COMPARISONS,
    ROUNDINGS,
    binary_result,
)
from weft._numba.integers.roundings import ROUNDERS, keep_real
from weft._numba.integers.shifts import keep_unsigned
from weft._numba.integers.signatures import Delegation, Marking, Narrowing, Operation
from weft._numba.integers.tuples import (
    is_tuple,
)
from weft._numba.target import WORD, call, lowerings, replacements

#: Cheap enough to do again on `Flags.exact_bits`.
_BOUNDED = ("add", "sub", "mul", "neg", "abs", "lshift")


def _overflows(result: Result) -> Any:
    return result.overflows() if result.overflows else cgutils.false_bit


def _apply(arithmetic: Arithmetic, name: str, numbers: Sequence[Number]) -> Result:
    if name in BITWISE:
        return arithmetic.bitwise(name, *numbers)
    is_kept = name in ROUNDINGS and len(numbers) == 1
    result: Result = getattr(arithmetic, "pos" if is_kept else name)(*numbers)
    return result


class IntegerLower(lowering.Lower):
    def init(self) -> None:
        super().init()
        typed = self.blocks, self.fndesc.typemap, self.fndesc.calltypes, self.metadata["declared"]
        keep_real(*typed)
        keep_unsigned(*typed)
        self.demands = Demands(*typed)

    def lower_assign(self, kind: Any, step: Any) -> Any:
        value, self.target = step.value, step.target.name
        self.demand = self.demands.on(self.target)
        operation = self.fndesc.calltypes.get(value) if isinstance(value, ir.Expr) else None
        if isinstance(operation, Operation):
            result = self._lower_operation(value, operation)
            return self._assigned(result, operation.return_type, kind)
        if isinstance(operation, Delegation):
            return self._assigned(self._delegate(value, operation), operation.return_type, kind)
        source = value.value if isinstance(value, ir.Expr) and value.op == "cast" else value
        if isinstance(source, ir.Var):
            return self._assigned(self.loadvar(source.name), self.typeof(source.name), kind)
        if isinstance(operation, Marking):
            self.fndesc.calltypes.update({value: operation.call})
            unmarked = self.lower_assign(operation.call.return_type, step)
            return self._assigned(unmarked, operation.return_type, kind)
        if isinstance(operation, Narrowing):
            given = self._values(value)
            for (each, source), wanted in zip(given, operation.args, strict=False):
                self._check_fits(each, source, wanted)
            if isinstance(operation.return_type, types.EnumerateType) and len(given) == 2:
                self._check_room_to_count(self._number(*given[1]))
        return super().lower_assign(kind, step)

    def _delegate(self, expression: Any, delegation: Delegation) -> Any:
        context, builder = self.context, self.builder
        named = [(self.loadvar(x.name), self.typeof(x.name)) for _, x in expression.kws]
        given = zip(self._values(expression) + named, delegation.args, strict=True)
        values = [context.cast(builder, *each, kind) for each, kind in given]
        return context.get_function(delegation.callee, delegation.call)(builder, values)

    def _check_room_to_count(self, start: Number) -> None:
        """No loop has 2**62 turns, so its count needs no check of its own."""
        is_high = self.builder.icmp_signed(">", start.bits, WORD(2**62))
        fail_if(self.context, self.builder, is_high, OverflowError, "enumerate starts above 2**62")

    def _assigned(self, value: Any, source: Any, target: Any) -> Any:
        if self.demand == WHOLE:
            self._check_fits(value, source, target)
        return self.context.cast(self.builder, value, source, target)

    def _check_fits(self, value: Any, source: Any, target: Any) -> None:
        """Only a change of signedness can lose a value, since no type is unified to a shorter."""
        builder = self.builder
        target = target.type if isinstance(target, types.Optional) else target
        if source == target or (kinds.has_sign_flag(source) and kinds.has_sign_flag(target)):
            return
        if isinstance(source, types.Optional):
            optional = self.context.make_helper(builder, source, value)
            with builder.if_then(cgutils.as_bool_bit(builder, optional.valid)):
                self._check_fits(optional.data, source.type, target)
        elif is_tuple(source) and is_tuple(target):
            for member in zip(cgutils.unpack_tuple(builder, value), source, target, strict=True):
                self._check_fits(*member)
        elif kinds.is_integer(source) and isinstance(target, types.Integer):
            arithmetic = Arithmetic(self.context, builder, target.signed)
            if (misfits := arithmetic.misfits(self._number(value, source))) is not None:
                words = "a negative integer is used where a uint64 is too"
                if target.signed:
                    words = "an integer of 2**63 or more is used where a signed one is too"
                fail_if(self.context, builder, misfits, OverflowError, words)

    def _values(self, expression: Any) -> list[tuple[Any, Any]]:
        """Each operand, with its type."""
        given = [(self.loadvar(x.name), self.typeof(x.name)) for x in operands_of(expression)]
        if expression.op == "call" and expression.vararg:
            rest, members = given.pop()
            given += zip(cgutils.unpack_tuple(self.builder, rest), members, strict=True)
        return given

    def _number(self, value: Any, kind: Any) -> Number:
        return either.number_of(self.context, self.builder, value, kind)

    def _lower_operation(self, expression: Any, operation: Operation) -> Any:
        context, builder = self.context, self.builder
        name, result, args = operation.name, operation.return_type, operation.args
        self.is_numpys = operation.is_numpys
        given = zip(self._values(expression), args, strict=True)
        values = [context.cast(builder, *each, kind) for each, kind in given]
        if name == "concat":
            members = [x for each in values for x in cgutils.unpack_tuple(builder, each)]
            return context.make_tuple(builder, result, members)
        if name == "astype":
            return conversions.astype(context, builder, values[0], args[0], result)
        if any(isinstance(each, types.Float) for each in args):
            if name in COMPARISONS:
                return conversions.compare(context, builder, COMPARISONS[name], args, values)
            return self._round_real(name, values[0], args[0], result)
        numbers = [
            self._number(*member)
            for value, kind in zip(values, args, strict=True)
            for member in (
                zip(cgutils.unpack_tuple(builder, value), kind, strict=True)
                if is_tuple(kind)
                else [(value, kind)]
            )
        ]
        if isinstance(result, types.Float):
            return self._reciprocal_power(*numbers)
        if name in (*COMPARISONS, "contains", "min", "max"):
            return self._compare(name, result, numbers)
        if name == "divmod":
            parts = zip(("floordiv", "mod"), result, strict=True)
            return context.make_tuple(builder, result, [self._step(*x, numbers) for x in parts])
        if name == "sum":
            total = Number(ZERO, types.literal(0))
            for term in numbers:
                kind = binary_result("add", total.kind, term.kind)
                total = self._number(self._step("add", kind, [total, term]), kind)
            return either.pack(builder, total.bits, total.flags) if total.flags else total.bits
        is_masked = name == "and" and self.demand == WHOLE
        if is_masked and (place := self.demands.trusted_mask(expression)) is not None:
            is_negative = Arithmetic(context, builder, True).is_negative(numbers[place])
            words = "a negative integer is used where a uint64 is too"
            fail_if(context, builder, is_negative, OverflowError, words)
        is_free = self.demands.always_wraps(expression) or self.demands.sets_a_bit(expression)
        return self._step(name, result, numbers, is_free)

    def _step(self, name: str, kind: Any, numbers: Sequence[Number], is_free: bool = False) -> Any:
        """With `is_free` it wraps, whatever its operands are."""
        if isinstance(kind, kinds.Either):
            return self._step_of_eithers(name, kind, numbers)
        builder = self.builder
        wraps = kind in (kinds.INT64, kinds.UINT64)
        is_long = isinstance(kind, types.Integer) and kind.bitwidth == 64
        is_unsigned = self.demand == UNSIGNED and not wraps
        is_checked = (self.demand == WHOLE or is_unsigned) and is_long and not is_free
        is_exact = is_long and (self.demand == INDEX or (is_checked and not wraps))
        signed = isinstance(kind, types.Integer) and kind.signed and not is_unsigned
        arithmetic = Arithmetic(self.context, builder, signed, is_exact)
        result = _apply(arithmetic, name, numbers)
        if is_checked and result.overflows and self.target not in self.demands.counters:
            taken = numbers[:1] if name in ("lshift", "pow") else numbers
            matters = arithmetic.misfits(*taken) if wraps else cgutils.true_bit
            if matters is not None:
                words = f"the result does not fit in {'uint64' if is_unsigned else types.unliteral(kind)}"
                is_lost = builder.and_(result.overflows(), matters)
                fail_if(self.context, builder, is_lost, OverflowError, words)
        if isinstance(kind, types.Boolean):
            return builder.trunc(result.bits, cgutils.bool_t)
        return self.context.cast(builder, result.bits, types.int64, kind)

    def _any(self, tests: Iterable[Any]) -> Any:
        return functools.reduce(self.builder.or_, tests, cgutils.false_bit)

    def _flags(self, kind: Any, numbers: Sequence[Number], bits: Any, is_negative: Any) -> Flags:
        """Of a result that is an `Either`. `bits` and `is_negative` count only if it is exact."""
        builder = self.builder
        flags = [either.flags_of(self.context, builder, each, kind) for each in numbers]
        is_exact = functools.reduce(builder.and_, (each.is_exact for each in flags))
        is_typed = self._any(each.is_typed for each in flags)
        if kind.signed:
            if self.is_numpys:  # It makes an `int64` of Python ints.
                is_exact = builder.and_(is_exact, is_typed)
        else:
            held = (x.flags.is_typed for x in numbers if x.flags and x.kind == kinds.EITHER_STRONG)
            is_exact = builder.or_(is_exact, self._any(held))
            is_typed = cgutils.true_bit if self.is_numpys else is_typed
        is_negative, is_typed = (builder.and_(is_exact, x) for x in (is_negative, is_typed))
        return Flags(is_exact, is_negative, is_typed, builder.select(is_exact, bits, ZERO))

    def _step_of_eithers(self, name: str, kind: Any, numbers: Sequence[Number]) -> Any:
        """The bits are the same whether it wraps or not. The flags say if they may overflow."""
        context, builder = self.context, self.builder
        arithmetic = Arithmetic(context, builder, kind.signed, self.demand == INDEX)
        result = _apply(arithmetic, name, numbers)
        copies, exact = numbers, result
        if name in _BOUNDED and kind != kinds.EITHER_STRONG:
            copies = [
                x._replace(bits=either.flags_of(context, builder, x, kind).exact_bits)
                for x in numbers
            ]
            exact = _apply(Arithmetic(context, builder, kind.signed), name, copies)
        is_lost, is_negative = _overflows(exact), cgutils.false_bit
        if not kind.signed:
            # An exact result that is no `uint64` may yet be a negative `int64`.
            has_sign = self._any(map(arithmetic.is_negative, numbers))
            is_negative = is_lost if name in SIGN_MAKERS else builder.and_(has_sign, is_lost)
            as_signed = _apply(Arithmetic(context, builder, True), name, copies)
            is_lost = builder.select(is_negative, _overflows(as_signed), is_lost)
        flags = self._flags(kind, numbers, exact.bits, is_negative)
        if self.demand == WHOLE and result.overflows:
            is_lost = cgutils.false_bit if self.target in self.demands.counters else is_lost
            misfits = arithmetic.misfits(*(numbers[:1] if name in ("lshift", "pow") else numbers))
            is_refused = builder.and_(misfits, result.overflows()) if misfits else cgutils.false_bit
            is_lost = builder.select(flags.is_exact, is_lost, is_refused)
            words = f"the result does not fit in {kind.plain}"
            fail_if(context, builder, is_lost, OverflowError, words)
        return either.pack(builder, result.bits, flags)

    def _compare(self, name: str, result: Any, numbers: list[Number]) -> Any:
        builder = self.builder
        compare = Arithmetic(self.context, builder, True).compare
        if name == "contains":
            tests = (compare("==", each, numbers[-1]) for each in numbers[:-1])
            return functools.reduce(builder.or_, tests, cgutils.false_bit)
        if name in COMPARISONS:
            symbol, half = COMPARISONS[name], len(numbers) // 2
            if half == 1:
                return compare(symbol, *numbers)
            holds = builder.icmp_signed(symbol, ZERO, ZERO)
            for pair in reversed(list(zip(numbers[:half], numbers[half:], strict=True))):
                holds = builder.select(compare("==", *pair), holds, compare(symbol, *pair))
            return holds
        if isinstance(result, kinds.Either) or any(kinds.has_sign_flag(x.kind) for x in numbers):
            return self._extreme_of_eithers(name, result, numbers)
        best = numbers[0]
        for each in numbers[1:]:
            is_better = compare("<" if name == "min" else ">", each, best)
            pair = (best.kind, each.kind)
            is_long, is_signed = (
                any(map(kinds.needs_top_bit, pair)),
                any(map(kinds.may_be_negative, pair)),
            )
            kind = kinds.NATURAL if is_long and not (is_signed and name == "min") else kinds.INT
            best = Number(builder.select(is_better, each.bits, best.bits), kind)
        return self.context.cast(builder, best.bits, types.int64, result)

    def _extreme_of_eithers(self, name: str, result: Any, numbers: list[Number]) -> Any:
        """Python's `min` and `max` give one of their operands as it is, and the first in a tie."""
        context, builder = self.context, self.builder
        arithmetic = Arithmetic(context, builder, True)
        kind = result if isinstance(result, kinds.Either) else kinds.EITHER_UINT64
        holder = kinds.EITHER_SIGN if any(kinds.needs_top_bit(x.kind) for x in numbers) else kind

        def flags_of(number: Number) -> Flags:
            flags = either.flags_of(context, builder, number, kind)
            return flags._replace(is_negative=arithmetic.is_negative(number))

        flags = flags_of(numbers[0])
        best = Number(numbers[0].bits, holder, flags)
        for each in numbers[1:]:
            is_better = arithmetic.compare("<" if name == "min" else ">", each, best)
            pairs = zip((each.bits, *flags_of(each)), (best.bits, *flags), strict=True)
            bits, *chosen = (builder.select(is_better, *pair) for pair in pairs)
            flags = Flags(*chosen)
            best = Number(bits, holder, flags)
        if self.is_numpys:
            # NumPy refuses a negative int beside a `uint64`, so that is left as it is.
            theirs = self._flags(kind, numbers, best.bits, flags.is_negative)
            is_kept = cgutils.false_bit if kind.signed else flags.is_negative
            flags = Flags(*(builder.select(is_kept, *x) for x in zip(flags, theirs, strict=True)))
        return self._assigned(either.pack(builder, best.bits, flags), kind, result)

    def _round_real(self, name: str, value: Any, kind: Any, result: Any) -> Any:
        if name in ROUNDERS:
            value = call(self.builder, f"llvm.{ROUNDERS[name]}.f{kind.bitwidth}", value.type, value)
        if isinstance(result, types.Float):
            value = self.context.cast(self.builder, value, kind, result)
            return self.builder.fadd(value, value.type(0))  # An integer has no negative zero.
        if self.demand == INDEX:
            return self.context.cast(self.builder, value, kind, kinds.INT)
        return conversions.convert(self.context, self.builder, value, kind, kinds.INT)

    def _reciprocal_power(self, base: Number, exponent: Number) -> Any:
        context, builder = self.context, self.builder
        is_zero = builder.icmp_unsigned("==", base.bits, ZERO)
        fail_if(context, builder, is_zero, ZeroDivisionError, "0 has no negative powers")
        whole = kinds.NATURAL if kinds.needs_top_bit(base.kind) else kinds.INT
        value = either.pack(builder, base.bits, base.flags) if base.flags else base.bits
        real = context.cast(builder, value, base.kind if base.flags else whole, types.float64)
        return call(builder, "pow", real.type, real, builder.sitofp(exponent.bits, real.type))


@lowerings.lower_cast(types.BaseNamedTuple, types.BaseNamedTuple)
@lowerings.lower_cast(types.BaseNamedTuple, types.UniTuple)
def cast_named_tuple(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    """Numba has none, but one variable may be given named tuples whose marks differ."""
    members = zip(cgutils.unpack_tuple(builder, value), source, target, strict=True)
    return context.make_tuple(builder, target, [context.cast(builder, *each) for each in members])


def replace_item(function: Any, sig: Any) -> Any:
    """`item()` makes a Python int of an element, where Numba's would keep its type."""
    if getattr(function, "typing_key", None) != "number.item":
        return None
    return lambda context, builder, sig, args: context.cast(
        builder, args[0], sig.recvr, sig.return_type
    )


replacements.append(replace_item)
