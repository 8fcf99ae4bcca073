"""An array's operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from weft import _core
from weft._arguments import Array
from weft._operands import binary, unary
from weft._products import matmul
from weft._transfer import is_foreign

_Result = TypeVar("_Result")
_Operator: TypeAlias = "Callable[[Any, Any], Array]"
_OPERANDS = (Array, float, int, complex, np.generic, np.ndarray, list, tuple, range)


def _operator(run: Callable[[Any, Any], _Result]) -> Callable[[Any, Any], _Result]:
    def method(self: Array, other: Any, /) -> Any:
        is_operand = isinstance(other, _OPERANDS) or is_foreign(other)
        return run(self, other) if is_operand else NotImplemented

    return method


def _plain(name: str) -> _Operator:
    return _operator(lambda self, other: binary(name, self, other))


def _forms(name: str) -> tuple[_Operator, _Operator, _Operator]:
    """Returns the plain, reflected and in-place methods."""
    return (
        _plain(name),
        _operator(lambda self, other: binary(name, other, self)),
        _operator(lambda self, other: binary(name, self, other, self)),
    )


def _prefix(name: str) -> Callable[[Any], Array]:
    return lambda self: unary(name, self)


def _divide_with_remainder(x1: Any, x2: Any) -> tuple[Array, Array]:
    return binary("floor_divide", x1, x2), binary("remainder", x1, x2)


def _multiply_in_place(self: Array, other: Any) -> Array:
    product = matmul(self, other)
    if product.shape != self.shape:
        raise ValueError(f"x1 @= x2 gives the shape {product.shape}, but x1 has {self.shape}")
    return unary("real" if product.dtype.kind == "b" else "positive", product, self)


class Operators(_core.ArrayBase):
    """The operators of `Array`."""

    __slots__ = ()

    __add__, __radd__, __iadd__ = _forms("add")
    __sub__, __rsub__, __isub__ = _forms("subtract")
    __mul__, __rmul__, __imul__ = _forms("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _forms("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _forms("floor_divide")
    __mod__, __rmod__, __imod__ = _forms("remainder")
    __pow__, __rpow__, __ipow__ = _forms("pow")
    __and__, __rand__, __iand__ = _forms("bitwise_and")
    __or__, __ror__, __ior__ = _forms("bitwise_or")
    __xor__, __rxor__, __ixor__ = _forms("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _forms("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _forms("bitwise_right_shift")
    __matmul__ = _operator(matmul)
    __rmatmul__ = _operator(lambda self, other: matmul(other, self))
    __imatmul__ = _operator(_multiply_in_place)
    __divmod__ = _operator(_divide_with_remainder)
    __rdivmod__ = _operator(lambda self, other: _divide_with_remainder(other, self))

    __eq__ = _plain("equal")  # type: ignore[assignment]
    __ne__ = _plain("not_equal")  # type: ignore[assignment]
    __lt__ = _plain("less")
    __le__ = _plain("less_equal")
    __gt__ = _plain("greater")
    __ge__ = _plain("greater_equal")

    __neg__ = _prefix("negative")
    __pos__ = _prefix("positive")
    __abs__ = _prefix("abs")
    __invert__ = _prefix("bitwise_invert")
