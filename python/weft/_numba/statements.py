"""`print` and `range`, in forms that suit a device."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types

from weft._numba.integers.arithmetic import fail_if
from weft._numba.integers.either import number_of
from weft._numba.integers.kinds import has_sign_flag
from weft._numba.refusals import refuse
from weft._numba.target import BYTES, WORD, assume, call, lowerings, replacements


@lowerings.lower(print, types.VarArg(types.Any))
def print_line(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    def text(words: str) -> Any:
        return context.insert_const_string(builder.module, words)

    pieces, values = [], []
    for kind, value in zip(sig.args, args):
        if isinstance(kind, types.StringLiteral):
            pieces.append(kind.literal_value.replace("%", "%%"))
        elif isinstance(kind, types.Boolean):
            pieces.append("%s")
            values.append(builder.select(value, text("True"), text("False")))
        elif has_sign_flag(kind):
            bits, _, flags = number_of(context, builder, value, kind)
            assert flags
            pieces.append("%s%llu")
            values.append(builder.select(flags.is_negative, text("-"), text("")))
            values.append(builder.select(flags.is_negative, builder.neg(bits), bits))
        elif isinstance(kind, types.Integer):
            pieces.append("%lld" if kind.signed else "%llu")
            values.append(context.cast(builder, value, kind, types.int64))
        elif isinstance(kind, types.Float):
            pieces.append("%.16g" if kind.bitwidth == 64 else "%.7g")
            values.append(context.cast(builder, value, kind, types.float64))
        else:
            refuse(f"it prints {kind}, but a kernel prints only real numbers and literal text")
    printf = builder.module.globals.get("printf") or ir.Function(
        builder.module, ir.FunctionType(ir.IntType(32), [BYTES], var_arg=True), "printf"
    )
    builder.call(printf, [text(" ".join(pieces) + "\n"), *values])
    return context.get_dummy_value()


def _check_step(context: Any, builder: Any, step: Any) -> None:
    is_still = builder.icmp_signed("==", step, step.type(0))
    fail_if(context, builder, is_still, ValueError, "range() arg 3 must not be zero")


def start_range(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """The start takes the place of Numba's count."""
    start, stop, step = cgutils.unpack_tuple(builder, args[0], 3)
    _check_step(context, builder, step)
    state = context.make_helper(builder, sig.return_type)
    state.iter, state.count = (cgutils.alloca_once_value(builder, start) for _ in range(2))
    state.stop, state.step = stop, step
    return state._getvalue()


def _bound_by_start(builder: Any, value: Any, start: Any, step: Any) -> None:
    """LLVM takes only constants for bounds, so this offers those that the start may have."""
    for symbol, bounds in ((">=", (0, -(2**31), -(2**48))), ("<=", (2**31 - 1, 2**48))):
        is_going = builder.icmp_signed(symbol, step, WORD(0))
        for bound in map(WORD, bounds):
            is_met = builder.and_(is_going, builder.icmp_signed(symbol, start, bound))
            holds = builder.icmp_signed(symbol, value, bound)
            assume(builder, builder.select(is_met, holds, cgutils.true_bit))


@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def next_in_range(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    """Compares with the end, as C++ does. Numba counts down beside the index, which takes a
    division, and hides from LLVM that the index stays positive."""
    state = context.make_helper(builder, sig.args[0], value=args[0])
    value, step = builder.load(state.iter), state.step
    has_more = builder.select(
        builder.icmp_signed(">", step, step.type(0)),
        builder.icmp_signed("<", value, state.stop),
        builder.icmp_signed(">", value, state.stop),
    )
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(value)
        if step.type == WORD:
            _bound_by_start(builder, value, builder.load(state.count), step)
        # A step of one cannot pass the end, and so cannot overflow.
        is_one = builder.or_(*(builder.icmp_signed("==", step, step.type(x)) for x in (1, -1)))
        saturated = call(builder, f"llvm.sadd.sat.{step.type}", step.type, value, step)
        following = builder.select(is_one, builder.add(value, step, flags=["nsw"]), saturated)
        builder.store(following, state.iter)


def range_length(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Numba's difference of the ends may overflow."""
    start, stop, step = (
        context.cast(builder, each, sig.args[0].dtype, types.int64)
        for each in cgutils.unpack_tuple(builder, args[0], 3)
    )
    _check_step(context, builder, step)
    is_down = builder.icmp_signed("<", step, WORD(0))
    low, high = builder.select(is_down, stop, start), builder.select(is_down, start, stop)
    span = builder.sub(builder.sub(high, low), WORD(1))
    count = builder.add(
        builder.udiv(span, builder.select(is_down, builder.neg(step), step)), WORD(1)
    )
    count = builder.select(builder.icmp_signed("<", low, high), count, WORD(0))
    is_lost = builder.icmp_signed("<", count, WORD(0))
    fail_if(context, builder, is_lost, OverflowError, "a range has 2**63 members or more")
    return context.cast(builder, count, types.int64, sig.return_type)


def replace_range(function: Any, sig: Any) -> Any:
    kind = sig.args[0] if sig.args else None
    if isinstance(kind, types.RangeIteratorType) and kind.yield_type.signed:
        return next_in_range if function == "iternext" else None
    if isinstance(kind, types.RangeType) and kind.dtype.signed:
        return {"getiter": start_range, len: range_length}.get(
            getattr(function, "typing_key", function)
        )
    return None


replacements.append(replace_range)
