"""Random arrays. Each element comes from a `Random` of its own, so no device changes its bits."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from weft import _core, _ops
from weft._arguments import Array, DeviceLike, Operand, Shape, checked_axis, checked_shape
from weft._dtypes import BOOL, FLOAT32, FLOAT64, INT64, KINDS, NAMES, UINT64, dtype_of, type_code
from weft._indexing import taken
from weft._manipulation import concat, stack, take
from weft._scalars import as_scalar
from weft._sets import unique_all
from weft._sorting import argsort, searchsorted, sort
from weft._transfer import allocate, array_of, asarray, converted
from weft._ufuncs import add, ceil, exp, expm1, log, log1p, maximum, pow, sqrt
from weft._views import broadcast, reshape

Size: TypeAlias = "Shape | None"

_counting = threading.Lock()
#: What a parameter must be. NaN is none of these.
_RULES: dict[str, Callable[[Any], Any]] = {
    "finite": lambda x: abs(x) < math.inf,
    "at least 0": lambda x: x >= 0,
    "positive": lambda x: x > 0,
    "from 0 to 1": lambda x: (x >= 0) & (x <= 1),
    "above 0 and at most 1": lambda x: (x > 0) & (x <= 1),
    "from 0 to 2**62": lambda x: (x >= 0) & (x <= 2**62),
}


def _checked(value: Operand, name: str, rule: str, dtype: DTypeLike = float) -> Any:
    """Returns a Python number or an array. One on a device is waited for."""
    given: Any = value if isinstance(value, Array) else np.asarray(value)
    if given.dtype.kind != "f":  # Sums of small integers would wrap.
        given = given.astype(dtype)
    if not _RULES[rule](given).all():
        raise ValueError(f"{name} must be {rule}")
    return given.item() if isinstance(given, np.ndarray) and given.ndim == 0 else given


def _shape_for(size: Size, *parameters: Any) -> tuple[int, ...]:
    common = np.broadcast_shapes(*map(np.shape, parameters))
    shape = common if size is None else checked_shape(size, "size")
    if np.broadcast_shapes(common, shape) != shape:
        raise ValueError(f"size is {shape}, but the parameters have the shape {common}")
    return shape


def _real_code(dtype: DTypeLike) -> int:
    if (code := type_code(dtype)) not in (FLOAT32, FLOAT64):
        raise TypeError(f"dtype is {NAMES[code]}, but must be float32 or float64")
    return code


class Generator:
    """Draws arrays as NumPy's does, but other numbers. Make one with `default_rng`.

    Parameters are broadcast to `size`, which by default is their own shape.
    """

    __module__ = "weft.random"

    def __init__(self, seed: Any = None, *, device: DeviceLike = None) -> None:
        self._seeds = (
            seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
        )
        self._key = int(self._seeds.generate_state(1, np.uint64)[0])
        self._drawn = 0
        self._device_id = None if device is None else _core.device(device).id

    def spawn(self, n_children: int) -> list[Generator]:
        """Returns generators that are independent of this one and of each other."""
        return [Generator(each, device=self._device_id) for each in self._seeds.spawn(n_children)]

    def _draw(self, name: str, size: Size, code: int, *parameters: tuple[Any, int]) -> Array:
        """Each parameter comes with the type that the distribution takes it in."""
        shape = _shape_for(size, *(value for value, _ in parameters))
        result = allocate([math.prod(shape)], code, _core.device(self._device_id))
        vectors = [
            reshape(broadcast(asarray(value, NAMES[kind], device=result.device), shape, "x"), -1)
            for value, kind in parameters
        ]
        with _counting:
            first, self._drawn = self._drawn, (self._drawn + result.size) % 2**64
        _ops.draw(_ops.DISTRIBUTIONS.index(name), self._key, first, vectors, result)
        return as_scalar(reshape(result, shape))

    def random(self, size: Size = None, dtype: DTypeLike = float) -> Array:
        """Uniform in [0, 1)."""
        return self._draw("uniform", size, _real_code(dtype))

    def uniform(self, low: Operand = 0.0, high: Operand = 1.0, size: Size = None) -> Array:
        """Uniform from `low` to `high`."""
        start = _checked(low, "low", "finite")
        width = _checked(_checked(high, "high", "finite") - start, "high - low", "finite")
        return add(self.random(_shape_for(size, start, width)) * width, start)

    def integers(
        self,
        low: Operand,
        high: Operand | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
        endpoint: bool = False,
    ) -> Array:
        """From `low` to `high`, or from 0 to `low`. Only with `endpoint` is the top included."""
        code = type_code(dtype)
        if KINDS[code] not in "biu":
            raise TypeError(f"dtype is {NAMES[code]}, but must be an integer type")
        # Python's integers hold every bound and difference.
        ends = (0, low) if high is None else (low, high)
        least, most = (np.frompyfunc(int, 1, 1)(np.asarray(each)) for each in ends)
        most = most - (not endpoint)
        bottom, top = (
            (0, 1) if code == BOOL else (np.iinfo(dtype_of(code)).min, np.iinfo(dtype_of(code)).max)
        )
        if not np.all((bottom <= least) & (least <= most) & (most <= top)):
            raise ValueError(f"low must be below high, and both must fit in {NAMES[code]}")
        offsets = self._draw("integer", size, UINT64, (most - least, UINT64))
        return converted(offsets + np.asarray(least % 2**64, np.uint64), code)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = float) -> Array:
        """Normal, with mean 0 and variance 1."""
        return self._draw("normal", size, _real_code(dtype))

    def _scaled(
        self, draw: Callable[[Shape], Array], loc: Operand, scale: Operand, size: Size
    ) -> Array:
        factor = _checked(scale, "scale", "at least 0")
        return add(draw(_shape_for(size, loc, factor)) * factor, loc)

    def normal(self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None) -> Array:
        """Normal, with this mean and standard deviation."""
        return self._scaled(self.standard_normal, loc, scale, size)

    def lognormal(self, mean: Operand = 0.0, sigma: Operand = 1.0, size: Size = None) -> Array:
        """The exponential of `normal`."""
        return exp(self.normal(mean, sigma, size))

    def standard_exponential(self, size: Size = None, dtype: DTypeLike = float) -> Array:
        """Exponential, with mean 1."""
        return -log1p(-self.random(size, dtype))

    def exponential(self, scale: Operand = 1.0, size: Size = None) -> Array:
        """Exponential, with this mean."""
        return self._scaled(self.standard_exponential, 0.0, scale, size)

    def _inside(self, size: Size) -> Array:
        """Uniform, and neither 0 nor 1."""
        return maximum(self.random(size), 2.0**-54)

    def laplace(self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None) -> Array:
        """The difference of two exponentials."""
        return self._scaled(lambda n: log(self._inside(n) / self._inside(n)), loc, scale, size)

    def logistic(self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None) -> Array:
        """Logistic."""
        return self._scaled(lambda n: log(expm1(-log(self._inside(n)))), loc, scale, size)

    def gumbel(self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None) -> Array:
        """Gumbel's, for maxima."""
        return self._scaled(lambda n: -log(-log(self._inside(n))), loc, scale, size)

    def rayleigh(self, scale: Operand = 1.0, size: Size = None) -> Array:
        """Rayleigh's, with this mode."""
        return self._scaled(lambda n: sqrt(2 * self.standard_exponential(n)), 0.0, scale, size)

    def weibull(self, a: Operand, size: Size = None) -> Array:
        """Weibull's, with this shape."""
        return pow(self.standard_exponential(_shape_for(size, a)), 1 / _checked(a, "a", "positive"))

    def pareto(self, a: Operand, size: Size = None) -> Array:
        """Pareto's of the second kind, which starts at 0."""
        return expm1(self.standard_exponential(_shape_for(size, a)) / _checked(a, "a", "positive"))

    def standard_cauchy(self, size: Size = None) -> Array:
        """Cauchy's."""
        return self.standard_normal(size) / self.standard_normal(size)

    def standard_gamma(self, shape: Operand, size: Size = None, dtype: DTypeLike = float) -> Array:
        """Gamma, with scale 1."""
        code = _real_code(dtype)
        return self._draw("gamma", size, code, (_checked(shape, "shape", "at least 0"), code))

    def gamma(self, shape: Operand, scale: Operand = 1.0, size: Size = None) -> Array:
        """Gamma."""
        whole = _shape_for(size, shape, scale)
        return self._scaled(lambda n: self.standard_gamma(shape, n), 0.0, scale, whole)

    def chisquare(self, df: Operand, size: Size = None) -> Array:
        """Chi-squared, with so many degrees of freedom."""
        return self.standard_gamma(_checked(df, "df", "positive") / 2, size) * 2

    def standard_t(self, df: Operand, size: Size = None) -> Array:
        """Student's t."""
        return self.standard_normal(_shape_for(size, df)) / sqrt(self.chisquare(df, size) / df)

    def _log_gamma(self, shape: Any, size: Size) -> Array:
        """A draw with a small shape would underflow, but its logarithm does not."""
        return add(log(self.standard_gamma(shape + 1, size)), log(self._inside(size)) / shape)

    def beta(self, a: Operand, b: Operand, size: Size = None) -> Array:
        """Beta."""
        first, second = _checked(a, "a", "positive"), _checked(b, "b", "positive")
        shape = _shape_for(size, first, second)
        return 1 / (1 + exp(self._log_gamma(second, shape) - self._log_gamma(first, shape)))

    def dirichlet(self, alpha: Operand, size: Size = None) -> Array:
        """Dirichlet's, along a new last axis."""
        shapes = _checked(alpha, "alpha", "positive")
        logarithms = self._log_gamma(shapes, (*_shape_for(size), len(shapes)))
        shares = exp(logarithms - logarithms.max(-1, keepdims=True))
        return shares / shares.sum(-1, keepdims=True)

    def multivariate_normal(self, mean: Operand, cov: Operand, size: Size = None) -> Array:
        """Normal vectors, along a new last axis. The host factorises `cov`."""
        centre, matrix = np.asarray(mean, float), np.asarray(cov, float)
        if centre.ndim != 1 or matrix.shape != centre.shape * 2:
            raise ValueError(f"mean has the shape {centre.shape}, and cov has {matrix.shape}")
        variances, directions = np.linalg.eigh(matrix)
        slack = 1e-8 * abs(matrix).max(initial=0)
        if not (np.allclose(matrix, matrix.T, atol=slack) and (variances >= -slack).all()):
            raise ValueError("cov must be symmetric and positive semidefinite")
        factor = directions * np.sqrt(variances.clip(0))
        return add(self.standard_normal((*_shape_for(size), centre.size)) @ factor.T, centre)

    def poisson(self, lam: Operand = 1.0, size: Size = None) -> Array:
        """Poisson's, with this mean."""
        return self._draw(
            "poisson", size, INT64, (_checked(lam, "lam", "from 0 to 2**62"), FLOAT64)
        )

    def binomial(self, n: Operand, p: Operand, size: Size = None) -> Array:
        """The successes in `n` trials."""
        trials, chance = _checked(n, "n", "from 0 to 2**62", int), _checked(p, "p", "from 0 to 1")
        return self._draw("binomial", size, INT64, (trials, INT64), (chance, FLOAT64))

    def geometric(self, p: Operand, size: Size = None) -> Array:
        """The trials up to and including the first success."""
        waits = self.standard_exponential(_shape_for(size, p))
        chance = array_of(_checked(p, "p", "above 0 and at most 1"), "p", waits.device)
        return converted(maximum(ceil(waits / -log1p(-chance)), 1), INT64)

    def multinomial(self, n: int, pvals: Operand, size: Size = None) -> Array:
        """How often each outcome comes in `n` trials, along a new last axis."""
        chances = np.asarray(_checked(pvals, "pvals", "from 0 to 1"), float)
        if chances.ndim != 1 or chances.size == 0 or chances[:-1].sum() > 1 + 1e-12:
            raise ValueError("pvals must be a vector whose sum is 1")
        left = self.binomial(n, 1, size)
        counts, rest = [], 1.0
        for chance in chances[:-1].tolist():
            given = (chance / rest if chance < rest else 1.0, FLOAT64)
            counts.append(self._draw("binomial", left.shape, INT64, (left, INT64), given))
            left, rest = left - counts[-1], rest - chance
        return stack([*counts, left], -1)

    def _order(self, count: int) -> Array:
        return argsort(self._draw("integer", count, UINT64, (2**64 - 1, UINT64)))

    def permutation(self, x: Operand, axis: int = 0) -> Array:
        """Returns a copy that is shuffled along an axis. A number stands for its `arange`."""
        if np.ndim(x) == 0:
            return self._order(operator.index(x))  # type: ignore[arg-type]
        x = x if isinstance(x, Array) else asarray(x, device=self._device_id)
        axis = checked_axis(axis, x.ndim)
        return taken(x, self._order(x.shape[axis]).to_device(x.device), axis)

    def shuffle(self, x: Array | list[Any], axis: int = 0) -> None:
        """Shuffles an array along an axis, or a list, in place."""
        if isinstance(x, list):
            x[:] = [x[place] for place in self._order(len(x)).tolist()]
        elif isinstance(x, Array):
            x[...] = self.permutation(x, axis)
        else:
            raise TypeError(f"x must be a weft.Array or a list, but is a {type(x).__name__}")

    def _distinct(self, count: int, population: int) -> Array:
        if 4 * count >= population:
            return self._order(population)[:count]
        picks = self.integers(population, size=0)
        while picks.size < count:
            picks = concat([picks, self.integers(population, size=2 * count)])
            picks = taken(picks, sort(unique_all(picks).indices))
        return picks[:count]

    def _weighted(self, count: int, population: int, p: Operand, replace: bool) -> Array:
        given = asarray(_checked(p, "p", "at least 0"), device=_core.device(self._device_id))
        chances = converted(given, FLOAT64)
        slack = math.sqrt(np.finfo(np.float32 if given._type == FLOAT32 else float).eps)
        if chances.shape != (population,) or not abs(float(chances.sum()) - 1) <= slack:
            raise ValueError(f"p must be a vector of {population} chances whose sum is 1")
        possible = chances.nonzero()[0]
        chances = taken(chances, possible)
        if replace:
            totals = chances.cumsum()
            return taken(
                possible, searchsorted(totals[:-1], self.random(count) * totals[-1], "right")
            )
        if count > possible.size:
            raise ValueError(f"{count} are to be chosen, but p allows only {possible.size}")
        # The first arrivals of independent Poisson processes.
        return taken(possible, argsort(self.standard_exponential(possible.size) / chances)[:count])

    def choice(
        self,
        a: Operand,
        size: Size = None,
        replace: bool = True,
        p: Operand | None = None,
        axis: int = 0,
    ) -> Array:
        """Picks along an axis of `a`, with the chances `p`. A number stands for its `arange`."""
        source = None if np.ndim(a) == 0 else asarray(a, device=_core.device(self._device_id))
        population = (
            operator.index(a) if source is None else source.shape[checked_axis(axis, source.ndim)]  # type: ignore[arg-type]
        )
        shape = _shape_for(size)
        count = math.prod(shape)
        if population < (min(count, 1) if replace else count):
            raise ValueError(f"{count} cannot be chosen from {population}")
        if p is not None:
            picks = self._weighted(count, population, p, replace)
        elif replace:
            picks = self.integers(max(population, 1), size=count)
        else:
            picks = self._distinct(count, population)
        picks = as_scalar(reshape(picks, shape))
        return picks if source is None else take(source, picks, axis)
