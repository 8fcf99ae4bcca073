"""The usual arithmetic leaves no check in a kernel, which so stays as fast as in C++."""

from programs import python, write

KERNELS = """
def flat(i, x, k, n):
    if 2 * i + 1 < n * n:
        k[i] = (i + 1) * n + (i - 1) % n + min(i + 1, len(x) - 1)

def window(i, x, k, n):
    for a in range(-n, n + 1):
        for b in range(-n, n + 1):
            if 0 <= i + a < len(x) and 0 <= i + b < len(x):
                x[i] += k[i + a] * k[i + b]

def counted(i, x, k, n):
    total = 0
    for each in k:
        total += each
    x[i] += total

def doubling(i, x, k, n):
    d = 1
    while d < n:
        d *= 2
    x[i] = d

def hashed(i, x, k, n):
    k[i] = (k[i] * 6364136223846793005 + n) >> 32

def interpolated(i, x, k, n):
    cell = int(x[i])
    x[i] = (x[i] - cell) * k[cell] + k[cell + 1]

def periodic(i, x, k, n):
    x[i] -= 2.5 * round(x[i] / 2.5)
    k[i] = np.uint8(x[i])

def converted(i, x, k, n):
    low, high, total = 0, len(x), 0
    while low < high:
        middle = (np.int64(low) + high) // 2
        low, high = (middle + 1, high) if x[middle] < 1 else (low, middle)
        total += np.int64(k[middle]) * k[i]
    x[i] = total + min(np.int64(x[i]), n)

def summed(i, x, k, n):
    signed, unsigned, some, h = 0, 0, 0, 1
    for each in k:
        signed += np.int64(each)
        unsigned += np.uint64(each)
        some += max(np.int64(each), 0) + (np.int64(each) if each > n else 1)
        h = h * 31 + np.uint64(each)
    h ^= h >> 33
    x[i] = (signed - 1) / (unsigned + 1) + some + h % 7

def unbounded(i, x, k, n):
    x[i] = i * n * n * n

proved = flat, window, counted, doubling, hashed, interpolated, periodic, converted, summed
for kernel in *proved, unbounded:
    weft.for_each(1, weft.kernel(kernel), weft.zeros(4), weft.zeros(4, np.int32), 2)
weft.synchronize()
"""


def test_only_what_can_overflow_can_fail(tmp_path):
    python(write(tmp_path, KERNELS), WEFT_DUMP=str(tmp_path / "dump"))
    folders = list(tmp_path.glob("dump/*/analysis-1"))
    failing = [each.parent.name for each in folders if any(each.glob("*-lower_failures.ll"))]
    assert len(folders) == 10 and [name.split("-")[0] for name in failing] == ["unbounded"]
