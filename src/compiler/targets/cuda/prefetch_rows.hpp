#pragma once

#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// Where each iteration of a loop reads whole lines of a thread's own row, asks for those of a
/// later iteration to come to the L2 cache. A prefetch past the row's end cannot fault.
void prefetch_rows(llvm::Function& function, Optimiser& optimiser);

} // namespace weft::detail::compiler
