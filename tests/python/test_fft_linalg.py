"""`weft.fft` and `weft.linalg` match NumPy's."""

import warnings

import numpy as np
import pytest
from numpy_peer import assert_like_numpy, expressions, refusals, sample

import weft


def assert_near(expression, x):
    """A transform's error is relative to its largest element."""
    for actual, expected in zip(expression(weft, weft.asarray(x)), expression(np, x), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        slack = 16 * np.finfo(expected.dtype).eps * abs(expected).max(initial=0)
        np.testing.assert_allclose(actual.numpy(), expected, rtol=0, atol=slack)


@expressions("""
    [xp.fft.fft(x), xp.fft.ifft(x, 8, 0, "ortho"), xp.fft.fft(x[..., ::-1], 3, norm="forward")]
    [xp.fft.rfft(x), xp.fft.rfft(x, 12, 1), xp.fft.irfft(x + 1j), xp.fft.irfft(x * 1j, 7, 0)]
    [xp.fft.hfft(x + 1j, norm="ortho"), xp.fft.ihfft(x), xp.fft.fft(x > 0), xp.fft.fft(x[:0])]
    [xp.fft.fftn(x), xp.fft.ifft2(x), xp.fft.fftn(x, (3, 16), (2, 0)), xp.fft.rfft2(x)]
    [xp.fft.irfftn(x + 1j), xp.fft.irfft2(x + 1j, (4, 9)), xp.fft.rfftn(x, (-1, 4), (0, 1))]
    [xp.fft.fftfreq(7, 0.5), xp.fft.rfftfreq(6), xp.fft.fftshift(x), xp.fft.ifftshift(x, 2)]
""")
def test_transforms(expression):
    assert_near(expression, sample((4, 6, 11), "float64"))


@pytest.mark.everywhere
def test_single_precision_stays_single():
    assert_near(lambda xp, x: [xp.fft.rfft(x), xp.fft.ifft(x, 13)], sample((3, 40), "float32"))


@pytest.mark.filterwarnings("ignore::weft.linalg.HostWarning")
@expressions("""
    [xp.linalg.solve(x, x[0, 0]), xp.linalg.inv(x), xp.linalg.det(x[0]), *xp.linalg.slogdet(x)]
    [*xp.linalg.qr(x), *xp.linalg.svd(x), *xp.linalg.eigh(x + x.mT), xp.linalg.matrix_rank(x)]
    [xp.linalg.norm(x), xp.linalg.norm(x[0], 2), xp.linalg.norm(x, 1, (2, 0), keepdims=True)]
    [xp.linalg.vector_norm(x, axis=1, ord=p) for p in (0, 1, 2, 3, np.inf, -np.inf)]
    [xp.linalg.matrix_norm(x, ord=p) for p in ("fro", "nuc", -1, -2, np.inf)]
    [xp.linalg.matrix_power(x, n) for n in (0, 1, 6)] + [xp.linalg.trace(x, offset=1)]
    [xp.linalg.multi_dot([x[0, 0], x[1], x[0, :, :2], x[1, :2]]), xp.linalg.diagonal(x)]
""")
def test_linear_algebra(expression):
    assert_like_numpy(expression, sample((2, 3, 3), "float64"), ulps=16)


def test_only_a_gpu_says_that_the_host_factorises():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert weft.linalg.svd(weft.eye(2)).S.device == weft.device()
    is_gpu = weft.device().info["kind"] == "gpu"
    assert [each.category for each in said] == [weft.linalg.HostWarning] * is_gpu


@pytest.mark.filterwarnings("ignore::weft.linalg.HostWarning")
@refusals("""
    xp.fft.fft(x, 0) -> ValueError: must be positive
    xp.fft.fft(x, norm="unit") -> ValueError: norm is 'unit'
    xp.fft.rfft(x * 1j) -> TypeError: takes reals
    xp.fft.fftn(x, (2,), (0, 1)) -> ValueError: s has 1 lengths
    xp.linalg.inv(x) -> np.linalg.LinAlgError: Singular
    xp.linalg.matrix_power(x[0], 2) -> np.linalg.LinAlgError: square
    xp.linalg.matrix_norm(x, ord=3) -> ValueError: ord is 3
""")
def test_mistakes_are_named(expression, error, words):
    with pytest.raises(error, match=words):
        expression(weft, weft.ones((2, 2)))
