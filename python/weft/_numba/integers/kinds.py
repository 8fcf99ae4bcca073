"""The types of integers. Numba's `int64` stands for a Python int, which must not overflow."""

from collections.abc import Sequence
from typing import Any

from numba.core import types
from numba.core.typeconv import Conversion
from numba.extending import models, register_model


class Marked(types.Integer):
    """An integer with rules of its own, which Numba's library takes for a `plain` one."""

    def __init__(self, name: str, plain: Any) -> None:
        self.plain = plain
        super().__init__(name, plain.bitwidth, plain.signed)

    def __unliteral__(self) -> Any:
        return self.plain

    def cast_python_value(self, value: Any) -> Any:
        return self.plain.cast_python_value(value)

    def can_convert_to(self, context: Any, other: Any) -> Any:
        conversion = context.can_convert(self.plain, other)
        return conversion and max(conversion, Conversion.promote)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return context.can_convert(other, self.plain) and Conversion.unsafe


class MarkedOptional(types.Optional):
    """Numba's own takes the mark off."""

    def __init__(self, kind: Marked) -> None:
        self.type = kind
        types.Type.__init__(self, f"OptionalType({kind})")

    def __unliteral__(self) -> Any:
        return types.Optional(self.type)


class Either(types.Integer):
    """Holds NumPy's `wrapping` type, or an integer whose arithmetic is exact. Flags say which."""

    def __init__(self, name: str, wrapping: Any) -> None:
        self.wrapping, self.plain = wrapping, types.unliteral(wrapping)
        super().__init__(name, self.plain.bitwidth, self.plain.signed)

    cast_python_value = Marked.cast_python_value
    can_convert_to = Marked.can_convert_to
    can_convert_from = Marked.can_convert_from


register_model(Marked)(models.IntegerModel)
register_model(MarkedOptional)(models.OptionalModel)

INT = types.int64
#: A Python int from 0 to 2**64 - 1.
NATURAL = Marked("unsigned int", types.uint64)
#: Python ints where the interpreter may have one of NumPy's signed types, as for `1 + int8`.
#: NumPy calls a Python int weak, since it takes the type beside it. These never become `uint64`.
STRONG_INT = Marked("strong int", types.int64)
STRONG_NATURAL = Marked("strong unsigned int", types.uint64)
#: A Python int in a variable that is given both a signed integer and a `uint64`.
MIXED = Marked("signed int", types.int64)
#: NumPy's own, which wrap round.
INT64 = Marked("np.int64", types.int64)
UINT64 = types.uint64
#: One of those, or else a Python int or a narrower integer, as control flow has it.
EITHER_INT64 = Either("np.int64 or int", INT64)
EITHER_UINT64 = Either("np.uint64 or int", UINT64)
#: Its exact integer may be a strong one, which does not become the `uint64` beside it.
EITHER_STRONG = Either("np.uint64 or strong int", UINT64)
#: What `int` makes of those two. It is always exact, and is a `NATURAL` but for its sign flag.
EITHER_SIGN = Either("int of either sign", NATURAL)


def as_wrapping(kind: Any) -> Any:
    return kind.wrapping if isinstance(kind, Either) else kind


def has_sign_flag(kind: Any) -> bool:
    """Its values run from -2**63 to 2**64 - 1, so its top bit is no sign."""
    return kind in (EITHER_UINT64, EITHER_STRONG, EITHER_SIGN)


def is_typed_beside(kind: Any, either: Either) -> bool:
    """Whether NumPy may have a type for it that keeps a result from becoming `either.wrapping`."""
    if either.signed:
        return not (kind in (INT, NATURAL) or isinstance(kind, types.IntegerLiteral))
    return is_strong(kind) or isinstance(kind, types.Boolean)


def merged(result: Any, operands: Sequence[Any], is_numpys: bool = False) -> Any:
    """The type of an operation's result, given the one it has if every `Either` wraps."""
    if result == NATURAL:
        return EITHER_SIGN if EITHER_SIGN in operands else result
    if result == UINT64 and EITHER_STRONG in operands:
        return EITHER_STRONG
    is_merged = any(isinstance(each, Either) and each.wrapping == result for each in operands)
    if not is_merged or result in operands:
        return result
    if result == INT64:
        return EITHER_INT64
    is_typed = is_numpys or any(is_typed_beside(each, EITHER_UINT64) for each in operands)
    return EITHER_STRONG if is_typed else EITHER_UINT64


def as_numpy(kind: Any) -> Any:
    """The type of an element, or of a NumPy scalar."""
    return INT64 if kind == types.int64 else kind


def as_strong(kind: Any) -> Any:
    return {INT: STRONG_INT, NATURAL: STRONG_NATURAL}.get(kind, kind)


def derived(kind: Any, sources: Sequence[Any]) -> Any:
    """The type of an exact result. NumPy makes an `int64` of a boolean and a Python int."""
    is_signed = any(is_strong(each) or each == types.boolean for each in sources)
    return as_strong(kind) if is_signed else kind


def optional(kind: Any) -> Any:
    return MarkedOptional(kind) if isinstance(kind, Marked) else types.Optional(kind)


def tuple_of(members: Sequence[Any], pyclass: type) -> Any:
    """Numba would take the marks off a named tuple's members."""
    if not hasattr(pyclass, "_asdict"):
        return types.BaseTuple.from_types(members)
    kept = [each if isinstance(each, Marked) else types.unliteral(each) for each in members]
    if len(set(kept)) > 1 and set(kept) <= {INT, STRONG_INT, INT64}:
        kept = [STRONG_INT] * len(kept)
    if len(set(kept)) == 1:
        return types.NamedUniTuple(kept[0], len(kept), pyclass)
    return types.NamedTuple(kept, pyclass)


def is_integer(kind: Any) -> bool:
    return isinstance(kind, (types.Integer, types.Boolean))


def literal_of(kind: Any) -> int | None:
    return int(kind.literal_value) if isinstance(kind, types.Literal) else None


def greatest(kind: Any) -> int:
    if isinstance(kind, types.Literal):
        return int(kind.literal_value)
    return 1 if isinstance(kind, types.Boolean) else int(kind.maxval)


def may_be_negative(kind: Any) -> bool:
    if isinstance(kind, types.Literal):
        return bool(kind.literal_value < 0)
    return isinstance(kind, types.Integer) and (bool(kind.signed) or has_sign_flag(kind))


def needs_top_bit(kind: Any) -> bool:
    return greatest(kind) >= 2**63


def fits(kind: Any, signed: bool) -> bool:
    """Whether 64 bits of that signedness hold every value of the type."""
    return not (needs_top_bit(kind) if signed else may_be_negative(kind))


def is_python(kind: Any) -> bool:
    is_literal = isinstance(kind, types.IntegerLiteral)
    return is_literal or kind in (INT, NATURAL, STRONG_INT, STRONG_NATURAL, MIXED)


def is_natural(kind: Any) -> bool:
    return is_python(kind) and needs_top_bit(kind)


def is_strong(kind: Any) -> bool:
    """Whether the interpreter may have one of NumPy's signed types here."""
    is_weak = kind == INT or isinstance(kind, types.Literal) or has_sign_flag(kind)
    return kind == STRONG_NATURAL or (may_be_negative(kind) and not is_weak)


def clashes_with_uint64(kind: Any) -> bool:
    """NumPy makes a `uint64` of a Python int beside one, but has no integer type for these."""
    return is_strong(kind) or (literal_of(kind) or 0) < 0


def common(first: Any, second: Any) -> Any:
    """The type of a variable that is given both, or None where Numba's choice holds both."""
    pair = (first, second)
    chosen = _common_if_wrapping(*map(as_wrapping, pair))
    if chosen == NATURAL and EITHER_SIGN in pair:
        return EITHER_SIGN
    if chosen not in (INT64, UINT64) or first == second == chosen:
        return chosen
    if chosen == INT64:
        return EITHER_INT64
    return EITHER_STRONG if EITHER_STRONG in pair or _has_boolean(pair) else EITHER_UINT64


def _has_boolean(pair: tuple[Any, Any]) -> bool:
    return [isinstance(each, types.Boolean) for each in pair].count(True) == 1


def _common_if_wrapping(first: Any, second: Any) -> Any:
    pair = (first, second)
    is_signed = any(map(may_be_negative, pair))
    if MIXED in pair:
        return MIXED
    if UINT64 in pair and any(map(clashes_with_uint64, pair)):
        return MIXED if is_signed else STRONG_NATURAL
    if UINT64 in pair:
        return UINT64
    if any(map(is_natural, pair)):
        return derived(INT if is_signed else NATURAL, pair)
    if INT64 in pair:
        return INT64
    return derived(INT, pair) if _has_boolean(pair) or any(map(is_python, pair)) else None
