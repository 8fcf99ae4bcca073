"""Short kernels, each kind aimed at something that the compiler or the runtime assumes."""

import random

from chance import Maker
from expressions import ITEM, REALS, VECTORS, Typed
from kernels import Kernel
from pieces import expression, statement
from statements import Statements, Writers


class Short(Kernel):
    """Mostly straight, and with shallow expressions, so that it is vectorised."""

    sizes = (2, 7)
    private_arrays = sorting = 0.0

    def writers(self, level: int) -> Writers:
        return {
            self.store: 12,
            self.declare: 3,
            self.assign: 2,
            self.use_private_array: 6 * self.has_private_array,
            self.branch: self.budget > 0,
            self.loop: self.budget > 0,
        }

    def value(self, kind: str, level: int = ITEM, depth: int | None = None) -> str:
        return super().value(kind, level, self.pick([0, 1, 1]) if depth is None else depth)


class Aliasing(Short):
    """An item's own loads and stores, to places that only the run can tell apart."""

    is_straight = True
    element_types = (*VECTORS, *VECTORS, "Rgb", "Duo", "u32", "f32")
    computed_components = 0.25
    private_arrays = 0.25
    sorting = 0.1

    def leaf(self, level: int, depth: int) -> Typed:
        if level == ITEM and depth >= 0 and self.chance(0.65):
            return self.field(self.owned(self.pick(["w0", "w0", "w1", "r0", "r0", "w2", "r1"])))
        return super().leaf(level, depth)

    def arrays(self, roles: str) -> list[str]:
        return super().arrays(roles) if self.chance(0.3) else super().arrays(roles)[:1]


class Members(Short):
    """Bare moves among an element's members, which a vectoriser joins into wide accesses."""

    element_types = tuple(VECTORS)
    ranks = (1, 1, 1, 2)
    sizes = (3, 8)
    computed_components = 0.3

    def member(self, arrays: list[str]) -> str:
        count = VECTORS[self.types[0]][1]
        which = str(self.pick(range(count)))
        if self.chance(self.computed_components):
            which = f"u32({self.pick(['k0', 'k1', 'k4', 'k5'])}) % {count}"
        return f"{self.owned(self.pick(arrays)).text}.v[{which}]"

    def move(self) -> str:
        read, part = self.member(["w0", "w0", "r0"]), VECTORS[self.types[0]][0]
        value = self.pick([read, read, f"{read} / 2", str(self.random.randint(1, 9))])
        return statement(f"{self.member(['w0', 'w0', 'w0', 'w1'])} = {part}({value});")

    def note(self) -> str:
        return statement(f"total = total * 3 + i32({self.member(['w0', 'w0', 'r0'])});")

    def middle(self) -> list[str]:
        return [self.make(*[self.move] * 3, *[self.note] * 2) for _ in range(self.budget)]

    def end(self) -> list[str]:
        place, kind = self.field(self.owned("w2"))
        return [statement(f"{place} = {kind}(i32(total ^ total >> 16));")]


class HostTables(Short):
    """Indices with constant parts that lead out of their table, and into its neighbour."""

    arguments = "ArgumentsAndTables"
    styles = ("this", "this", "&", "*this", "=")
    sorting = 0.4

    def __init__(self, source: random.Random, like: tuple[str, int] | None = None) -> None:
        super().__init__(source, like)
        # With both, the analysis cannot rule out that a host address is followed, and says so.
        self.has_end_pointers = self.chance(0.5)

    def one_of_both(self, test: str) -> str:
        start = self.pick([0, 2] if self.has_end_pointers else [-2, -1])
        return f"(both.data() + {start})[int({test}) - {start}]"

    def leaf(self, level: int, depth: int) -> Typed:
        if depth < 0 or self.chance(0.7):
            return super().leaf(level, depth)
        table = self.pick(["", "", "tables->", "global_tables."]) + self.pick(
            ["low", "high", "last"]
        )
        bit = self.pick([1, 16, 64])
        k = f"(Index({self.integer('u32', level, -1)} % 128) | {bit})"
        index = self.pick([f"{k} - 1", f"{k} - {bit}", f"{k} + 32", f"{159 + bit} - {k}"])
        moved = [f"({table} - {bit})[{k}]", f"({table} - 1)[{k}]", f"({table} + 160)[-{k}]"]
        # A raw pointer that reaches either end of its object is taken for one to an array.
        if table == "tables->last" or not self.has_end_pointers:
            moved[-1] = f"({table} + 150)[-{k}]"
        moved *= table != "tables->low"
        return Typed(self.pick([f"{table}[{index}]"] * 4 + moved), "i32")


class Pointers(Short):
    """Elements that are reached through a pointer read from an array, or from another slice."""

    def __init__(self, source: random.Random, like: tuple[str, int] | None = None) -> None:
        super().__init__(source, like)
        # Each way to an element orders the kernel, and so could hide that another does not.
        self.ways = self.pick([["rows"], ["rows"], ["anchor"], ["rows", "anchor", "name"]])

    def owned(self, array: str) -> Typed:
        way = self.pick(self.ways)
        if array not in ("w0", "w1") or way == "name":
            return super().owned(array)
        if way == "anchor":
            return Typed(f"anchor.data()[hop + {self.offset()}]", self.types[0])
        row = self.pick(["1", "2", "2", "1 + k3", f"1 + ({self.indices[-1]} & 1)"])
        return Typed(f"rows({row})[{self.offset()}]", self.types[0])

    def offset(self) -> str:
        return " + ".join(f"{x} * w0.stride({dim})" for dim, x in enumerate(self.indices))

    def gather(self, level: int, depth: int) -> Typed:
        if "rows" not in self.ways or self.chance(0.3):
            return super().gather(level, depth)
        pointer, kind = f"rows(3 * ({self.integer('u32', level, -1)} & 1))", self.types[0]
        return self.field(Typed(f"load_or({pointer}, {kind}{{}})", kind), level)

    def store(self, level: int) -> str:
        return super().store(level) if "name" in self.ways else Statements.store(self, level)

    def guarded_store(self, level: int) -> str:
        name, row = self.name("p"), self.integer("u32", self.tested(level), 0)
        update = self.update(Typed(f"{name}[{self.offset()}]", self.types[0]))
        return statement(f"if (auto* {name} = rows({row} % 3)) {update}")

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.guarded_store: 3 * ("rows" in self.ways)}


class Idioms(Short):
    """What drivers recognise and rewrite: overflow tests, clamps, single bits, and so on."""

    element_types = ("u8", "u16", "u16", "u32", "u32", "i32", "u64", "Rgb", "U16x4")
    private_arrays = 0.3

    def usual_operations(self, kind: str, level: int, depth: int) -> list[Maker]:
        narrow = self.pick(["u8", "u16", "u32", "u32"])

        def x() -> str:
            return self.integer(narrow, level, depth)

        def wide() -> str:
            return self.integer("i64", level, depth)

        def extreme_of_three() -> str:
            extreme = f"{self.pick(['least', 'most'])}<{self.pick(['i32', 'i32', 'u32', 'i16'])}>"
            a, b, c = (self.pick([x(), f"0U - {x()}"]) for _ in range(3))
            return f"{extreme}({a}, {extreme}({b}, {c}))"

        idioms: list[Maker] = [
            extreme_of_three,
            lambda: f"mul_or<{narrow}>({x()}, {x()}, 5)",
            lambda: f"least<u64>(u64({x()}) * {x()}, {narrow}(-1))",
            lambda: f"u64({x()}) * {x()} >> {narrow[1:]} != 0",
            lambda: f"product_wraps({x()}, {x()})",
            lambda: f"least<u64>(u64({x()}) + {x()}, {narrow}(-1))",
            lambda: f"u64(most<i64>(i64({x()}) - {x()} - 1, 0)) * {x()} >> 20",
            lambda: f"add_or<i64>({wide()}, {wide()}, 5)",
            lambda: f"u64(-u8(u64({wide()}) * 33 + {x()} & 1)) * {x()}",
            lambda: f"u64(i64(i32({wide()}))) << 31 >> 20",
            lambda: f"i{narrow[1:]}(0U - {x()}) < i16({x()})",
            lambda: f"i16(0U - ({x()} << 15 | {x()} % 2)) < i16({x()})",
            lambda: f"i16(std::abs(i16({x()} << 15 | {x()} % 2))) >> 3",
            lambda: f"std::popcount({x()})",
            lambda: f"__builtin_bswap16({x()})",
            lambda: f"std::rotl({x()}, 8)",
        ]
        return super().usual_operations(kind, level, depth) + idioms * 3

    def guarded_load(self, level: int) -> str:
        """Its index is often far from any memory."""
        at, value = self.name("at"), self.integer("i64", self.tested(level), self.pick([0, 1]))
        element = self.field(Typed(f"g0({', '.join([at, *self.indices[1:]])})", self.types[0]))
        places = [(element.text, "g0.shape(0)")] * 3 + [(f"table[{at}]", "6")]
        places += [(f"primes[{at}]", "8")] + [(f"own[{at}]", "6")] * 2 * self.has_private_array
        place, count = self.pick(places)
        return statement(f"if (const u64 {at} = {value}; {at} < u64({count})) total += {place};")

    def uniform_chain(self, level: int) -> str:
        """Once it is unrolled, each link is a choice that every item makes alike."""
        value, step = self.name("chain"), self.name("step")
        return statement(
            f"{{ u32 {value} = 1; for (int {step} = 0; {step} < {self.pick([12, 30])}; ++{step}) "
            f"switch ((w0.stride(0) + {step}) % 6) {{ case 0: case 3: break; "
            f"default: {value} = {value} * 3 + 1; }} total += {value}; }}"
        )

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.guarded_load: 5, self.uniform_chain: 1}


class SignedZeros(Short):
    """Zeros of both signs, from memory, captures, `weft::constant` and literals."""

    is_straight = True
    styles = ("=", "constant", "constant")

    def choice_of_zero(self, value: str) -> str:
        """A minimum or maximum with a literal zero, written out, and perhaps of another width."""
        kind, result = self.pick(REALS), self.pick(REALS)
        zeros = ["0.0", "-0.0"]
        test = f"v {self.pick(['<', '<=', '>', '>='])} {kind}({self.pick(zeros)})"
        arms = [f"{result}(v)", f"{result}({self.pick(zeros)})"][:: self.pick([1, -1])]
        # In a lambda, the host's compiler would optimise it.
        return f"({{ const {kind} v = {value}; {test} ? {arms[0]} : {arms[1]}; }})"

    def zero(self, kind: str, depth: int) -> str:
        def x() -> str:
            return self.zero(kind, depth - 1)

        if depth == 0:
            sign = f"({self.condition(ITEM, 0)} ? {kind}(1) : {kind}(-1))"
            text = self.pick(["f64(zero)", "f64(zero)", "-f64(zero)", "0.0", "-0.0", f"{sign} * 0"])
            text = self.pick([text] * 3 + [f"std::copysign({kind}(0), {self.real(kind, ITEM, 0)})"])
        else:
            text = self.make(
                lambda: f"Side::fmin({x()}, {x()})",
                lambda: f"Side::fmax({x()}, {x()})",
                lambda: f"Side::{self.pick(['fmin', 'fmax'])}({x()}, {x()})",
                lambda: f"std::{self.pick(['min', 'max'])}({x()}, {x()})",
                lambda: self.choice_of_zero(x()),
                lambda: self.choice_of_zero(self.choice_of_zero(x())),
                lambda: f"{x()} {self.pick('+-*')} {x()}",
                lambda: f"-{x()}",
            )
        return expression("zero" + kind, f"{kind}({text})", f"{kind}(0)")

    def note_sign(self, level: int) -> str:
        zero = self.zero(self.pick(REALS), self.pick([1, 1, 2]))
        return statement(f"total = total * 2 + std::signbit({zero});")

    def writers(self, level: int) -> Writers:
        return {self.note_sign: 5, self.store: 1}
