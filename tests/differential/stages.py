"""Short kernels for the scripts of harness/chain_script.hpp, which aim at fusion.

The harness leaves out any launch that would race or leave a view, so these may index as they like.
"""

import random

from chance import Chooser
from pieces import expression, statement


class Stages(Chooser):
    def __init__(self, source: random.Random) -> None:
        super().__init__(source)
        self.is_flat = self.chance(0.4)

    def element(self, array: str, i: str, j: str) -> str:
        """The same element, as programs write it."""
        view = f"x.{array}"
        by_hand = f"({i}) * {view}.stride(0) + ({j}) * {view}.stride(1)"
        narrow = f"int({i}) * int({view}.stride(0)) + int({j}) * int({view}.stride(1))"
        return self.pick(
            [
                *[f"{view}({i}, {j})"] * 6,
                f"{view}(int({i}), int({j}))",
                f"{view}.data()[{by_hand}]",
                f"{view}.data()[{narrow}]",
                f"{view}.data()[({i}) * {view}.shape(1) + {j}]",
            ]
        )

    def place(self, array: str, column: str) -> str:
        """Mostly the index's own."""
        others = [
            ("i", f"{column} + 1"),
            ("i", f"{column} - 1"),
            ("i", f"{column} + x.shift"),
            ("i", f"x.columns - 1 - {column}"),
            ("i", f"2 * {column}"),
            ("i", f"{column} / 2"),
            ("0", "0"),
        ]
        if not self.is_flat:
            others += [("i - 1", column), ("i + x.shift", column), (column, "i"), ("0", column)]
            others += [("i", "0")] * 5
        return self.element(array, *(self.pick(others) if self.chance(0.3) else ("i", column)))

    def value(self, column: str) -> str:
        arrays = self.pick(["a", "a", "ab", "ab", "aab", "b", ""])
        terms = [f"u32({self.place(array, column)})" for array in arrays]
        if self.chance(0.2):
            terms.append(f"u32({self.element('out', 'i', column)})")
        text = f"x.salt + u32(i * 31 + {column})"
        for term in terms:
            text = f"({text}) * {self.pick([3, 5, 7])} ^ {expression('u32', term, '1u')}"
        return text

    def store(self, column: str) -> str:
        where = self.place("out", column) if self.chance(0.25) else self.element("out", "i", column)
        test = self.pick([""] * 7 + ["if (value % 3 != 0) ", f"if ({column} + 1 < x.columns) "])
        return statement(f"{test}{where} = value;")

    def cells(self) -> list[str]:
        return [f"const u32 value = {self.value('j')};", self.store("j"), "return value;"]

    def total(self) -> list[str]:
        return self.cells() if self.chance(0.25) else [f"return {self.value('j')};"]

    def rows(self) -> list[str]:
        loop = "for (Index k = 0; k < x.columns; ++k) {"
        if self.chance(0.25):
            return [
                loop,
                f"const u32 value = {self.value('k')};",
                self.store("k"),
                "}",
                "return 0;",
            ]
        result = statement(f"{self.element('out', 'i', '0')} = value;")
        add = f"value = value * 3 + ({self.value('k')});"
        return ["u32 value = 0;", loop, add, "}", result, "return 0;"]

    def source(self) -> str:
        forms = ["cells"] * 5 + ["total", "cells" if self.is_flat else "rows"]
        head = "template <class View> static u32 run(const Operands<View>& x, Index i, Index j) {"
        lines, stages = [], []
        for number, form in enumerate(forms):
            lines += [f"struct Body{number} {{", head, *getattr(self, form)(), "}", "};"]
            is_flat = str(self.is_flat).lower()
            stages.append(f"stage_of<Body{number}, Stage::Form::{form}, {is_flat}>(),")
        return "\n".join([*lines, "const Stage stages[] = {", *stages, "};"])
