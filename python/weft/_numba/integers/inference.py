"""Types the user's calls by the rules in `results`, in place of Numba's own."""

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
from weft._numba.integers.results import (
    BITWISE,
    COMPARISONS,
    ROUNDINGS,
    binary_result,
    unary_result,
)
from weft._numba.integers.signatures import Delegation, Marking, Narrowing, Operation
from weft._numba.integers.stand_ins import stand_in
from weft._numba.integers.tuples import (
    any_of,
    holds_either,
    is_tuple,
    members_of,
    uniform,
    with_eithers_as,
    without_eithers,
)
from weft._numba.refusals import refuse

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
        return found if is_boolean else found.replace(return_type=unary_result("int", result))
    is_getitem = getattr(function, "typing_key", function) is operator.getitem and is_tuple(args[0])
    if is_getitem and is_tuple(result) and kinds.is_integer(args[1]):
        return found.replace(return_type=any_of(args[0]))
    if is_getitem or (isinstance(function, types.BoundFunction) and args):
        sources = [each for each in members_of(args[:1]) if types.unliteral(each) == result]
        if kinds.is_integer(result) and any(isinstance(each, kinds.Marked) for each in sources):
            kind = functools.reduce(lambda a, b: kinds.common(a, b) or result, sources)
            return found.replace(return_type=kinds.as_wrapping(kind))
        if result == INT and not is_getitem and kinds.is_strong(args[0]):
            return found.replace(return_type=STRONG_INT)
    return found


def _checked(found: Any) -> Any:
    is_numbas = type(found) is typing.Signature
    return (
        Narrowing(found.return_type, found.args, found.recvr, found.pysig) if is_numbas else found
    )


def _over_tuples(key: Any, found: Any, args: Sequence[Any]) -> Any:
    """An iterator that yields the members with their marks."""
    taken = [
        types.UniTuple(any_of(given), len(given))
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
            owner = without_eithers(owner)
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
            first, second = map(without_eithers, (first, second))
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
            args = tuple(map(uniform, args))
        elif key is operator.getitem and is_tuple(args[0]) and kinds.is_integer(args[1]):
            args = (uniform(args[0]), args[1])
        if any(map(holds_either, (*args, *dict(keywords).values()))):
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
        if key in _CARRIERS and all(is_tuple(x) or not holds_either(x) for x in args):
            return True
        if key is operator.getitem:
            return not (is_tuple(args[0]) and holds_either(args[1]))
        if key in (operator.is_, operator.is_not):
            return types.none in args
        return key is print or getattr(key, "__module__", None) == _in_kernel.__name__

    def _library_of_eithers(self, function: Any, args: Any, keywords: Any) -> Any:
        """It is given reals where it would make them anyway, and otherwise NumPy's integers."""
        key = getattr(function, "typing_key", function)

        def resolve(choose: Callable[[Any], Any]) -> Any:
            named = {name: with_eithers_as(choose, x) for name, x in dict(keywords).items()}
            taken = tuple(with_eithers_as(choose, each) for each in args)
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
            result = unary_result(name, *args)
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
                result = kinds.derived(unary_result("int", args[0]), args[:1])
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
