"""Kernels assign and reduce whole rows as NumPy does."""

import numpy as np
import pytest
from numpy_peer import assert_same, sample

import weft


def rearrange(i, a, o):
    o[i] = 7
    o[i, 0, :] = a[i]
    o[i, 1, ::-1] = a[i]
    o[i, 0, 1:] = o[i, 0, :-1]
    o[i, 1, :-2] = o[i, 1, 2:]
    o[i, 0, -2::-1] = o[i, 0, :0:-1]
    o[i, 2, 1::2] = -1


@pytest.mark.everywhere
def test_rows_are_filled_copied_and_shifted():
    a, wanted = sample((9, 6), "int32"), np.zeros((9, 3, 6), "float32")
    for i in range(9):
        rearrange(i, a, wanted)
    o = weft.zeros_like(wanted)
    weft.for_each(9, weft.kernel(rearrange), weft.asarray(a), o)
    assert_same(o, wanted)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_rows_are_reduced(dtype):
    @weft.kernel
    def summarise(i, a, o):
        o[i, 0], o[i, 1], o[i, 2] = a[i].sum(), a[i].mean(), a[: i + 1].sum()
        o[i, 3], o[i, 4] = a[i].min(), a[i, ::2].max()

    a = abs(sample((5, 64), dtype))
    if dtype == "float32":
        a[4, 2] = np.nan
    o = weft.zeros((5, 5))
    weft.for_each(5, summarise, weft.asarray(a), o)
    sums = a.sum(1)
    assert_same(o, np.c_[sums, a.mean(1), sums.cumsum(), a.min(1), a[:, ::2].max(1)].astype(float))


def test_a_copy_that_would_differ_from_numpys_fails():
    @weft.kernel
    def reverse(i, x, n):
        x[:n] = x[::-1]

    for n, words in ((4, "may overlap"), (3, "different lengths")):
        with pytest.raises(weft.KernelError, match=words):
            weft.for_each(1, reverse, weft.ones(4), n)
            weft.synchronize()
