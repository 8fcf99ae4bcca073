"""Random arrays, with NumPy's names. The plain functions share one generator, which `seed` sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from weft._arguments import Array, DeviceLike, Operand
from weft._generator import Generator, Size

# fmt: off
__all__ = [
    "Generator", "beta", "binomial", "chisquare", "choice", "default_rng", "dirichlet",
    "exponential", "gamma", "geometric", "gumbel", "laplace", "logistic", "lognormal",
    "multinomial", "multivariate_normal", "normal", "pareto", "permutation", "poisson", "rand",
    "randint", "randn", "random", "random_sample", "rayleigh", "seed", "shuffle", "standard_cauchy",
    "standard_exponential", "standard_gamma", "standard_normal", "standard_t", "uniform", "weibull",
]
# fmt: on

#: Empty until it is needed, since NumPy's seeding is slow to import.
_shared: list[Generator] = []


def default_rng(seed: Any = None, *, device: DeviceLike = None) -> Generator:
    """Returns a generator for an integer seed or several. With none, the system gives one."""
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)


def seed(seed: Any = None) -> None:
    """Starts the plain functions' generator again."""
    _shared[:] = [Generator(seed)]


def _plain(method: Callable[..., Any]) -> Callable[..., Any]:
    def function(*arguments: Any, **options: Any) -> Any:
        if not _shared:
            seed()
        return method(_shared[0], *arguments, **options)

    function.__name__ = function.__qualname__ = method.__name__
    function.__doc__ = method.__doc__
    return function


beta = _plain(Generator.beta)
binomial = _plain(Generator.binomial)
chisquare = _plain(Generator.chisquare)
choice = _plain(Generator.choice)
dirichlet = _plain(Generator.dirichlet)
exponential = _plain(Generator.exponential)
gamma = _plain(Generator.gamma)
geometric = _plain(Generator.geometric)
gumbel = _plain(Generator.gumbel)
laplace = _plain(Generator.laplace)
logistic = _plain(Generator.logistic)
lognormal = _plain(Generator.lognormal)
multinomial = _plain(Generator.multinomial)
multivariate_normal = _plain(Generator.multivariate_normal)
normal = _plain(Generator.normal)
pareto = _plain(Generator.pareto)
permutation = _plain(Generator.permutation)
poisson = _plain(Generator.poisson)
random = random_sample = _plain(Generator.random)
rayleigh = _plain(Generator.rayleigh)
shuffle = _plain(Generator.shuffle)
standard_cauchy = _plain(Generator.standard_cauchy)
standard_exponential = _plain(Generator.standard_exponential)
standard_gamma = _plain(Generator.standard_gamma)
standard_normal = _plain(Generator.standard_normal)
standard_t = _plain(Generator.standard_t)
uniform = _plain(Generator.uniform)
weibull = _plain(Generator.weibull)
_integers = _plain(Generator.integers)


def rand(*shape: int) -> Array:
    """Uniform in [0, 1)."""
    values: Array = random(shape)
    return values


def randn(*shape: int) -> Array:
    """Normal, with mean 0 and variance 1."""
    values: Array = standard_normal(shape)
    return values


def randint(
    low: Operand, high: Operand | None = None, size: Size = None, dtype: DTypeLike = int
) -> Array:
    """From `low` up to but not including `high`, or from 0 up to `low`."""
    values: Array = _integers(low, high, size, dtype)
    return values
