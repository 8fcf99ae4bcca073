#pragma once

#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// Gives each loop one way in, unless that is already so. It is always legal.
///
/// NVIDIA's assembler can keep such a loop's counter in one register for a whole warp, although the
/// threads that entered by different ways run apart.
///
/// AMD's back end would do this itself, but LLVM's pass loses the values that a block passes on if
/// both of its branches lead to entries of one loop. With no critical edge, there is no such block.
void make_reducible(llvm::Function& function, Optimiser& optimiser);

} // namespace weft::detail::compiler
