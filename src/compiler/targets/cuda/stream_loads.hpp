#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Makes each non-temporal load from global memory an `ld.global.cs`, which is evicted first.
/// LLVM's back end ignores the hint.
void stream_loads(llvm::Function& function);

} // namespace weft::detail::compiler
