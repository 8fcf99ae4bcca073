#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Keeps the back end's tail duplication from giving a loop a second way in, which NVIDIA's
/// assembler gets wrong. A short header that branches two ways into its loop gets an empty
/// instruction that may not be copied. That is always legal.
void keep_reducible(llvm::Function& function);

} // namespace weft::detail::compiler
