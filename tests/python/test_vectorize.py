"""Functions of numbers as ufuncs."""

import math

import numba
import numpy as np
import pytest
from numpy_peer import assert_same, sample

import weft

offset = 1


@weft.vectorize
def damped(x, rate):
    """Decays."""
    return x * math.exp(-rate * x) if x > 0 else 0.0


def expected(x, rate):
    return np.where(x > 0, x * np.exp(-rate * x), 0)


def test_it_broadcasts_and_has_a_ufuncs_keywords_and_methods():
    x, rates = sample((2, 3, 1, 4), "float64"), sample((5, 1), "float64")
    assert_same(damped(weft.asarray(x), 0.5), expected(x, 0.5), 4)
    assert_same(damped(weft.asarray(x), rates), expected(x, rates), 4)
    assert_same(damped.outer([1.0, 2], [0.0, 1]), expected(np.c_[[1.0, 2]], np.r_[0, 1]), 4)
    assert (float(damped(2.0, 0.0)), damped(weft.zeros(0), 1.0).shape) == (2, (0,))
    y = weft.asarray([1.0, 2, 3])
    assert damped(y[::-1], 0.0, out=y, where=y < 3).tolist() == [3, 2, 3]
    assert (damped.__name__, damped.__doc__) == ("damped", "Decays.")


def test_what_it_returns_decides_the_dtype(monkeypatch):
    shifted = weft.vectorize(lambda x: x + offset)
    assert_same(shifted(weft.arange(2, dtype="int16")), [1, 2])
    monkeypatch.setitem(globals(), "offset", 0.5)
    assert shifted(weft.arange(2, dtype="int16")).tolist() == [0.5, 1.5]
    assert_same(weft.vectorize(lambda x: x > 0)(weft.arange(2)), [False, True])
    assert_same(weft.vectorize(lambda x: max(x, 1))(weft.arange(3)), [1, 1, 2])
    assert int(weft.vectorize(lambda x: x)(2**63)) == 2**63
    with pytest.raises(weft.KernelTypeError, match="must return a number"):
        weft.vectorize(lambda x: (x, x))(weft.ones(1))
    with pytest.raises(TypeError, match="fixed number"):
        weft.vectorize(lambda *x: 1)


def test_kernels_call_it_and_numbas():
    doubled = numba.vectorize(lambda x: 2 * x)
    whole = numba.vectorize(["int64(float64)"])(lambda x: x + 0.75)

    @weft.kernel
    def apply(i, x):
        x[i] = damped(doubled(x[i]), 0.0) + whole(x[i])

    x = weft.asarray([-1.0, 1.5])
    weft.for_each(2, apply, x)
    assert x.tolist() == [0, 5]
