"""Arrays inside kernels: a pointer, a shape and strides, as in C++."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, imputils, types
from numba.core.typing import templates
from numba.cpython import slicing
from numba.extending import models, register_model

from weft._numba.integers.arithmetic import Arithmetic
from weft._numba.integers.conversions import convert
from weft._numba.integers.either import number_of
from weft._numba.integers.kinds import as_numpy, has_sign_flag
from weft._numba.refusals import refuse
from weft._numba.target import BYTES, WORD, call, lowerings, typings

HALVES = ("float16", "bfloat16")


def number_type(dtype: str) -> Any:
    """What an element is, once it is loaded."""
    return types.float32 if dtype in HALVES else getattr(types, dtype.replace("bool", "boolean"))


def size_of(dtype: str) -> int:
    return 2 if dtype in HALVES else 1 if dtype == "bool" else int(number_type(dtype).bitwidth // 8)


class Array(types.IterableType):
    """`read_only` is the argument's name, if it cannot be written."""

    def __init__(self, element: str, ndim: int, wraps: bool = True, read_only: str = "") -> None:
        self.element, self.ndim, self.wraps, self.read_only = (element, ndim, wraps, read_only)
        self.number = number_type(element)
        super().__init__(f"{'read-only ' if read_only else ''}{ndim}-d array of {element}")

    @property
    def key(self) -> Any:
        return self.element, self.ndim, self.wraps, self.read_only

    def part(self, ndim: int) -> "Array":
        return Array(self.element, ndim, self.wraps, self.read_only)

    @property
    def iterator_type(self) -> "Rows":
        if self.ndim == 0:
            refuse("it loops over an array of no dimensions")
        return Rows(self)

    def unify(self, context: Any, other: Any) -> Any:
        if isinstance(other, Array) and self.key[:2] == other.key[:2]:
            read_only = max(self.read_only, other.read_only)
            return Array(self.element, self.ndim, self.wraps or other.wraps, read_only)
        return None

    def check_writable(self) -> None:
        if self.read_only:
            refuse(f"it writes to the argument `{self.read_only}`, which is read-only")


class Rows(types.SimpleIteratorType):
    def __init__(self, array: Array) -> None:
        self.array = array
        super().__init__(
            f"iter({array})",
            array.part(array.ndim - 1) if array.ndim > 1 else as_numpy(array.number),
        )

    @property
    def key(self) -> Any:
        return self.array


@register_model(Array)
class ArrayModel(models.StructModel):
    def __init__(self, manager: Any, array: Array) -> None:
        extents = types.UniTuple(types.int64, array.ndim)
        members = [("data", types.voidptr), ("shape", extents), ("strides", extents)]
        super().__init__(manager, array, members)


@register_model(Rows)
class RowsModel(models.StructModel):
    def __init__(self, manager: Any, rows: Rows) -> None:
        members = [("array", rows.array), ("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, rows, members)


class View:
    """The IR values of one array."""

    def __init__(self, kind: Array, data: Any, shape: list[Any], strides: list[Any]) -> None:
        self.kind, self.data, self.shape, self.strides = kind, data, shape, strides

    @staticmethod
    def of(builder: Any, kind: Array, value: Any) -> "View":
        shape, strides = (
            [builder.extract_value(value, [member, dim]) for dim in range(kind.ndim)]
            for member in (1, 2)
        )
        return View(kind, builder.extract_value(value, 0), shape, strides)

    @staticmethod
    def dense(builder: Any, kind: Array, data: Any, shape: list[Any]) -> "View":
        strides = [product(builder, shape[dim + 1 :]) for dim in range(kind.ndim)]
        return View(kind, data, shape, strides)

    def value(self, builder: Any) -> Any:
        extents = (cgutils.pack_array(builder, each, WORD) for each in (self.shape, self.strides))
        return cgutils.pack_struct(builder, [self.data, *extents])

    def at(self, context: Any, builder: Any, index_type: Any, index: Any) -> "View":
        """What an integer, a slice or a tuple of them selects."""
        kinds = parts_of(index_type)
        is_tuple = isinstance(index_type, types.BaseTuple)
        values = cgutils.unpack_tuple(builder, index, len(kinds)) if is_tuple else [index]
        size = WORD(size_of(self.kind.element))
        data, shape, strides, steps = self.data, [], [], []
        for kind, value, extent, stride in zip(kinds, values, self.shape, self.strides):
            if isinstance(kind, types.SliceType):
                cut = context.make_helper(builder, kind, value=value)
                slicing.guard_invalid_slice(context, builder, kind, cut)
                slicing.fix_slice(builder, cut, extent)
                data = builder.gep(data, [product(builder, [cut.start, stride, size])])
                shape.append(slicing.get_slice_length(builder, cut))
                strides.append(product(builder, [stride, cut.step]))
                continue
            number = number_of(context, builder, value, kind)
            value = number.bits
            if (kind.signed or has_sign_flag(kind)) and self.kind.wraps:
                is_negative = Arithmetic(context, builder, True).is_negative(number)
                value = builder.select(
                    is_negative, builder.add(value, extent, flags=["nsw"]), value
                )
            steps += [value, extent, stride]
        if steps:
            data = builder.call(stepper(builder.module, len(steps) // 3), [data, size, *steps])
        shape += self.shape[len(kinds) :]
        strides += self.strides[len(kinds) :]
        return View(self.kind.part(len(shape)), data, shape, strides)

    def pointer(self, context: Any, builder: Any) -> Any:
        stored = {"float16": ir.HalfType(), "bfloat16": ir.IntType(16)}.get(self.kind.element)
        stored = stored or context.get_data_type(self.kind.number)
        return builder.bitcast(self.data, stored.as_pointer())

    def load(self, context: Any, builder: Any) -> Any:
        pointer = self.pointer(context, builder)
        if self.kind.element == "float16":
            return builder.fpext(builder.load(pointer), ir.FloatType())
        if self.kind.element == "bfloat16":
            bits = builder.zext(builder.load(pointer), ir.IntType(32))
            return builder.bitcast(builder.shl(bits, bits.type(16)), ir.FloatType())
        return context.unpack_value(builder, self.kind.number, pointer)

    def store(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        pointer = self.pointer(context, builder)
        if self.kind.element == "float16":
            wide = kind if isinstance(kind, types.Float) else types.float32
            value = context.cast(builder, value, kind, wide)
            builder.store(builder.fptrunc(value, ir.HalfType()), pointer)
            return
        value = convert(context, builder, value, kind, self.kind.number)
        if self.kind.element == "bfloat16":
            builder.store(round_to_bfloat16(builder, value), pointer)
        else:
            context.pack_value(builder, self.kind.number, value, pointer)


def stepper(module: Any, rank: int) -> Any:
    """Takes a base, an element's size, and an index, an extent and a stride for each dimension.

    It is a function of its own, since `weft check` takes one function's steps to be one index.
    """
    name = f"weft.index.{rank}"
    if name not in module.globals:
        kind = ir.FunctionType(BYTES, [BYTES] + [WORD] * (1 + 3 * rank))
        function = ir.Function(module, kind, name)
        function.linkage = "linkonce_odr"
        builder = ir.IRBuilder(function.append_basic_block())
        data, size, *steps = function.args
        for first in range(0, len(steps), 3):
            data = call(builder, "weft_step", BYTES, data, *steps[first : first + 3], size)
        builder.ret(data)
    return module.globals[name]


def round_to_bfloat16(builder: Any, value: Any) -> Any:
    word = ir.IntType(32)
    bits = builder.bitcast(value, word)
    high = builder.lshr(bits, word(16))
    nearest = builder.add(bits, builder.add(word(0x7FFF), builder.and_(high, word(1))))
    rounded = builder.select(
        builder.fcmp_unordered("uno", value, value),
        builder.or_(high, word(0x40)),
        builder.lshr(nearest, word(16)),
    )
    return builder.trunc(rounded, ir.IntType(16))


def product(builder: Any, factors: Sequence[Any]) -> Any:
    return functools.reduce(lambda a, b: builder.mul(a, b, flags=["nsw"]), factors, WORD(1))


def parts_of(index: Any) -> list[Any]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


def selected(array: Array, index: Any) -> Any:
    """The type of `array[index]`."""
    parts = parts_of(index)
    for part in parts:
        if not isinstance(part, (types.Integer, types.SliceType)):
            refuse(f"it indexes an array with {part}, where only integers and slices will do")
    if len(parts) > array.ndim:
        refuse(f"it gives {len(parts)} indices to a {array}")
    left = array.ndim - sum(isinstance(part, types.Integer) for part in parts)
    return array.part(left) if left else as_numpy(array.number)


def check_store(array: Array, index: Any, value: Any) -> None:
    array.check_writable()
    if isinstance(selected(array, index), Array):
        refuse(f"it assigns to more than one element of a {array}. Write a loop")
    if isinstance(value, types.Optional):
        value = value.type  # To store a None fails when it runs.
    is_lost = isinstance(value, types.Complex) and not isinstance(array.number, types.Complex)
    if is_lost or not isinstance(value, (types.Number, types.Boolean)):
        refuse(f"it stores {value} in a {array}")


@typings.register_global(operator.getitem)
class GetItem(templates.AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return selected(*args)(*args) if isinstance(args[0], Array) else None


@typings.register_global(operator.setitem)
class SetItem(templates.AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        if not isinstance(args[0], Array) or isinstance(selected(*args[:2]), Array):
            return None
        check_store(*args)
        return types.none(*args)


@typings.register_global(len)
class Length(templates.AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        is_sized = len(args) == 1 and isinstance(args[0], Array) and args[0].ndim > 0
        return types.int64(*args) if is_sized else None


@typings.register_attr
class Attributes(templates.AttributeTemplate):
    key = Array

    def generic_resolve(self, array: Array, name: str) -> Any:
        return {
            "shape": types.UniTuple(types.int64, array.ndim),
            "size": types.int64,
            "ndim": types.int64,
            "dtype": types.DType(array.number),
            "T": array,
        }.get(name)


@lowerings.lower_getattr_generic(Array)
def get_attribute(context: Any, builder: Any, kind: Array, value: Any, name: str) -> Any:
    view = View.of(builder, kind, value)
    if name == "T":
        return View(kind, view.data, view.shape[::-1], view.strides[::-1]).value(builder)
    if name == "shape":
        return builder.extract_value(value, 1)
    if name == "dtype":
        return context.get_dummy_value()
    return WORD(kind.ndim) if name == "ndim" else product(builder, view.shape)


@lowerings.lower(operator.getitem, Array, types.Any)
def get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    part = View.of(builder, sig.args[0], args[0]).at(context, builder, sig.args[1], args[1])
    return part.value(builder) if part.shape else part.load(context, builder)


@lowerings.lower(operator.setitem, Array, types.Any, types.Any)
def set_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    cell = View.of(builder, sig.args[0], args[0]).at(context, builder, sig.args[1], args[1])
    cell.store(context, builder, sig.args[2], args[2])
    return context.get_dummy_value()


@lowerings.lower(len, Array)
def length(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return builder.extract_value(args[0], [1, 0])


@lowerings.lower(operator.is_, Array, Array)
def is_same_view(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """As in Numba, arrays are the same if they have the same elements in the same places."""
    if sig.args[0].key[:2] != sig.args[1].key[:2]:
        return cgutils.false_bit
    views = (View.of(builder, *each) for each in zip(sig.args, args))
    pairs = zip(*([view.data, *view.shape, *view.strides] for view in views))
    return functools.reduce(builder.and_, (builder.icmp_unsigned("==", *each) for each in pairs))


@lowerings.lower_cast(Array, Array)
def cast(context: Any, builder: Any, source: Array, to: Array, value: Any) -> Any:
    return value


@lowerings.lower("getiter", Array)
def start_rows(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return cgutils.pack_struct(builder, [args[0], cgutils.alloca_once_value(builder, WORD(0))])


@lowerings.lower("iternext", Rows)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def next_row(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    array, cursor = (builder.extract_value(args[0], member) for member in (0, 1))
    position = builder.load(cursor)
    has_more = builder.icmp_signed("<", position, builder.extract_value(array, [1, 0]))
    result.set_valid(has_more)
    with builder.if_then(has_more):
        row = sig.args[0].yield_type(sig.args[0].array, types.uint64)
        result.yield_(get_item(context, builder, row, [array, position]))
        builder.store(builder.add(position, WORD(1), flags=["nsw"]), cursor)
