"""Kernels written in Python. The extension launches them, and asks here for code that it lacks."""

import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard, overload

from weft import _core

if TYPE_CHECKING:
    from weft._globals import Binding
    from weft._numba.compile import Compiler

# A child that was forked in the middle of a compilation would wait for Numba's locks for ever.
_compiling = threading.RLock()
os.register_at_fork(
    before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
)


class KernelTypeError(_core.CompileError, TypeError):
    """A kernel does something that the types of its values do not allow."""

    __module__ = "weft"


class Grid(NamedTuple):
    """The groups of a `launch`, in one to three dimensions."""

    groups: int | Sequence[int]
    group_size: int | Sequence[int]
    #: What `Item.dynamic_local` gives each group.
    local_bytes: int = 0


class Leaf(NamedTuple):
    """An argument, or a member of a tuple among them. None has no dtype, and a number no ndim."""

    name: str
    dtype: str | None
    ndim: int | None
    is_writable: bool
    is_natural: bool
    #: A Python int, or each extent of an array, is below 2**bits in size. Anything else has 0.
    bits: int

    def __str__(self) -> str:
        kind = "" if self.ndim is None else f"a {self.ndim}-d array of "
        return f"`{self.name}` is {kind}{self.dtype}"


def is_tuple(value: object) -> TypeGuard[tuple[Any, ...]]:
    return isinstance(value, tuple)


def _leaf_names(name: str, value: object) -> Iterator[str]:
    if not is_tuple(value):
        yield name
        return
    fields = getattr(value, "_fields", None)
    for number, member in enumerate(value):
        yield from _leaf_names(
            f"{name}.{fields[number]}" if fields else f"{name}[{number}]", member
        )


def _tuples_in(value: object) -> object:
    """The classes of its tuples and how they nest, without their leaves."""
    return (type(value), *map(_tuples_in, value)) if is_tuple(value) else None


class Kernel(_core.KernelBase):
    """A function that `for_each` or `launch` runs on a device. Other kernels may call it too."""

    __module__ = "weft"
    __qualname__: str

    def __init__(self, function: Callable[..., Any], *, wraparound: bool = True) -> None:
        source = getattr(function, "py_func", function)
        if not isinstance(source, FunctionType):
            raise TypeError(f"weft: a kernel is a Python function, but this is {function!r}.")
        code = source.__code__
        super().__init__(source.__name__, os.path.basename(code.co_filename), code.co_firstlineno)
        functools.update_wrapper(self, source)
        self.py_func = source
        self._wraps = wraparound
        self._bindings: list[Binding] = []
        self._compiler: Compiler | None = None
        self._fingerprint: str | None = None

    def __repr__(self) -> str:
        return f"<weft {self._title}>"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError(f"weft: {self._title} is run by weft.for_each(shape, kernel, ...).")

    def __reduce__(self) -> str:
        return self.__qualname__

    def _names(self, leading: int, arguments: Sequence[object]) -> list[str]:
        """Of each leaf of the arguments, which follow `leading` indices or an item."""
        signature = inspect.signature(self.py_func, follow_wrapped=False)
        try:
            bound = signature.bind(*[None] * leading, *arguments).arguments
        except TypeError as error:
            raise TypeError(
                f"weft: {self._title} takes {signature}, but was given {leading} for its position "
                f"and {len(arguments)} more: {error}."
            ) from None
        return [leaf for name, value in bound.items() for leaf in _leaf_names(name, value)][
            leading:
        ]

    def _refresh(self) -> None:
        """Forgets all code if a variable that it was compiled for has another value."""
        with _compiling:
            from weft._globals import bindings_of, is_same

            bindings = bindings_of(self.py_func)
            is_stale = not is_same(
                *(tuple(b[2] for b in each) for each in (bindings, self._bindings))
            )
            if is_stale:
                self._compiler = None
            self._bindings = bindings
            self._watch(bindings, is_stale)

    def _compile(
        self,
        rank: int,
        floors: list[int | None] | None,
        bits: int,
        arguments: tuple[object, ...],
        kinds: list[tuple[str | None, int | None, bool, bool, int]],
    ) -> tuple[bytes, list[str]]:
        """The bitcode for a launch, and the name of each of its leaves."""
        names = self._names(1 if floors is None else rank, arguments)
        leaves = [Leaf(name, *kind) for name, kind in zip(names, kinds, strict=True)]
        with _compiling:
            from weft._disk_cache import cached

            self._refresh()
            launch = (rank, floors and tuple(floors), bits, _tuples_in(arguments), tuple(leaves))
            bitcode = cached(
                (self.py_func, bool(self._wraps), launch),
                lambda: self._current_compiler().compile(rank, floors, bits, arguments, leaves),
            )
            return bitcode, names

    def _result_type(self, operands: Sequence[tuple[bool, str]]) -> str:
        """The dtype that it returns for numbers. Each is Python's or not, and has a dtype."""
        with _compiling:
            self._refresh()
            return self._current_compiler().result_type(operands)

    def _current_compiler(self) -> "Compiler":
        """It keeps the helpers that it has compiled, and so serves only while they are the same."""
        from weft._fingerprint import fingerprint

        try:
            from weft._numba.compile import Compiler
        except ImportError as error:
            raise _core.CompileError(
                f"weft: kernels written in Python need Numba, which cannot be imported: {error}"
            ) from error
        current = fingerprint(self.py_func)
        if self._compiler is None or self._fingerprint != current:
            self._compiler = Compiler(self.py_func, self._title, self._wraps)
            self._fingerprint = current
        return self._compiler


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(*, wraparound: bool = True) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None, /, *, wraparound: bool = True
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Makes a function a kernel, which is compiled for each set of argument types that it meets.

    It takes one index for each dimension of a `for_each`, or the `Item` of a `launch`, and then its
    arguments. With `wraparound=False`, a negative index into an argument does not count from the
    end, and so is never tested for.
    """
    if function is None:
        return functools.partial(Kernel, wraparound=wraparound)
    return Kernel(function, wraparound=wraparound)
