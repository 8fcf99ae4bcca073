"""Kernels that reach their callees and their data through host objects."""

import random

from expressions import ITEM, Typed
from kernels import Kernel
from linked_kernels import Function
from pieces import statement
from statements import Writers

CALLS = (
    "callees.pointer",
    "callees.object->call",
    "callees.function",
    "(callees.object->*callees.member)",
    "object->twice",
    "object->negated",
)


class Callee(Function):
    def captures(self) -> list[Typed]:
        return [Typed("global_k", "i32")]


class Indirect(Kernel):
    """It uses harness/host_objects.hpp."""

    sizes = (2, 6)
    loop_weight = 2
    styles = ("=", "&", "constant")

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        first = Callee(source, self.types[0], [])
        self.functions: list[Function] = [first]
        for _ in range(2):
            self.functions.append(Callee(source, self.types[0], self.functions, first.types))

    def call(self, level: int) -> str:
        element = self.owned(self.pick(["w0", "w1"])).text
        return self.functions[0].call(self, element, self.pick(CALLS))

    def sum_terms(self, level: int) -> str:
        terms, term = self.pick(["vectors.terms", "vectors.nested[0]"]), self.name("term")
        return statement(f"for (const i32 {term} : {terms}) total = total * 3 + {term};")

    def follow_stray(self, level: int) -> str:
        return statement(f"if (w0.shape(0) < 0) total += stray[{self.integer('u16', level, 0)}];")

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.call: 5, self.sum_terms: 1, self.follow_stray: 1}

    def leaf(self, level: int, depth: int) -> Typed:
        if depth < 0 or self.chance(0.8):
            return super().leaf(level, depth)
        terms = self.pick(["vectors.terms", "vectors.nested[0]", "vectors.nested[1]"])
        return Typed(f"{terms}[{self.integer('u32', level, -1)} % {terms}.size()]", "i32")

    def owned(self, array: str) -> Typed:
        if array not in ("w0", "w1") or self.chance(0.6):
            return super().owned(array)
        ways = ["[0]", ".front()"] if array == "w0" else ["[1]", ".back()"]
        return Typed(f"vectors.views{self.pick(ways)}({', '.join(self.indices)})", self.types[0])

    def middle(self) -> list[str]:
        return [self.call(ITEM), *super().middle()]

    def set_up(self) -> str:
        return """
            const Callees<f0, f1, f2> callees(*this);
            const auto* const object = callees.object;
            const Vectors vectors(*this, this->w0, this->w1);
            const i32* const stray = stray_pointer();"""

    def definitions(self, prefix: str) -> str:
        return "\n".join(function.definition(prefix) for function in self.functions)

    def host_members(self) -> str:
        return self.definitions("[[clang::optnone]] static ")

    def source(self) -> str:
        macros = [function.macro() for function in self.functions]
        ends = [f"#undef {function.called.upper()}" for function in self.functions]
        return "\n".join([*macros, self.definitions(""), super().source(), *ends])
