"""Describes a kernel so that another process can tell whether it has the same one.

Values with equal fingerprints compile to the same code, given the same libraries. Only the kinds of
value that are known here have one.
"""

import builtins
import enum
import struct
import sys
from collections.abc import Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from weft import _core
from weft._globals import attributes_read, globals_read

#: Their functions and classes are known by name, since the cache's key has their versions.
_LIBRARIES = {"_operator", "builtins", "cmath", "math", "numba", "numpy", "weft"}
_CODE_FIELDS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_flags"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_exceptiontable"),
    *("co_filename", "co_name", "co_qualname", "co_firstlineno", "co_linetable"),
)


class _Unknown(Exception):
    """Nothing says for certain what would be compiled for a value."""


def _is_library(module: object) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _variables_of(module: Any) -> dict[str, object]:
    return getattr(sys.modules.get(module), "__dict__", {})


def _library_name(value: object) -> tuple[str, ...] | None:
    """Where a library keeps a class or a built-in function of its own."""
    kind = type(value)
    if not (_is_library(kind.__module__) or isinstance(value, type)):
        return None
    module, name = getattr(value, "__module__", kind.__module__), getattr(value, "__name__", "")
    if _is_library(module) and _variables_of(module).get(name) is value:
        return "library", kind.__name__, module, name
    return None


def _numba_type(kind: Any) -> object:
    types = sys.modules["numba"].types
    if type(kind) in (types.Tuple, types.UniTuple):
        return [_numba_type(member) for member in kind]
    if isinstance(kind, types.Array):
        return kind.name, _numba_type(kind.dtype)
    if isinstance(kind, (types.Number, types.Boolean, types.NoneType)):
        return kind.name
    raise _Unknown


class _Walk:
    """Turns values into lists and tuples of text, bytes and small numbers."""

    def __init__(self) -> None:
        #: Each is held, so that no other object gets its address.
        self.seen: dict[int, tuple[int, object]] = {}
        self.modules: list[ModuleType] = []
        self.attributes: set[str] = set()

    def describe(self, value: Any) -> object:
        kind = type(value)
        if value is None or value is Ellipsis or kind in (bool, str, bytes):
            return value
        if kind is int:
            return "int", hex(value)
        if kind in (float, complex):
            return kind.__name__, struct.pack("dd", value.real, value.imag)
        if isinstance(value, enum.Enum):
            return "member", self.describe(kind), self.describe(value.value)
        if isinstance(value, (np.number, np.bool)):
            return "scalar", self.describe(kind), value.dtype.str, value.tobytes()
        if isinstance(value, np.dtype) and value.kind in "biufc" and value.names is None:
            return "dtype", value.str
        if isinstance(value, tuple):
            return "tuple", self.describe(kind), [self.describe(member) for member in value]
        if kind is slice:
            return "slice", self.describe((value.start, value.stop, value.step))
        if kind is CodeType:
            return "code", [self.describe(getattr(value, field)) for field in _CODE_FIELDS]
        # Two that look alike are still two to `is`, and to Numba's types.
        if id(value) in self.seen:
            return "again", self.seen[id(value)][0]
        self.seen[id(value)] = len(self.seen), value
        return self._object(value)

    def module_variables(self) -> list[object]:
        """A module may be passed around, so any attribute that is read may be one of these."""
        found: dict[tuple[int, str], object] = {}
        while wanted := [
            (number, name)
            for number, module in enumerate(self.modules)
            for name in sorted(self.attributes & vars(module).keys())
            if (number, name) not in found
        ]:
            for number, name in wanted:
                found[number, name] = self.describe(vars(self.modules[number])[name])
        return list(found.items())

    def _entries(self, entries: Mapping[str, object] | None) -> object:
        return self.describe(tuple((entries or {}).items()))

    def _object(self, value: Any) -> object:
        kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is ModuleType:
            if "__getattr__" in vars(value) and not _is_library(value.__name__):
                raise _Unknown
            self.modules.append(value)
            return "module", value.__name__
        if isinstance(value, _core.KernelBase) or kind.__module__ == "weft._vectorize":
            return "kernel", self.describe(vars(value)["py_func"])
        if (kind.__module__, kind.__name__) == ("numba.core.registry", "CPUDispatcher"):
            return self._jitted(value)
        if str(kind.__module__).startswith("numba.core.types."):
            return "type", _numba_type(value)
        if name := _library_name(value):
            if name[-1] in ("getattr", "hasattr"):  # They read attributes that no code names.
                raise _Unknown
            return name
        if isinstance(value, type):
            return value.__qualname__, value.__name__, self._class(value)
        raise _Unknown

    def _function(self, function: FunctionType) -> object:
        variables, code = function.__globals__, function.__code__
        names = self.describe((function.__module__, function.__qualname__, function.__name__))
        # `functools.wraps` copies the names, but not the globals.
        home = variables.get("__name__")
        if _is_library(home) and _variables_of(home) is variables:
            return "library", home, code.co_qualname, names
        if type(variables) is not dict:
            raise _Unknown
        self.attributes.update(attributes_read(code))
        visible = (variables, vars(builtins))
        read = {
            name: next(((scope[name],) for scope in visible if name in scope), ())
            for name in globals_read(code)
        }
        try:
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        except ValueError:
            raise _Unknown from None
        return (
            "function",
            names,
            self.describe((code, function.__defaults__, cells)),
            [self._entries(each) for each in (function.__kwdefaults__, vars(function), read)],
        )

    def _jitted(self, dispatcher: Any) -> object:
        declared = [] if dispatcher._can_compile else dispatcher.nopython_signatures
        return (
            "njit",
            self.describe((dispatcher.py_func, dispatcher.targetoptions.get("inline"))),
            self._entries(dispatcher.locals),
            [[_numba_type(kind) for kind in (each.return_type, *each.args)] for each in declared],
        )

    def _class(self, kind: Any) -> object:
        """Numba runs none of their methods."""
        if issubclass(kind, enum.Enum):
            bases = [(base.__module__, base.__name__) for base in kind.__mro__]
            values = {name: member.value for name, member in kind.__members__.items()}
            return "enum", bases, self._entries(values)
        if issubclass(kind, BaseException):
            return "exception"
        if kind.__bases__ == (tuple,) and hasattr(kind, "_asdict"):
            maker = kind.__new__
            return "named tuple", self.describe((kind._fields, maker.__code__, maker.__defaults__))
        raise _Unknown


def fingerprint(value: object) -> str | None:
    """Covers all that the value leads to. None if some of that cannot be told for certain."""
    walk = _Walk()
    try:
        return ascii((walk.describe(value), walk.module_variables()))
    except (_Unknown, RecursionError):
        return None
