"""Finds the variables outside a kernel whose values get compiled into it."""

import dis
import inspect
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

#: A dictionary and a key, or a cell or a function and None, and then the value or code that is there.
Binding = tuple[dict[str, Any] | CellType | FunctionType, str | None, Any]

_LIBRARIES = {"cmath", "math", "numba", "numpy", "operator", "weft"}


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def _steps_of(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _steps_of(inner)


def globals_read(code: CodeType) -> list[str]:
    return [step.argval for step in _steps_of(code) if step.opname == "LOAD_GLOBAL"]


def attributes_read(code: CodeType) -> list[str]:
    return [step.argval for step in _steps_of(code) if step.opname in ("LOAD_ATTR", "LOAD_METHOD")]


def _named_in(function: FunctionType, attributes: set[str]) -> Iterator[Binding]:
    """Adds to `attributes` those that it reads, of whatever object."""
    variables = function.__globals__
    yield function, None, function.__code__  # IPython's autoreload replaces it in place.
    for name in globals_read(function.__code__):
        if name in variables:
            yield variables, name, variables[name]
    attributes.update(attributes_read(function.__code__))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            yield cell, None, cell.cell_contents
        except ValueError:
            raise NameError(
                f"weft: {function.__name__} uses `{name}`, which has no value yet."
            ) from None


def bindings_of(kernel: FunctionType) -> list[Binding]:
    """Those that the kernel and the functions it calls name, but for libraries' own."""
    found: dict[tuple[int, str | None], Binding] = {}
    functions: list[FunctionType] = []
    modules: list[ModuleType] = []
    attributes: set[str] = set()

    def bind(binding: Binding) -> None:
        holder, name, value = binding
        if (id(holder), name) not in found:
            found[id(holder), name] = binding
            follow(value)

    def follow(value: object) -> None:
        if isinstance(value, tuple):
            for member in value:
                follow(member)
        elif isinstance(value, ModuleType):
            if not _is_library(value.__name__) and value not in modules:
                modules.append(value)
        elif isinstance(callee := source_of(value), FunctionType):
            if callee in functions or (_is_library(callee.__module__) and callee is not kernel):
                return
            functions.append(callee)
            for binding in _named_in(callee, attributes):
                bind(binding)
            follow((callee.__defaults__, *(callee.__kwdefaults__ or {}).values()))

    follow(kernel)
    # A module may be passed around, so any attribute that is read may be one of its variables.
    count = -1
    while count != len(found):
        count = len(found)
        for variables in map(vars, modules):
            for name in sorted(attributes & variables.keys()):
                bind((variables, name, variables[name]))
    return list(found.values())


def still_hold(bindings: list[Binding]) -> bool:
    """Whether each variable has the very value that it had."""

    def value_in(holder: Any, name: str | None) -> object:
        if isinstance(holder, dict):
            return holder.get(name)
        return holder.__code__ if isinstance(holder, FunctionType) else holder.cell_contents

    return all(value_in(holder, name) is value for holder, name, value in bindings)


def source_of(value: Any) -> Any:
    """The function that Weft or Numba has wrapped in `value`, or else `value`."""
    is_ufunc = type(value).__name__ == "DUFunc"
    return getattr(value._dispatcher if is_ufunc else value, "py_func", value)


def is_same(a: Any, b: Any) -> bool:
    """Whether code for one value serves the other. `0.0 == -0.0` and `1 == True` would not do."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    return isinstance(a, (int, float, complex)) and repr(a) == repr(b)
