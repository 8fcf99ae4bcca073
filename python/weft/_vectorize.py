"""Makes a ufunc of a function of numbers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from weft import _core
from weft._arguments import Array
from weft._dtypes import NAMES, WEAK, type_code
from weft._globals import Binding, bindings_of, still_hold
from weft._kernel import Kernel
from weft._operands import deliver, operand_of
from weft._scalars import as_scalar
from weft._transfer import allocate, first_device
from weft._ufunc import Ufunc
from weft._views import broadcast, reshape, reshaped_view


def _kind_of(operand: Any) -> tuple[bool, str]:
    """Whether it is a Python number that a kernel takes as one, and its dtype."""
    dtype = operand.dtype if isinstance(operand, Array) else np.asarray(operand).dtype
    return type(operand) in WEAK and dtype.kind != "u", NAMES[type_code(dtype, "an operand")]


class Vectorized(Ufunc):
    """What `vectorize` returns."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._alone = Kernel(function)
        self.py_func = source = self._alone.py_func
        parameters = inspect.signature(source).parameters.values()
        if not parameters or any(each.kind > each.POSITIONAL_OR_KEYWORD for each in parameters):
            raise TypeError(f"weft: {source.__name__} must take a fixed number of operands.")
        super().__init__(source.__name__, "", len(parameters), self._apply)
        functools.update_wrapper(self, source)
        self._loops: dict[tuple[int, tuple[bool, ...]], Kernel] = {}
        self._types: dict[tuple[object, ...], tuple[list[Binding], int]] = {}

    def _result_type(self, operands: list[Any]) -> int:
        kinds = tuple(map(_kind_of, operands))
        if kinds not in self._types or not still_hold(self._types[kinds][0]):
            name = self._alone._result_type(kinds)
            self._types[kinds] = bindings_of(self.py_func), type_code(name)
        return self._types[kinds][1]

    def _loop(self, rank: int, are_arrays: tuple[bool, ...]) -> Kernel:
        """A kernel's parameters are fixed, so its source is written for each form of call."""
        if (rank, are_arrays) not in self._loops:
            at = ", ".join(f"i{axis}" for axis in range(rank))
            names = [f"x{number}" for number in range(1, self.nin + 1)]
            values = [f"{x}[{at}]" if is_array else x for x, is_array in zip(names, are_arrays)]
            source = f"def loop({at}, out, {', '.join(names)}): out[{at}] = f({', '.join(values)})"
            scope: dict[str, Any] = {"f": self.py_func}
            exec(compile(source, "<vectorize>", "exec"), scope)  # noqa: S102
            scope["loop"].__name__ = self.__name__
            self._loops[rank, are_arrays] = Kernel(scope["loop"], wraparound=False)
        return self._loops[rank, are_arrays]

    def _apply(self, *given: Any) -> Array:
        device = first_device(*given) or _core.device(None)
        operands: list[Any] = [operand_of(x, f"x{n}", device) for n, x in enumerate(given[:-1], 1)]
        shape = np.broadcast_shapes(*map(np.shape, operands))
        result = allocate(shape, self._result_type(operands), device)
        are_arrays = tuple(isinstance(x, Array) for x in operands)
        arrays = [result, *(broadcast(x, shape, "x") for x in operands if isinstance(x, Array))]
        if all(reshaped_view(x, [result.size]) is not None for x in arrays):
            arrays = [reshape(x, result.size) for x in arrays]
        out, *inputs = arrays
        arguments = [inputs.pop(0) if isinstance(x, Array) else x for x in operands]
        _core.for_each(out.shape, self._loop(out.ndim, are_arrays), out, *arguments)
        return deliver(as_scalar(result), given[-1], self.__name__)


def vectorize(function: Callable[..., Any], /) -> Vectorized:
    """Makes a function of numbers a ufunc on any device. Kernels may still call it on numbers.

    It is compiled as a kernel is, and what it returns decides the result's dtype.
    """
    return Vectorized(function)
