"""Leaves a rounded real a real where only reals meet it, as in `d - box * round(d / box)`.

It then needs no check, since no integer has to hold it. A NaN stays one, as in NumPy's `floor`.
"""

from collections import Counter
from typing import Any

from numba.core import ir, types

from weft._numba.arrays import Array
from weft._numba.integers.signatures import Operation

#: Each with LLVM's name for it.
ROUNDERS = {"floor": "floor", "ceil": "ceil", "round": "rint"}


def _takes_as_real(step: Any, name: str, typemap: Any, calltypes: Any) -> bool:
    if isinstance(step, ir.SetItem):
        array = typemap[step.target.name]
        is_real = isinstance(array, Array) and array.element in ("float32", "float64")
        return is_real and step.index.name != name
    value = getattr(step, "value", None)
    if not isinstance(value, ir.Expr) or value.op not in ("binop", "inplace_binop"):
        return False
    taken = zip((value.lhs, value.rhs), calltypes[value].args, strict=True)
    return all(kind == types.float64 for operand, kind in taken if operand.name == name)


def keep_real(blocks: Any, typemap: Any, calltypes: Any, declared: set[str]) -> None:
    """Gives those variables, and their roundings, the type `float64`."""
    steps = [x for block in blocks.values() for x in block.body if not isinstance(x, ir.Del)]
    assignments = [step for step in steps if isinstance(step, ir.Assign)]
    counts = Counter(step.target.name for step in assignments)
    for step in assignments:
        name, value = step.target.name, step.value
        operation = calltypes.get(value) if isinstance(value, ir.Expr) else None
        if not isinstance(operation, Operation) or operation.name not in ROUNDERS:
            continue
        if counts[name] > 1 or name in declared or not isinstance(operation.args[0], types.Float):
            continue
        uses = [x for x in steps if x is not step and name in (v.name for v in x.list_vars())]
        if uses and all(_takes_as_real(use, name, typemap, calltypes) for use in uses):
            # Numba's maps refuse to overwrite an entry, but not to be updated.
            typemap.update({name: types.float64})
            calltypes.update({value: Operation(operation.name, types.float64, operation.args)})
            for use in uses:
                if isinstance(use, ir.SetItem):
                    calltypes.update({use: types.none(*calltypes[use].args[:2], types.float64)})
