"""Reals in kernels that become integers, or are compared with them."""

import math

import numpy as np
import pytest
from test_integers import result_of

import weft


@pytest.mark.parametrize("dtype", [pytest.param("f4", marks=pytest.mark.everywhere), "f8"])
def test_a_real_becomes_an_integer_only_if_it_fits(dtype):
    @weft.kernel
    def convert(i, x, way, out, narrow):
        v, k = x[0], way[0]
        if k < 4:
            out[0] = (
                int(v)
                if k == 0
                else round(v)
                if k == 1
                else math.floor(v)
                if k == 2
                else math.ceil(v)
            )
        elif k == 4:
            narrow[0] = v
            out[0] = narrow[0]
        else:
            out[0] = np.int32(v)

    values = [
        2.5,
        -2.5,
        -0.5,
        127.5,
        128,
        -128.5,
        -129,
        2.0**31,
        -(2.0**63),
        2.0**63,
        np.inf,
        np.nan,
    ]
    ways = [(int, 64), (round, 64), (math.floor, 64), (math.ceil, 64), (int, 8), (int, 32)]
    out, narrow = weft.zeros(1, int), weft.zeros(1, np.int8)
    for value in values:
        for way, (function, bits) in enumerate(ways):
            weft.for_each(
                1, convert, weft.asarray([value], dtype), weft.asarray([way]), out, narrow
            )
            if math.isfinite(value) and -(2 ** (bits - 1)) <= function(value) < 2 ** (bits - 1):
                assert out.item() == function(value)
            elif bits == 32:
                assert out.item() == -(2**31)
            else:
                with pytest.raises(weft.KernelError, match="NaN, or out of the range"):
                    out.item()


def test_an_int_is_compared_exactly_with_a_real():
    @weft.kernel
    def compare(i, j, x, reals, out):
        a, b = int(x[i]), reals[j]
        out[i, j] = (a < b) + 2 * (a == b) + 4 * (b < a) + 8 * (a != b) + 16 * (b >= a)

    reals = np.array([0.5, 3, 2**53, -(2**53), 2**63, -(2**63), 2**64, np.nan, np.inf], float)
    for x in (
        np.int64([3, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63)]),
        np.uint64([2**63, 2**64 - 1]),
    ):
        out, wanted = weft.zeros((len(x), len(reals)), int), np.zeros((len(x), len(reals)), int)
        weft.for_each(out.shape, compare, weft.asarray(x), weft.asarray(reals), out)
        for i, j in np.ndindex(out.shape):
            compare.py_func(i, j, x, reals.tolist(), wanted)
        assert out.tolist() == wanted.tolist()


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
def test_a_narrow_conversion_of_a_real_keeps_the_low_bits_of_an_int32(dtype):
    @weft.kernel
    def convert(i, x, out):
        out[i] = dtype(x[i])

    out = weft.zeros(6, int)
    weft.for_each(
        6, convert, weft.asarray([2.5, 300.5, -70000.5, 2**31 + 300, np.inf, np.nan]), out
    )
    assert out.tolist() == np.array([2, 300, -70000, 0, 0, 0]).astype(dtype).tolist()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_rounded_real_that_meets_only_reals_may_be_of_any_size(dtype):
    @weft.kernel
    def wrap(i, x, out):
        v = x[i]
        out[i, 0] = v - 2.0 * round(v / 2)
        out[i, 1] = math.ceil(v)
        whole = math.floor(v)
        out[i, 2] = (v - whole) * whole

    x = np.array([-0.25, 2.5, -7, 3, 2.0**100, np.nan], dtype)
    out, wanted = weft.zeros((6, 3)), np.full((6, 3), np.nan)
    weft.for_each(6, wrap, weft.asarray(x), out)
    for i in range(5):
        wrap.py_func(i, x.tolist(), wanted)
    np.testing.assert_array_equal(out.numpy(), wanted)
    assert not np.signbit(out.numpy()[0, 1])


def guarded_index(x):
    k = int(x[0])
    return x[k] if 0 <= k < len(x) else k


def require_small(k):
    if k >= 1:
        raise ValueError("too large")


def index_that_a_helper_sees(x):
    k = int(x[0])
    require_small(k)
    return x[k]


def rounded_and_counted(x):
    k = math.floor(x[0])
    return x[0] - k + k % 2


@pytest.mark.parametrize("function", [guarded_index, index_that_a_helper_sees, rounded_and_counted])
def test_a_conversion_is_checked_if_anything_may_depend_on_the_integer(function):
    with pytest.raises(weft.KernelError, match="NaN, or out of the range"):
        result_of(function, [np.nan], np.float64)
