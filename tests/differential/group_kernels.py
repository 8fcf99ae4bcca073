"""Kernels for `launch`, with barriers, local memory and collectives.

Between two barriers, each shared array has a mode. Under "own" an item touches only its own
element, under "read" it reads any, and under "add" it only adds atomically.
"""

import random

from expressions import COMMON, GROUP, ITEM, SUBGROUP, Typed, Variable
from kernels import Kernel
from pieces import clause, expression, statement
from statements import Writers

OPERATORS = {
    "u32": "std::plus<>{}",
    "u64": "std::bit_xor<>{}",
    "i32": "weft::Min{}",
    "Map": "Then{}",
}


class Grouped(Kernel):
    level = GROUP
    sizes = (6, 22)

    def __init__(self, source: random.Random, form: str = "groups") -> None:
        super().__init__(source)
        self.form = form
        self.local: dict[str, str] = {}  # The type in each array of local memory.
        self.is_past_barriers = False

    def gather(self, level: int, depth: int) -> Typed:
        if not self.modes or self.chance(0.3):
            return super().gather(level, depth)
        name = self.pick(self.modes)
        mode, other = self.modes[name], self.integer("u32", level, depth - 1)
        if mode == "read" and name in self.local:
            return self.field(Typed(f"{name}[pick({other}, n)]", self.local[name]), level)
        if mode == "own" and name in self.local and level == ITEM:
            return self.field(Typed(f"{name}[me]", self.local[name]))
        if mode == "read" and level == ITEM:
            *leading, last = self.indices
            dim = self.rank - 1
            neighbour = f"{last} - it.local_id({dim}) + pick({other}, it.group_size({dim}))"
            return self.field(Typed(f"w2({', '.join([*leading, neighbour])})", self.types[1]))
        return super().gather(level, depth)

    def words(self) -> list[str]:
        mine = [it for it, kind in self.local.items() if kind == "u32" and self.modes[it] == "own"]
        return super().words() + [f"{name}[me]" for name in mine] * 3

    def finer(self, level: int) -> int:
        return self.pick([level, level, max(level, SUBGROUP), ITEM])

    def writers(self, level: int) -> Writers:
        return super().writers(level) | {
            self.write_local: 4,
            self.collective: 3 * (level < ITEM),
            self.barrier: 5 * (level == GROUP),
            self.tiles: level == GROUP,
        }

    def block(self, level: int, count: int) -> str:
        modes = self.modes
        text = super().block(level, count)
        return text if self.modes == modes else f"{text}\n{self.change_modes(modes)}"

    def return_early(self, level: int) -> str:
        if level == GROUP or self.is_past_barriers:
            return super().return_early(level)
        return self.assign(level)

    def change_modes(self, modes: dict[str, str]) -> str:
        is_needed, self.modes = self.modes != modes, modes
        return "it.barrier();" if is_needed else statement("it.barrier();")

    def barrier(self, level: int) -> str:
        def mode_for(name: str) -> str:
            return self.pick(["own", "read"] + ["add"] * (self.local.get(name) == "u32"))

        return self.change_modes({name: mode_for(name) for name in self.modes})

    def tiles(self, level: int) -> str:
        """The loop that CUDA pipelines."""
        dim, c, array = self.rank - 1, self.name("c"), self.pick(self.arrays("g"))
        where = [*self.indices[:dim], f"{c} * it.group_size({dim}) + it.local_id({dim})"]
        loaded = self.field(Typed(f"{array}({', '.join(where)})", self.elements[array]))
        barrier = self.change_modes(self.modes | {"s0": "own"})
        return barrier + statement(f"""
            for (Index {c} = k1 & 1; {c} < it.group_count({dim}); ++{c}) {{
            s0[me] = u32(i64({loaded.text}));
            it.barrier();
            total = total * 3 + s0[(me + {c} + 1) % n];
            it.barrier();
            }}""")

    def write_local(self, level: int) -> str:
        name = self.pick(self.local)
        if self.modes[name] == "add":
            cell = f"{name}[pick({self.integer('u32', ITEM, 1)}, n)]"
            return statement(f"Side::atomic_add({cell}, {self.value('u32')});")
        if self.modes[name] == "own":
            return statement(self.update(Typed(f"{name}[me]", self.local[name])))
        return self.assign(level)

    def operand(self, kind: str, level: int = ITEM) -> str:
        if kind == "Map":
            return f"Map{{{self.value('u32', level, 1)} | 1, {self.value('u32', level, 1)}}}"
        return self.value(kind, level, 1)

    def collective_call(self, team: int) -> tuple[str, int]:
        """Its text, and who agrees on its result."""
        kind, op = self.pick(OPERATORS.items())
        it, prefix = ("it", "it.group_") if team == GROUP else ("sub", "sub.")
        choices = ["reduce", "inclusive_scan", "exclusive_scan", "transform_reduce"]
        votes = ["ballot", "ballot", "any", "all"]
        shuffles = ["shuffle_xor", "shuffle_up", "shuffle_down"]
        choices += ["broadcast"] * 2 if team == GROUP else ["shuffle", "match", *votes, *shuffles]
        name, x = self.pick(choices), self.operand(kind)
        if name == "transform_reduce":
            count, init, j = self.integer("u32", team, 1), self.operand(kind, team), self.name("j")
            self.variables.append(Variable(j, "i64", team))
            body = f"[&](Index {j}) {{ return {self.operand(kind, team)}; }}"
            self.variables.pop()
            return f"{it}.{name}({count} % 300, {init}, {op}, {body})", team
        if name in votes:
            return f"sub.{name}({self.condition(ITEM)})", team
        if name in shuffles:
            return f"sub.{name}({x}, {self.pick([1, 2, 5, 16])})", ITEM
        given, agreed = {
            "reduce": (f"{x}, {op}", team),
            "inclusive_scan": (f"{x}, {op}", ITEM),
            "exclusive_scan": (f"{x}, {self.operand(kind, team)}, {op}", ITEM),
            "broadcast": (f"{x}, pick({self.integer('u32', GROUP, 1)}, n)", team),
            "shuffle": (f"{x}, {self.integer('u32', ITEM, 1)} % 40", ITEM),
            "match": (f"{self.integer('u32', ITEM, 1)} & 3", ITEM),
        }[name]
        return f"{prefix}{name}({given})", agreed

    def collective(self, level: int) -> str:
        call, agreed = self.collective_call(self.pick([level, SUBGROUP]))
        name = self.name("v")
        self.variables.append(Variable(name, "u64", max(agreed, level)))
        value = expression("collective", f"digest({call})", "u64(1)")
        use = statement(f"total = total * 5 + u32({name} ^ {name} >> 32);")
        return clause(f"const u64 {name} = {value};\n{use}")

    def begin(self) -> list[str]:
        lines = [f"const Index {x} = it.global_id({dim});" for dim, x in enumerate(self.indices)]
        lines += ["const Index me = it.local_id(), n = it.group_size();"]
        lines += [clause("const auto sub = it.subgroup();")]
        self.variables += [
            Variable("me", "i64", ITEM),
            Variable("sub.lane()", "i32", ITEM),
            Variable("sub.id()", "i32", SUBGROUP),
            Variable("n", "i64", GROUP),
            Variable(f"it.group_id({self.rank - 1})", "i64", GROUP),
        ]
        lines += super().begin()
        local = {"s0": "u32", "s1": self.pick([*COMMON, "f32", "Rgb"])}
        for name, kind in local.items():
            is_dynamic = name == "s1" and self.chance(0.3)
            where = f"dynamic_local<{kind}>" if is_dynamic else f"local<{kind}, 256>"
            lines.append(
                clause(f"{kind}* {name} = it.{where}();\n{name}[me] = {self.value(kind)};")
            )
        self.local = local
        self.modes = dict.fromkeys([*local, "w2"], "own")
        self.variables += [
            Variable("vg", "u32", GROUP, True),
            Variable("vs", "u32", SUBGROUP, True),
        ]
        return [*lines, clause("u32 vg = k4;"), clause("u32 vs = k4 + sub.id();")]

    def end(self) -> list[str]:
        barrier = self.change_modes({"s0": "read", "s1": "read", "w2": "own"})
        other = self.field(Typed("s1[me / 2]", self.local["s1"])).text
        read = statement(f"total += s0[n - 1 - me] + u32(i64({other}));")
        self.is_past_barriers = True
        return [barrier, read, self.block(ITEM, 2), *super().end()]

    def parameters(self) -> str:
        return f"weft::Item<{self.rank}> it"

    def on_device(self, body: str) -> str:
        return f"weft::launch(stream, domain.grid<{self.rank}>(), {body});"

    def host_members(self) -> str:
        return "[[clang::optnone]] void item(HostItem it) const { BODY }"

    def on_host(self) -> str:
        return "item({});"


class Carrying(Grouped):
    """Values that are loaded before a barrier, and used after their memory has changed."""

    sizes = (1, 4)
    private_arrays = sorting = 0.0

    def carry(self, level: int) -> str:
        barrier = self.change_modes(dict.fromkeys(self.modes, "own"))
        local = [Typed(f"{name}[me]", kind) for name, kind in self.local.items()]
        sources = [(it, it) for it in local]
        pairs = [("w0", "w0"), ("w2", "w2"), ("r0", "w0"), ("r1", "w2")]
        sources += [(self.owned(one), self.owned(other)) for one, other in pairs]
        (read, written), name = self.pick(sources), self.name("v")
        lines = [f"const auto {name} = {self.field(read).text};"]
        lines += [statement("it.barrier();")] * self.chance(0.3)
        lines += [f"{written.text} = {self.value(written.type, ITEM, 0)};", "it.barrier();"]
        return barrier + statement("\n".join([*lines, f"total = total * 3 + i64({name});"]))

    def writers(self, level: int) -> Writers:
        return (
            {self.carry: 8, self.write_local: 1, self.store: 1}
            if level == GROUP
            else {self.assign: 1}
        )


class Skipping(Grouped):
    """Barriers that a whole group may skip or repeat, among branches on which its items part."""

    sizes = (5, 14)
    element_types = ("u32",)
    private_arrays, sorting = 0.3, 0.0

    def value(self, kind: str, level: int = ITEM, depth: int | None = None) -> str:
        return super().value(kind, level, 0)

    def condition(self, level: int, depth: int = 1) -> str:
        def bit(level: int) -> str:
            source = f"*g0.data() + it.group_id({self.rank - 1}) + vg"
            source += " + me + total" * (level == ITEM)
            return expression("condition", f"(({source}) >> {self.pick(range(3))} & 1)", "true")

        if self.chance(0.7):
            return bit(level)
        return f"({bit(self.pick([GROUP, level]))} {self.pick(['&&', '||'])} {bit(level)})"

    def finer(self, level: int) -> int:
        return self.pick([level, level, ITEM])

    def count(self, level: int) -> str:
        """What it leaves in `total` shows the path that an item took, and keeps the branches."""
        step = f"total = total * 3 + {self.pick(range(99))};" + " ++vg;" * (level == GROUP)
        return statement(f"{step} {self.owned('w0').text} += total;")

    def check(self, level: int) -> str:
        return statement(f"assert(total != {self.pick(range(99))} || g0.shape(0) > 0);")

    def writers(self, level: int) -> Writers:
        may_nest = self.budget > 0
        return {
            self.count: 6,
            self.write_local: 1,
            self.check: 1,
            self.leave: 3,
            self.barrier: 6 * (level == GROUP),
            self.branch: 7 * may_nest,
            self.loop: 4 * may_nest,
        }
