"""Kernels that are aimed at the loop transformations."""

import random

from expressions import ITEM, REALS, Typed, Variable
from kernels import Kernel
from pieces import clause, statement
from statements import Writers

WORDS = ("u32", "i32", "u64", "i64")


class Nest(Kernel):
    """Its box is near a cube, with a rim of two, and its arrays may have different orders."""

    is_straight = True
    private_arrays = sorting = 0.0
    element_types = (*REALS * 2, *WORDS, "u16")
    ranks: tuple[int, ...] = (2, 3, 3)

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.form = "nest"

    def store_result(self, value: str, kind: str) -> str:
        array = self.pick(["w0", "w0", "w2"])
        place, wanted = self.owned(array)
        if kind in REALS:
            value = f"i64({value} * 64)"
        if wanted in REALS:
            return statement(f"{place} = {wanted}(i32({value}) % 4096) + {wanted}(0.5);")
        earlier = self.pick(["", f" + u64({place})"])
        return statement(f"{place} = {wanted}(u64({value}){earlier});")

    def end(self) -> list[str]:
        return []


class Stencil(Nest):
    def on_device(self, body: str) -> str:
        """Some get a fourth dimension, along which only one index does anything."""
        if self.rank != 3 or not self.chance(0.3):
            return super().on_device(body)
        place, indices = self.pick(range(4)), [f"at{dim}" for dim in range(4)]
        parameters = ", ".join(f"Index {index}" for index in indices)
        extra = indices.pop(place)
        call = f"if ({extra} == 0) body({', '.join(indices)});"
        wrapped = f"[body = {body}]({parameters}) {{ {call} }}"
        return f"weft::for_each(stream, domain.widened({place}), {wrapped}, {self.options()});"

    def neighbour(self, array: str, along: int) -> str:
        shifts = [self.pick([0, 0, 0, 1, -1]) for _ in self.indices]
        shifts[0] = along
        where = [f"{it} + {by}" for it, by in zip(self.indices, shifts)]
        if self.rank == 2 and self.chance(0.3):  # A periodic boundary.
            period = self.pick([f"% ({array}.shape(1) - 3)", "& 3"])
            where[1] = f"({where[1]}) {period}"
        return f"{array}({', '.join(where)})"

    def middle(self) -> list[str]:
        array = self.pick(["g0", "g0", "g1"])
        kind = self.elements[array] if self.elements[array] in REALS else "u64"
        centre = f"{array}({', '.join(self.indices)})"
        below = f"{array}({', '.join([f'{self.indices[0]} - 1', *self.indices[1:]])})"
        points = [centre, below]
        points += [
            self.neighbour(array, self.pick(range(-2, 3))) for _ in range(self.pick([0, 5, 9]))
        ]
        points += [self.owned("r0").text] * (kind == "u64" and self.types[0] not in REALS)
        lines = [clause(f"{kind} sum = 1;")]
        lines += [statement(f"sum += {kind}({it}) * {self.pick([1, 2, 3])};") for it in points]
        return lines + [self.store_result("sum", kind) for _ in range(self.pick([1, 1, 2]))]


class InnerLoops(Nest):
    """Products and sums along rows. Sums that may be reordered are exact in any order."""

    ranks = (1, 1, 1, 2, 2, 3)

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.has_loops = True
        self.reassociates = self.chance(0.5)

    def options(self) -> str:
        reassociate = str(self.reassociates).lower()
        return f"{{.group_size = domain.options.group_size, .reassociate = {reassociate}}}"

    def row(self) -> tuple[list[str], str, list[Typed]]:
        """What comes before the loop, its count, and what iteration `n` reads."""
        if self.rank > 1:
            *outer, row, column = self.indices
            count = f"least(g0.shape({self.rank - 2}), g0.shape({self.rank - 1}))"
            first = f"g0({', '.join([*outer, row, 'n'])})"
            second = f"g1({', '.join([*outer, 'n', column])})"
            return [], count, [Typed(first, self.types[0]), Typed(second, self.types[1])]
        most, start = self.name("most"), self.name("start")
        room = f"(g0.shape(0) - {most})"
        where, count = f"i * {most} % {room}", most
        if self.chance(0.3):
            where, count = f"pick(i * 2654435761, {room})", f"pick(i * 40503 + k4, {most} + 1)"
        if self.chance(0.5):  # Only aligned rows are staged.
            where = f"({where}) / 16 * 16"
        length = f"17 + k1 % 150 * {self.pick([1, 3])}"
        before = [
            clause(f"const Index {most} = least<Index>({length}, g0.shape(0) / 2);"),
            clause(f"const Index {start} = {where};"),
        ]
        reads = [Typed(f"g0({start} + n)", self.types[0]), Typed("g1(n)", self.types[1])]
        return before, count, reads

    def accumulate(self, name: str, kind: str, reads: list[Typed]) -> str:
        a, b = (f"i32({it.text} * 16)" if it.type in REALS else it.text for it in reads)
        if kind in REALS and not self.reassociates and self.chance(0.25):
            chain = f"{kind}(i8({a}))"  # Long enough to be interleaved.
            for _ in range(self.pick([24, 40])):
                chain = f"({chain} * {kind}(0.{self.pick([37, 61, 93])}) + {kind}(i8({b})))"
            return f"{name} += {chain};"
        if kind in REALS and not self.reassociates:
            return f"{name} += {kind}(i8({a})) * {kind}(0.37) * {kind}(i8({b}));"
        if kind in REALS:
            term = f"{kind}({a} & 15) * {kind}({b} & 7)"
            return self.pick(
                [f"{name} += {term};", f"{name} -= {term};", f"{name} = {term} + {name};"]
            )
        term = f"{kind}(u64({a}) {self.pick('*+^')} u64({b}))"
        updates = [f"most({name}, {term})", f"least({name}, {term})", f"{name} ^ {term}"]
        if kind.startswith("u"):
            updates += [f"{name} + {term}"] * 3 + [f"{name} * ({term} | 1)", f"{name} * 3 + {term}"]
        return f"{name} = {self.pick(updates)};"

    def reduction(self) -> list[str]:
        lines, count, reads = self.row()
        totals = [
            Typed(self.name("v"), self.pick(REALS + list(WORDS)))
            for _ in range(self.pick([1, 1, 2]))
        ]
        lines += [clause(f"{kind} {name} = {kind}(u8(i) & 7);") for name, kind in totals]
        self.variables += [Variable(name, kind, ITEM, is_assignable=True) for name, kind in totals]
        counter = self.pick(["Index", "Index", "int"])
        header = self.pick(
            [f"{counter} n = 0; n < {count}; ++n"] * 4
            + [f"{counter} n = 1; n < {count}; n += 2", f"{counter} n = {count} - 1; n >= 0; --n"]
        )
        body = "\n".join(statement(self.accumulate(*total, reads)) for total in totals)
        if len(totals) == 2 and self.chance(0.4):  # The first may not then be reordered.
            (seen, kind), (other, its_kind) = totals
            wide = its_kind.replace("i", "u")
            body = statement(f"{other} = {wide}({other}) + ({seen} < {kind}(77));") + "\n" + body
        return [*lines, statement(f"for ({header}) {{\n{body}\n}}")]

    def middle(self) -> list[str]:
        lines = [statement("if (i % 7 == 3) return;")] * self.chance(0.15)
        lines += [self.store_result("k0", "i32")] * self.chance(0.1)
        for _ in range(self.pick([1, 1, 1, 2])):
            lines += self.reduction()
        totals = [it for it in self.variables if it.name.startswith("v")]
        return lines + [self.store_result(it.name, it.type) for it in totals]


class Tallies(Kernel):
    """It writes only by atomics whose order does not show, to few cells and to many."""

    element_types = (*WORDS, *WORDS, *REALS)
    sizes = (2, 10)
    loop_weight = 2

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.form = self.pick(["loop", "loop", "nest", "shifted_loop"])
        # w0 and w1 may be one array.
        first, second = (self.choose_operations(kind) for kind in self.types)
        self.operations = {"w0": first, "w1": first, "w2": second}

    def choose_operations(self, kind: str) -> list[str]:
        choices = [["min"], ["max"]]
        return self.pick(
            choices + [["add"], ["add", "sub"], ["and"], ["or"], ["xor"]] * (kind in WORDS)
        )

    def owned(self, array: str) -> Typed:
        """Only g is read, since r may be w."""
        return super().owned("g0" if array in ("w0", "w1", "r0", "g0") else "g1")

    def words(self) -> list[str]:
        return ["total"]

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.store: 8}

    def store(self, level: int) -> str:
        array = self.pick(self.operations)
        where = []
        for dim in range(self.rank):
            extent = f"{array}.shape({dim})"
            reach = self.pick([extent, f"least<Index>({extent}, 5)", "1"])
            where.append(f"pick({self.integer('u32', ITEM, 1)}, {reach})")
        kind = self.elements[array]
        value = f"tame({self.value(kind)})" if kind in REALS else self.value(kind)
        operation = self.pick(self.operations[array])
        return statement(f"Side::atomic_{operation}({array}({', '.join(where)}), {value});")

    def end(self) -> list[str]:
        return [self.store(ITEM)]
