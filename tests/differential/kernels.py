"""Kernels for `for_each` and `transform_reduce`, as C++ for both the device and the host."""

import random
import re

from expressions import COMMON, ITEM, REALS, STRUCTS, VECTORS, Typed, Variable
from pieces import clause, statement
from statements import Statements

MEMBERS = r"[wrgk]\d|kf|kd|cells|both|anchor|rows|low|high|last|tables?|zero|origin|hop"
RANKS = (1, 1, 1, 2, 2, 3)
# Under `optnone`, clang forgets -ffp-contract=off, in lambdas too. Only the device would then fuse.
UNFUSED = '_Pragma("clang fp contract(off)")'


def element(kind: str) -> str:
    part = VECTORS[kind][0] if kind in VECTORS else kind
    return f"{{sizeof({kind}), {f'sizeof({part})' if part in REALS else 0}}}"


class Kernel(Statements):
    """Its `source` defines `kernel`. A subclass changes the weights, or adds writers and leaves."""

    level = ITEM  # Of the body's own statements.
    arguments = "Arguments"
    element_types: tuple[str, ...] = (*COMMON, *REALS * 3, *STRUCTS)
    ranks: tuple[int, ...] = RANKS
    styles: tuple[str, ...] = ("=", "=", "&", "this", "*this", "constant")  # Ways to capture.
    sorting = 0.08  # How often it calls std::sort.
    result_type = "void"

    def __init__(self, source: random.Random, like: tuple[str, int] | None = None) -> None:
        """Given `like`, an element and a rank, it is a kernel for a sequence."""
        super().__init__(source)
        first, self.rank = like or (self.pick(self.element_types), self.pick(self.ranks))
        self.types = (first, first if like else self.pick(self.element_types))
        self.elements = dict.fromkeys(["w0", "w1", "r0", "g0"], first)
        if not like:
            self.elements |= dict.fromkeys(["w2", "r1", "g1"], self.types[1])
        self.indices = ["i", "j", "k"][: self.rank]
        self.style = self.pick(self.styles)
        self.form = "shifted_loop" if not like and self.chance(0.15) else "loop"

    def one_of_both(self, test: str) -> str:
        return f"both[{test}]"

    def store(self, level: int) -> str:
        if self.is_straight or self.chance(0.7):
            return super().store(level)
        test, name, at = self.condition(ITEM), self.name("p"), ", ".join(self.indices)
        pointers = [f"{test} ? &w0({at}) : &w1({at})", f"&{self.one_of_both(test)}({at})"]
        if self.style != "&":  # To choose among references to host objects is refused.
            pointers.append(f"&({test} ? w0 : w1)({at})")
        update = self.update(Typed(f"(*{name})", self.types[0]))
        return statement(f"auto* {name} = {self.pick(pointers)};\n{update}")

    def begin(self) -> list[str]:
        self.variables += [Variable(index, "i64", ITEM) for index in self.indices]
        shift = [f"{self.indices[-1]} -= origin;"] * (self.form == "shifted_loop")
        return shift + super().begin()

    def middle(self) -> list[str]:
        lines = [self.declare(self.level) for _ in range(self.pick([1, 2, 3]))]
        if self.chance(self.sorting):
            lines.append(self.sort_three(self.level))
        while self.budget > 0:
            lines.append(self.any_statement(self.level))
        return lines

    def end(self) -> list[str]:
        place, kind = self.field(self.owned("w1"))
        mixed = f"tame({place} + u8(all))" if kind in REALS else f"{kind}(u64({place}) + all)"
        return [*self.digest(), statement(f"{place} = {mixed};")]

    def parameters(self) -> str:
        return ", ".join(f"Index {index}" for index in self.indices)

    def options(self) -> str:
        return "domain.options"

    def on_device(self, body: str) -> str:
        return f"weft::for_each(stream, domain.box<{self.rank}>(), {body}, {self.options()});"

    def on_host(self) -> str:
        return "BODY"

    def host_members(self) -> str:
        return ""

    def set_up(self) -> str:
        """Local variables that the body may use, on both sides."""
        return ""

    def source(self) -> str:
        body = "\n".join(self.begin() + self.middle() + self.end())
        constants = "=, k0 = weft::constant(k0), zero = weft::constant(zero)"
        capture = constants if self.style == "constant" else self.style
        used = re.findall(rf"(?<![.>\w])(?:{MEMBERS})\b", f"{body} {capture}")
        names = [] if "this" in self.style else sorted(set(used))
        types = f"{self.types[0]}, {self.types[1]}, {self.rank}"
        function = f"[{capture}]({self.parameters()}) -> {self.result_type} {{ BODY }}"
        facts = [f"Form::{self.form}", self.rank, *map(element, self.types)]
        facts += [int(self.has_loops), int(self.result_type != "void")]
        facts += ["OnDevice(&Launched::run)", "OnHost(&Serial::run)"]
        # Optimising the host's side would cost time, and the reference its independence.
        return f"""
            #define BODY {UNFUSED}
            {body}
            #end
            struct Launched : {self.arguments}<Device, {types}> {{
            [[clang::optnone]]
            void run(const weft::Stream& stream, const Domain& domain, u64& result) const {{
            {" ".join(f"auto& {name} = this->{name};" for name in names)}
            {self.set_up()}
            {self.on_device(function)}
            }}
            }};
            struct Serial : {self.arguments}<Host, {types}> {{
            {self.host_members()}
            [[clang::optnone]]
            void run(Index i, Index j, Index k, u64& result) const {{
            {self.set_up()}
            {{ {self.on_host()} }}
            }}
            }};
            const Kernel kernel{{{", ".join(map(str, facts))}}};
            #undef BODY"""


class Streaming(Kernel):
    is_straight = True
    sizes = (1, 4)
    private_arrays = sorting = 0.0

    def __init__(self, source: random.Random, like: tuple[str, int] | None = None) -> None:
        super().__init__(source, like)
        # Only a kernel with an array that it never reads has a variant with streamed stores.
        self.has_output = not like and self.chance(0.5)
        if self.has_output:
            del self.elements["w2"]

    def end(self) -> list[str]:
        output = statement(f"w2({', '.join(self.indices)}) = {self.value(self.types[1])};")
        return [output] * self.has_output + super().end()


class Long(Streaming):
    """Its blocks are long enough for the compiler to cut them."""

    sizes = (150, 200)


class Huge(Kernel):
    """It is long enough for CUDA's compiler to outline parts of it."""

    sizes = (1500, 1600)


class Branchy(Kernel):
    loop_weight = 0


class Loopy(Kernel):
    def middle(self) -> list[str]:
        return [self.declare(ITEM), self.loop(ITEM), *super().middle()]


class Reduction(Kernel):
    loop_weight = 1
    sizes = (2, 10)
    operators = (
        ("u64", "std::plus<>{}"),
        ("i32", "weft::Max{}"),
        ("Map", "Then{}"),
        ("u32", "std::bit_xor<>{}"),
    )

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.result_type, self.operator = self.pick(self.operators)

    def result(self) -> str:
        if self.result_type == "Map":
            return f"Map{{total | 1, {self.value('u32')}}}"
        return self.value(self.result_type)

    def end(self) -> list[str]:
        return [*super().end(), f"return {clause(self.result(), '{}')};"]

    def so_far(self) -> str:
        return f"from_digest<{self.result_type}>(result)"

    def on_device(self, body: str) -> str:
        given = f"stream, domain.box<{self.rank}>(), {self.so_far()}, {self.operator}, {body}"
        return f"result = digest(weft::transform_reduce({given}).get());"

    def host_members(self) -> str:
        return f"[[clang::optnone]] {self.result_type} at({self.parameters()}) const {{ BODY }}"

    def on_host(self) -> str:
        value = f"at({', '.join(self.indices)})"
        return f"result = digest({self.operator}({self.so_far()}, {value}));"
