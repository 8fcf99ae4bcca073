"""Element types and their promotion. A type's code is its position in `DTYPES`."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from weft import _core

DType: TypeAlias = "np.dtype[Any]"
#: A code, or the class of a Python scalar, which takes its precision from the other operands.
Promotable: TypeAlias = int | type

NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64 = range(9)
FLOAT16, BFLOAT16, FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = range(9, 15)
KINDS = "biiiiuuuuffffcc"
SIZES = (1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16)
#: What a Python scalar is by itself, in rising order.
WEAK: dict[type, int] = {bool: BOOL, int: INT64, float: FLOAT64, complex: COMPLEX128}


def _import_ml_dtypes() -> Any:
    import importlib

    try:
        return importlib.import_module("ml_dtypes")
    except ImportError as error:
        raise TypeError("bfloat16 needs the package ml_dtypes, which is not installed") from error


@functools.cache
def dtype_of(code: int) -> DType:
    """Returns the NumPy dtype with this code."""
    dtype: DType = np.dtype(_import_ml_dtypes().bfloat16 if code == BFLOAT16 else NAMES[code])
    return dtype


class _DTypes:
    """A sequence that imports ml_dtypes only when it is asked for bfloat16."""

    def __getitem__(self, code: int) -> DType:
        return dtype_of(range(len(NAMES))[code])

    def __len__(self) -> int:
        return len(NAMES)

    def __iter__(self) -> Iterator[DType]:
        return map(dtype_of, range(len(NAMES)))


DTYPES = _DTypes()
_codes = {dtype_of(code): code for code in range(len(NAMES)) if code != BFLOAT16}


def type_code(dtype: DTypeLike, name: str = "dtype") -> int:
    """Returns the code of a dtype, in either byte order. `name` is the argument's, for errors."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return BFLOAT16
    try:
        known = np.dtype(dtype)
    except TypeError:
        raise TypeError(f"{name} must be a data type, but is {dtype!r}") from None
    if known in _codes:
        return _codes[known]
    if known.name not in NAMES:
        raise TypeError(f"{name}: Weft has no arrays of {known}, only of {', '.join(NAMES)}")
    return NAMES.index(known.name)


def element_bytes(value: object, code: int) -> bytes:
    """Returns a scalar as one element. A Python integer that does not fit is an OverflowError."""
    return np.array(value, dtype_of(code)).tobytes()


def is_half(code: int) -> bool:
    """Returns whether the type is one of the two 16-bit floating types."""
    return code in (FLOAT16, BFLOAT16)


def real_code(code: int) -> int:
    """Returns the type of a number's real part."""
    return {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}.get(code, code)


def _promote_pair(first: int, second: int) -> int:
    if BFLOAT16 not in (first, second):
        return _codes[np.promote_types(dtype_of(first), dtype_of(second))]
    other = first if second == BFLOAT16 else second
    return BFLOAT16 if other == BFLOAT16 or SIZES[other] == 1 else _promote_pair(FLOAT32, other)


@functools.lru_cache(maxsize=1024)
def promote(*operands: Promotable) -> int:
    """Returns the common type, by NumPy 2's rules."""
    # Floats come first: they hold int8 and uint8, though not the int16 that those make together.
    codes = sorted((each for each in operands if isinstance(each, int)), reverse=True)
    weak = max((WEAK[each] for each in operands if isinstance(each, type)), default=BOOL)
    code = functools.reduce(_promote_pair, codes, BOOL)
    if weak == COMPLEX128 and KINDS[code] == "f":
        return _promote_pair(code, COMPLEX64)
    level = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    return weak if level[KINDS[weak]] > level[KINDS[code]] else code


def casts_within_kind(source: int, target: int) -> bool:
    """Returns whether NumPy's rule "same_kind" allows the conversion."""
    return "buifc".index(KINDS[source]) <= "buifc".index(KINDS[target])


def _code_in(value: Any, name: str) -> int:
    if isinstance(value, _core.ArrayBase):
        return value._type
    return type_code(value.dtype if isinstance(value, np.ndarray | np.generic) else value, name)


def result_type(*arrays_and_dtypes: object) -> DType:
    """Returns the dtype that arrays, dtypes and scalars are promoted to."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    operands: Iterator[Any] = (
        type(each) if type(each) in WEAK else _code_in(each, "arrays_and_dtypes")
        for each in arrays_and_dtypes
    )
    return dtype_of(promote(*operands))


def can_cast(from_: object, to: DTypeLike, /) -> bool:
    """Returns whether promotion leads from a dtype, or an array's, to the dtype `to`."""
    target = type_code(to, "to")
    return promote(_code_in(from_, "from_"), target) == target


_KIND_LETTERS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def isdtype(dtype: DTypeLike, kind: object) -> bool:
    """Returns whether `dtype` is a given dtype, of a kind such as "integral", or any of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return type_code(dtype) == _code_in(kind, "kind")
    if kind not in _KIND_LETTERS:
        raise ValueError(f"kind is {kind!r}, but must be one of {list(_KIND_LETTERS)}")
    return KINDS[type_code(dtype)] in _KIND_LETTERS[kind]


class RealLimits:
    """NumPy's `finfo`, but its reals are Python's, as the standard asks."""

    def __init__(self, limits: Any) -> None:
        self._limits = limits

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._limits, name)
        return float(value) if isinstance(value, self._limits.dtype.type) else value

    def __repr__(self) -> str:
        return repr(self._limits)


def finfo(type: object, /) -> RealLimits:
    """Returns the limits of a floating dtype, or of an array's."""
    code = _code_in(type, "type")
    return RealLimits((_import_ml_dtypes() if code == BFLOAT16 else np).finfo(dtype_of(code)))


def iinfo(type: object, /) -> np.iinfo[Any]:
    """Returns the limits of an integer dtype, or of an array's."""
    return np.iinfo(dtype_of(_code_in(type, "type")))
