"""The array class. Its methods are the namespace's functions, with NumPy's arguments."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from weft import (
    _core,
    _elementwise,
    _manipulation,
    _printing,
    _products,
    _sorting,
    _statistics,
    _views,
)
from weft._arguments import Axes, DeviceLike, Operand, Shape, checked_shape
from weft._dtypes import KINDS, SIZES, DType, dtype_of, type_code
from weft._indexing import assign, get_item, set_item
from weft._info import API_VERSIONS
from weft._numpy_protocols import run_function, run_ufunc
from weft._operands import binary, unary
from weft._operators import Operators
from weft._scalars import as_scalar, like
from weft._swaps import Swaps
from weft._transfer import allocate, asarray, astype, copied, to_numpy

_swaps = Swaps()


def _method(function: Callable[..., Array]) -> Callable[..., Array]:
    """Makes a method that NumPy's function of the same name can call, as `np.sum(x)` does."""

    def method(self: Array, *arguments: Any, **options: Any) -> Array:
        given = {key: value for key, value in options.items() if value is not None or key == "axis"}
        return function(self, *arguments, **given)

    method.__name__, method.__doc__ = function.__name__, function.__doc__
    return method


def _restore(host: NDArray[Any], device: str) -> Array:
    try:
        return asarray(host, device=device)
    except _core.DeviceUnavailable:
        return asarray(host)


def _restore_scalar(host: NDArray[Any], device: str) -> Array:
    return as_scalar(_restore(host, device))


class Array(Operators):
    """An array on one device, with NumPy's habits. Make one with `asarray`, `zeros` and the like.

    Operations return at once, and whatever reads a value waits for it.
    """

    __slots__ = ()
    __module__ = "weft"
    __array_priority__ = 100.0
    _is_scalar: ClassVar[bool] = False
    _scalar_class: ClassVar[type[Array]]

    def __new__(cls, shape: Shape, dtype: DTypeLike = float) -> Any:
        """As `empty`, for programs that call NumPy's `ndarray`."""
        return allocate(checked_shape(shape), type_code(dtype), _core.device(None))

    def __init__(self, shape: Shape, dtype: DTypeLike = float) -> None:
        pass

    @property
    def dtype(self) -> DType:
        """The elements' NumPy dtype."""
        return dtype_of(self._type)

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return SIZES[self._type]

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return tuple(stride * self.itemsize for stride in self._strides)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return _views.permute_dims(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return _views.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """A view of the real parts."""
        return _elementwise.real(self)

    @real.setter
    def real(self, value: Operand) -> None:
        self.real[...] = value

    @property
    def imag(self) -> Array:
        """A view of the imaginary parts."""
        return _elementwise.imag(self)

    @imag.setter
    def imag(self, value: Operand) -> None:
        self.imag[...] = value

    def numpy(self) -> NDArray[Any]:
        """Waits, and returns a copy on the host."""
        return to_numpy(self)

    def item(self) -> Any:
        """Waits, and returns the only element as a Python scalar."""
        if self.size != 1:
            raise ValueError(
                f"an array of shape {self.shape} is not one value. Index it, or use any() or all()."
            )
        return to_numpy(self).item()

    def tolist(self) -> Any:
        """Waits, and returns the elements in nested lists."""
        return to_numpy(self).tolist()

    def tobytes(self) -> bytes:
        """Waits, and returns the elements' bytes in row-major order."""
        return to_numpy(self).tobytes()

    def copy(self) -> Array:
        """Returns a row-major copy."""
        return copied(self)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Array:
        """Returns a copy on another device, or this array if it is there already."""
        if stream is not None:
            raise ValueError("stream must be None. The copy goes to the current stream.")
        if self._is_scalar:
            return astype(self, self.dtype, copy=False, device=device)
        return asarray(self, device=device)

    def astype(self, dtype: DTypeLike, *, copy: bool = True, device: DeviceLike = None) -> Array:
        """Returns the elements in another dtype. With `copy=False`, that may be this array."""
        return astype(self, dtype, copy=copy, device=device)

    def view(self, dtype: DTypeLike) -> Array:
        """Returns a view of the elements' bytes as a dtype of the same size and alignment."""
        code = type_code(dtype)
        new, old = dtype_of(code), self.dtype
        if (new.itemsize, new.alignment) != (old.itemsize, old.alignment) or KINDS[code] == "b":
            raise TypeError(f"dtype is {new}, as which an array of {old} cannot be viewed")
        return like(self, self._view(0, code, self.shape, self._strides))

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        """Returns the elements in another shape, as a view if possible. One extent may be -1."""
        return _views.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def ravel(self) -> Array:
        """Returns the elements as a vector, which is a view if they are row-major."""
        return _views.ravel(self)

    def flatten(self) -> Array:
        """Returns a copy of the elements as a vector."""
        return _views.reshape(self, -1, copy=True)

    def transpose(self, *axes: Any) -> Array:
        """Returns a view with the axes in the given order, or reversed."""
        return _views.permute_dims(self, axes[0] if len(axes) == 1 else axes or None)

    def squeeze(self, axis: Axes | None = None) -> Array:
        """Returns a view without the given axes of extent 1, or without all such."""
        return _views.squeeze(self, axis)

    def fill(self, value: Operand) -> None:
        """Sets every element."""
        assign(self, value, "value")

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        """Sorts in place along an axis."""
        self[...] = _sorting.sort(self, axis)

    def conj(self, out: Array | None = None) -> Array:
        """Returns the complex conjugate."""
        return unary("conj", self, out)

    conjugate = conj

    def nonzero(self) -> tuple[Array, ...]:
        """Returns, for each axis, the indices of the elements that are not zero."""
        return _sorting.nonzero(self)

    all = _method(_statistics.all)
    any = _method(_statistics.any)
    argmax = _method(_statistics.argmax)
    argmin = _method(_statistics.argmin)
    argsort = _method(_sorting.argsort)
    clip = _method(_elementwise.clip)
    cumprod = _method(_statistics.cumprod)
    cumsum = _method(_statistics.cumsum)
    diagonal = _method(_views.diagonal)
    dot = _method(_products.dot)
    max = _method(_statistics.max)
    mean = _method(_statistics.mean)
    min = _method(_statistics.min)
    prod = _method(_statistics.prod)
    repeat = _method(_manipulation.repeat)
    round = _method(_elementwise.round)
    searchsorted = _method(_sorting.searchsorted)
    std = _method(_statistics.std)
    sum = _method(_statistics.sum)
    swapaxes = _method(_views.swapaxes)
    take = _method(_manipulation.take)
    trace = _method(_products.trace)
    var = _method(_statistics.var)

    def __getitem__(self, key: object, /) -> Array:
        item = get_item(self, key)
        if type(key) is int and item.ndim > 0:
            _swaps.note_read(sys._getframe().f_back, self, key, item)
        return item

    def __setitem__(self, key: object, value: Operand, /) -> None:
        if type(key) is int and self.ndim > 1:
            value = _swaps.before_write(sys._getframe().f_back, self, key, value)
        set_item(self, key, value)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Operand) -> bool:
        return bool(_statistics.any(binary("equal", self, value)))

    def _scalar(self) -> Any:
        if self.ndim != 0:
            raise TypeError(f"an array of shape {self.shape} is not a scalar")
        return self.item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._scalar(), digits)

    def __index__(self) -> int:
        if KINDS[self._type] not in "iu":
            raise TypeError(f"an array of {self.dtype} is not an integer")
        return operator.index(self._scalar())

    def __repr__(self) -> str:
        return _printing.to_repr(self)

    def __str__(self) -> str:
        return _printing.to_str(self)

    def __format__(self, specification: str) -> str:
        return format(self._scalar(), specification) if specification else str(self)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"copy is False, but NumPy must copy this array from {self.device.id}")
        return np.asarray(to_numpy(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return run_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return run_function(function, types, arguments, options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version is {api_version!r}, but must be one of {API_VERSIONS}")
        return sys.modules["weft"]

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (to_numpy(self), self.device.id)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()


class Scalar(Array):
    """What NumPy would give as a scalar. It stays on its device until its value is asked for."""

    __slots__ = ()
    _is_scalar = True

    def copy(self) -> Array:
        """Returns another scalar with the same value."""
        return as_scalar(copied(self))

    def _repeats(self, other: object) -> bool:
        return isinstance(other, list | tuple) and KINDS[self._type] in "iu"

    def __mul__(self, other: Any, /) -> Any:
        return other * operator.index(self) if self._repeats(other) else super().__mul__(other)

    def __rmul__(self, other: Any, /) -> Any:
        # Python then repeats the sequence itself, and does so in place for `*=`.
        return NotImplemented if self._repeats(other) else super().__rmul__(other)

    def _rebinds(self, other: object, /) -> Any:
        """Has Python fall back on the plain operator, so that other names keep the old value."""
        return NotImplemented

    __iadd__ = __isub__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _rebinds
    __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = __imatmul__ = __imul__ = _rebinds

    def __hash__(self) -> int:
        value = self.item()
        is_nan = value != value  # noqa: PLR0124
        return object.__hash__(self) if is_nan else hash(value)

    def is_integer(self) -> bool:
        """Waits, and returns whether it is a whole number."""
        return float(self).is_integer()

    def __trunc__(self) -> int:
        return int(self)

    def __floor__(self) -> int:
        return operator.index(math.floor(self.item()))

    def __ceil__(self) -> int:
        return operator.index(math.ceil(self.item()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_scalar, super().__reduce__()[1]


Array._scalar_class = Scalar
_core.set_array_class(Array)
