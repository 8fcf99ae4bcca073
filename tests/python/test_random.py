"""Random arrays have their distributions, and kernels have C++'s sequences."""

import pickle
import random

import numpy as np
import pytest
from numpy_peer import refusals
from scipy import stats

import weft

COUNT = 50_000
#: The seeds are fixed, so this is no chance of a false alarm in later runs.
LEAST_P = 1e-4


@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-1, 3), stats.uniform(-1, 4)),
        ("normal", (2, 3), stats.norm(2, 3)),
        ("lognormal", (0, 0.5), stats.lognorm(0.5)),
        ("exponential", (2,), stats.expon(0, 2)),
        ("laplace", (1, 2), stats.laplace(1, 2)),
        ("logistic", (1, 2), stats.logistic(1, 2)),
        ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
        ("rayleigh", (2,), stats.rayleigh(0, 2)),
        ("weibull", (3,), stats.weibull_min(3)),
        ("pareto", (3,), stats.lomax(3)),
        ("standard_cauchy", (), stats.cauchy()),
        ("gamma", (0.3, 2), stats.gamma(0.3, 0, 2)),
        ("gamma", (1e9,), stats.gamma(1e9)),
        ("chisquare", (5,), stats.chi2(5)),
        ("standard_t", (4,), stats.t(4)),
        ("beta", (0.5, 3), stats.beta(0.5, 3)),
        ("integers", (-3, 8), stats.randint(-3, 8)),
        ("poisson", (2.5,), stats.poisson(2.5)),
        ("poisson", (20,), stats.poisson(20)),
        ("poisson", (1e7,), stats.poisson(1e7)),
        ("binomial", (9, 0.3), stats.binom(9, 0.3)),
        ("binomial", (10**6, 1e-5), stats.binom(10**6, 1e-5)),
        ("binomial", (999, 0.7), stats.binom(999, 0.7)),
        ("geometric", (0.2,), stats.geom(0.2)),
    ],
)
def test_each_distribution_passes_kolmogorovs_test(name, parameters, law):
    draws = getattr(weft.random.default_rng(1), name)(*parameters, size=COUNT).numpy()
    levels = law.cdf(draws)
    if hasattr(law, "pmf"):
        assert draws.dtype == np.int64
        levels -= law.pmf(draws) * np.random.default_rng(2).random(COUNT)
    assert stats.kstest(levels, "uniform").pvalue > LEAST_P


def test_vectors_have_their_moments():
    rng = weft.random.default_rng(3)
    cov = [[2, -1], [-1, 3]]
    np.testing.assert_allclose(weft.cov(rng.multivariate_normal([1, 2], cov, COUNT).T), cov, 0.05)
    np.testing.assert_allclose(rng.dirichlet([1e-3, 3e-3], COUNT).mean(0), [0.25, 0.75], 0.05)
    counts = rng.multinomial(20, [0.2, 0, 0.5, 0.3], COUNT)
    assert (counts.sum(1) == 20).all()
    np.testing.assert_allclose(counts.mean(0), [4, 0, 10, 6], 0.02)


def test_a_seed_fixes_one_sequence_however_it_is_cut():
    whole = weft.random.default_rng(7).random(12).tolist()
    rng = weft.random.default_rng(7)
    first = rng.random((2, 2))
    copy = pickle.loads(pickle.dumps(rng))
    assert [*first.ravel().tolist(), float(rng.random()), *rng.random(7).tolist()] == whole
    assert copy.random(8).tolist() == whole[4:]
    assert weft.random.default_rng(7, device="cpu").random(12).tolist() == whole
    assert len({*whole, *(float(child.random()) for child in rng.spawn(3))}) == 15
    weft.random.seed(7)
    assert weft.random.rand(3, 4).ravel().tolist() == whole


def test_parameters_are_broadcast_and_may_be_extreme():
    rng = weft.random.default_rng(4)
    assert rng.normal(weft.arange(3.0), [[0], [0]]).tolist() == [[0, 1, 2]] * 2
    assert abs(rng.uniform(np.int8([-100]), np.int8([100]), 99)).max() <= 100
    assert rng.binomial(1000, [0, 1]).tolist() == [0, 1000]
    assert rng.integers([5, -9], [6, -8], dtype="int8").tolist() == [5, -9]
    assert int(rng.integers(2**64, size=99, dtype="uint64").max()) > 2**63
    assert set(rng.integers(1, size=99, dtype=bool, endpoint=True).tolist()) == {False, True}
    assert rng.standard_gamma(2, (0, 2), "float32").shape == (0, 2)


def test_choices_and_permutations():
    rng = weft.random.default_rng(5)
    order = rng.permutation(100).tolist()
    assert order != sorted(order) == list(range(100))
    x = weft.arange(12).reshape(2, 6)
    rng.shuffle(x, axis=1)
    assert (x[1] - x[0] == 6).all() and sorted(x[0].tolist()) == list(range(6))
    shares = weft.bincount(rng.choice(4, COUNT, p=[0.1, 0, 0.9, 0]), minlength=4) / COUNT
    np.testing.assert_allclose(shares, [0.1, 0, 0.9, 0], 0.05)
    assert sorted(rng.choice([5, 6, 7], 2, False, [0.01, 0.99, 0]).tolist()) == [5, 6]
    for population in (50, 300, 10**12):
        assert len(set(rng.choice(population, 50, replace=False).tolist())) == 50


@refusals("""
    x.normal(0, -1) -> ValueError: scale must be at least 0
    x.poisson(np.nan) -> ValueError: lam must be
    x.integers(3, 3) -> ValueError: low must be below high
    x.integers(300, dtype="int8") -> ValueError: fit in int8
    x.normal([1, 2], size=1) -> ValueError: size is
    x.choice(3, 4, False) -> ValueError: 4 cannot be chosen from 3
    x.choice(2, p=[0.5, 0.6]) -> ValueError: sum is 1
    x.multivariate_normal([0], [[-1]]) -> ValueError: semidefinite
    x.random(2, int) -> TypeError: float32 or float64
""")
def test_mistakes_are_named(expression, error, words):
    with pytest.raises(error, match=words):
        expression(weft, weft.random.default_rng(0))


@pytest.mark.everywhere
def test_a_kernel_draws_philox_words():
    @weft.kernel
    def draw(i, out):
        sequence = weft.Random(0, 0)
        for k in range(4):
            out[k] = sequence.bits()

    out = weft.zeros(4, "uint32")
    weft.for_each(1, draw, out)
    # The known answer of Salmon and others, for a counter and key of zero.
    assert out.tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_a_kernel_draws_what_a_generator_does():
    @weft.kernel
    def draw(i, seed, out, later):
        out[0, i] = weft.Random(seed, i).uniform()
        out[1, i] = weft.Random(seed, i).uniform(np.float32)
        sequence = weft.Random(seed, i)
        out[2, i] = sequence.normal()
        later[i] = sequence.normal(np.float32)

    out, later = weft.zeros((3, COUNT)), weft.zeros(COUNT)
    weft.for_each(COUNT, draw, weft.random.default_rng(6)._key, out, later)
    assert weft.array_equal(out[0], weft.random.default_rng(6).random(COUNT))
    assert weft.array_equal(out[1], weft.random.default_rng(6).random(COUNT, "float32"))
    assert weft.allclose(out[2], weft.random.default_rng(6).normal(size=COUNT), 0, 1e-13)
    assert stats.kstest(later.numpy(), "norm").pvalue > LEAST_P
    assert abs(weft.corrcoef(out[2], later)[0, 1]) < 0.02


def test_other_ways_to_draw_in_a_kernel_are_refused():
    def made(i):
        return weft.Random(1, i)

    def returned(i, out):
        out[i] = made(i).uniform()

    def pythons(i, out):
        out[i] = random.random()

    for body, words in ((returned, "returns a Random"), (pythons, "Use weft.Random")):
        with pytest.raises(weft.CompileError, match=words):
            weft.for_each(1, weft.kernel(body), weft.zeros(1))
