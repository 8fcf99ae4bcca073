"""The array functions, dtypes and constants that `weft` offers."""

# ruff: noqa: I001, RUF022
# fmt: off
from numpy import (
    bool, bool_, broadcast_shapes, cdouble, complex128, complex64, complexfloating, csingle, double,
    dtype, e, errstate, float16, float32, float64, floating, inexact, inf, int16, int32, int64,
    int8, int_, intc, integer, intp, iscomplexobj, isrealobj, isscalar, issubdtype, nan, ndim,
    ndindex, newaxis, number, pi, shape, single, size, uint16, uint32, uint64, uint8,
)

from weft._array import Array
from weft._comparisons import allclose, array_equal, isclose
from weft._creation import (
    arange, diag, empty, empty_like, eye, fill_diagonal, full, full_like, identity, linspace, logspace, meshgrid,
    ones, ones_like, tril, triu, zeros, zeros_like,
)
from weft._dtypes import can_cast, finfo, iinfo, isdtype, result_type
from weft._einsum import einsum
from weft._elementwise import angle, clip, imag, real, round, where
from weft._files import load, save, savez
from weft._grids import fromfunction, indices, mgrid, ogrid, tril_indices, triu_indices
from weft._histogram import bincount, digitize, histogram
from weft._info import API_VERSIONS, NamespaceInfo
from weft._manipulation import (
    concat, copyto, diff, pad, repeat, roll, stack, take, take_along_axis, tile,
)
from weft._nans import (
    nan_to_num, nanargmax, nanargmin, nancumprod, nancumsum, nanmax, nanmean, nanmin, nanprod,
    nanstd, nansum, nanvar,
)
from weft._products import cross, dot, inner, kron, matmul, outer, tensordot, trace, vdot, vecdot
from weft._samples import convolve, gradient, interp, trapezoid
from weft._sets import isin, unique, unique_all, unique_counts, unique_inverse, unique_values
from weft._sorting import argsort, flatnonzero, nonzero, searchsorted, sort
from weft._stacks import (
    append, argwhere, array_split, atleast_1d, atleast_2d, atleast_3d, column_stack, dstack, hsplit,
    hstack, split, vsplit, vstack,
)
from weft._statistics import (
    all, any, argmax, argmin, count_nonzero, cumprod, cumsum, cumulative_prod, cumulative_sum, max,
    mean, min, prod, std, sum, var,
)
from weft._summaries import (
    average, corrcoef, cov, median, nanmedian, nanpercentile, nanquantile, percentile, ptp,
    quantile,
)
from weft._transfer import array, asarray, ascontiguousarray, astype, copy
from weft._ufuncs import (
    abs, acos, acosh, add, asin, asinh, atan, atan2, atanh, bitwise_and, bitwise_invert,
    bitwise_left_shift, bitwise_or, bitwise_right_shift, bitwise_xor, ceil, conj, copysign, cos,
    cosh, deg2rad, divide, equal, exp, exp2, expm1, fabs, floor, floor_divide, fmax, fmin, greater,
    greater_equal, hypot, isfinite, isinf, isnan, less, less_equal, log, log10, log1p, log2,
    logaddexp, logical_and, logical_not, logical_or, logical_xor, maximum, minimum, multiply,
    negative, nextafter, not_equal, positive, pow, rad2deg, reciprocal, remainder, rint, sign,
    signbit, sin, sinh, sqrt, square, subtract, tan, tanh, trunc,
)
from weft._views import (
    broadcast_arrays, broadcast_to, diagonal, expand_dims, flip, fliplr, flipud, matrix_transpose,
    moveaxis, permute_dims, ravel, reshape, squeeze, swapaxes, unstack,
)

__all__ = [
    "Array", "__array_api_version__", "__array_namespace_info__", "abs", "absolute", "acos",
    "acosh", "add", "all", "allclose", "amax", "amin", "angle", "any", "append", "arange", "arccos",
    "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "argmax", "argmin", "argsort",
    "argwhere", "around", "array", "array_equal", "array_split", "asarray", "ascontiguousarray",
    "asin", "asinh", "astype", "atan", "atan2", "atanh", "atleast_1d", "atleast_2d", "atleast_3d",
    "average", "bincount", "bitwise_and", "bitwise_invert", "bitwise_left_shift", "bitwise_not",
    "bitwise_or", "bitwise_right_shift", "bitwise_xor", "bool", "bool_", "broadcast_arrays",
    "broadcast_shapes", "broadcast_to", "can_cast", "cdouble", "ceil", "clip", "column_stack",
    "complex128", "complex64", "complexfloating", "concat", "concatenate", "conj", "conjugate",
    "convolve", "copy", "copysign", "copyto", "corrcoef", "cos", "cosh", "count_nonzero", "cov",
    "cross", "csingle", "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "deg2rad",
    "degrees", "diag", "diagonal", "diff", "digitize", "divide", "dot", "double", "dstack", "dtype",
    "e", "einsum", "empty", "empty_like", "equal", "errstate", "exp", "exp2", "expand_dims",
    "expm1", "eye",
    "fill_diagonal", "fabs", "finfo", "flatnonzero", "flip", "fliplr", "flipud", "float16",
    "float32", "float64", "floating", "floor", "floor_divide", "fmax", "fmin", "fromfunction",
    "full", "full_like", "gradient", "greater", "greater_equal", "histogram", "hsplit", "hstack",
    "hypot", "identity", "iinfo", "imag", "indices", "inexact", "inf", "inner", "int16", "int32",
    "int64", "int8", "int_", "intc", "integer", "interp", "intp", "invert", "isclose",
    "iscomplexobj", "isdtype", "isfinite", "isin", "isinf", "isnan", "isrealobj", "isscalar",
    "issubdtype", "kron", "left_shift", "less", "less_equal", "linspace", "load", "log", "log10",
    "log1p", "log2", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor",
    "logspace", "matmul", "matrix_transpose", "max", "maximum", "mean", "median", "meshgrid",
    "mgrid", "min", "minimum", "mod", "moveaxis", "multiply", "nan", "nan_to_num", "nanargmax",
    "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin",
    "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "ndarray", "ndim",
    "ndindex", "negative", "newaxis", "nextafter", "nonzero", "not_equal", "number", "ogrid",
    "ones", "ones_like", "outer", "pad", "percentile", "permute_dims", "pi", "positive", "pow",
    "power", "prod", "ptp", "quantile", "rad2deg", "radians", "ravel", "real", "reciprocal",
    "remainder", "repeat", "reshape", "result_type", "right_shift", "rint", "roll", "round", "save",
    "savez", "searchsorted", "shape", "sign", "signbit", "sin", "single", "sinh", "size", "sort",
    "split", "sqrt", "square", "squeeze", "stack", "std", "subtract", "sum", "swapaxes", "take",
    "take_along_axis", "tan", "tanh", "tensordot", "tile", "trace", "transpose", "trapezoid",
    "tril", "tril_indices", "triu", "triu_indices", "true_divide", "trunc", "uint16", "uint32",
    "uint64", "uint8", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values",
    "unstack", "var", "vdot", "vecdot", "vsplit", "vstack", "where", "zeros", "zeros_like",
]
# fmt: on

__array_api_version__ = API_VERSIONS[-1]
__array_namespace_info__ = NamespaceInfo

# NumPy's other names.
absolute = abs
amax = max
amin = min
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
around = round
bitwise_not = bitwise_invert
concatenate = concat
conjugate = conj
degrees = rad2deg
invert = bitwise_invert
left_shift = bitwise_left_shift
mod = remainder
ndarray = Array
power = pow
radians = deg2rad
right_shift = bitwise_right_shift
transpose = permute_dims
true_divide = divide
