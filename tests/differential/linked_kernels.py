"""Kernels that call the functions of another file, which is the same text under OTHER_FILE."""

import random

from expressions import COMMON, ITEM, LITERALS, STRUCTS, Typed, Variable
from kernels import UNFUSED, Kernel
from pieces import statement
from statements import Statements, Writers


class Function(Statements):
    """It takes two values, and a reference to an element. It may call earlier ones."""

    sizes = (1, 6)
    loop_weight = 2

    def __init__(
        self,
        source: random.Random,
        element: str,
        earlier: list["Function"],
        types: list[str] | None = None,
    ) -> None:
        super().__init__(source)
        self.earlier = list(earlier)
        self.called = f"f{len(earlier)}"
        wide = [*COMMON[:4], "f32", "f64", *STRUCTS]
        self.types: list[str] = types or [self.pick(COMMON), self.pick(wide)]
        given = list(zip(["a", "b", "element"], [*self.types, element]))
        self.variables += [Variable(name, kind, ITEM, is_assignable=True) for name, kind in given]
        self.signature = (
            f"u64 {self.called}({self.types[0]} a, {self.types[1]} b, {element}& element)"
        )

    def captures(self) -> list[Typed]:
        return [Typed("global_k", "i32"), Typed("exported", "i64"), Typed("internal", "u32")]

    def call(self, caller: Statements, element: str, through: str = "") -> str:
        values = ", ".join(caller.value(kind, ITEM, 1) for kind in self.types)
        result = caller.name("got")
        call = f"{through or self.called}({values}, {element})"
        return statement(f"const u64 {result} = {call};\ntotal += {result};")

    def call_earlier(self, level: int) -> str:
        return self.pick(self.earlier).call(self, "element")

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.call_earlier: 3 * bool(self.earlier)}

    def result(self) -> str:
        return self.value("u64")

    def definition(self, prefix: str) -> str:
        return f"{prefix}{self.signature} {{ {self.called.upper()} }}"

    def macro(self) -> str:
        lines = self.begin() + [self.any_statement(ITEM) for _ in range(self.budget)]
        lines += [*self.digest(), "return all;"]
        return "\n".join([f"#define {self.called.upper()} {UNFUSED}", *lines, "#end"])


class Linked(Kernel):
    sizes = (1, 5)
    loop_weight = 2

    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.functions: list[Function] = []
        for _ in range(self.pick([1, 2, 3])):
            self.functions.append(Function(source, self.types[0], self.functions))

    def call(self, level: int) -> str:
        function = self.pick([*self.functions, self.functions[-1]])
        return function.call(self, self.owned(self.pick(["w0", "w1"])).text)

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {self.call: 4}

    def middle(self) -> list[str]:
        return [self.call(ITEM), *super().middle()]

    def definitions(self, prefix: str) -> str:
        return "\n".join(function.definition(prefix) for function in self.functions)

    def host_members(self) -> str:
        return self.definitions("[[clang::optnone]] static ")

    def source(self) -> str:
        return "\n".join(
            [
                *(function.macro() for function in self.functions),
                *(f"{function.signature};" for function in self.functions),
                "extern i64 exported;",
                f"static u32 internal = {self.random.getrandbits(32)};",
                "#ifdef OTHER_FILE",
                f"i64 exported = {self.pick(LITERALS)};",
                self.definitions(""),
                "#else",
                super().source(),
                "#endif",
                *(f"#undef {function.called.upper()}" for function in self.functions),
            ]
        )
