"""A variable that may hold an `int64`, a `uint64` or another integer wraps only as NumPy does."""

import collections
import math

import numpy as np
import pytest
from programs import python, write

import weft

Pair = collections.namedtuple("Pair", "first second")
X = [5, 2**62 + 9, 7, 2**63 - 3]


def result_of(function, x, c, dtype):
    @weft.kernel
    def call(i, x, c, out):
        out[i] = function(x, x[0] if c else 3, c)

    out = weft.zeros(1, dtype)
    weft.for_each(1, call, weft.asarray(x), c, out)
    return out.item()


def check(function, dtype):
    x = np.array(X, dtype)
    for c in (0, 1):
        with np.errstate(over="ignore"):
            wanted = function(x, x[0] if c else 3, c)
        if isinstance(wanted, float | np.floating):
            assert result_of(function, x, c, np.float64) == pytest.approx(wanted, rel=1e-6)
        else:
            holder = np.int64 if wanted < 0 else np.uint64
            assert result_of(function, x, c, holder) == wanted


def less(value):
    return value - 9


def first_or_none(x, c):
    if c > 1:
        return None
    if c:
        return x[0]
    return 3


def greatest(x, m, c):
    best = 0
    for each in x:
        if c and each > best:
            best = each
    return (best - 1) // 2


def hashed(x, m, c):
    h = 1
    for each in x[: 4 * c]:
        h = h * 31 + each
    h ^= h >> 33
    return h * 0x2545F4914F6CDD1D >> 7


def mix(h, each):
    return (h ^ each) * 0x100000001B3


def hashed_by_a_helper(x, m, c):
    h = 0x4BF29CE484222325
    for each in x:
        h = mix(h, each)
    return h >> 1


def counted_down(x, m, c):
    for _ in x:
        m -= 2
    return m // 2


def iterated(x, m, c):
    for each in (x[2], m):
        last = each
    for (_, one), other in zip(enumerate((m, x[2])), (x[2], m)):
        last = (one if one != 7 else other) if last == m else x[1]
    return (last - 9) // 2


def unpacked(x, m, c):
    pair = Pair(3, 0.5)
    if c:
        pair = Pair(x[0], 1.5)
    first, _ = pair
    return (first - 9) // 4 + (pair.first - 9) // 4


def made_real(x, m, c):
    value = m - 9
    if c > 1:
        value = 0.5
    return value


@pytest.mark.parametrize("dtype", [np.uint64, np.int64])
@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda x, m, c: (m - 9) // 2, marks=pytest.mark.everywhere),
        lambda x, m, c: (m - 9 + 20) * 3 % 7 + (m - 9 < 0),
        lambda x, m, c: (-m >> 1) + abs(m - 9) % 5 + ~m % 7,
        lambda x, m, c: (m + x[1]) * 12 >> 1,
        lambda x, m, c: divmod(m - 9, 4)[0] + sum((m, m, 1)),
        lambda x, m, c: min(m - 9, m) // 2 + min(m - 9, 5),
        lambda x, m, c: (min(m, x[2]) - 9) // 2,
        lambda x, m, c: less(m) // 2,
        lambda x, m, c: (first_or_none(x, c) - 9) // 2,
        lambda x, m, c: ((x[2], m)[1 - c] - 9) // 2,
        lambda x, m, c: ((int(x[2]), x[0])[c] - 9) // 2,
        lambda x, m, c: (((1, m), (2, x[2]))[c][1] - 9) // 2,
        lambda x, m, c: (Pair(m, x[2])[c] - 9) // 2,
        lambda x, m, c: (((m,) + (1.5,))[0] - 9) // 2,
        lambda x, m, c: (10, 20, 30, 40)[m - 4] + len(range(m)) + (m in range(4)),
        lambda x, m, c: x[m - 4] + x[:m][2],
        lambda x, m, c: (m - 9) / 2 + float(m - 9) + (m - 9) * 0.5 + np.float32(m - 9),
        lambda x, m, c: math.fabs(m - 9) + min(m - 9, 0.5) + np.cbrt(m - 9) + math.ldexp(1, -4),
        lambda x, m, c: (1 if m - 9 else 2) + (not m - 3) + (m.real - 9) // 2 + m.imag,
        lambda x, m, c: np.multiply(m, 2**40) // 3 + np.bitwise_xor(m, 1) + np.maximum(m, 4),
        lambda x, m, c: (int(m - 9) + 1) % 5 + round(m - 9) % 7 + (int(m - 9) < 0.5),
        lambda x, m, c: int(m - 9),
        lambda x, m, c: int(np.sum(m)) + int(np.bool(m - 9)) + (x[2], m).index(m),
        lambda x, m, c: (min(iter((x[2], m))) - 9) // 2,
        greatest,
        hashed,
        hashed_by_a_helper,
        counted_down,
        iterated,
        unpacked,
        lambda x, m, c: float(made_real(x, m, c)),
    ],
)
def test_a_kernel_gives_the_interpreters_result(function, dtype):
    check(function, dtype)


def bits_set(x, m, c):
    for k in range(61, 64):
        m |= 1 << k
    return m >> 1


@pytest.mark.parametrize(
    "function",
    [
        bits_set,
        lambda x, m, c: min(~x[0], np.int8(4), np.int64(m)),
        lambda x, m, c: ((x[0] if c else 2**64 - 59) - 1) // 2,
        lambda x, m, c: m if c else m & ~(1 << (63 - c)),
        lambda x, m, c: (m & (1 << (64 - c)) - 1) // 2,
        lambda x, m, c: (m - 9 & 3 * c + 4) // 2,
        lambda x, m, c: float(m + (x[0] > 0) - x[2]),
        lambda x, m, c: float(np.add(m, 1) - x[2]),
    ],
)
def test_an_int_beside_a_uint64_has_all_of_its_bits_and_its_sign(function):
    check(function, np.uint64)


def test_a_narrow_element_does_not_wrap_at_64_bits():
    def subtract(x, m, c):
        return ((x[0] if c else np.uint8(3)) - 9) // 2

    assert result_of(subtract, np.uint64(X), 0, np.int64) == -3


@pytest.mark.parametrize("dtype", [np.uint64, np.int64])
@pytest.mark.parametrize(
    "function", [lambda x, m, c: m * 2**62 * 2 // 3, lambda x, m, c: (m << 63 + c) // 3]
)
def test_an_int_overflows_where_numpys_type_wraps(function, dtype):
    x = np.array(X, dtype)
    with np.errstate(over="ignore"):
        assert result_of(function, x, 1, dtype) == function(x, x[0], 1)
    with pytest.raises(weft.KernelError, match="OverflowError"):
        result_of(function, x, 0, dtype)


def test_a_negative_int_does_not_become_the_uint64_beside_it():
    with pytest.raises(weft.KernelError, match="OverflowError"):
        result_of(lambda x, m, c: (m - 9 + x[0]) // 2, np.uint64(X), 0, np.uint64)


@pytest.mark.parametrize("dtype", [np.uint64, np.int64])
def test_collectives_and_atomics_take_it(dtype):
    @weft.kernel
    def reduce(it, x, out):
        total = 0
        for each in x[: it.local_id()]:
            total += each
        weft.atomic_add(out, 0, total)
        weft.atomic_max(out, 1, total - 1)
        out[2] = it.group_reduce(total, lambda a, b: a + b) + it.group_broadcast(total, 1)

    out = weft.zeros(3, dtype)
    weft.launch(weft.Grid(groups=1, group_size=4), reduce, weft.asarray([1, 2, 3], dtype), out)
    assert out.tolist() == [10, 5, 11]


PRINTS = """
@weft.kernel
def show(i, x, c):
    print((x[0] if c else 3) - 9)

for c in 0, 1:
    weft.for_each(1, show, weft.ones(1, np.uint64), c)
    weft.synchronize()
"""


def test_it_is_printed_with_its_sign(tmp_path):
    assert python(write(tmp_path, PRINTS)).stdout.split() == ["-6", str(2**64 - 8)]


@pytest.mark.parametrize(
    "dtype, function",
    [
        (np.uint64, lambda x, m, c: (m * 0x9E3779B97F4A7C15 + x[1]) >> 33),
        (np.uint64, lambda x, m, c: ((c + 3 & 255) * 0x9E3779B97F4A7C15 + x[1]) >> 33),
        (np.uint64, lambda x, m, c: ((3 << c + 63) ^ x[1]) >> 33),
        (np.int64, lambda x, m, c: ((c + 3) * 2**62 + x[1]) >> 33),
    ],
)
def test_a_python_int_that_numpy_would_refuse_is_not_wrapped(dtype, function):
    x = np.array(X, dtype)
    with pytest.raises(OverflowError):
        function(x, 3, 0)
    with pytest.raises(weft.KernelError, match="OverflowError"):
        result_of(function, x, 0, dtype)


def test_a_python_int_may_reach_the_top_bit_of_the_uint64_beside_it():
    check(lambda x, m, c: ((1 << c + 62) ^ x[1]) >> 33, np.uint64)
