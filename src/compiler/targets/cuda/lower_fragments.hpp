#pragma once

#include <llvm/IR/Module.h>

namespace weft::detail::compiler {

/// Lowers the products of fragments to `mma`, and `weft_spread_rows` to `ldmatrix`. That reads
/// shared memory itself, so it stands only for rows that have just been loaded from there. Others
/// are spread by shuffles. Call it while local memory and shuffles are still intrinsics.
void lower_fragments(llvm::Module& module);

} // namespace weft::detail::compiler
