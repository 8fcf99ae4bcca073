"""Operations on whole rows that need no allocation: assignment, and reductions."""

import operator
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic, overload, overload_method

from weft._numba.arrays import Array, View, check_store, product, selected, size_of
from weft._numba.refusals import refuse
from weft._numba.target import NAME, WORD


@intrinsic(target=NAME)
def direction(typing: Any, to: Any, source: Any) -> Any:
    """1 or -1, for the order in which to copy a vector, or 0 if either could overwrite it."""

    def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        starts, ends, steps = [], [], []
        for view in map(View.of, [builder] * 2, sig.args, args):
            size = WORD(size_of(view.kind.element))
            steps.append(product(builder, [view.strides[0], size]))
            reach = product(builder, [builder.sub(view.shape[0], WORD(1)), steps[-1]])
            falls = builder.icmp_signed("<", reach, WORD(0))
            starts.append(builder.gep(view.data, [builder.select(falls, reach, WORD(0))]))
            ends.append(
                builder.gep(view.data, [builder.add(builder.select(falls, WORD(0), reach), size)])
            )
        meet = builder.and_(
            *(builder.icmp_unsigned("<", *each) for each in zip(starts, ends[::-1]))
        )
        is_shift = builder.icmp_signed("==", *steps)
        is_ahead = builder.xor(builder.icmp_unsigned(">", *starts), falls)
        order = builder.select(is_shift, builder.select(is_ahead, WORD(-1), WORD(1)), WORD(0))
        has_one_size = size_of(to.element) == size_of(source.element)
        return builder.select(meet, order if has_one_size else WORD(0), WORD(1))

    return types.int64(to, source), lower


def fill(array: Any, index: Any, value: Any) -> None:
    part = array[index]
    for k in range(len(part)):
        part[k] = value


def copy(array: Any, index: Any, value: Any) -> None:
    row = array[index]
    if len(row) != len(value):
        raise ValueError("the rows have different lengths")
    order = direction(row, value)
    if order == 0 and len(row) > 1:
        raise ValueError("the rows may overlap, so copy one to a private array first")
    for turn in range(len(row)):
        k = turn if order > 0 else len(row) - 1 - turn
        row[k] = value[k]


@overload(operator.setitem, target=NAME, strict=False)
def choose_assignment(array: Any, index: Any, value: Any) -> Any:
    if not (isinstance(array, Array) and isinstance(part := selected(array, index), Array)):
        return None
    is_row = isinstance(value, Array)
    if is_row and not part.ndim == value.ndim == 1:
        refuse(f"it assigns a {value} to a {part}, but only vectors are copied. Write a loop")
    check_store(part.part(0), types.Tuple(()), value.number if is_row else value)
    return copy if is_row else fill


def total_type(array: Array) -> Any:
    """As in NumPy, integers have 64 bits."""
    if isinstance(array.number, (types.Float, types.Complex)):
        return getattr(np, array.number.name)
    return np.int64 if getattr(array.number, "signed", True) else np.uint64


@overload_method(Array, "sum", target=NAME, strict=False)
def choose_sum(array: Any) -> Any:
    wide = total_type(array)

    def of_vector(array: Any) -> Any:
        total = wide(0)
        for element in array:
            total += wide(element)
        return total

    def of_rows(array: Any) -> Any:
        total = wide(0)
        for row in array:
            total += row.sum()
        return total

    return of_rows if array.ndim > 1 else of_vector


@overload_method(Array, "mean", target=NAME, strict=False)
def choose_mean(array: Any) -> Any:
    if array.number == types.float32:
        return lambda array: array.sum() / np.float32(array.size)
    if isinstance(array.number, (types.Float, types.Complex)):
        return lambda array: array.sum() / array.size

    if array.ndim != 1:
        refuse(f"it takes the mean of a {array}, but of integers that is for vectors")

    def of_integers(array: Any) -> Any:
        total = 0.0
        for element in array:
            total += element
        return total / len(array)

    return of_integers


def define_extreme(name: str, beats: Any) -> None:
    @overload_method(Array, name, target=NAME, strict=False)
    def choose(array: Any) -> Any:
        if array.ndim != 1 or isinstance(array.number, types.Complex):
            refuse(f"it takes the {name} of a {array}, but that is for vectors of real numbers")

        def extreme(array: Any) -> Any:
            if len(array) == 0:
                raise ValueError("an empty row has no least or greatest element")
            best = array[0]
            for element in array[1:]:
                if beats(element, best) or element != element:  # noqa: PLR0124
                    best = element
            return best

        return extreme


define_extreme("min", operator.lt)
define_extreme("max", operator.gt)
