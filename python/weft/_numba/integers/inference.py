"""The type of each integer operation's result."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.core import errors, types, typing

from weft import _in_kernel
from weft._numba.integers import kinds
from weft._numba.integers.kinds import INT, INT64, NATURAL, STRONG_INT, STRONG_NATURAL, UINT64
from weft._numba.integers.stand_ins import stand_in
from weft._numba.refusals import refuse

COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}
BITWISE = ("and", "or", "xor")
ROUNDINGS = ("int", "floor", "ceil", "round")
_BINARY = ("add", "sub", "mul", "floordiv", "mod", "pow", "lshift", "rshift", *BITWISE)
_UNARY = ("neg", "pos", "abs", "invert", "sign", *ROUNDINGS)
_NAMES = {
    **{getattr(operator, f"__{form}{name}__"): name for name in _BINARY for form in ("", "i")},
    **{getattr(operator, name): name for name in (*COMPARISONS, "neg", "pos", "abs", "invert")},
    **{each: each.__name__ for each in (abs, divmod, int, max, min, pow, round, sum)},
    **{each: each.__name__ for each in (math.ceil, math.floor, math.gcd, operator.contains)},
    math.trunc: "int",
}
#: Numba's forms of these leave overflow or long shifts undefined, or compare by way of reals.
_UFUNCS = {
    np.absolute: "abs",
    np.add: "add",
    np.divmod: "divmod",
    np.fmod: "fmod",
    np.floor_divide: "floordiv",
    np.lcm: "lcm",
    np.left_shift: "lshift",
    np.multiply: "mul",
    np.negative: "neg",
    np.power: "pow",
    np.remainder: "mod",
    np.right_shift: "rshift",
    np.sign: "sign",
    np.square: "square",
    np.subtract: "sub",
    np.maximum: "max",
    np.minimum: "min",
    np.less: "lt",
    np.less_equal: "le",
    np.equal: "eq",
    np.not_equal: "ne",
    np.greater_equal: "ge",
    np.greater: "gt",
}
#: Numba's forms of these would do, but that they drop an `Either`'s flags.
_EITHER_UFUNCS = {
    np.bitwise_and: "and",
    np.bitwise_or: "or",
    np.bitwise_xor: "xor",
    np.gcd: "gcd",
    np.invert: "invert",
    np.positive: "pos",
}
#: An integer's low bits are enough for these.
_TRUTHS = (bool, operator.not_, operator.truth, np.logical_and, np.logical_not, np.logical_or)
#: These hand a tuple's members on, and look at none.
_OVER_TUPLES = ("getiter", enumerate, iter, zip)
_CARRIERS = (*_OVER_TUPLES, "exhaust_iter", len, tuple, operator.add, operator.iadd)


class Operation(typing.Signature):
    """If it `wraps`, it keeps the low bits as NumPy does, while its operands fit in its type."""

    def __init__(
        self,
        name: str,
        result: Any,
        args: Sequence[Any],
        wraps: bool = False,
        is_numpys: bool = False,
    ) -> None:
        super().__init__(result, tuple(args), None)
        self.name, self.wraps, self.is_numpys = name, wraps, is_numpys

    def taking(self, args: Sequence[Any]) -> "Operation":
        return Operation(self.name, self.return_type, args, self.wraps, self.is_numpys)


class Narrowing(typing.Signature):
    """A call of Numba's, whose arguments must fit in the types that it takes."""


class Delegation(typing.Signature):
    """A call that goes to the stand-in whose type is `callee`."""

    def __init__(self, callee: Any, call: Any) -> None:
        super().__init__(call.return_type, call.args, None)
        self.callee, self.call = callee, call


class Marking(typing.Signature):
    """A `call` of Numba's, whose result gets marks that its own signature must not have."""

    def __init__(self, call: Any, result: Any) -> None:
        super().__init__(result, call.args, call.recvr, call.pysig)
        self.call = call


def members_of(args: Sequence[Any]) -> list[Any]:
    return [part for each in args for part in (each if is_tuple(each) else [each])]


def is_tuple(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple)


def _with_eithers_as(choose: Callable[[Any], Any], kind: Any) -> Any:
    if isinstance(kind, kinds.Either):
        return choose(kind)
    if isinstance(kind, types.Optional) and isinstance(kind.type, kinds.Either):
        return kinds.optional(choose(kind.type))
    if is_tuple(kind) and (members := [_with_eithers_as(choose, x) for x in kind]) != list(kind):
        return kinds.tuple_of(members, getattr(kind, "instance_class", tuple))
    return kind


_without_eithers = functools.partial(_with_eithers_as, kinds.as_wrapping)


def _holds_either(kind: Any) -> bool:
    return bool(_without_eithers(kind) != kind)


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


def _unary_result(name: str, a: Any) -> Any:
    if kinds.has_sign_flag(a) and name in ROUNDINGS:
        return kinds.EITHER_SIGN
    if isinstance(a, kinds.Either):
        return kinds.merged(_unary_result(name, a.wrapping), [a])
    is_unsigned = isinstance(a, types.Boolean) or not (a.signed or kinds.is_python(a))
    if name == "invert" and is_unsigned:
        return types.unliteral(a)
    if a in (INT64, UINT64) and name not in ROUNDINGS:
        return a
    result = NATURAL if kinds.needs_top_bit(a) and name not in ("neg", "invert") else INT
    return result if name in ROUNDINGS else kinds.derived(result, [a])


def _from_numpy(found: Any, args: Sequence[Any]) -> Any:
    """NumPy's functions make an `int64` of Python ints, unless an unsigned type is beside them."""
    if isinstance(found, Operation) and found.return_type == kinds.EITHER_INT64:
        found = Operation(found.name, INT64, found.args, True)
    is_unsigned = any(
        isinstance(each, types.Integer) and not (each.signed or kinds.is_python(each))
        for each in args
    )
    if is_unsigned and not any(map(kinds.is_strong, args)):
        return found
    result = kinds.as_strong(found.return_type)
    if isinstance(found, Operation):
        result = types.Tuple(list(map(kinds.as_strong, result))) if is_tuple(result) else result
        return Operation(found.name, result, found.args, found.wraps)
    if isinstance(found, Narrowing):
        return Narrowing(result, found.args, None)
    return found if result == found.return_type else Marking(found, result)


def _operand(kind: Any) -> Any:
    """A member of an `IntEnum` is a Python int, but NumPy makes no `uint64` of it."""
    kind = kind.type if isinstance(kind, types.Optional) else kind
    if isinstance(kind, types.IntEnumMember):
        return NATURAL if kinds.needs_top_bit(kind.dtype) else kinds.MIXED
    return kind


def _with_marks(function: Any, found: Any, args: list[Any], keywords: Any) -> Any:
    """Numba's library hands some integers on as they are, but forgets their marks."""
    result = found.return_type
    if isinstance(function, types.NamedTupleClass):
        if len(result) < len(result.fields):
            refuse(f"it makes a {result.instance_class.__name__} without all of its fields")
        given = dict(zip(result.fields, args, strict=False)) | dict(keywords)
        members = [given.get(*each) for each in zip(result.fields, result, strict=True)]
        return found.replace(return_type=kinds.tuple_of(members, result.instance_class))
    if getattr(function, "typing_key", None) == "number.item" and kinds.is_integer(result):
        is_boolean = isinstance(result, types.Boolean)
        return found if is_boolean else found.replace(return_type=_unary_result("int", result))
    is_getitem = getattr(function, "typing_key", function) is operator.getitem and is_tuple(args[0])
    if is_getitem and is_tuple(result) and kinds.is_integer(args[1]):
        return found.replace(return_type=_any_of(args[0]))
    if is_getitem or (isinstance(function, types.BoundFunction) and args):
        sources = [each for each in members_of(args[:1]) if types.unliteral(each) == result]
        if kinds.is_integer(result) and any(isinstance(each, kinds.Marked) for each in sources):
            kind = functools.reduce(lambda a, b: kinds.common(a, b) or result, sources)
            return found.replace(return_type=kinds.as_wrapping(kind))
        if result == INT and not is_getitem and kinds.is_strong(args[0]):
            return found.replace(return_type=STRONG_INT)
    return found


def _any_of(members: Sequence[Any]) -> Any:
    """The type of a member of a tuple that Numba finds uniform, once the marks are off."""
    first = members[0]
    if is_tuple(first):
        columns = [_any_of(each) for each in zip(*members, strict=True)]
        return kinds.tuple_of(columns, getattr(first, "instance_class", tuple))
    if len(set(members)) == 1 and isinstance(first, (kinds.Marked, kinds.Either)):
        return first
    plain = types.unliteral(first)
    strong = {INT: STRONG_INT, UINT64: STRONG_NATURAL}.get(plain, plain)
    is_marked = any(isinstance(each, kinds.Marked) and kinds.is_strong(each) for each in members)
    return strong if is_marked else plain


def _checked(found: Any) -> Any:
    is_numbas = type(found) is typing.Signature
    return (
        Narrowing(found.return_type, found.args, found.recvr, found.pysig) if is_numbas else found
    )


def _uniform(kind: Any) -> Any:
    """A tuple whose members are all of one type, if that has to be an `Either` or to hold one."""

    def join(members: Sequence[Any]) -> Any:
        first = members[0]
        if all(is_tuple(each) and len(each) == len(first) for each in members):
            columns = list(map(join, zip(*members, strict=True)))
            pyclass = getattr(first, "instance_class", tuple)
            return None if None in columns else kinds.tuple_of(columns, pyclass)
        plain = {types.unliteral(kinds.as_wrapping(each)) for each in members}
        if len(plain) > 1:
            return None
        if not any(isinstance(x, kinds.Either) or x in (INT64, UINT64) for x in members):
            return _any_of(members)
        if STRONG_NATURAL in members and any(map(kinds.has_sign_flag, members)):
            return kinds.EITHER_STRONG  # Nothing would check the sign that `common`'s type drops.
        return functools.reduce(lambda a, b: kinds.common(a, b) or a, members)

    member = join(list(kind)) if is_tuple(kind) and len(kind) > 0 else None
    is_needed = member is not None and (_holds_either(member) or _holds_either(kind))
    return types.UniTuple(member, len(kind)) if is_needed else kind


def _over_tuples(key: Any, found: Any, args: Sequence[Any]) -> Any:
    """An iterator that yields the members with their marks."""
    taken = [
        types.UniTuple(_any_of(given), len(given))
        if is_tuple(given) and isinstance(plain, types.UniTuple) and len(given) > 0
        else plain
        for given, plain in zip(args, found.args, strict=False)
    ]
    if taken == list(found.args[: len(taken)]):
        return found
    if key is zip:
        return Marking(found, types.ZipType(taken))
    result = types.EnumerateType(taken[0]) if key is enumerate else taken[0].iterator_type
    return Marking(found, result)


class Inference:
    """Stands in for the typing context, while one of the user's functions is compiled."""

    def __init__(self, context: Any) -> None:
        self.context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def resolve_value_type(self, value: Any) -> Any:
        kind = self.context.resolve_value_type(value)
        if isinstance(value, np.integer):
            return kinds.as_numpy(kind)
        if isinstance(value, tuple) and is_tuple(kind):
            members = [self.resolve_value_type(each) for each in value]
            return kinds.tuple_of(members, type(value))
        return NATURAL if kind == UINT64 else kind

    def resolve_getattr(self, owner: Any, name: str) -> Any:
        if isinstance(owner, kinds.Either) and name not in ("real", "imag", "conjugate"):
            owner = owner.wrapping  # Only NumPy's integers have the others.
        if is_tuple(owner) and name not in getattr(owner, "fields", ()):
            owner = _without_eithers(owner)
        kind = self.context.resolve_getattr(owner, name)
        if isinstance(owner, types.Module) and (kinds.is_integer(kind) or is_tuple(kind)):
            return self.resolve_value_type(getattr(owner.pymod, name))
        is_limit = isinstance(owner, types.BaseNamedTuple) and owner.fields == (
            "min",
            "max",
            "bits",
        )
        return NATURAL if is_limit and kind == UINT64 else kind

    def unify_pairs(self, first: Any, second: Any) -> Any:
        if first != second and kinds.is_integer(first) and kinds.is_integer(second):
            chosen = kinds.common(first, second) or self.context.unify_pairs(first, second)
            return kinds.derived(chosen, (first, second))
        if any(isinstance(each, (types.Float, types.Complex)) for each in (first, second)):
            first, second = map(_without_eithers, (first, second))
        is_named = all(isinstance(each, types.BaseNamedTuple) for each in (first, second))
        if is_named and first != second and first.instance_class is second.instance_class:
            members = list(map(self.unify_pairs, first, second))
            return None if None in members else kinds.tuple_of(members, first.instance_class)
        chosen = typing.Context.unify_pairs(self, first, second)
        if first != second and isinstance(chosen, types.Optional) and kinds.is_integer(chosen.type):
            given = [getattr(x, "type", x) for x in (first, second) if x != types.none]
            return kinds.optional(functools.reduce(self.unify_pairs, given))
        return chosen

    def unify_types(self, *given: Any) -> Any:
        return typing.Context.unify_types(self, *sorted(given, key=str))

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        key = getattr(function, "typing_key", function)
        is_numpys = isinstance(key, np.ufunc) or getattr(key, "__module__", None) == "numpy"
        if key in _OVER_TUPLES:
            args = tuple(map(_uniform, args))
        elif key is operator.getitem and is_tuple(args[0]) and kinds.is_integer(args[1]):
            args = (_uniform(args[0]), args[1])
        if any(map(_holds_either, (*args, *dict(keywords).values()))):
            if delegation := self._delegation(function, args, dict(keywords)):
                return delegation
            if is_numpys and not isinstance(function, types.NumberClass):
                return self._numpys_of_eithers(function, args, keywords)
            if not self._takes_eithers(function, args, keywords):
                return self._library_of_eithers(function, args, keywords)
        found = self._resolve(function, args, keywords)
        operands = list(map(_operand, args))
        if found and is_numpys and all(map(kinds.is_integer, operands)):
            return _from_numpy(found, operands)
        if found and key in _OVER_TUPLES and any(map(is_tuple, args)):
            return _over_tuples(key, found, args)
        return found

    def _takes_eithers(self, function: Any, args: Any, keywords: Any) -> bool:
        """Numba's library does not, since it would take one for 64 bits."""
        key = getattr(function, "typing_key", function)
        if isinstance(function, (types.Dispatcher, types.NamedTupleClass)):
            return True
        if not keywords and args and self._signature(function, list(map(_operand, args))):
            return True
        if key in _CARRIERS and all(is_tuple(x) or not _holds_either(x) for x in args):
            return True
        if key is operator.getitem:
            return not (is_tuple(args[0]) and _holds_either(args[1]))
        if key in (operator.is_, operator.is_not):
            return types.none in args
        return key is print or getattr(key, "__module__", None) == _in_kernel.__name__

    def _library_of_eithers(self, function: Any, args: Any, keywords: Any) -> Any:
        """It is given reals where it would make them anyway, and otherwise NumPy's integers."""
        key = getattr(function, "typing_key", function)

        def resolve(choose: Callable[[Any], Any]) -> Any:
            named = {name: _with_eithers_as(choose, x) for name, x in dict(keywords).items()}
            taken = tuple(_with_eithers_as(choose, each) for each in args)
            return self.resolve_function_type(function, taken, named)

        if key is operator.getitem:
            found = self.resolve_function_type(function, (args[0], INT), {})
        else:
            found = resolve(kinds.as_wrapping)
        # A collective keeps the low bits, as a store does.
        if not found or isinstance(function, types.BoundFunction) or key in _TRUTHS:
            return found
        if isinstance(found.return_type, (types.Float, types.Complex)):
            with contextlib.suppress(errors.TypingError):
                real = resolve(lambda each: each.wrapping if each.signed else types.float64)
                if real and real.return_type == found.return_type:
                    return real
        if isinstance(found, Marking):
            return Marking(_checked(found.call), found.return_type)
        return _checked(found)

    def _numpys_of_eithers(self, function: Any, args: Any, keywords: Any) -> Any:
        found = self._library_of_eithers(function, args, keywords)
        operands = list(map(_operand, args))
        if not found or not all(map(kinds.is_integer, operands)):
            return found
        name = getattr(found, "name", None) or _EITHER_UFUNCS.get(function.typing_key)
        result = found.return_type
        if name and is_tuple(result):
            result = types.Tuple([kinds.merged(each, operands, True) for each in result])
        elif name and kinds.is_integer(result):
            result = kinds.merged(result, operands, True)
        elif result == UINT64 and UINT64 not in operands:
            return Marking(found, STRONG_NATURAL)
        else:
            return found
        return Operation(name, result, operands, result in (INT64, UINT64), is_numpys=True)

    def _resolve(self, function: Any, args: Any, keywords: Any) -> Any:
        operands = list(map(_operand, args))
        ours = None if keywords or not args else self._signature(function, operands)
        if ours := ours or self._delegation(function, args, dict(keywords)):
            return ours
        given = [each.type if isinstance(each, types.Optional) else each for each in args]
        found = self.context.resolve_function_type(function, args, keywords)
        return found and _with_marks(function, found, given, keywords)

    def _delegation(self, function: Any, args: Any, keywords: dict[str, Any]) -> Delegation | None:
        given = [*args, *keywords.values()]
        source = stand_in(getattr(function, "typing_key", None), given, list(keywords))
        if source is None:
            return None
        callee = self.context.resolve_value_type(source)
        call = self.context.resolve_function_type(callee, tuple(given), {})
        return call and Delegation(callee, call)

    def _signature(self, function: Any, args: list[Any]) -> Any:
        is_real = len(args) == 1 and isinstance(args[0], types.Float)
        if isinstance(function, types.NumberClass):
            result = kinds.as_numpy(function.instance_type)
            is_number = is_real or (len(args) == 1 and kinds.is_integer(args[0]))
            is_either = is_number and isinstance(args[0], kinds.Either)
            is_ours = is_either or (is_number and isinstance(result, types.Integer))
            return Operation("astype", result, args) if is_ours else None
        if not isinstance(function, types.Function):
            return None
        key = function.typing_key
        if key in (range, slice, enumerate) or (
            key is operator.contains and isinstance(args[0], types.RangeType)
        ):
            return self._narrowing(function, args)
        if key is len and isinstance(args[0], types.RangeType):
            return INT(*args)
        if isinstance(key, np.ufunc):
            return self._ufunc(function, args) if all(map(kinds.is_integer, args)) else None
        if key in (np.round, np.around) and all(map(kinds.is_integer, args)):
            return self._of_numbers("round", args)
        name = _NAMES.get(key, "")
        if (name == "add" or key is tuple) and all(map(is_tuple, args)):
            members = members_of(args)
            is_marked = any(isinstance(each, kinds.Marked) for each in members)
            return Operation("concat", kinds.tuple_of(members, tuple), args) if is_marked else None
        if is_real and name in ROUNDINGS:
            return Operation(name, INT, args)
        if name in COMPARISONS and any(isinstance(each, types.Float) for each in args):
            plain = map(kinds.as_wrapping, args)
            is_long = [kinds.is_python(x) and abs(kinds.greatest(x)) > 2**53 for x in plain]
            return Operation(name, types.boolean, args) if any(is_long) else None
        if name and all(map(kinds.is_integer, members_of(args))):
            is_flat = not any(map(is_tuple, args))
            return self._of_numbers(name, args) if is_flat else self._of_tuples(name, args)
        return None

    def _of_numbers(self, name: str, args: list[Any]) -> Operation | None:
        if name in _UNARY and len(args) == 1:
            result = _unary_result(name, *args)
        elif name == "square":
            result = binary_result("mul", *args, *args)
        elif name in ("min", "max") and len(args) > 1:
            result = functools.reduce(functools.partial(self._extreme, name), args)
        elif len(args) != 2:
            return None
        elif name in _BINARY:
            result = binary_result(name, *args)
        elif name == "divmod":
            result = types.Tuple([binary_result(each, *args) for each in ("floordiv", "mod")])
        elif name in ("round", "gcd", "lcm"):
            result = NATURAL if any(map(kinds.needs_top_bit, args)) else INT
            if name == "round":
                result = kinds.derived(_unary_result("int", args[0]), args[:1])
        elif name in COMPARISONS:
            result = types.boolean
        else:
            return None
        return Operation(name, result, args, result in (INT64, UINT64))

    def _of_tuples(self, name: str, args: list[Any]) -> Operation | None:
        form, members = tuple(map(is_tuple, args)), members_of(args)
        if name == "contains" and form == (True, False):
            return Operation(name, types.boolean, args)
        if name in COMPARISONS and form == (True, True) and len(args[0]) == len(args[1]):
            return Operation(name, types.boolean, args)
        if name == "sum" and form in ((True,), (True, False)):
            result = functools.reduce(
                functools.partial(binary_result, "add"), members, types.literal(0)
            )
            return Operation(name, result, args)
        if name in ("min", "max") and form == (True,) and members:
            result = functools.reduce(functools.partial(self._extreme, name), members)
            return Operation(name, result, args)
        return None

    def _extreme(self, name: str, a: Any, b: Any) -> Any:
        """A type that is sure to hold the lesser, or the greater."""
        pair = tuple(map(kinds.as_wrapping, (a, b)))
        if pair[0] != pair[1] and any(map(kinds.needs_top_bit, pair)):
            is_signed = name == "min" and any(map(kinds.may_be_negative, pair))
            result = kinds.derived(INT if is_signed else NATURAL, pair)
            has_flag = result == NATURAL and any(map(kinds.has_sign_flag, (a, b)))
            return kinds.EITHER_SIGN if has_flag else result
        return (
            types.unliteral(a)
            if a == b and isinstance(a, types.Literal)
            else self.unify_pairs(a, b)
        )

    def _narrowing(self, function: Any, args: list[Any]) -> Any:
        """Numba would take an unsigned integer beside a signed one for a real, or wrap either."""
        args = list(map(kinds.as_wrapping, args))
        args = [INT if kinds.is_integer(x) and not getattr(x, "signed", 0) else x for x in args]
        found = self.context.resolve_function_type(function, tuple(args), {})
        return found and Narrowing(found.return_type, found.args, found.recvr, found.pysig)

    def _ufunc(self, function: Any, args: list[Any]) -> Any:
        name, has_python = _UFUNCS.get(function.typing_key), any(map(kinds.is_python, args))
        if name and name != "fmod" and (has_python or name in COMPARISONS):
            return self._of_numbers(name, args)
        is_unsigned = UINT64 in args or not any(map(kinds.may_be_negative, args))
        weak = UINT64 if is_unsigned and any(map(kinds.needs_top_bit, args)) else INT
        taken = [weak if kinds.is_python(each) else each for each in args]
        found = self.context.resolve_function_type(function, tuple(taken), {})
        if found and name == "divmod" and kinds.is_integer(found.return_type[0]):
            return Operation(name, types.UniTuple(kinds.as_numpy(found.return_type[0]), 2), args)
        if not found or not isinstance(found.return_type, types.Integer):
            return None
        result = found.return_type
        if result == UINT64 and (UINT64 not in args or any(map(kinds.is_strong, args))):
            result = STRONG_NATURAL
        if name:
            return Operation(name, kinds.as_numpy(result), args, True)
        return Narrowing(result, found.args, None)
