"""How much of each integer a function uses. Overflow matters only where that is all of it."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from numba.core import ir, types

from weft import _in_kernel
from weft._numba.arrays import Array
from weft._numba.integers import kinds
from weft._numba.integers.results import (
    BITWISE,
    ROUNDINGS,
)
from weft._numba.integers.signatures import Operation
from weft._numba.integers.tuples import (
    members_of,
)

# A demand is a number of low bits, or one of these.
#: It serves only in indices, or is sure to be one. Too large for 64 bits, it is out of range anyway.
INDEX = 0.0
WHOLE = math.inf
#: All of a shift that goes into a `uint64`, and so may reach the top bit.
UNSIGNED = 64.5

#: The low bits of their results depend only on the low bits of their operands.
_MODULAR = ("add", "sub", "mul", "neg", "pos", "invert", *BITWISE, *ROUNDINGS)
#: Their results may be negative though no operand is.
SIGN_MAKERS = ("sub", "neg", "invert")
_ATOMICS = [each for name, each in vars(_in_kernel).items() if name.startswith("atomic_")]
_COMPARING_ATOMICS = (_in_kernel.atomic_min, _in_kernel.atomic_max)


def operands_of(expression: Any) -> list[Any]:
    if expression.op == "call":
        return [*expression.args, *([expression.vararg] if expression.vararg else [])]
    if expression.op == "getitem":
        return [expression.value, expression.index]
    return [expression.value] if expression.op == "unary" else [expression.lhs, expression.rhs]


def _stored(kind: Any) -> float:
    """An `int64` is meant to hold the number itself, and other integers to hold its low bits."""
    is_cut = isinstance(kind, types.Integer) and (kind.bitwidth < 64 or not kind.signed)
    return kind.bitwidth if is_cut else WHOLE


class Demands:
    """`declared` has the variables whose types the user gave, and which so keep their low bits."""

    def __init__(self, blocks: Any, typemap: Any, calltypes: Any, declared: set[str]) -> None:
        self.typemap, self.calltypes, self.declared = typemap, calltypes, declared
        steps = [step for block in blocks.values() for step in block.body]
        self.values: dict[str, list[Any]] = defaultdict(list)
        for step in steps:
            if isinstance(step, ir.Assign):
                self.values[step.target.name].append(step.value)
        self._bits = functools.cache(self._find_bits)
        self._exact_bits: dict[str, float] = {}
        self.counters = self._find_counters()
        self.indices = {name for block in blocks.values() for name in self._sure_indices(block)}
        self.demands: dict[str, float] = defaultdict(float)
        is_rising = True
        while is_rising:
            is_rising = False
            for step in reversed(steps):
                for variable, demand in self._uses(step):
                    if demand > self.demands[variable.name]:
                        self.demands[variable.name], is_rising = demand, True

    def on(self, name: str) -> float:
        kind = self.typemap[name]
        if not all(isinstance(x, (types.Integer, types.SliceType)) for x in members_of([kind])):
            return WHOLE
        if name in self.declared and isinstance(kind, types.Integer):
            return float(kind.bitwidth)
        return INDEX if name in self.indices else self.demands[name]

    def always_wraps(self, expression: Any) -> bool:
        """Whether it wraps, and NumPy would take all of its operands for the result's type."""
        operation = self.calltypes[expression]
        return operation.wraps and all(
            self._is_taken_for(each, operation.return_type) for each in operands_of(expression)
        )

    def sets_a_bit(self, expression: Any) -> bool:
        """Whether it is like `bits | 1 << k`, whose shift may reach the top bit and has no sign."""
        operation = self.calltypes[expression]
        if operation.name not in BITWISE or operation.return_type != kinds.STRONG_NATURAL:
            return False
        return all(
            kinds.fits(kind, False) or self._is_one_bit(each)
            for each, kind in zip(operands_of(expression), operation.args, strict=True)
        )

    def _is_one_bit(self, variable: Any) -> bool:
        source = self._operation(self._only_value(variable.name))
        if source is None or source.name != "lshift":
            return False
        return kinds.greatest(source.args[0]) == 1

    def _operation(self, value: Any) -> Operation | None:
        found = self.calltypes.get(value) if isinstance(value, ir.Expr) else None
        return found if isinstance(found, Operation) else None

    def _only_value(self, name: str) -> Any:
        values = self.values.get(name, [])
        if len(values) != 1 or name in self.declared:
            return None
        return self._only_value(values[0].name) if isinstance(values[0], ir.Var) else values[0]

    def _sure_indices(self, block: Any) -> Iterator[str]:
        """The variables that index an array before any test, or any other function, sees them."""
        ahead: set[str] = set()
        for step in reversed(block.body):
            value = step.value if isinstance(step, ir.Assign) else step
            form = value.op if isinstance(value, ir.Expr) else None
            if value is not step and step.target.name in ahead:
                if len(self.values[step.target.name]) == 1:
                    yield step.target.name
                ahead.remove(step.target.name)
                if form == "build_tuple":
                    ahead.update(each.name for each in value.items)
            if form == "getitem" and isinstance(self.typemap[value.value.name], Array):
                ahead.add(value.index.name)
            elif isinstance(step, ir.SetItem) and isinstance(self.typemap[step.target.name], Array):
                ahead.add(step.index.name)
            elif form == "call" and self._array_of_atomic(value):
                ahead.add(value.args[1].name)
            elif isinstance(step, ir.Print) or (form == "call" and not self._operation(value)):
                ahead.clear()

    def _is_taken_for(self, variable: Any, result: Any) -> bool:
        kind = self.typemap[variable.name]
        if kinds.is_integer(kind) and kinds.fits(kind, result.signed):
            return True
        # `1 << 63` is too large for a signed integer, but not for the uint64 that it goes into.
        source = self._operation(self._only_value(variable.name))
        if source is None or source.name != "lshift":
            return False
        return not (result.signed or kinds.may_be_negative(source.args[0]))

    def _uses(self, step: Any) -> Iterator[tuple[Any, float]]:
        if isinstance(step, (ir.SetItem, ir.StaticSetItem)):
            array = self.typemap[step.target.name]
            if isinstance(array, Array):
                if isinstance(step, ir.SetItem):
                    yield step.index, INDEX
                yield step.value, _stored(array.number)
                return
        if isinstance(step, ir.Assign):
            yield from self._uses_in(step.value, self.on(step.target.name))
        elif not isinstance(step, ir.Del):
            yield from ((each, WHOLE) for each in step.list_vars())

    def _uses_in(self, value: Any, demand: float) -> Iterator[tuple[Any, float]]:
        if isinstance(value, ir.Var):
            yield value, demand
        elif not isinstance(value, ir.Expr):
            return
        elif operation := self._operation(value):
            for place, operand in enumerate(operands_of(value)):
                yield operand, self._through(value, operation, place, demand)
        elif value.op in ("cast", "build_tuple"):
            yield from ((each, demand) for each in value.list_vars())
        elif value.op == "call" and (array := self._array_of_atomic(value)):
            compares = self.typemap[value.func.name].typing_key in _COMPARING_ATOMICS
            yield from ((x, WHOLE if compares else _stored(array.number)) for x in value.args[2:])
        elif value.op != "getitem" or not isinstance(self.typemap[value.value.name], Array):
            yield from ((each, WHOLE) for each in value.list_vars())

    def _array_of_atomic(self, call: Any) -> Any:
        function = getattr(self.typemap[call.func.name], "typing_key", None)
        is_atomic = any(function is each for each in _ATOMICS)
        return is_atomic and not (call.kws or call.vararg) and self.typemap[call.args[0].name]

    def _through(self, expression: Any, operation: Operation, place: int, demand: float) -> float:
        """The demand on one operand, given that on the result."""
        name, result = operation.name, operation.return_type
        is_spread = expression.op == "call" and expression.vararg
        if is_spread or not isinstance(result, types.Integer):
            return WHOLE
        if name == "astype":
            return min(demand, result.bitwidth) if result.bitwidth == 64 else result.bitwidth
        other = operation.args[place - 1]
        if name in BITWISE and demand == INDEX:
            demand = 64
        if name == "and" and self._is_mask(expression, 1 - place):
            other = kinds.UINT64
        if name == "and" and not kinds.may_be_negative(other):
            # Of two such operands, one must be what its type says.
            is_mask = place == 0 or not kinds.fits(operation.args[1], False)
            if is_mask or kinds.literal_of(other) is not None or not kinds.is_python(other):
                demand = min(demand, max(kinds.greatest(other).bit_length(), 1))
        if name == "rshift" and place == 0 and (count := kinds.literal_of(other)) is not None:
            return demand + count if demand != INDEX and 0 <= count <= 64 - demand else WHOLE
        is_modular = name in _MODULAR or (name in ("lshift", "pow") and place == 0)
        if not is_modular or (name == "round" and len(operation.args) == 2):
            return WHOLE
        is_bit = self.sets_a_bit(expression) and not kinds.fits(operation.args[place], False)
        # An `Either`'s sign is in its flags, which it has whatever the demand.
        wraps = operation.wraps and all(
            kinds.has_sign_flag(self.typemap[each.name]) or self._is_taken_for(each, result)
            for each in operands_of(expression)
        )
        if demand <= 64:
            return demand
        if not (is_bit or wraps):
            return WHOLE
        # It wraps, but NumPy refuses a Python int that is too large to take its type.
        kind = self.typemap[operands_of(expression)[place].name]
        is_shift = not (kinds.has_sign_flag(kind) or kinds.fits(kind, result.signed))
        return UNSIGNED if is_shift else WHOLE

    def _is_mask(self, expression: Any, place: int) -> bool:
        """Whether that operand of an `&` is an `Either` that is taken not to be negative."""
        args, name = self.calltypes[expression].args, operands_of(expression)[place].name
        is_either = kinds.has_sign_flag(args[place]) and kinds.fits(args[place - 1], True)
        return is_either and not self._is_given_a_sign(name, set())

    def trusted_mask(self, expression: Any) -> int | None:
        """The place of such an operand, if the other may have overflowed for want of a check."""
        operands = operands_of(expression)
        for place in range(2 if len(operands) == 2 else 0):
            other = operands[place - 1].name
            is_computed = self._only_value(other) is None or self._operation(
                self._only_value(other)
            )
            is_doubtful = is_computed and self.on(other) != WHOLE and self._bits(other) > 62
            if is_doubtful and self._is_mask(expression, place):
                return place
        return None

    def _is_given_a_sign(self, name: str, seen: set[str]) -> bool:
        """Whether a subtraction or the like, in this function, may make an `Either` negative."""
        if name in seen or not kinds.has_sign_flag(self.typemap[name]):
            return False
        seen.add(name)
        for value in self.values[name]:
            sources = [value] if isinstance(value, ir.Var) else []
            if operation := self._operation(value):
                if operation.name in SIGN_MAKERS:
                    return True
                sources = operands_of(value)
            if any(self._is_given_a_sign(each.name, seen) for each in sources):
                return True
        return False

    def _find_exact_bits(self, name: str) -> float:
        """As `_bits`, of only the values that do not wrap."""
        kind = self.typemap[name]
        if not isinstance(kind, kinds.Either):
            return 0 if kind in (kinds.INT64, kinds.UINT64) else self._bits(name)
        if name not in self._exact_bits:
            self._exact_bits[name] = WHOLE  # So it is if it depends on itself.
            self._exact_bits[name] = max(map(self._exact_bits_of, self.values[name]), default=WHOLE)
        return self._exact_bits[name]

    def _exact_bits_of(self, value: Any) -> float:
        if isinstance(value, ir.Var):
            return self._find_exact_bits(value.name)
        operation = self._operation(value)
        if not operation or operation.name not in ("add", "sub", "mul", "abs", "neg", "min", "max"):
            return WHOLE
        parts = [self._find_exact_bits(each.name) for each in operands_of(value)]
        if operation.return_type == kinds.EITHER_STRONG:
            return WHOLE
        return (
            sum(parts)
            if operation.name == "mul"
            else max(parts) + (operation.name in ("add", "sub"))
        )

    def _find_bits(self, name: str) -> float:
        """An exponent of two that its size is sure not to exceed."""
        kind = self.typemap[name]
        if not kinds.is_integer(kind):
            return WHOLE
        bits: float = abs(kinds.greatest(kind)).bit_length()
        value = self._only_value(name)
        if bits > 32 and (operation := self._operation(value)):
            parts = [self._bits(each.name) for each in operands_of(value)]
            if operation.name in ("add", "sub", "mul") and not operation.wraps:
                return sum(parts) if operation.name == "mul" else max(parts) + 1
            if operation.name in ("abs", "int", "min", "max"):
                return max(parts)
            if operation.name == "and" and not kinds.may_be_negative(operation.args[1]):
                return parts[1]
        return bits

    def _find_counters(self) -> set[str]:
        """Running sums of small terms, which would need more than 2**30 of them to overflow."""
        exact = (kinds.INT, kinds.STRONG_INT, kinds.EITHER_INT64, kinds.EITHER_UINT64)
        names = {name for name in self.values if self.typemap[name] in exact} - self.declared

        def is_kept(name: str, value: Any) -> bool:
            kind = self.typemap[name]

            def is_small(variable: Any) -> bool:
                is_alike = kinds.as_wrapping(self.typemap[variable.name]) == kinds.as_wrapping(kind)
                is_either = isinstance(kind, kinds.Either) and is_alike
                return (self._find_exact_bits if is_either else self._bits)(variable.name) <= 32

            def is_counter(variable: Any) -> bool:
                source = self.typemap[variable.name]
                return variable.name in names and (
                    source == kind or not isinstance(source, kinds.Either)
                )

            if isinstance(value, ir.Var):
                return is_counter(value) or is_small(value)
            operation = self._operation(value)
            if operation is None or operation.name not in ("add", "sub"):
                return getattr(value, "op", "") == "null"
            large = [each for each in operands_of(value) if not is_small(each)]
            return len(large) <= 1 and all(map(is_counter, large))

        while lost := {x for x in names if not all(is_kept(x, each) for each in self.values[x])}:
            names -= lost
        return names
