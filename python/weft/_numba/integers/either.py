"""The values of `kinds.Either`: 64 bits, and flags that say what the interpreter would hold.

A flag that nothing reads costs nothing, since LLVM drops it.
"""

from typing import Any

from numba.core import cgutils, types
from numba.extending import models, register_model

from weft._numba.integers import kinds
from weft._numba.integers.arithmetic import Arithmetic, Flags, Number
from weft._numba.target import WORD, lowerings


@register_model(kinds.Either)
class EitherModel(models.StructModel):
    def __init__(self, manager: Any, kind: kinds.Either) -> None:
        flags = zip(Flags._fields, [*[types.boolean] * 3, types.int64], strict=True)
        super().__init__(manager, kind, [("bits", types.int64), *flags])


def number_of(context: Any, builder: Any, value: Any, kind: Any) -> Number:
    if not isinstance(kind, kinds.Either):
        return Number(context.cast(builder, value, kind, types.int64), kind)
    bits, *flags = cgutils.unpack_tuple(builder, value, 1 + len(Flags._fields))
    return Number(bits, kind, Flags(*flags))


def flags_of(context: Any, builder: Any, number: Number, target: kinds.Either) -> Flags:
    """Those that the number would have in a variable of that type."""
    if target == kinds.EITHER_SIGN or kinds.as_wrapping(number.kind) != target.wrapping:
        is_negative = Arithmetic(context, builder, True).is_negative(number)
        is_typed = cgutils.bool_t(kinds.is_typed_beside(number.kind, target))
        return Flags(cgutils.true_bit, is_negative, is_typed, number.bits)
    no = cgutils.false_bit
    return number.flags or Flags(no, no, no, WORD(0))


def pack(builder: Any, bits: Any, flags: Flags) -> Any:
    return cgutils.pack_struct(builder, [bits, *flags])


@lowerings.lower_cast(types.Boolean, kinds.Either)
@lowerings.lower_cast(types.BooleanLiteral, kinds.Either)
@lowerings.lower_cast(types.Integer, kinds.Either)
@lowerings.lower_cast(types.IntegerLiteral, kinds.Either)
@lowerings.lower_cast(kinds.Either, kinds.Either)
def cast_to_either(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = number_of(context, builder, value, source)
    return pack(builder, number.bits, flags_of(context, builder, number, target))


@lowerings.lower_cast(kinds.Either, types.Boolean)
@lowerings.lower_cast(kinds.Either, types.Integer)
def cast_to_integer(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return context.cast(builder, builder.extract_value(value, 0), source.plain, target)


@lowerings.lower_cast(kinds.Either, types.Complex)
@lowerings.lower_cast(kinds.Either, types.Float)
def cast_to_real(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    number = number_of(context, builder, value, source)
    return builder.select(
        Arithmetic(context, builder, True).is_negative(number),
        context.cast(builder, number.bits, types.int64, target),
        context.cast(builder, number.bits, source.plain, target),
    )


@lowerings.lower_constant(kinds.Either)
def constant(context: Any, builder: Any, kind: Any, value: int) -> Any:
    return context.cast(builder, WORD(value), kinds.INT, kind)
