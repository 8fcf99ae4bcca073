"""Makes a shift such as `1 << k` unsigned where only `uint64`s meet it, so that `k` may be 63.

Beside a sure `uint64` only its low bits count. Beside an `Either` all of it may.
"""

from typing import Any

from numba.core import ir

from weft._numba.integers import kinds
from weft._numba.integers.demands import operands_of
from weft._numba.integers.signatures import Operation


def keep_unsigned(blocks: Any, typemap: Any, calltypes: Any, declared: set[str]) -> None:
    if not any(map(kinds.has_sign_flag, typemap.values())):
        return
    steps = [x for block in blocks.values() for x in block.body if not isinstance(x, ir.Del)]

    def operation_of(step: Any) -> Any:
        is_expression = isinstance(step, ir.Assign) and isinstance(step.value, ir.Expr)
        found = calltypes.get(step.value) if is_expression else None
        return found if isinstance(found, Operation) else None

    for step in steps:
        shift = operation_of(step)
        if not shift or shift.name != "lshift" or kinds.may_be_negative(shift.args[0]):
            continue
        name = step.target.name
        if typemap[name] != kinds.INT or name in declared:
            continue
        uses = [x for x in steps if x is not step and name in (v.name for v in x.list_vars())]
        operations = list(map(operation_of, uses))
        is_met = all(x and kinds.as_wrapping(x.return_type) == kinds.UINT64 for x in operations)
        if not (is_met and any(kinds.has_sign_flag(x) for each in operations for x in each.args)):
            continue
        typemap.update({name: kinds.NATURAL})
        calltypes.update({step.value: Operation("lshift", kinds.NATURAL, shift.args)})
        for use, each in zip(uses, operations, strict=True):
            given = zip(operands_of(use.value), each.args, strict=False)
            each = each.taking([kinds.NATURAL if x.name == name else kind for x, kind in given])
            calltypes.update({use.value: each})
