#pragma once

#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// Has the vectoriser run several vectors side by side in each parallel loop of known length whose
/// body is one long chain of arithmetic. A processor cannot look far enough ahead to overlap such
/// iterations itself, and LLVM interleaves only short loops.
///
/// It is only a hint, so it is always legal. A loop that already has one is left alone.
void interleave_chains(llvm::Function& function, Optimiser& optimiser);

} // namespace weft::detail::compiler
