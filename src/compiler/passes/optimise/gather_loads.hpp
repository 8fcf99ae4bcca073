#pragma once

#include <llvm/IR/Instruction.h>

namespace weft::detail::compiler {

/// Moves up to `place` the loads from read-only arrays that are sure to follow it in the same
/// iteration of its loop, so that all are in flight at once. Nothing new is read.
void gather_loads(llvm::Instruction& place);

} // namespace weft::detail::compiler
