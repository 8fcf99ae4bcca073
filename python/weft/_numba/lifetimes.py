"""Refuses a private array or a `Random` that outlives its memory, which is one place in its function's frame."""

import itertools
from typing import Any

from numba.core import analysis, ir, types

from weft import _in_kernel
from weft._numba.arrays import Array, Rows
from weft._numba.refusals import refuse

NOUNS = {_in_kernel.private_array: "a private array", _in_kernel.Random: "a Random"}


class InFrame(types.Type):
    """Its value is the address of such a place."""


def holds_array(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return any(map(holds_array, kind))
    if isinstance(kind, types.Optional):
        return holds_array(kind.type)
    if isinstance(kind, types.Pair):
        return holds_array(kind.first_type)
    if isinstance(kind, types.IteratorType):
        return isinstance(kind, Rows) or holds_array(kind.yield_type)
    return isinstance(kind, (Array, InFrame))


def views_of(made: Any, blocks: Any, typemap: Any) -> set[str]:
    """The variables that may refer to the array that the statement `made` makes."""
    steps = [step for block in blocks.values() for step in block.find_insts(ir.Assign)]
    steps = [step for step in steps if holds_array(typemap[step.target.name])]
    names: set[str] = set()
    found = {made.target.name}
    while found != names:
        names = found
        found = names | {
            step.target.name for step in steps if any(v.name in names for v in step.list_vars())
        }
    return names


def live_variables(blocks: Any) -> Any:
    """At the start of each block. Numba's own answer takes a phi to use all its values at once."""
    uses: dict[int, set[str]] = {label: set() for label in blocks}
    made = analysis.compute_use_defs(blocks).defmap
    for label, block in blocks.items():
        for step in block.body:
            if getattr(getattr(step, "value", None), "op", "") == "phi":
                sources = zip(step.value.incoming_blocks, step.value.incoming_values)
            else:
                sources = zip(itertools.repeat(label), step.list_vars())
            for source, variable in sources:
                if isinstance(variable, ir.Var) and variable.name not in made[source]:
                    uses[source].add(variable.name)
    return analysis.compute_live_map(analysis.compute_cfg_from_blocks(blocks), blocks, uses, made)


def check_private_arrays(blocks: Any, typemap: Any) -> None:
    for label, block in blocks.items():
        for step in block.find_insts(ir.Assign):
            if getattr(step.value, "op", "") != "call":
                continue
            maker = getattr(typemap[step.value.func.name], "typing_key", None)
            noun = next((words for each, words in NOUNS.items() if each is maker), None)
            if noun is None:
                continue
            names = views_of(step, blocks, typemap)
            for end in (each.terminator for each in blocks.values()):
                if isinstance(end, ir.Return) and end.value.name in names:
                    refuse(f"it returns {noun}. Have the caller make it", end.loc)
            if names & live_variables(blocks)[label]:
                refuse(
                    f"it keeps {noun} into the loop's next turn, which makes it again. "
                    "Make each before the loop",
                    step.loc,
                )
