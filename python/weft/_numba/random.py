"""`weft.Random` in kernels, with the sequences of C++'s."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import intrinsic, models, overload_method, register_model

from weft import _in_kernel
from weft._numba.integers.kinds import as_numpy
from weft._numba.lifetimes import InFrame
from weft._numba.refusals import refuse
from weft._numba.target import NAME, WORD, lowerings, typings

INT = ir.IntType(32)
WORDS = ir.ArrayType(INT, 4)
#: The seed, the index, how many words have been drawn, and those left of the last block.
STATE = ir.LiteralStructType([WORD, WORD, WORD, WORDS])


class Sequence(InFrame):
    pass


SEQUENCE = Sequence("Random")
register_model(Sequence)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, STATE.as_pointer())
)


@typings.register_global(_in_kernel.Random)
class Construction(templates.CallableTemplate):
    def generic(self) -> Any:
        def result(seed: Any, index: Any) -> Any:
            if not (isinstance(seed, types.Integer) and isinstance(index, types.Integer)):
                refuse(f"Random takes two integers, but was given {seed} and {index}")
            return SEQUENCE

        return result


@lowerings.lower(_in_kernel.Random, types.Integer, types.Integer)
def construct(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    state = cgutils.alloca_once(builder, STATE)
    builder.store(STATE(None), state)
    for field, (value, kind) in enumerate(zip(args, sig.args)):
        wide = (builder.sext if kind.signed else builder.zext)(value, WORD)
        builder.store(wide, cgutils.gep_inbounds(builder, state, 0, field))
    return state


def halves(builder: Any, word: Any) -> list[Any]:
    return [builder.trunc(word, INT), builder.trunc(builder.lshr(word, WORD(32)), INT)]


def philox(builder: Any, counter: list[Any], key: list[Any]) -> list[Any]:
    for _ in range(10):
        first, second = (
            halves(builder, builder.mul(builder.zext(counter[place], WORD), WORD(factor)))
            for place, factor in ((0, 0xD2511F53), (2, 0xCD9E8D57))
        )
        counter = [
            *(builder.xor(builder.xor(second[1], counter[1]), key[0]), second[0]),
            *(builder.xor(builder.xor(first[1], counter[3]), key[1]), first[0]),
        ]
        key = [builder.add(key[0], INT(0x9E3779B9)), builder.add(key[1], INT(0xBB67AE85))]
    return counter


def next_word(builder: Any, state: Any) -> Any:
    seed, index, drawn, left = (cgutils.gep_inbounds(builder, state, 0, n) for n in range(4))
    count = builder.load(drawn)
    with builder.if_then(builder.icmp_unsigned("==", builder.and_(count, WORD(3)), WORD(0))):
        counter = halves(builder, builder.lshr(count, WORD(2))) + halves(
            builder, builder.load(index)
        )
        block = philox(builder, counter, halves(builder, builder.load(seed)))
        builder.store(cgutils.pack_array(builder, block), left)
    word, *rest = cgutils.unpack_tuple(builder, builder.load(left), 4)
    builder.store(cgutils.pack_array(builder, [*rest, INT(0)]), left)
    builder.store(builder.add(count, WORD(1)), drawn)
    return word


@intrinsic(target=NAME)
def bits(typing: Any, sequence: Any) -> Any:
    return as_numpy(types.uint32)(sequence), lambda _, builder, sig, args: next_word(
        builder, args[0]
    )


@intrinsic(target=NAME)
def single(typing: Any, sequence: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        top = builder.lshr(next_word(builder, args[0]), INT(8))
        return builder.fmul(builder.sitofp(top, ir.FloatType()), ir.FloatType()(2.0**-24))

    return types.float32(sequence), lower


@intrinsic(target=NAME)
def double(typing: Any, sequence: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        high, low = (builder.zext(next_word(builder, args[0]), WORD) for _ in range(2))
        top = builder.lshr(builder.or_(builder.shl(high, WORD(32)), low), WORD(11))
        return builder.fmul(builder.sitofp(top, ir.DoubleType()), ir.DoubleType()(2.0**-53))

    return types.float64(sequence), lower


def precision_of(dtype: Any) -> tuple[Any, Any]:
    """What draws a uniform number of that type, and NumPy's class for it."""
    if dtype is None or isinstance(dtype, (types.Omitted, types.NoneType)):
        return double, np.float64
    number = getattr(dtype, "dtype", None)
    if number not in (types.float32, types.float64):
        refuse(f"Random draws np.float32 or np.float64, but was given {dtype}")
    return (single, np.float32) if number == types.float32 else (double, np.float64)


@overload_method(Sequence, "bits", target=NAME, strict=False)
def choose_bits(sequence: Any) -> Any:
    return lambda sequence: bits(sequence)


@overload_method(Sequence, "uniform", target=NAME, strict=False)
def choose_uniform(sequence: Any, dtype: Any = None) -> Any:
    draw, _ = precision_of(dtype)
    return lambda sequence, dtype=None: draw(sequence)


@overload_method(Sequence, "normal", target=NAME, strict=False)
def choose_normal(sequence: Any, dtype: Any = None) -> Any:
    draw, real = precision_of(dtype)
    one, minus_two, turn = real(1), real(-2), real(math.tau)

    def normal(sequence: Any, dtype: Any = None) -> Any:
        radius = math.sqrt(minus_two * math.log(one - draw(sequence)))
        return radius * math.cos(turn * draw(sequence))

    return normal
