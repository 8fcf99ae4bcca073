"""`x[key]` and `x[key] = value`, by NumPy's rules."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from weft import _core, _ops
from weft._arguments import MAX_RANK, Array, Operand
from weft._dtypes import BOOL, INT64, KINDS, WEAK, element_bytes
from weft._elementwise import where
from weft._scalars import as_array, as_scalar
from weft._statistics import max as greatest
from weft._statistics import min as least
from weft._transfer import (
    allocate,
    array_of,
    check_keeps_parts,
    converted,
    copied,
    from_host,
    is_foreign,
)
from weft._views import broadcast, permute_dims, reshape, reshaped_view, view


class _Pick(NamedTuple):
    """An array in a key: integers for one axis, or a mask for as many as it has."""

    index: Any  # On the host or on the device.
    axis: int  # In the array that is indexed, for errors.
    axes: range  # In the view that the rest of the key makes.


class _Selection(NamedTuple):
    view: Array
    picks: list[_Pick]
    place: int  # Of the picks' dimensions, among the result's.


def _is_mask(index: Any) -> bool:
    return bool(index._type == BOOL if isinstance(index, Array) else index.dtype.kind == "b")


def _entry_of(entry: Any, x: Array) -> Any:
    """Returns an integer, a slice, `None`, `...`, or an array of integers or booleans."""
    if entry is None or entry is Ellipsis or type(entry) in (int, slice):
        return entry
    if isinstance(entry, Array) and entry._is_scalar and KINDS[entry._type] in "iu":
        return operator.index(entry)
    if isinstance(entry, Array) or is_foreign(entry):
        entry = array_of(entry, "the index", x.device)
        kind = KINDS[entry._type]
    elif hasattr(entry, "__index__") and not isinstance(entry, bool | np.bool | np.ndarray):
        return operator.index(entry)
    else:
        is_list = isinstance(entry, list | tuple | range)
        entry = np.asarray(entry)
        entry = entry.astype(np.int64) if is_list and entry.size == 0 else entry
        kind = entry.dtype.kind
    if kind not in "biu":
        raise IndexError(
            "an index must be an integer, a slice, None, ..., or an array of integers or booleans, "
            f"but this one is of {entry.dtype}"
        )
    return entry


def _axes_taken(entry: Any) -> int:
    if type(entry) in (int, slice):
        return 1
    return 0 if entry is None or entry is Ellipsis else entry.ndim if _is_mask(entry) else 1


def _check_index(index: int, axis: int, extent: int) -> None:
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")


def _select(x: Array, key: object) -> _Selection:
    """Applies all of the key but its arrays."""
    extents, steps = x.shape, x._strides
    if type(key) is int and extents:  # The commonest key, in half the time.
        _check_index(key, 0, extents[0])
        return _Selection(view(x, extents[1:], steps[1:], key % extents[0] * steps[0]), [], 0)
    entries = [_entry_of(entry, x) for entry in (key if isinstance(key, tuple) else (key,))]
    spare = x.ndim - sum(map(_axes_taken, entries))
    ellipses = sum(entry is Ellipsis for entry in entries)
    if spare < 0:
        raise IndexError(f"the index has {x.ndim - spare} dimensions, but the array has {x.ndim}")
    if ellipses > 1:
        raise IndexError("an index may have only one ellipsis")

    shape: list[int] = []
    strides: list[int] = []
    picks, advanced = [], []
    axis = offset = 0
    for number, entry in enumerate(entries if ellipses else [*entries, Ellipsis]):
        count = spare if entry is Ellipsis else _axes_taken(entry)
        first = len(shape)
        if type(entry) is int:
            _check_index(entry, axis, extents[axis])
            offset += entry % extents[axis] * steps[axis]
            advanced.append(number)
        elif type(entry) is slice:
            kept = range(extents[axis])[entry]
            offset += kept.start * steps[axis]
            shape.append(len(kept))
            strides.append(steps[axis] * (kept.step if len(kept) > 1 else 1))
        else:
            is_new = count == 0 and entry is not Ellipsis
            shape += [1] if is_new else extents[axis : axis + count]
            strides += [0] if is_new else steps[axis : axis + count]
            if entry is not None and entry is not Ellipsis:
                picks.append(_Pick(entry, axis, range(first, len(shape))))
                advanced.append(number)
        axis += count
    is_adjacent = bool(picks) and advanced[-1] - advanced[0] < len(advanced)
    return _Selection(
        view(x, shape, strides, offset), picks, picks[0].axes[0] if is_adjacent else 0
    )


def _check_mask(pick: _Pick, extents: tuple[int, ...]) -> None:
    # A mask's extent of 0 goes with any, and selects nothing.
    if any(n not in (0, m) for n, m in zip(pick.index.shape or (1,), extents, strict=True)):
        raise IndexError(
            f"the mask has the shape {pick.index.shape}, but the array has {extents} "
            f"from axis {pick.axis} on"
        )


def _positions(pick: _Pick, extents: tuple[int, ...]) -> Any:
    """Returns what is picked as checked `int64`s, in the flattened axes, none of them negative."""
    index = pick.index
    on_device = isinstance(index, Array)
    if _is_mask(index):
        _check_mask(pick, extents)
        return _ops.nonzero(reshape(index, -1)) if on_device else np.flatnonzero(index)
    low = 0
    if index.size > 0:
        # This waits, so that a bad index is an IndexError here, before anything is written.
        ends = (least(index), greatest(index)) if on_device else (index.min(), index.max())
        low, high = map(int, ends)
        _check_index(low, pick.axis, extents[0])
        _check_index(high, pick.axis, extents[0])
    index = converted(index, INT64) if on_device else index.astype(np.int64)
    if low >= 0:
        return index
    return where(index < 0, index + extents[0], index) if on_device else index % extents[0]


class _Gathering:
    """A selection as one array of indices, along one axis."""

    def __init__(self, selection: _Selection) -> None:
        x, picks, self.axis = selection
        picked = [axis for pick in picks for axis in pick.axes]
        others = [axis for axis in range(x.ndim) if axis not in picked]
        self.view = permute_dims(x, others[: self.axis] + picked + others[self.axis :])
        before = self.view.shape[: self.axis]
        after = self.view.shape[self.axis + len(picked) :]

        extents = [x.shape[pick.axes.start : pick.axes.stop] for pick in picks]
        positions = [_positions(*pair) for pair in zip(picks, extents, strict=True)]
        try:
            common = np.broadcast_shapes(*(each.shape for each in positions))
        except ValueError:
            shapes = ", ".join(str(each.shape) for each in positions)
            raise IndexError(
                f"indices of the shapes {shapes} cannot be broadcast together"
            ) from None
        flat = positions[0]
        for position, extent in zip(positions[1:], extents[1:], strict=True):
            flat = flat * math.prod(extent) + position
        self.indices = reshape(array_of(flat, "the index", x.device), -1)
        self.may_repeat = not all(_is_mask(pick.index) for pick in picks)

        self.shape = (*before, *common, *after)
        self.source_shape = (*before, math.prod(x.shape[axis] for axis in picked), *after)
        self.flat_shape = (*before, self.indices.size, *after)
        if len(self.shape) > MAX_RANK:
            raise IndexError(f"the index gives {len(self.shape)} dimensions, of at most {MAX_RANK}")


def get_item(x: Array, key: object) -> Array:
    """Returns a view, or a copy if the key holds an array, or a scalar."""
    selection = _select(copied(x) if x._is_scalar else x, key)
    result = selection.view
    if selection.picks:
        plan = _Gathering(selection)
        result = allocate(plan.flat_shape, x._type, x.device)
        _ops.gather(reshape(plan.view, plan.source_shape), plan.axis, plan.indices, result)
        result = reshape(result, plan.shape)
    if result.ndim or any(each is Ellipsis for each in (key if isinstance(key, tuple) else (key,))):
        return result
    # NumPy's scalar is a copy too, which `x[0], x[1] = x[1], x[0]` relies on.
    return as_scalar(result if selection.picks else copied(result))


def flat_positions(x: Array, key: object) -> Array:
    """Returns where each element of `x[key]` is in the flattened array."""
    positions = from_host(0, INT64, x.device, "the index")
    for axis, extent in enumerate(x.shape):
        line = allocate((extent,), INT64, x.device)
        step = math.prod(x.shape[axis + 1 :])
        _ops.ramp(element_bytes(0, INT64), element_bytes(step, INT64), line)
        offsets = line._view(
            0, INT64, x.shape, [int(each == axis) for each in range(x.ndim)], False
        )
        positions = positions + get_item(offsets, key)
    return positions


def taken(x: Array, indices: Array, axis: int = 0) -> Array:
    """As `take`, for a vector of indices that need no check, and so no wait."""
    result = allocate((*x.shape[:axis], indices.size, *x.shape[axis + 1 :]), x._type, x.device)
    _ops.gather(x, axis, indices, result)
    return result


def _is_scalar(value: object) -> bool:
    return type(value) in WEAK or isinstance(value, np.integer | np.floating | np.bool)


def _source_for(target: Array, shape: tuple[int, ...], value: Operand, name: str) -> Array:
    """Returns what is assigned, on the target's device and in that shape."""
    if isinstance(value, Array) or is_foreign(value):
        source = array_of(value, name, target.device)
        check_keeps_parts(source._type, target._type, name)
    elif value is None or isinstance(value, str | bytes):
        raise TypeError(f"{name} must be a number or an array, but is {value!r}")
    else:
        source = from_host(value, target._type, target.device, name)
    extra = max(source.ndim - len(shape), 0)
    if extra and math.prod(source.shape[:extra]) == 1:
        source = reshape(source, source.shape[extra:])
    broadcast(source, shape, name)
    return source


def assign(target: Array, value: Operand, name: str) -> None:
    """Broadcasts and converts a value into all of `target`."""
    if _is_scalar(value):
        _core.fill(target, element_bytes(value, target._type))
    else:
        _ops.convert(_source_for(target, target.shape, value, name), target)


def set_item(x: Array, key: object, value: Operand) -> None:
    """Writes to what `x[key]` reads. Of equal indices, the last counts."""
    if not x.writeable:
        raise ValueError("the array that is assigned to is read-only")
    selection = _select(as_array(x), key)
    target, picks, _ = selection
    if not picks:
        return assign(target, value, "value")
    if len(picks) == 1 and _is_mask(picks[0].index) and _is_scalar(value):
        # This needs no count of the true elements, and so no wait.
        index, _, axes = picks[0]
        _check_mask(picks[0], target.shape[axes.start : axes.stop])
        if index.size == 0:
            return None
        mask = array_of(index, "the index", x.device)
        mask = reshape(mask, mask.shape + (1,) * (target.ndim - axes.stop))
        _ops.where(mask, x._type, element_bytes(value, x._type), target, target)
        return None

    plan = _Gathering(selection)
    values = converted(_source_for(x, plan.shape, value, "value"), x._type)
    values = reshape(broadcast(values, plan.shape, "value"), plan.flat_shape)
    direct = reshaped_view(plan.view, plan.source_shape)
    merged = reshape(plan.view, plan.source_shape) if direct is None else direct
    _ops.scatter(values, plan.axis, plan.indices, merged, plan.may_repeat)
    if direct is None:
        _ops.convert(reshape(merged, plan.view.shape), plan.view)
    return None
