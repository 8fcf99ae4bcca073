"""NumPy's everyday names and keywords give NumPy's results, and its functions stay on the device."""

import io
import pickle
import random

import numpy as np
import pytest
from numpy_peer import assert_like_numpy, assert_same, expressions, refusals, sample, sweep

import weft


def with_nans():
    x = sample((3, 4, 5), "float64")
    x[0, 1, 2] = x[1, :, 3] = x[2, 2, :] = np.nan
    return x


@pytest.mark.parametrize("dtype", sweep(["int32", "float32", "float64"], ["float64"]))
@expressions("""
    [xp.array(x), xp.array([1, 2], ndmin=3), xp.copy(x.T), xp.ascontiguousarray(x.T), xp.identity(2)]
    [xp.zeros_like(xp.ndarray((2, 3), dtype="int8")), xp.ravel(x), xp.absolute(x)]
    [xp.zeros_like(x, shape=(2, 1)), xp.logspace(0, 2, 5), xp.linspace(0, 1, 4, False)]
    [xp.fromfunction(lambda i, j: i * j % 3, (3, 4), dtype=int), xp.indices((2, 3))]
    [xp.mgrid[0:3, 1:2:3j], xp.mgrid[2:9:3], *xp.ogrid[:2, :3], xp.mgrid[0:1:0.25], xp.mgrid[:2.0]]
    [*xp.meshgrid(x[0, 0], x[1, 1], sparse=True), *xp.triu_indices(3, 1), *xp.tril_indices(2, m=3)]
    [xp.vstack([x[0, 0], x[1]]), xp.hstack([x[0], x[1]]), xp.hstack([x[0, 0], 1]), xp.dstack(x)]
    [xp.column_stack([x[0, :, 0], x[1]]), xp.append(x, 3), xp.append(x, x, 1), xp.argwhere(x)]
    [xp.atleast_1d(2), xp.atleast_2d(x[0, 0]), *xp.atleast_3d(x[0, 0], x[0]), xp.flatnonzero(x)]
    [*xp.split(x, 2, 1), *xp.array_split(x, 3, -1), *xp.hsplit(x, [1, 9]), *xp.vsplit(x, 3)]
    [xp.pad(x, 1), xp.pad(x[0], ((1, 0), (2, 3)), constant_values=((4, 5), (6, 7)))]
    [xp.pad(x[0], (2, 7), mode) for mode in ("edge", "reflect", "symmetric", "wrap")]
    [xp.diag(x[0, 0], -2), xp.diag(x[0], 1), x.diagonal(-1, 2, 0), xp.trace(x), x.swapaxes(0, -1)]
    [xp.outer(x[0], x[1, 0]), xp.inner(x, x[0]), xp.vdot(x, x), xp.kron(x[0], x[1, 0])]
    [xp.cross(x[..., :3], x[0, 0, 1:4]), xp.cross(x, x[::-1], axis=0), xp.fliplr(x), xp.flipud(x)]
    [xp.unique(x), *xp.unique(x, True, True, True), *xp.unique(x, return_counts=True)]
    [xp.unique(x[0] + 1j * x[1]), xp.isin(x, [1, -2]), xp.isin(x, [], invert=True)]
    [xp.median(x), xp.median(x, 1), xp.median(x, (0, 2), keepdims=True), xp.ptp(x, 0)]
    [xp.quantile(x, [0, 0.3, 1], 2), xp.percentile(x, 62.5), xp.quantile(x, [[0.1]], keepdims=True)]
    [xp.quantile(x, [0.125, 0.4], -1, method=m) for m in ("lower", "higher", "nearest", "midpoint")]
    [xp.average(x, 1, [1, 2, 0, 5]), xp.average(x, weights=x * x), xp.average(x)]
    [xp.bincount(abs(x).ravel().astype(int), minlength=12), xp.bincount([3, 1, 3], x[0, 0, :3])]
    [xp.digitize(x, [-1, 0, 2]), xp.digitize(x, [2, 0, -1], True)]
    [*xp.histogram(x, 3, density=True), *xp.histogram(x, [-1, 0, 2], weights=x * x)]
    [xp.interp(x, [-1, 0, 2], [5, 1, 3]), xp.interp(x, [0, 1], [1j, 2], -7, 7), xp.interp(1, [1], [4])]
    [xp.cov(x[0]), xp.cov(x[0], x[1], rowvar=False, ddof=0), xp.cov(x[0, 0]), xp.corrcoef(x[0])]
    [xp.trapezoid(x), xp.trapezoid(x, [0, 1, 3], axis=0), *xp.gradient(x[0], 2, 0.5)]
    [xp.convolve(x[0, 0, :n], x[1, 1, :4], m) for m in ("full", "same", "valid") for n in (2, 5)]
    [xp.isclose(x, x + 0.3, 0.2, 0), xp.isclose(x, 1), xp.isclose([np.inf, np.nan], np.inf)]
    [xp.arctan2(x, 2), xp.arcsinh(x), xp.mod(x, 2), xp.exp2(x), xp.fabs(x), xp.radians(x), xp.rint(x)]
    [(x * 37).round(-1), xp.round(x / 3, 2), xp.round(x[0] / 7 + 0.55j, 1), xp.angle(x + 1j)]
    [*xp.where(x > 1), xp.clip(x, a_min=0, a_max=1), xp.sort(x, kind="stable")]
    [x.sum(1, where=x > 0, initial=2), x.prod(0, where=x[0] != 0), x.max(initial=1), x.any(where=x < 0)]
    [x.min(2, where=x > 1, initial=7), x[:0].max(0, initial=3), x.mean(2, where=x != 1)]
    [xp.var(x, 1, ddof=1), xp.std(x, dtype="float64"), x.var(2, where=x != 1, ddof=1, keepdims=True)]
    [x.sum(0, out=xp.zeros((4, 5))), x.argmax(0, xp.zeros((4, 5), int)), x.cumsum(0, out=x * 0.0)]
    [xp.add(x, 1, x * 0), xp.negative(x, out=x * 2, where=x > 0), xp.add(x, x, dtype=complex)]
    [xp.dot(x[0], x[1].T, out=x[0] @ x[0].T), xp.concatenate([x, x], out=xp.zeros((6, 4, 5)))]
    [xp.add.reduce(x), xp.maximum.reduce(x, (0, 2)), xp.subtract.reduce(x, 1), xp.fmin.reduce(x, None)]
    [xp.logical_xor.reduce(x > 0, 2, keepdims=True), xp.hypot.reduce(x, 2, where=x > 0, initial=1)]
    [xp.subtract.reduce(x, initial=9), xp.bitwise_and.reduce(xp.zeros((0, 2), "uint8"))]
    [xp.add.accumulate(x, 1), xp.maximum.accumulate(x, -1), xp.subtract.accumulate(x)]
    [xp.subtract.outer(x[0], x[1, 0]), xp.less.outer(x[0, 0], 1)]
    [xp.add.at(x, ([0, 0, -1], 1), x[1, 1]) or x, xp.add.at(x.T, x.T > 0, 2) or x]
    [xp.maximum.at(x[0, 0], [1, 4, 1, 1], x[1, 1, :4]) or x, xp.negative.at(x, [0, 0, 1]) or x]
    [xp.copyto(x, 7, where=x > 1) or x, x.take([1], 2), x.repeat(2, 0), x.conjugate()]
""")
def test_everyday_names(expression, dtype):
    assert_like_numpy(expression, sample((3, 4, 5), dtype), ulps=16)


@expressions("""
    [xp.nansum(x, 1), xp.nanprod(x, 2), xp.nancumsum(x, 0), xp.nanmin(x, 1), xp.nanmax(x)]
    [xp.nanmean(x, 2), xp.nanvar(x, 1, ddof=1), xp.nanstd(x), xp.nanargmax(x, 0), xp.nanargmin(x)]
    [xp.nanmedian(x, 1), xp.median(x, 2), xp.nanpercentile(x, [10, 100], (1, 2))]
    [xp.nan_to_num(x / x[0]), xp.nan_to_num(x / 0, nan=1, posinf=2, neginf=3), xp.fmax(x, x[0])]
    [*xp.unique(x, return_counts=True), xp.unique(x[0], equal_nan=False), xp.interp(x, [0], [1])[0, 0]]
    [xp.isclose(x, x, equal_nan=True), xp.median([1, np.inf, np.inf]), xp.median([1, np.inf])]
""")
def test_nan_is_left_out_where_numpy_leaves_it(expression):
    assert_like_numpy(expression, with_nans(), ulps=16)


@expressions("""
    [xp.copyto(xp.ravel(x[:, 0]), 9) or x, xp.fill_diagonal(x, [7, 8]) or x]
    [xp.trapezoid(x, dx=xp.array([[1.0, 2, 3]]), axis=0), xp.trapezoid(x, x * x, axis=0)]
    [xp.sum(xp.full(2, 6e4, "float16"), out=xp.zeros(())), xp.prod([2**40] * 2, out=xp.zeros(()))]
    [xp.einsum("ij->i", xp.full((2, 2), 100, "int8"), out=xp.zeros(2))]
    [xp.convolve([1.0, 2, 3, 4], [1, np.nan, 1, np.inf][:n], m) for m in ("full", "same") for n in (3, 4)]
    [xp.isin(xp.array([2**53 + 1, 2**64 - 1], "uint64"), [2**53, 2**53 + 1, -1])]
    [xp.nanvar([1, 2, np.nan], ddof=2), xp.interp([0.5], [0, 1], [np.inf, 1]), xp.hypot.reduce([-3.0])]
    [xp.quantile(x.astype("float32"), q) for q in (0.5, [0.5])] + [xp.quantile([2**62 + 1, 3], 1)]
    [xp.power([3, 1], xp.array([2, -1]), out=xp.ones(2, int), where=np.array([True, False]))]
    [(lambda u: xp.add.at(u, [0], -1) or u)(xp.full(2, 5, "uint32")), xp.tensordot(x, x, np.int64(2))]
""")
def test_corners_of_type_and_memory(expression):
    assert_like_numpy(expression, sample((2, 3), "float64"), ulps=4)


@refusals("""
    xp.diag(x).fill(0) -> ValueError: read-only
    xp.equal.reduce(x) -> TypeError: cannot go on
    xp.nanargmax(x * np.nan) -> ValueError: every element is NaN
    xp.quantile(x, 2) -> ValueError: from 0 to 1
    xp.max(x, where=x > 0) -> ValueError: needs initial
    xp.sum(x, where=x) -> TypeError: where must be of bool
    xp.var(x, ddof=1, correction=1) -> ValueError: only one
    xp.sum(x, 0, out=x[0, :1]) -> ValueError: out has
    xp.add(x, x, dtype=int) -> TypeError: cannot take float64 as int64
    xp.subtract.reduce(x, None) -> ValueError: only one axis
    xp.add.at(np.ones(2), [0], 1) -> TypeError: writes to a weft.Array
    xp.add.at(x, [2], 1) -> IndexError: out of bounds
    xp.split(x, 2, 1) -> ValueError: equal sections
    xp.pad(x, 1, "mean") -> ValueError: mode is 'mean'
    xp.bincount([-1]) -> ValueError: negative
    xp.digitize(x, [0, 2, 1]) -> ValueError: rises or falls
    xp.where(x > 0, x) -> TypeError: both x1 and x2
    xp.einsum("ij,ij", x, x.T) -> ValueError: different extents
    xp.einsum("ij->k", x) -> ValueError: must be an operand's
    xp.einsum("i", x) -> ValueError: has 2 dimensions
""")
def test_mistakes_are_named(expression, error, words):
    with pytest.raises(error, match=words):
        expression(weft, weft.ones((2, 3)))


def test_whole_arrays_compare():
    x = weft.asarray(with_nans())
    assert weft.array_equal(x, x, equal_nan=True) and not weft.array_equal(x, x)
    assert weft.allclose(x[0, 0], x[0, 0] + 1e-9) and not weft.allclose(x[0, 0], x[0, 0] + 1e-3)
    assert not weft.array_equal(x[0, 0], x[0, 0, :2])


def test_the_corners_of_the_standard():
    assert weft.ones((3, 2))[weft.zeros(0, bool)].shape == (0, 2)
    assert type(weft.finfo("float32").eps) is float
    low, high = weft.expm1([complex(-np.inf, np.inf), complex(np.inf, np.nan)]).tolist()
    assert low == -1 and high.real == np.inf
    assert weft.unique_values([2j, 1, 2j]).tolist() == [2j, 1]
    assert pickle.loads(pickle.dumps(weft.sin)) is weft.sin


def test_einsum_matches_numpys_on_random_subscripts():
    dice = random.Random(22)
    extents = {"i": 2, "j": 3, "k": 4, "l": 1}
    for case in range(40):
        terms = [dice.choices("ijkl", k=dice.randint(0, 3)) for _ in range(dice.randint(1, 3))]
        shapes = [dice.choice([(), (2,), (3, 1)]) + tuple(map(extents.get, t)) for t in terms]
        arrays = [sample(shape, "int64", case) for shape in shapes]
        used = sorted({label for term in terms for label in term})
        output = "->..." + "".join(dice.sample(used, dice.randint(0, len(used))))
        text = ",".join("..." + "".join(term) for term in terms) + dice.choice(["", output])
        assert_same(weft.einsum(text, *arrays), np.einsum(text, *arrays))


@expressions("""
    np.dot(x, x.T)
    np.where(x > 0, x, 0)
    np.concatenate([x, np.ones((1, 3))])
    np.var(x, dtype=np.float64)
    np.sum(x, where=np.arange(3) > 0)
    np.max(x, initial=9)
    np.einsum("ij->j", x)
    np.linalg.norm(x, axis=0)
    np.fft.fftshift(x)
    np.add.outer(x[0], x[1])
    np.multiply(x, 2, out=np.zeros_like(x), where=x > 0)
    np.fmax(x, 0)
""")
def test_numpys_own_functions_stay_on_the_device(expression):
    host = sample((2, 3), "float64")
    assert_same(expression(np, weft.asarray(host)), expression(np, host), ulps=4)


def test_what_only_numpy_does_is_done_on_the_host():
    x = weft.asarray([[2.0, 1], [2, 1]])
    for result, wanted in [
        (np.unique(x, axis=0), [[2, 1]]),
        (np.sort(x[0] * 1j), [1j, 2j]),
        (np.delete(x, 0, 1), [[1], [1]]),
        (np.add.reduceat(x, [0]), [[4, 2]]),
        (np.dot(x, x, out=np.zeros((2, 2))), [[6, 3], [6, 3]]),
    ]:
        assert type(result) is np.ndarray and result.tolist() == wanted
    assert np.add(np.ma.array([1, 2], mask=[True, False]), x[0]).sum() == 3
    host = np.zeros((2, 2))
    np.copyto(host, x)
    assert host.tolist() == x.tolist()


def test_files_are_numpys(tmp_path):
    x = weft.arange(6, dtype="int16").reshape(2, 3).T
    weft.save(tmp_path / "x", x)
    assert_same(x, np.load(tmp_path / "x.npy"))
    weft.savez(tmp_path / "both", x, y=x[0])
    assert_same(weft.load(tmp_path / "both.npz")["y"], x[0].numpy())
    foreign = np.asfortranarray(np.arange(6.0).reshape(2, 3).astype(">f4"))
    np.save(stream := io.BytesIO(), foreign)
    assert_same(weft.load(io.BytesIO(stream.getvalue())), foreign.astype("float32"))
    with pytest.raises(ValueError, match="Failed to read|EOF"):
        weft.load(io.BytesIO(stream.getvalue()[:-3]))
    with pytest.raises(TypeError, match="bfloat16"):
        weft.save(tmp_path / "x", weft.ones(2, "bfloat16"))
    assert_same(x, np.load(tmp_path / "x.npy"))
