"""From a Python function and a launch's arguments to bitcode."""

from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

from numba.core import errors, target_extension, types
from numba.core.compiler_lock import global_compiler_lock
from numba.np.numpy_support import as_dtype

from weft._core import CompileError, UsageError
from weft._kernel import KernelTypeError, Leaf, is_tuple
from weft._numba import arrays, entry, groups, pipeline, random, refusals, rows, statements, target  # noqa: F401
from weft._numba.helpers import Helper
from weft._numba.integers.kinds import NATURAL, as_numpy, tuple_of


def type_of(value: Any, leaves: Iterator[Leaf], wraps: bool) -> Any:
    if is_tuple(value):
        members = [type_of(each, leaves, wraps) for each in value]
        return tuple_of(members, type(value))
    leaf = next(leaves)
    if leaf.dtype is None:
        return types.none
    if leaf.ndim is None:
        kind = arrays.number_type(leaf.dtype)
        return NATURAL if leaf.bits == 64 else kind if leaf.bits else as_numpy(kind)
    return arrays.Array(leaf.dtype, leaf.ndim, wraps, "" if leaf.is_writable else leaf.name)


class Compiler:
    """Compiles one kernel, for one set of values of the globals that it reads."""

    def __init__(self, function: FunctionType, title: str, wraps: bool) -> None:
        self.function, self.title, self.wraps = function, title, wraps
        self.dispatchers: dict[object, Helper] = {}

    def adopt(self, function: object) -> Helper:
        if function not in self.dispatchers:
            self.dispatchers[function] = Helper(function)
        return self.dispatchers[function]

    def compile(
        self,
        rank: int,
        floors: Sequence[int | None] | None,
        bits: int,
        arguments: Sequence[Any],
        leaves: Sequence[Leaf],
    ) -> bytes:
        """`floors` and `bits` are as for `build_entry`."""
        with global_compiler_lock, target_extension.target_override(target.NAME):
            remaining = iter(leaves)
            kinds = [type_of(each, remaining, self.wraps) for each in arguments]
            first = [groups.Item(rank)] if floors is None else [types.int64] * rank
            compiled = self.lower([*first, *kinds], leaves)
            if compiled.signature.return_type != types.none:
                raise KernelTypeError(f"weft: {self.title} returns a value. Store it in an array.")
            return entry.link(
                entry.build_entry(compiled, kinds, leaves, floors, bits), compiled.library
            )

    def result_type(self, operands: Sequence[tuple[bool, str]]) -> str:
        with global_compiler_lock, target_extension.target_override(target.NAME):
            kinds = [
                arrays.number_type(dtype) if is_pythons else as_numpy(arrays.number_type(dtype))
                for is_pythons, dtype in operands
            ]
            result = types.unliteral(self.lower(kinds, []).signature.return_type)
            if not isinstance(result, (types.Number, types.Boolean)):
                raise KernelTypeError(f"weft: {self.title} must return a number, not {result}.")
            if isinstance(result, types.Integer):
                return f"{'' if result.signed else 'u'}int{result.bitwidth}"
            return str(as_dtype(result).name)

    def lower(self, kinds: Sequence[Any], leaves: Sequence[Leaf]) -> Any:
        target.Dispatcher.targetdescr.typing_context.adopt = self.adopt
        kernel = self.adopt(self.function)
        signature = kernel._compiler.fold_argument_types(kinds, {})[1]
        pipeline.failures.clear()
        try:
            kernel.compile(tuple(signature))
        except Exception as error:
            self.dispatchers.clear()  # Numba would remember the failure, but not where it was.
            if not pipeline.failures:
                raise
            raise self.refusal(error, leaves) from None
        return kernel.overloads[tuple(signature)]

    def refusal(self, error: Exception, leaves: Sequence[Leaf]) -> Exception:
        reason, place = refusals.describe(pipeline.failures)
        pipeline.failures.clear()
        if reason.endswith("which is read-only"):
            return UsageError(f"weft: {self.title} cannot be launched:\n  {reason}.{place}")
        text = f"weft: {self.title} cannot run on a device:\n  {reason}.{place}"
        if not isinstance(error, errors.TypingError):
            return CompileError(text)
        if leaves:
            text += "\n  Its arguments: " + "; ".join(map(str, leaves)) + "."
        return KernelTypeError(text)
