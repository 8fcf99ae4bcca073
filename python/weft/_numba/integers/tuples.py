"""The types of tuples whose members are marked integers."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from numba.core import types

from weft._numba.integers import kinds
from weft._numba.integers.kinds import INT, INT64, STRONG_INT, STRONG_NATURAL, UINT64


def members_of(args: Sequence[Any]) -> list[Any]:
    return [part for each in args for part in (each if is_tuple(each) else [each])]


def is_tuple(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple)


def with_eithers_as(choose: Callable[[Any], Any], kind: Any) -> Any:
    if isinstance(kind, kinds.Either):
        return choose(kind)
    if isinstance(kind, types.Optional) and isinstance(kind.type, kinds.Either):
        return kinds.optional(choose(kind.type))
    if is_tuple(kind) and (members := [with_eithers_as(choose, x) for x in kind]) != list(kind):
        return kinds.tuple_of(members, getattr(kind, "instance_class", tuple))
    return kind


without_eithers = functools.partial(with_eithers_as, kinds.as_wrapping)


def holds_either(kind: Any) -> bool:
    return bool(without_eithers(kind) != kind)


def any_of(members: Sequence[Any]) -> Any:
    """The type of a member of a tuple that Numba finds uniform, once the marks are off."""
    first = members[0]
    if is_tuple(first):
        columns = [any_of(each) for each in zip(*members, strict=True)]
        return kinds.tuple_of(columns, getattr(first, "instance_class", tuple))
    if len(set(members)) == 1 and isinstance(first, (kinds.Marked, kinds.Either)):
        return first
    plain = types.unliteral(first)
    strong = {INT: STRONG_INT, UINT64: STRONG_NATURAL}.get(plain, plain)
    is_marked = any(isinstance(each, kinds.Marked) and kinds.is_strong(each) for each in members)
    return strong if is_marked else plain


def uniform(kind: Any) -> Any:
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
            return any_of(members)
        if STRONG_NATURAL in members and any(map(kinds.has_sign_flag, members)):
            return kinds.EITHER_STRONG  # Nothing would check the sign that `common`'s type drops.
        return functools.reduce(lambda a, b: kinds.common(a, b) or a, members)

    member = join(list(kind)) if is_tuple(kind) and len(kind) > 0 else None
    is_needed = member is not None and (holds_either(member) or holds_either(kind))
    return types.UniTuple(member, len(kind)) if is_needed else kind
