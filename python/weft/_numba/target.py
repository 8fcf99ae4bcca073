"""A Numba target that keeps the IR it is given: it optimises nothing and makes no machine code."""

import functools
import inspect
import platform
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numba.core import base, callconv, codegen, cpu, descriptors, dispatcher, imputils, typing
from numba.core import target_extension as extension
from numba.core.typing import templates
from numba.np import ufunc_db

from weft._globals import source_of
from weft._numba.refusals import ALLOCATES, FOR_ARRAYS, refuse
from weft._ufunc import Ufunc

NAME = "weft"
TRIPLE = f"{platform.machine()}-unknown-linux-gnu"
DATA_LAYOUT = {
    "x86_64": "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "aarch64": "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64"
    "-S128-Fn32",
}[platform.machine()]
BYTES = ir.IntType(8).as_pointer()
WORD = ir.IntType(64)
ALLOCATORS = (np.arange, np.array, np.empty, np.full, np.linspace, np.ones, np.zeros)

typings = templates.Registry()
lowerings = imputils.Registry(NAME)

#: Each takes a function and a signature, and may return a lowering to use in place of Numba's.
replacements: list[Callable[[Any, Any], Any]] = []


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Calls a function that Weft's compiler knows by name."""
    function = builder.module.globals.get(name) or ir.Function(
        builder.module, ir.FunctionType(result, [each.type for each in arguments]), name
    )
    return builder.call(function, arguments)


def assume(builder: Any, holds: Any) -> None:
    """Tells Weft's compiler a bound, which it forgets once it has folded the tests it decides."""
    assumption = call(builder, "llvm.assume", ir.VoidType(), holds)
    assumption.set_metadata("weft.bound", builder.module.add_metadata([]))


def new_module(name: str = "") -> Any:
    module = ir.Module(name)
    module.triple = TRIPLE
    module.data_layout = DATA_LAYOUT
    return module


class Library(codegen.CodeLibrary):
    """One function's IR, and the libraries of those it calls."""

    def __init__(self, maker: Any, name: str) -> None:
        super().__init__(maker, name)
        self.modules: list[Any] = []
        self.callees: list[Library] = []

    def create_ir_module(self, name: str) -> Any:
        return new_module()

    def add_ir_module(self, module: Any) -> None:
        # A variable of fixed size belongs in the first block, and Numba leaves a few elsewhere.
        for function in module.functions:
            for block in function.blocks[1:]:
                for step in list(block.instructions):
                    if isinstance(step, ir.AllocaInstr) and not step.operands:
                        block.instructions.remove(step)
                        function.entry_basic_block.instructions.insert(0, step)
        self.modules.append(module)

    def add_linking_library(self, library: "Library") -> None:
        self.callees.append(library)

    def finalize(self) -> None:
        pass

    def enable_object_caching(self) -> None:
        pass

    def get_function(self, name: str) -> Any:
        return next(each.globals[name] for each in self.modules if name in each.globals)

    def get_llvm_str(self) -> str:
        return "\n".join(map(str, self.modules))

    get_asm_str = get_llvm_str


class Codegen:
    def __init__(self) -> None:
        self.target_data = llvm.create_target_data(DATA_LAYOUT)

    def create_library(self, name: str) -> Library:
        return Library(self, name)

    def _create_empty_module(self, name: str) -> Any:
        return new_module()


class Failing(callconv.MinimalCallConv):
    """An exception ends the item at once, with a `KernelError`."""

    def return_user_exc(
        self, builder: Any, exc: Any, exc_args: Any = None, loc: Any = None, func_name: Any = None
    ) -> None:
        what = "an assertion failed"
        if exc is not AssertionError:
            what = f"it raised {exc.__name__ if exc else 'an exception'}"
        if words := " ".join(each for each in exc_args or () if isinstance(each, str)):
            what += f": {words}"
        text = self.context.insert_const_string(builder.module, what)
        call(builder, "weft_fail", ir.VoidType(), text)
        builder.unreachable()

    def return_dynamic_user_exc(
        self, builder: Any, exc: Any, exc_args: Any, *others: Any, **more: Any
    ) -> None:
        self.return_user_exc(builder, exc, exc_args)


class TargetContext(base.BaseContext):
    strict_alignment = True

    def init(self) -> None:
        self._internal_codegen = Codegen()

    def codegen(self) -> Codegen:
        return self._internal_codegen

    @property
    def target_data(self) -> Any:
        return self._internal_codegen.target_data

    @property
    def call_conv(self) -> Failing:
        return Failing(self)

    def create_module(self, name: str) -> Any:
        return new_module()

    def load_additional_registries(self) -> None:
        # To import the others is to register them.
        from numba.core import optional  # noqa: F401
        from numba.cpython import (  # noqa: F401
            builtins,
            cmathimpl,
            enumimpl,
            iterators,
            mathimpl,
            numbers,
            rangeobj,
            slicing,
            tupleobj,
            unicode,
        )
        from numba.misc import literal  # noqa: F401
        from numba.np import arraymath, npyimpl  # noqa: F401

        for registry in (cmathimpl.registry, mathimpl.registry, npyimpl.registry, lowerings):
            self.install_registry(registry)

    def get_function(self, fn: Any, sig: Any, _firstcall: bool = True) -> Any:
        for replacement in replacements:
            if lowering := replacement(fn, sig):
                return lambda builder, args, loc=None: lowering(self, builder, sig, args)
        return super().get_function(fn, sig, _firstcall)

    def get_ufunc_info(self, ufunc_key: Any) -> Any:
        return ufunc_db.get_ufunc_info(ufunc_key)

    def mangler(self, name: str, types: Any, *, abi_tags: Any = (), uid: Any = None) -> str:
        return f"{name}#{super().mangler(name, types, abi_tags=abi_tags, uid=uid)}"

    def add_dynamic_addr(self, builder: Any, intaddr: int, info: str) -> Any:
        # Only a function that is passed on asks for one, and its type says all that is needed.
        return BYTES(None)

    def get_executable(self, library: Library, fndesc: Any, env: Any) -> Any:
        return library  # Numba only uses it as a key.


def is_jitable(kind: Any) -> bool:
    """Numba compiles a `register_jitable` function once, and would miss a change to its globals."""
    chooser = getattr(getattr(kind, "templates", [None])[0], "_overload_func", None)
    return getattr(chooser, "__qualname__", "").startswith("register_jitable.")


class TypingContext(typing.Context):
    #: Makes a dispatcher of a function that a kernel names.
    adopt: Callable[[Any], Any]

    def load_additional_registries(self) -> None:
        super().load_additional_registries()
        self.install_registry(typings)

    def resolve_value_type(self, val: Any) -> Any:
        if any(val is each for each in ALLOCATORS):
            refuse(ALLOCATES)
        if type(getattr(val, "__self__", None)).__name__ in ("Random", "RandomState"):
            refuse("it draws from a generator on the host. Use weft.Random(seed, index)")
        source = source_of(val)
        if type(source) is Ufunc:
            refuse(FOR_ARRAYS.format(source.__name__))
        if isinstance(val, Dispatcher) or not inspect.isfunction(source):
            return super().resolve_value_type(val)
        known = self._get_global_type(source)
        module = (source.__module__ or "").split(".")
        if known and (module[0] == "numba" or not is_jitable(known)):
            return known
        if module[0] == "weft" and module[1:2] != ["_numba"]:
            refuse(FOR_ARRAYS.format(source.__name__))
        # Numba's own compiled functions hold code for the host, so their source is used again.
        return super().resolve_value_type(self.adopt(val))


class Descriptor(descriptors.TargetDescriptor):
    options = cpu.CPUTargetOptions

    @functools.cached_property
    def typing_context(self) -> TypingContext:
        return TypingContext()

    @functools.cached_property
    def target_context(self) -> TargetContext:
        return TargetContext(self.typing_context, NAME)


class Dispatcher(dispatcher.Dispatcher):
    targetdescr = Descriptor(NAME)

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres  # The host never calls it.


OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "target_backend": NAME,
}
OPTIONS = {key: value for key, value in OPTIONS.items() if hasattr(cpu.CPUTargetOptions, key)}


def jit(**ignored: Any) -> Callable[[Any], Dispatcher]:
    """What Numba compiles its own library with."""
    return lambda function: Dispatcher(function, targetoptions=dict(OPTIONS))


class Target(extension.CPU):
    pass


extension.target_registry[NAME] = Target
extension.jit_registry[Target] = jit
extension.dispatcher_registry[Target] = Dispatcher
