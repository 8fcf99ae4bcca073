"""The kinds of case. To add one, write its generator and give it a line in `KINDS`."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from group_kernels import Carrying, Grouped, Skipping
from indirect_kernels import Indirect
from kernels import Branchy, Huge, Kernel, Long, Loopy, Reduction, Streaming
from linked_kernels import Linked
from nests import InnerLoops, Stencil, Tallies
from pieces import Piece, parse
from probing_kernels import Aliasing, HostTables, Idioms, Members, Pointers, SignedZeros
from python_kernels import PythonKernel
from sequences import GraphScript, Script
from stages import Stages


class Family(Enum):
    """Cases that are built and run in the same way."""

    PLAIN = "plain"
    EMBEDDED = "embedded"  # Its functions' code stays in the program, for calls through pointers.
    LINKED = "linked"
    PRECOMPILED = "precompiled"
    PYTHON = "python"


class Generator(Protocol):
    def source(self) -> str: ...


@dataclass(frozen=True)
class Kind:
    generator: Callable[[random.Random], Generator]
    weight: int  # With 0, it runs only if it is named.
    family: Family = Family.PLAIN
    members: str = "&{space}::kernel"  # The rest of its `Case` in harness/case.hpp.


def precompilable(source: random.Random) -> Kernel:
    if source.random() < 0.25:
        return Grouped(source, "groups_of_64")
    return source.choice([Streaming, Branchy, Loopy, Aliasing, HostTables, Pointers])(source)


SCRIPTED = "&{space}::kernel, {space}::script"
KINDS = {
    "stream": Kind(Streaming, 2),
    "branchy": Kind(Branchy, 2),
    "loopy": Kind(Loopy, 4),
    "long": Kind(Long, 1),
    "huge": Kind(Huge, 0),
    "group": Kind(Grouped, 4),
    "carried": Kind(Carrying, 1),
    "skipping": Kind(Skipping, 2),
    "reduce": Kind(Reduction, 1),
    "aliasing": Kind(Aliasing, 2),
    "members": Kind(Members, 2),
    "tables": Kind(HostTables, 1),
    "pointers": Kind(Pointers, 1),
    "indirect": Kind(Indirect, 1, Family.EMBEDDED),
    "idioms": Kind(Idioms, 1),
    "zeros": Kind(SignedZeros, 1),
    "stencils": Kind(Stencil, 2),
    "rows": Kind(InnerLoops, 2),
    "tallies": Kind(Tallies, 1),
    "sequence": Kind(Script, 1, members=SCRIPTED),
    "graph": Kind(GraphScript, 1, members=SCRIPTED),
    "chains": Kind(Stages, 1, members="nullptr, nullptr, {space}::stages"),
    "linked": Kind(Linked, 1, Family.LINKED),
    "precompiled": Kind(precompilable, 1, Family.PRECOMPILED),
    "python": Kind(PythonKernel, 1, Family.PYTHON),
}
USUAL_KINDS = [name for name, kind in KINDS.items() if kind.weight != 0]


@dataclass(frozen=True)
class Case:
    """Its text and its data depend only on these two."""

    kind: str
    seed: int

    @staticmethod
    def named(name: str) -> "Case":
        kind, _, seed = name.rpartition("-")
        if kind not in KINDS or not seed.isdigit():
            raise ValueError(f'"{name}" is not a kind and a seed, as in loopy-17')
        return Case(kind, int(seed))

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.seed}"

    @property
    def family(self) -> Family:
        return KINDS[self.kind].family

    def generate(self) -> Piece:
        return parse(KINDS[self.kind].generator(random.Random(self.name)).source())


def cases_for(seeds: range, kinds: list[str]) -> list[Case]:
    """The kinds take turns, each as often as its weight."""
    weights = {kind: max(KINDS[kind].weight, 1) for kind in kinds}
    turns = [
        kind for turn in range(max(weights.values())) for kind in kinds if turn < weights[kind]
    ]
    return [Case(turns[seed % len(turns)], seed) for seed in seeds]
