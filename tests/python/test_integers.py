"""Integers in kernels: conversions, variables, loops and stores."""

import collections
import enum
import math
import sys
import types

import numba
import numpy as np
import pytest

import weft

LARGE = 2**63 + 12345
PRIME = np.int64(6364136223846793005)


def result_of(function, x, dtype=np.int64, *arguments):
    @weft.kernel
    def call(i, x, out, arguments):
        out[i] = function(x, *arguments)

    out = weft.zeros(1, dtype)
    weft.for_each(1, call, weft.asarray(x), out, arguments)
    return out.item()


Limits = collections.namedtuple("Limits", "low high")
LIMITS = Limits(3, LARGE)
settings = types.ModuleType("settings")
settings.large = LARGE


def large_constants(x):
    return (
        (LIMITS.high % 10 - 9) // 2
        + (settings.large % 10 - 9) // 2
        + (np.iinfo(np.uint64).max % 10 - 9) // 2
    )


def fowler_noll_vo(x):
    h = 0xCBF29CE484222325
    for byte in x:
        h = ((h ^ int(byte)) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
    return h


def wrapping_hash(x):
    h = 1
    for each in x:
        h = h * 1000003 + each
    return (h * PRIME if x[0] < 0 else h) % 1000


def set_bits(x):
    board = x[0]
    for k in range(60, 64):
        board |= 1 << k
    return board >> 8


def last_or_none(x):
    found = -1
    for each in x:
        if each > 2**60:
            found = each
    return found


def walk(x):
    total = 0
    for k in range(x[0], x[1], -1):
        total = 10 * total + (k - 3) // 2
    for k in range(x[1]):
        total += (k - 1) // 2
    return total


def near_the_end(x):
    turns = 0
    for _ in range(x[0], sys.maxsize, 2**62):
        turns += 1
    return turns + len(range(np.int32(-(2**31)), np.int32(x[0])))


def factorial(x):
    product = 1
    for k in range(1, x[0] + 1):
        product *= k
    return product


def fibonacci(x):
    a, b = 0, 1
    for _ in range(x[0]):
        a, b = b, a + b
    return a


def sometimes_set(x):
    if x[0]:
        value = 2
    return value


def after_a_loop(x):
    for k in range(x[0]):
        pass
    return k


Pair = collections.namedtuple("Pair", "product element")


def through_tuples(x):
    pair = Pair(np.uint32(x[0]) * np.uint32(x[0]), element=x[1])
    product, element = (pair.product,) + (pair.element,)
    return (product, product)[x[0] - 2] - 5 < 0 < (element, element)[x[0] - 2] * 5


def either_sign(x):
    pair = (int(x[0]) - 9, 1)
    if x[1]:
        pair = (x[1], 2)
    return pair[0] // 2


class Size(enum.IntEnum):
    ONE = 1
    HUGE = 2**40


def last_count(x):
    last = 0
    for last, _ in enumerate(x, x[0]):
        pass
    return last


@pytest.mark.parametrize(
    ("function", "x", "dtype"),
    [
        (lambda x: abs(int(x[0]) - int(x[1])), np.uint8([10, 110]), np.int64),
        (lambda x: x[0] % 1000, np.uint64([LARGE]), np.uint64),
        (lambda x: int(x[0]) ** -2, np.int64([2]), np.float64),
        (lambda x: x[0] * x[1], np.uint8([200, 3]), np.uint8),
        (lambda x: max(x[0], 0, x[1]) + (x[0], 1)[x[1] - 1], np.int64([4, 2]), np.int64),
        (fowler_noll_vo, np.uint8([1, 2, 250]), np.uint64),
        (wrapping_hash, np.int64([-5, 2**62, 7, 9, 11]), np.int64),
        (wrapping_hash, np.uint64([5, 2**62, 7, 9, 11]), np.int64),
        (large_constants, np.int64([0]), np.int64),
        (
            lambda x: np.divmod(x[0], x[1])[0] | np.fmod(x[0] + 1, 7) & np.fmod(x[0], x[1]),
            np.int64([-(2**63), -1]),
            np.int64,
        ),
        (lambda x: np.square(x[0]) // 2, np.int8([12]), np.int64),
        (set_bits, np.uint64([5]), np.uint64),
        (last_or_none, np.uint64([2**62 + 1, 3]), np.int64),
        (walk, np.uint64([5, 2]), np.int64),
        (walk, np.uint8([5, 2]), np.int64),
        (near_the_end, np.int64([5]), np.int64),
        (factorial, np.int32([20]), np.int64),
        (sometimes_set, np.array([True]), np.int64),
        (lambda x: (int(x[0]) - Size.ONE) // 2 + (x[1] == Size.ONE), np.uint8([0, 1]), np.int64),
        (lambda x: (x[0].item() - 5) // 2 + ~x[1].item(), np.uint64([3, 1]), np.int64),
        (lambda x: ~x[0].item(), np.uint8([3]), np.int64),
        (lambda x: np.sign(x[0]) + np.sign(x[1]), np.uint64([LARGE, 0]), np.int64),
        (lambda x: np.sign(x[0]) + 3 * np.sign(int(x[1])), np.int8([-128, 5]), np.int64),
        (lambda x: np.lcm(x[0], x[1]), np.int64([2**40 + 1, 1 - 2**40]), np.int64),
        (lambda x: np.lcm(x[0], 6) + np.lcm(x[1], x[1]), np.int8([-4, 0]), np.int64),
        (lambda x: np.round(x[0], 2) + np.around(x[1], -1), np.int64([2**53 + 1, 25]), np.int64),
        (lambda x: sum(range(x[0])) + sum(range(3), start=0.5), np.int8([100]), np.float64),
        (lambda x: sum((x[0], 2), start=x[0]), np.uint64([2**62 + 1]), np.uint64),
        (
            lambda x: math.ldexp(1.0, int(x[0])) + np.ldexp(1.0, x[1]),
            np.int64([-(2**32), 3]),
            float,
        ),
        (lambda x: np.ldexp(1.0, x[0]), np.int64([2**32]), np.float64),
        (last_count, np.uint8([255, 0]), np.int64),
    ],
)
def test_a_kernel_gives_the_interpreters_result(function, x, dtype):
    with np.errstate(over="ignore"):
        assert result_of(function, x, dtype) == function(x)


def running_sum(u, s):
    total = 0
    for _ in range(3):
        total += s
    return u - total


def either(u, s):
    chosen = s if s > 0 else 5
    return u - chosen


def either_with_a_uint64(u, s):
    chosen = s + 1 if s > 0 else u
    return chosen - 20


def one_more(s):
    return s + 1


def each_of_a_tuple(u, s):
    for each in (0, s + 1):
        last = u - each
    return last


def enumerated_and_zipped(u, s):
    for (_, first), second in zip(enumerate((0, s + 1)), (0, s * 2)):
        last = (u - first) + (u - second)
    return last


def carried_in_a_named_tuple(u, s):
    pair = Pair(0, 0.5)
    for _ in range(2):
        pair = Pair(pair.product + s, pair.element * 2)
    return u - pair.product


def int_or_none(u, s):
    return int(u) if s > 0 else None


def one_more_or_none(s):
    return s + 1 if s < 100 else None


@pytest.mark.parametrize(
    "function",
    [
        lambda u, s: u - (1 + s),
        lambda u, s: u - abs(-s) * 2,
        lambda u, s: u - (1 << s % 4),
        lambda u, s: u - 2 ** np.int64(s),
        lambda u, s: u - (4 + (s > 0)),
        lambda u, s: u - min(s, 20),
        lambda u, s: u - max(u, s),
        lambda u, s: u - s % (u * 5),
        lambda u, s: u - round(s, -1),
        lambda u, s: u - sum((s, 1)),
        lambda u, s: u - divmod(s, 2)[0],
        lambda u, s: u - np.add(int(s), 1),
        lambda u, s: u - np.bitwise_or(np.int64(s), 2),
        lambda u, s: u - np.sum(s),
        lambda u, s: u - one_more(s),
        lambda u, s: u - one_more_or_none(s),
        lambda u, s: int_or_none(u, s) - 9,
        lambda u, s: u - (3, s + 1)[u],
        lambda u, s: u - ((3, s + 1), (s + 1, 3))[u][0],
        lambda u, s: u - Pair(3, s + 1).element,
        lambda u, s: u - Pair(3, np.int64(s))[u],
        lambda u, s: max(u, 5) - 9,
        running_sum,
        either,
        either_with_a_uint64,
        each_of_a_tuple,
        enumerated_and_zipped,
        carried_in_a_named_tuple,
    ],
)
def test_what_numpy_makes_signed_does_not_wrap_beside_a_uint64(function):
    u, s = np.uint64(1), np.int8(9)
    assert result_of(lambda x, s: function(x[0], s), np.array([u]), float, s) == function(u, s) < 0


def test_a_python_int_made_of_a_signed_element_wraps_beside_a_uint64():
    def subtract(x, s):
        return (x[0] - (1 + int(s))) // 2

    assert result_of(subtract, np.uint64([1]), np.uint64, np.int8(9)) == (2**64 - 9) // 2


def test_a_signed_element_or_a_boolean_may_pick_any_bit_of_a_uint64():
    def set_and_clear(x, places):
        board = x[0]
        for place in places:
            board |= 1 << place
            board ^= (place > 5) << (place - 1)
        return (board & ~(1 << places[0])) // 3

    places = (2, 63, 7)
    got = result_of(set_and_clear, np.uint64([1]), np.uint64, tuple(np.int32(places)))
    assert got == set_and_clear([1], places)


@pytest.mark.parametrize(
    ("function", "x", "words"),
    [
        (lambda x: 2 ** -int(x[0]), np.int64([2]), "ValueError: an integer has no negative powers"),
        (factorial, np.int32([21]), "OverflowError: the result does not fit in int64"),
        (fibonacci, np.int32([100]), "OverflowError: the result does not fit in int64"),
        (last_or_none, np.uint64([LARGE]), r"OverflowError: an integer of 2\*\*63 or more"),
        (walk, np.uint64([LARGE, 2]), r"OverflowError: an integer of 2\*\*63 or more"),
        (either_sign, np.uint64([1, 0]), "OverflowError: a negative integer is used"),
        (lambda x: int(x[0]) * Size.HUGE, np.int64([2**40]), "OverflowError"),
        (lambda x: Size.ONE << x[0], np.int32([64]), "OverflowError"),
        (lambda x: x[0].item() * 4, np.int64([2**62 + 1]), "OverflowError"),
        (lambda x: sum(range(x[0], x[0] + 3)), np.int64([2**62]), "OverflowError"),
        (lambda x: sum((1, int(x[0])), start=int(x[0])), np.int64([2**62]), "OverflowError"),
        (last_count, np.int64([2**63 - 1, 0]), "OverflowError: enumerate starts above"),
        (last_count, np.uint64([LARGE]), r"OverflowError: an integer of 2\*\*63 or more"),
        (sometimes_set, np.array([False]), "UnboundLocalError: `value` has no value yet"),
        (after_a_loop, np.int32([0]), "UnboundLocalError: `k` has no value yet"),
    ],
)
def test_what_has_no_result_fails(function, x, words):
    with pytest.raises(weft.KernelError, match=rf"(?s){words}.*test_integers.py"):
        result_of(function, x)


def test_an_int_argument_is_pythons_and_an_int64_is_numpys():
    def square(x, n):
        return n * n % 1000

    assert result_of(square, [0], np.int64, -(2**31) - 1) == (2**31 + 1) ** 2 % 1000
    assert result_of(square, [0], np.int64, np.int64(-(3**30))) == np.square(np.int64(3**30)) % 1000
    for n in (-(3**30), LARGE):
        with pytest.raises(weft.KernelError, match="OverflowError"):
            result_of(square, [0], np.int64, n)


def test_indices_and_extents_may_be_too_large_to_square():
    @weft.kernel
    def square(i, x, out):
        out[0] = i * i + len(x) * len(x)

    out, one = weft.zeros(1, int), weft.ones(1)
    weft.for_each(range(9, 10), square, one, out)
    assert out.item() == 82
    for indices, x in [
        (range(2**32, 2**32 + 1), one),
        (range(9, 10), weft.broadcast_to(one, 2**32)),
    ]:
        weft.for_each(indices, square, x, out)
        with pytest.raises(weft.KernelError, match="OverflowError"):
            out.item()


def test_an_integer_keeps_its_kind_in_a_tuple():
    assert result_of(through_tuples, [2, 2**62]) == 1


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_an_atomic_minimum_or_maximum_compares_the_whole_integer(dtype):
    @weft.kernel
    def bound(i, upper, lower, cells):
        weft.atomic_min(cells, 0, upper[0])
        weft.atomic_max(cells, 1, lower[0])

    def result(upper, lower):
        cells = weft.full(2, 5, dtype=dtype)
        weft.for_each(1, bound, weft.asarray([upper], "u8"), weft.asarray([lower], "i8"), cells)
        return cells.tolist()

    assert result(2, 9) == [2, 9]
    assert result(2**63 + 1, 9 - 2**32) == [5, 5]
    if np.dtype(dtype).itemsize == 4:
        with pytest.raises(weft.KernelError, match="out of the range of u?int32"):
            result(2, 2**32 + 9)


def test_a_named_tuple_is_made_with_all_of_its_fields():
    Span = collections.namedtuple("Span", "start step", defaults=[1])
    with pytest.raises(TypeError, match="makes a Span without all of its fields"):
        result_of(lambda x: Span(x[0]).start, [1])


def test_a_declared_int64_wraps_as_in_numba():
    @numba.njit("int64(int64)")
    def step(state):
        return (state * 6364136223846793005 + 1) >> 33

    assert result_of(lambda x: step(int(x[0])), [12345]) == step(12345)


def doubling(x):
    d = int(x[0])
    while d < len(x):
        d *= 2
    return d


def counting_from(x):
    k, last = int(x[0]), 0
    for _ in x:
        k += 2**40
        last = k // 2
    return last


@pytest.mark.parametrize(("function", "x"), [(doubling, [-3]), (counting_from, [2**63 - 2**41, 0])])
def test_a_variable_that_grows_in_a_loop_keeps_its_check(function, x):
    with pytest.raises(weft.KernelError, match="OverflowError"):
        result_of(function, x)
