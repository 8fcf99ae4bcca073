#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Instruction scheduling, to hide the latency of loads.
///
/// Moves a few loads of each block above its first division or square root. NVIDIA's assembler
/// makes those into branches, and starts no load until it is past them. A load beside an
/// earlier one stays, since it would gain little, and its register could cost resident threads.
void hoist_loads(llvm::Function& function);

} // namespace weft::detail::compiler
