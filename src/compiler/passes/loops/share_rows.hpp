#pragma once

#include "compiler/optimiser.hpp"

#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

/// Whether a subgroup can run one index of `body` together. It can if
/// - each innermost loop is a counted reduction that may be reordered, and stores nothing;
/// - nothing is stored before the last of them, and no variable is in memory.
///
/// It leaves `body` in LLVM's canonical form for loops.
bool can_share_rows(llvm::Function& body, Optimiser& optimiser);

/// Deals the iterations of those loops out to `lanes` lanes, and joins their results with shuffles.
/// All lanes run the rest with the same values, until only the first goes on, to make the stores.
/// `lane` makes a lane's number, as an `i32`.
void share_rows(llvm::Function& body, std::uint32_t lanes,
                llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> lane, Optimiser& optimiser);

} // namespace weft::detail::compiler
