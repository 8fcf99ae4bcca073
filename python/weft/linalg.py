"""Dense linear algebra, with NumPy's names.

Products and norms run on the array's device. Factorisations are LAPACK's, on the host.
"""

from __future__ import annotations

import inspect
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import DTypeLike

from weft import _products, _views
from weft._arguments import Array, Axes, Operand, checked_axes
from weft._creation import eye
from weft._dtypes import FLOAT64, KINDS
from weft._operands import unary
from weft._products import cross, matmul, tensordot, vecdot
from weft._scalars import as_scalar
from weft._transfer import array_of, arrays_of, asarray, converted, copied, first_device, on_host
from weft._views import broadcast_to, matrix_transpose, moveaxis, reshape

# fmt: off
__all__ = [
    "HostWarning", "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh",
    "eigvals", "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "trace", "vecdot", "vector_norm",
]
# fmt: on


class HostWarning(RuntimeWarning):
    """A GPU's array was copied to the host to be factorised."""


def _by_lapack(name: str, summary: str) -> Callable[..., Any]:
    theirs = getattr(np.linalg, name)

    def function(*arguments: Any, **options: Any) -> Any:
        device = first_device(*arguments, *options.values())
        if device is not None and device.info["kind"] == "gpu":
            message = f"weft.linalg.{name} waits, and runs on the host, not on {device.id}"
            warnings.warn(message, HostWarning, stacklevel=2)

        def back(value: Any) -> Any:
            if isinstance(value, tuple):
                return getattr(value, "_make", tuple)(map(back, value))
            return as_scalar(asarray(value, device=device))

        return back(theirs(*map(on_host, arguments), **{k: on_host(v) for k, v in options.items()}))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Returns {summary}. It waits, and takes NumPy's arguments."
    vars(function)["__signature__"] = inspect.signature(theirs)
    return function


cholesky = _by_lapack("cholesky", "the Cholesky factor")
cond = _by_lapack("cond", "the condition number")
det = _by_lapack("det", "the determinant")
eig = _by_lapack("eig", "the eigenvalues and right eigenvectors")
eigh = _by_lapack("eigh", "the eigenvalues and eigenvectors of a Hermitian matrix")
eigvals = _by_lapack("eigvals", "the eigenvalues")
eigvalsh = _by_lapack("eigvalsh", "the eigenvalues of a Hermitian matrix")
inv = _by_lapack("inv", "the inverse")
lstsq = _by_lapack("lstsq", "the least-squares solution, residuals, rank and singular values")
matrix_rank = _by_lapack("matrix_rank", "the number of singular values above a tolerance")
pinv = _by_lapack("pinv", "the Moore-Penrose inverse")
qr = _by_lapack("qr", "the QR factors")
slogdet = _by_lapack("slogdet", "the determinant's sign, and the logarithm of its size")
solve = _by_lapack("solve", "the solution of `a @ x = b`")
svd = _by_lapack("svd", "the singular value decomposition")
svdvals = _by_lapack("svdvals", "the singular values")


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """Returns a view of a diagonal of each matrix in the last two axes."""
    return _views.diagonal(x, offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """Returns the sums of `diagonal`."""
    return _products.trace(x, offset, -2, -1, dtype)


def outer(x1: Operand, x2: Operand, /) -> Array:
    """Returns the matrix of each element of the vector `x1` times each of the vector `x2`."""
    a, b = arrays_of(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"x1 and x2 must be vectors, but have the shapes {a.shape} and {b.shape}")
    return _products.outer(a, b)


def matrix_power(x: Array, n: int, /) -> Array:
    """Returns each square matrix to a whole power, by repeated squaring."""
    x, n = array_of(x), operator.index(n)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"x has the shape {x.shape}, but must end in square matrices")
    if n == 0:
        return copied(broadcast_to(eye(x.shape[-1], dtype=x.dtype, device=x.device), x.shape))
    result = base = inv(x) if n < 0 else copied(x)
    for bit in bin(abs(n))[3:]:
        result = matmul(result, result)
        result = matmul(result, base) if bit == "1" else result
    return result


def multi_dot(arrays: Sequence[Operand], /) -> Array:
    """Returns the product of matrices, in the order that takes the fewest multiplications."""
    parts = arrays_of(*arrays)
    if len(parts) < 2 or any(x.ndim > 2 for x in parts):
        raise ValueError("multi_dot needs two matrices or more")
    sizes = [
        math.prod(parts[0].shape[:-1]),
        *(x.shape[0] for x in parts[1:]),
        math.prod(parts[-1].shape[1:]),
    ]
    best = {(first, first + 1): (0, 0) for first in range(len(parts))}
    for length in range(2, len(parts) + 1):
        for i in range(len(parts) - length + 1):
            j = i + length
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sizes[i] * sizes[k] * sizes[j], k)
                for k in range(i + 1, j)
            )

    def product(i: int, j: int) -> Array:
        cut = best[i, j][1]
        return parts[i] if j == i + 1 else matmul(product(i, cut), product(cut, j))

    return product(0, len(parts))


def _sizes(x: Array) -> Array:
    x = array_of(x)
    return unary("abs", x if KINDS[x._type] in "fc" else converted(x, FLOAT64))


def vector_norm(
    x: Array, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """Returns the norm of order `ord` along the given axes, or all."""
    if isinstance(ord, str):
        raise TypeError(f"ord is {ord!r}, but a vector's norm takes a number")
    sizes = _sizes(x)
    if ord == math.inf:
        return sizes.max(axis, keepdims=keepdims, initial=0)
    if ord == -math.inf:
        return sizes.min(axis, keepdims=keepdims)
    if ord == 0:
        return (sizes != 0).sum(axis, keepdims=keepdims).astype(sizes.dtype)
    if ord == 1:
        return sizes.sum(axis, keepdims=keepdims)
    return (sizes ** float(ord)).sum(axis, keepdims=keepdims) ** (1 / float(ord))


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | str | None = "fro") -> Array:
    """Returns the norm of each matrix. Those of orders 2, -2 and "nuc" are by `svdvals`."""
    x = array_of(x)
    if x.ndim < 2:
        raise ValueError(f"x has the shape {x.shape}, but needs two dimensions or more")
    if ord in (None, "fro"):
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        values = svdvals(x)
    elif ord in (1, -1, math.inf, -math.inf):
        values = _sizes(x).sum(-2 if ord in (1, -1) else -1)
    else:
        raise ValueError(f'ord is {ord!r}, but must be "fro", "nuc", or 1, 2 or inf with any sign')
    if isinstance(ord, str):
        result: Array = values.sum(-1)
    else:
        result = values.max(-1, initial=0) if ord > 0 else values.min(-1)
    return reshape(result, (*result.shape, 1, 1)) if keepdims else result


def norm(x: Array, ord: Any = None, axis: Axes | None = None, keepdims: bool = False) -> Array:
    """As `vector_norm` along one axis, and `matrix_norm` along two. By default, it is Euclid's."""
    x = array_of(x)
    axes = checked_axes(axis, x.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"a norm is along one axis or two, not {len(axes)}")
    result = matrix_norm(moveaxis(x, axes, (-2, -1)), keepdims=keepdims, ord=ord)
    return moveaxis(result, (-2, -1), axes) if keepdims else result
