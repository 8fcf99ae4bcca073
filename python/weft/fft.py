"""Discrete Fourier transforms of any length, on the array's device. The names are NumPy's."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Literal, TypeAlias

from numpy.typing import DTypeLike

from weft import _ops
from weft._arguments import Array, Axes, DeviceLike, checked_axes, checked_axis, integers
from weft._creation import arange, zeros
from weft._dtypes import COMPLEX64, COMPLEX128, KINDS, promote, real_code
from weft._elementwise import where
from weft._manipulation import roll
from weft._operands import binary, unary
from weft._transfer import allocate, array_of, converted, copied
from weft._views import section

# fmt: off
__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]
# fmt: on

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Numbers: TypeAlias = Sequence[int] | None
#: The power of the length that divides a forward transform.
_POWERS = {None: 0.0, "backward": 0.0, "ortho": 0.5, "forward": 1.0}


def _with_length(x: Array, axis: int, length: int) -> Array:
    """Returns `x` cut short, or followed by zeros."""
    if length <= x.shape[axis]:
        return section(x, axis, 0, length)
    longer = zeros((*x.shape[:axis], length, *x.shape[axis + 1 :]), x.dtype, device=x.device)
    _ops.convert(x, section(longer, axis, 0, x.shape[axis]))
    return longer


def _along(
    x: Array, n: int | None, axis: int, norm: _Norm, is_inverse: bool, is_real: bool
) -> Array:
    """With `is_real`, the signal is real and its spectrum is halved."""
    x = array_of(x)
    axis = checked_axis(axis, x.ndim)
    if norm not in _POWERS:
        raise ValueError(f'norm is {norm!r}, but must be "backward", "ortho" or "forward"')
    if is_real and not is_inverse and KINDS[x._type] == "c":
        raise TypeError(f"x is of {x.dtype}, but this transform takes reals")
    if n is None:
        n = 2 * (x.shape[axis] - 1) if is_real and is_inverse else x.shape[axis]
    if (length := operator.index(n)) < 1:
        raise ValueError(f"the transform's length is {length}, but must be positive")
    whole = promote(x._type, COMPLEX64) if KINDS[x._type] in "fc" else COMPLEX128
    signal = (real_code(whole) if is_real else whole, length)
    spectrum = (whole, length // 2 + 1 if is_real else length)
    (source, given), (target, made) = (spectrum, signal) if is_inverse else (signal, spectrum)
    result = allocate((*x.shape[:axis], made, *x.shape[axis + 1 :]), target, x.device)
    _ops.fft(converted(_with_length(x, axis, given), source), axis, result, is_inverse)
    if power := _POWERS[norm]:
        binary("multiply" if is_inverse else "divide", result, math.pow(length, power), result)
    return result


def _over(
    x: Array, s: _Numbers, axes: _Numbers, norm: _Norm, is_inverse: bool, is_real: bool
) -> Array:
    result = x = array_of(x)
    if axes is None:
        axes = range(-(x.ndim if s is None else len(s)), 0)
    dims = [checked_axis(axis, x.ndim, "axes") for axis in integers(axes, "axes")]
    if s is not None and len(s) != len(dims):
        raise ValueError(f"s has {len(s)} lengths, but there are {len(dims)} axes")
    if is_real and not dims:
        raise ValueError("a real transform needs an axis")
    steps = list(enumerate(dims))
    for number, axis in steps if is_inverse and is_real else reversed(steps):
        n = None if s is None else x.shape[axis] if s[number] == -1 else s[number]
        result = _along(result, n, axis, norm, is_inverse, is_real and number == len(dims) - 1)
    return result if dims else copied(x)


def _swapped(norm: _Norm) -> _Norm:
    others: dict[_Norm, _Norm] = {None: "forward", "backward": "forward", "forward": "backward"}
    return others.get(norm, norm)


def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Returns the transform along an axis, which is first cut or padded to `n`."""
    return _along(x, n, axis, norm, False, False)


def fft2(x: Array, /, s: _Numbers = None, axes: _Numbers = (-2, -1), norm: _Norm = None) -> Array:
    """As `fftn`, along the last two axes by default."""
    return fftn(x, s, axes, norm)


def fftn(x: Array, /, s: _Numbers = None, axes: _Numbers = None, norm: _Norm = None) -> Array:
    """As `fft`, along the given axes or all."""
    return _over(x, s, axes, norm, False, False)


def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Undoes `fft`."""
    return _along(x, n, axis, norm, True, False)


def ifft2(x: Array, /, s: _Numbers = None, axes: _Numbers = (-2, -1), norm: _Norm = None) -> Array:
    """As `ifftn`, along the last two axes by default."""
    return ifftn(x, s, axes, norm)


def ifftn(x: Array, /, s: _Numbers = None, axes: _Numbers = None, norm: _Norm = None) -> Array:
    """As `ifft`, along the given axes or all."""
    return _over(x, s, axes, norm, True, False)


def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Returns the first `n // 2 + 1` elements of the transform of reals."""
    return _along(x, n, axis, norm, False, True)


def rfft2(x: Array, /, s: _Numbers = None, axes: _Numbers = (-2, -1), norm: _Norm = None) -> Array:
    """As `rfftn`, along the last two axes by default."""
    return rfftn(x, s, axes, norm)


def rfftn(x: Array, /, s: _Numbers = None, axes: _Numbers = None, norm: _Norm = None) -> Array:
    """As `rfft`, along the given axes or all, of which only the last is halved."""
    return _over(x, s, axes, norm, False, True)


def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Undoes `rfft`. By default, `n` is even."""
    return _along(x, n, axis, norm, True, True)


def irfft2(x: Array, /, s: _Numbers = None, axes: _Numbers = (-2, -1), norm: _Norm = None) -> Array:
    """As `irfftn`, along the last two axes by default."""
    return irfftn(x, s, axes, norm)


def irfftn(x: Array, /, s: _Numbers = None, axes: _Numbers = None, norm: _Norm = None) -> Array:
    """As `irfft`, along the given axes or all, of which only the last is halved."""
    return _over(x, s, axes, norm, True, True)


def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Returns the real transform of a signal with Hermitian symmetry, from its first half."""
    return irfft(unary("conj", x), n, axis, _swapped(norm))


def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: _Norm = None) -> Array:
    """Undoes `hfft`."""
    return unary("conj", rfft(x, n, axis, _swapped(norm)))


def _frequencies(numbers: Array, n: int, d: float, dtype: DTypeLike | None) -> Array:
    if operator.index(n) < 1:
        raise ValueError(f"n is {n}, but must be positive")
    return numbers.astype(float if dtype is None else dtype) * (1.0 / (n * d))


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike = None
) -> Array:
    """Returns the frequency of each element of `fft`, for samples that are `d` apart."""
    k = arange(operator.index(n), device=device)
    return _frequencies(where(k < (n + 1) // 2, k, k - n), n, d, dtype)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike = None
) -> Array:
    """The same for `rfft`."""
    return _frequencies(arange(operator.index(n) // 2 + 1, device=device), n, d, dtype)


def _shifted(x: Array, axes: Axes | None, sign: int) -> Array:
    x = array_of(x)
    dims = checked_axes(axes, x.ndim, "axes")
    return roll(x, [sign * (x.shape[axis] // 2) for axis in dims], dims)


def fftshift(x: Array, /, axes: Axes | None = None) -> Array:
    """Moves the frequency 0 to the middle, along the given axes or all."""
    return _shifted(x, axes, 1)


def ifftshift(x: Array, /, axes: Axes | None = None) -> Array:
    """Undoes `fftshift`."""
    return _shifted(x, axes, -1)
