#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Makes the paths from a barrier meet each other before they meet one that bypassed it.
///
/// PoCL 7.1 copies the rest of the kernel for each such path, and then sends every item down the
/// one that the first item took.
void join_after_barriers(llvm::Function& entry);

} // namespace weft::detail::compiler::spirv
