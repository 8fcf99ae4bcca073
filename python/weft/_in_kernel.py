"""What kernels call. These only describe it: on the host all but `fence` raise `UsageError`."""

from collections.abc import Callable
from typing import Any, NoReturn, Protocol, TypeVar

from weft._core import UsageError, synchronize

_T = TypeVar("_T")
_Index = int | tuple[int, ...]


def _only_in_kernels(name: str) -> NoReturn:
    raise UsageError(f"weft: {name} can be called only inside a kernel.")


def atomic_add(array: Any, index: _Index, value: Any) -> Any:
    """Adds to `array[index]` in one step, and returns its old value. All atomics are relaxed."""
    _only_in_kernels("atomic_add")


def atomic_sub(array: Any, index: _Index, value: Any) -> Any:
    """Subtracts from `array[index]` in one step, and returns its old value."""
    _only_in_kernels("atomic_sub")


def atomic_min(array: Any, index: _Index, value: Any) -> Any:
    """Lowers `array[index]` to `value`, and returns its old value. A NaN is ignored."""
    _only_in_kernels("atomic_min")


def atomic_max(array: Any, index: _Index, value: Any) -> Any:
    """Raises `array[index]` to `value`, and returns its old value. A NaN is ignored."""
    _only_in_kernels("atomic_max")


def atomic_and(array: Any, index: _Index, value: Any) -> Any:
    """`array[index] &= value` in one step. Returns the old value."""
    _only_in_kernels("atomic_and")


def atomic_or(array: Any, index: _Index, value: Any) -> Any:
    """`array[index] |= value` in one step. Returns the old value."""
    _only_in_kernels("atomic_or")


def atomic_xor(array: Any, index: _Index, value: Any) -> Any:
    """`array[index] ^= value` in one step. Returns the old value."""
    _only_in_kernels("atomic_xor")


def atomic_exchange(array: Any, index: _Index, value: Any) -> Any:
    """Stores `value`, and returns what was there."""
    _only_in_kernels("atomic_exchange")


def atomic_compare_exchange(array: Any, index: _Index, expected: Any, desired: Any) -> Any:
    """Stores `desired` if `array[index]` has the bits of `expected`. Returns the old value."""
    _only_in_kernels("atomic_compare_exchange")


def fence() -> None:
    """Orders this item's accesses as every item on the device sees them.

    In a kernel it waits for no item. On the host it waits as `synchronize()` does.
    """
    synchronize()


def private_array(shape: _Index, dtype: Any) -> Any:
    """An uninitialised array for this item, until the function that makes it returns.

    The extents are literals, or global integers.
    """
    _only_in_kernels("private_array")


class Random:
    """One of 2**64 independent sequences for a seed, as in C++. `dtype` is float64 by default."""

    def __init__(self, seed: int, index: int) -> None:
        _only_in_kernels("Random")

    def bits(self) -> Any:
        """The next 32 bits, as a `uint32`."""
        _only_in_kernels("Random.bits")

    def uniform(self, dtype: Any = None) -> Any:
        """In [0, 1)."""
        _only_in_kernels("Random.uniform")

    def normal(self, dtype: Any = None) -> Any:
        """With mean 0 and variance 1."""
        _only_in_kernels("Random.normal")


class Subgroup(Protocol):
    """Neighbouring items that exchange values directly. All must make the same calls."""

    def size(self) -> int:
        """Its number of items."""

    def lane(self) -> int:
        """This item's place in it."""

    def id(self) -> int:
        """Its place in the group."""

    def count(self) -> int:
        """The subgroups in a group."""

    def barrier(self) -> None:
        """Waits for its items, and makes their writes visible to each other."""

    def shuffle(self, value: _T, lane: int) -> _T:
        """The `value` of `lane`, or this item's own if there is no such lane."""

    def shuffle_xor(self, value: _T, mask: int) -> _T:
        """The `value` of the lane whose number differs in the bits of `mask`."""

    def shuffle_up(self, value: _T, by: int) -> _T:
        """The `value` of the lane `by` below this one."""

    def shuffle_down(self, value: _T, by: int) -> _T:
        """The `value` of the lane `by` above this one."""

    def ballot(self, predicate: bool) -> int:
        """A bit for each lane whose `predicate` holds."""

    def any(self, predicate: bool) -> bool:
        """Whether it holds in some lane."""

    def all(self, predicate: bool) -> bool:
        """Whether it holds in every lane."""

    def reduce(self, value: _T, op: Callable[[_T, _T], _T]) -> _T:
        """Combines the lanes' values in order."""

    def inclusive_scan(self, value: _T, op: Callable[[_T, _T], _T]) -> _T:
        """Combines the values up to and including this lane's."""


class Item(Protocol):
    """The first argument of a kernel that `launch` runs.

    Without `dim`, positions count in row-major order. Every item of a group must reach the same
    barriers and collectives.
    """

    def local_id(self, dim: int | None = None) -> int:
        """Its place in its group."""

    def group_id(self, dim: int | None = None) -> int:
        """Its group's place in the grid."""

    def global_id(self, dim: int | None = None) -> int:
        """Its place in the grid. Only a grid of one dimension needs no `dim`."""

    def group_size(self, dim: int | None = None) -> int:
        """The items in a group."""

    def group_count(self, dim: int | None = None) -> int:
        """The groups in the grid."""

    def global_size(self, dim: int | None = None) -> int:
        """The items in the grid."""

    def local(self, shape: _Index, dtype: Any) -> Any:
        """An uninitialised array that the group shares. Its shape is made of constants and of the
        group's size."""

    def dynamic_local(self, shape: _Index, dtype: Any) -> Any:
        """The start of the group's `Grid.local_bytes`, as an array of any shape that fits."""

    def barrier(self) -> None:
        """Waits for the group's items, and makes their writes visible to each other."""

    def subgroup(self) -> Subgroup:
        """Its subgroup: a warp, on NVIDIA."""

    def group_reduce(self, value: _T, op: Callable[[_T, _T], _T]) -> _T:
        """Combines the items' values in order, with an `op` such as `operator.add` or `max`."""

    def group_inclusive_scan(self, value: _T, op: Callable[[_T, _T], _T]) -> _T:
        """Combines the values up to and including this item's."""

    def group_exclusive_scan(self, value: _T, init: _T, op: Callable[[_T, _T], _T]) -> _T:
        """Combines `init` and the values before this item's."""

    def group_broadcast(self, value: _T, source: int) -> _T:
        """The `value` of the item whose `local_id()` is `source`."""
