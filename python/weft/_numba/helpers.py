"""The user's functions, compiled again for a device with what they have declared to Numba."""

from types import FunctionType
from typing import Any

from numba.core import types

from weft._globals import source_of
from weft._numba.arrays import Array
from weft._numba.bytecode import with_single_calls
from weft._numba.integers.kinds import as_numpy
from weft._numba.lifetimes import holds_array
from weft._numba.pipeline import Pipeline
from weft._numba.refusals import refuse
from weft._numba.target import OPTIONS, Dispatcher


def without_keyword_only(function: FunctionType) -> FunctionType:
    """Numba mistakes keyword-only parameters that have defaults, so they become ordinary ones."""
    code, defaults = function.__code__, function.__kwdefaults__
    count = code.co_argcount + code.co_kwonlyargcount
    names = code.co_varnames[code.co_argcount : count]
    if not defaults or set(names) != set(defaults):
        return function
    copy = FunctionType(
        code.replace(co_argcount=count, co_kwonlyargcount=0),
        function.__globals__,
        None,
        (*(function.__defaults__ or ()), *(defaults[name] for name in names)),
        function.__closure__,
    )
    copy.__qualname__ = function.__qualname__
    return copy


def in_place_of(declared: Any, given: Any) -> Any:
    """A kernel's array stands for NumPy's, if it has the same elements and rank."""
    if isinstance(declared, types.BaseTuple) and holds_array(given):
        return given
    is_array = isinstance(declared, types.Array) and isinstance(given, Array)
    if is_array and (declared.dtype, declared.ndim) == (given.number, given.ndim):
        return given
    return declared


class Helper(Dispatcher):
    """`source` is a plain function, or one that Numba or Weft has wrapped."""

    def __init__(self, source: Any) -> None:
        super().__init__(
            with_single_calls(without_keyword_only(source_of(source))),
            locals=getattr(source, "locals", {}),
            targetoptions=dict(OPTIONS),
            pipeline_class=Pipeline,
        )
        self.declared = [] if getattr(source, "_can_compile", True) else source.nopython_signatures
        if getattr(source, "_frozen", False):  # A ufunc with signatures.
            self.declared = list(source._dispatcher.overloads)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Explicit signatures convert the arguments and the result."""
        if not self.declared:
            return super().get_call_template(args, kws)
        given = self._compiler.fold_argument_types(args, kws)[1]
        given = [
            self.typingctx.resolve_value_type(kind.value)
            if isinstance(kind, types.Omitted)
            else kind
            for kind in given
        ]
        cases = [
            each.replace(args=tuple(map(in_place_of, each.args, given))) for each in self.declared
        ]
        chosen = self.typingctx.resolve_overload(self.py_func, cases, given, {})
        if chosen is None:
            refuse(f"no signature of {self.__name__} takes ({', '.join(map(str, given))})")
        chosen = chosen.replace(args=tuple(map(as_numpy, chosen.args)))
        self.compile(chosen.args if isinstance(chosen.return_type, types.Array) else chosen)
        return super().get_call_template(chosen.args, {})
