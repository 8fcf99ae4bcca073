#!/usr/bin/env python3
"""Prints constants.hpp. Needs mpmath. Run: ./fit_constants.py | clang-format-22 > constants.hpp"""

from collections.abc import Callable
from typing import Any

from mpmath import mp, mpf  # type: ignore[import-not-found]

mp.dps = 60

Real = Any  # mpmath has no type stubs.
Function = Callable[[Real], Real]
Polynomial = tuple[str, str, Function, Function, tuple[Real, Real], tuple[int, int]]


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +mpf(x)


def literal(x: Real, bits: int) -> str:
    digits, exponent = float(rounded(x, bits)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if bits == 24 else ''}"


def parts(x: Real, *widths: int) -> list[Real]:
    """x as a sum of numbers with so many significant bits."""
    result: list[Real] = []
    for width in widths:
        result.append(rounded(x - sum(result), width))
    return result


def fit(
    function: Function, weight: Function, low: Real, high: Real, terms: int, bits: int
) -> tuple[list[Real], float]:
    """A polynomial, lowest term first, that makes weight * (polynomial - function) small.

    Weighted least squares at Chebyshev nodes comes close to the minimax fit. The terms are rounded
    one by one, and those that are left are fitted again to make up for it.
    """
    count = 4 * terms
    middle, half = (mpf(high) + low) / 2, (mpf(high) - low) / 2
    nodes = [middle + half * mp.cospi((k + mpf(0.5)) / count) for k in range(count)]
    columns = [[weight(x) * x**power for x in nodes] for power in range(terms)]
    residual = [weight(x) * function(x) for x in nodes]
    gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
    result = []
    for first in range(terms):
        right = mp.matrix([mp.fdot(column, residual) for column in columns[first:]])
        result.append(rounded(mp.lu_solve(gram[first:, first:], right)[0], bits))
        residual = [r - result[-1] * c for r, c in zip(residual, columns[first])]
    return result, float(mp.log(max(map(abs, residual)), 2))


def of_root(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def erfc_argument(t: Real) -> Real:
    return 3 * (1 + t) / (1 - t)


def scaled_erfc(t: Real) -> Real:
    x = erfc_argument(t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def float_erfc_factor(t: Real) -> Real:
    x = 2 * t / (2 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + x / 2)


def polynomials(single: bool) -> list[Polynomial]:
    """Name, meaning, function, weight, interval, and terms for float and for double."""
    atanh_limit = (3 - 2 * mp.sqrt(2)) ** 2 * 1.001
    quarter = (mp.pi / 4 + (0.005 if single else 0.001)) ** 2
    return [
        (
            "exp",
            "(e^r - 1 - r) / r^2",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r * r,
            (-0.35, 0.35),
            (5, 10),
        ),
        (
            "sinh",
            "(sinh x - x) / x^3, in x^2",
            of_root(lambda x: (mp.sinh(x) - x) / x**3),
            abs,
            (0, 1),
            (4, 7),
        ),
        (
            "log",
            "(log(1 + f) - f + f^2 / 2) / f^3",
            lambda f: (mp.log1p(f) - f + f * f / 2) / f**3,
            lambda f: f * f,
            (-0.293, 0.4143),
            (9, 0),
        ),
        (
            "atanh",
            "2 (atanh s - s) / s^3, in s^2",
            of_root(lambda s: 2 * (mp.atanh(s) - s) / s**3),
            abs,
            (0, atanh_limit),
            (0, 7),
        ),
        (
            "atanh_tail",
            "2 (atanh s - s - s^3 / 3) / s^5, in s^2",
            of_root(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5),
            lambda z: z * z,
            (0, atanh_limit),
            (3, 8),
        ),
        (
            "sin",
            "(sin r - r) / r^3, in r^2",
            of_root(lambda r: (mp.sin(r) - r) / r**3),
            abs,
            (0, quarter),
            (3, 6),
        ),
        (
            "cos",
            "(cos r - 1 + r^2 / 2) / r^4, in r^2",
            of_root(lambda r: (mp.cos(r) - 1 + r * r / 2) / r**4),
            lambda z: z * z,
            (0, quarter),
            (3, 6),
        ),
        (
            "atan",
            "(atan t - t) / t^3, in t^2",
            of_root(lambda t: (mp.atan(t) - t) / t**3),
            abs,
            (0, 1),
            (9, 20),
        ),
        (
            "erf",
            "erf(x) / x - 1, in x^2",
            of_root(lambda x: mp.erf(x) / x - 1),
            lambda z: 1,
            (0, 1),
            (7, 13),
        ),
        (
            "log_erfc",
            "log erfc(1 + t)",
            lambda t: mp.log(mp.erfc(1 + t)),
            lambda t: mp.erfc(1 + t),
            (0, 3 if single else 5),
            (7, 18),
        ),
        (
            "erfc",
            "(1 + 2x) e^(x^2) erfc x - 1, in (x - 3) / (x + 3)",
            lambda t: scaled_erfc(t) - 1,
            lambda t: 1,
            (-1, (27.3 - 3) / (27.3 + 3)),
            (0, 24),
        ),
        (
            "erfc",
            "((1 + x / 2) e^(x^2) erfc x - 1) / t + 1 / 2, in t = 2x / (x + 2)",
            lambda t: (float_erfc_factor(t) - 1) / t + 0.5,
            lambda t: t / float_erfc_factor(t),
            (0, 2 * 10.1 / (10.1 + 2)),
            (9, 0),
        ),
        (
            "gamma",
            "(1 / gamma(1 + f) - 1) / f",
            lambda f: (mp.rgamma(1 + f) - 1) / f,
            abs,
            (-0.5, 0.5),
            (0, 16),
        ),
    ]


def print_constants(real: str, bits: int) -> None:
    def array(name: str, comment: str, values: list[Real]) -> None:
        print(f"/// {comment}")
        print(
            f"static constexpr {real} {name}[] = {{{', '.join(literal(v, bits) for v in values)}}};"
        )

    single = bits == 24
    short = bits - (9 if single else 12)
    print(f"template <> struct Constants<{real}> {{")
    array("ln2", "Any exponent times the first part is exact.", parts(mp.ln2, short, bits))
    array("log10_2", "Likewise.", parts(mp.log10(2), short, bits))
    for name, value, count in [
        ("ln10", mp.ln10, 2),
        ("log2_e", 1 / mp.ln2, 2),
        ("log10_e", 1 / mp.ln10, 2),
        ("two_thirds", mpf(2) / 3, 2),
        ("half_pi", mp.pi / 2, 3),
    ]:
        literals = ", ".join(literal(v, bits) for v in parts(value, *[bits] * count))
        print(f"static constexpr {real} {name}[] = {{{literals}}};")
    print()
    for name, meaning, function, weight, interval, terms in polynomials(single):
        if count := terms[0 if single else 1]:
            values, error = fit(function, weight, *interval, count, bits)
            array(name, f"{meaning}. Error 2^{error:.1f}.", values)
    print("};\n")


print("""// Written by fit_constants.py.
#pragma once

#include <cstdint>

namespace weft::detail::device_library {

/// Numbers as sums of parts, largest first, and polynomials, lowest term first.
template <class T> struct Constants;
""")
print_constants("float", 24)
print_constants("double", 53)
with mp.workprec(1400):
    words = [int(mp.ldexp(2 / mp.pi, 64 * k)) % 2**64 for k in range(21)]
print("/// The bits of 2 / pi, after one word of zeros for its whole part.")
print(f"constexpr std::uint64_t two_over_pi[] = {{{', '.join(f'0x{w:016x}' for w in words)}}};")
print("\n} // namespace weft::detail::device_library")
