"""Numba's passes for the user's own functions, with a check of what they use, and line tables."""

import re
from typing import Any

from numba.core import compiler, compiler_machinery, errors, ir, typed_passes, types, untyped_passes

from weft._numba import arrays, groups
from weft._numba.integers.inference import Inference
from weft._numba.integers.lowering import IntegerLower
from weft._numba.lifetimes import InFrame, check_private_arrays
from weft._numba.lines import LineTable
from weft._numba.refusals import refuse
from weft._numba.unbound import CheckBound

#: Each function that has failed in this compilation, with where.
failures: list[tuple[BaseException, Any]] = []

PLAIN = (
    types.Number,
    types.Boolean,
    types.NoneType,
    types.Omitted,
    types.StringLiteral,
    types.RangeType,
    types.SliceType,
    types.EnumClass,
    types.EnumMember,
    types.Module,
    types.DTypeSpec,
    types.BaseFunction,
    types.BoundFunction,
    types.Dispatcher,
    types.RecursiveCall,
    types.NamedTupleClass,
    types.ExceptionClass,
    types.ExceptionInstance,
    types.MakeFunctionLiteral,
    types.UndefVar,
    types.Undefined,
    arrays.Array,
    groups.Handle,
    InFrame,
)


def fault_of(kind: Any) -> str:
    """Why no device can hold a value of this type, if none can."""
    if isinstance(kind, types.Array):
        return "it names a NumPy array that is not among its arguments. Pass the array in"
    if isinstance(kind, types.Generator):
        return "it uses a generator"
    if isinstance(kind, types.BaseTuple):
        return next(filter(None, map(fault_of, kind)), "")
    if isinstance(kind, types.Optional):
        return fault_of(kind.type)
    if isinstance(kind, (*PLAIN, types.IteratorType, types.Pair)) or kind == types.code_type:
        return ""
    return f"it uses a value of type {kind}. A kernel has numbers, tuples and its arrays"


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class CheckValues(compiler_machinery.AnalysisPass):
    _name = "weft_check_values"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.Assign):
                value = statement.value
                if isinstance(value, ir.Yield):
                    refuse("it uses a generator", statement.loc)
                if isinstance(value, ir.Global) and value.name == "mark_try_block":
                    refuse("it catches exceptions. The host's next wait raises them", statement.loc)
                if fault := fault_of(state.typemap[statement.target.name]):
                    refuse(fault, statement.loc)
        check_private_arrays(state.func_ir.blocks, state.typemap)
        return False


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class NoteDeclared(compiler_machinery.AnalysisPass):
    """Tells the lowering which variables have their types from `njit`'s arguments."""

    _name = "weft_note_declared"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        names = state.metadata["declared"] = set(state.locals)
        if state.return_type is not None:
            ends = (block.terminator for block in state.func_ir.blocks.values())
            names.update(end.value.name for end in ends if isinstance(end, ir.Return))
        return False


class Lower(IntegerLower):
    def init(self) -> None:
        super().init()
        self.debuginfo = LineTable(self.module, self.func_ir.loc.filename)

    def post_lower(self) -> None:
        super().post_lower()
        # As in C++, Weft's compiler then decides once where `a * b + c` is rounded once.
        for block in self.function.blocks:
            for instruction in block.instructions:
                if instruction.opname in ("fadd", "fsub", "fmul"):
                    instruction.flags.append("contract")


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(typed_passes.NativeLowering):
    _name = "weft_lowering"
    lowering_class = Lower


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = Inference(self.state.typingctx)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(CheckBound, untyped_passes.LiteralUnroll)
        passes.add_pass_after(NoteDeclared, untyped_passes.ReconstructSSA)
        passes.add_pass_after(CheckValues, typed_passes.NopythonTypeInference)
        passes.passes = [
            (Lowering if each is typed_passes.NativeLowering else each, text)
            for each, text in passes.passes
        ]
        passes.finalize()
        return [passes]

    def compile_extra(self, func: Any) -> Any:
        try:
            return super().compile_extra(func)
        except errors.ForceLiteralArg:
            raise
        except Exception as error:
            path, loc = func.__code__.co_filename, getattr(error, "loc", None)
            if getattr(loc, "filename", "") != path:
                told = re.search(r"Raised from .*?(?:line |\()(\d+)", str(error), re.DOTALL)
                loc = ir.Loc(path, int(told[1]) if told else func.__code__.co_firstlineno)
            failures.append((error, loc))
            raise
