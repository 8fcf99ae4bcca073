/// `cp.async`, which moves 16 bytes from global to shared memory while the thread goes on.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

/// Starts a copy, if `is_wanted`. Both addresses are multiples of 16.
void start_copy(llvm::IRBuilder<>& builder, llvm::Value* shared, llvm::Value* global,
                llvm::Value* is_wanted);

/// Makes a batch of the copies that this thread has started since the last call, and waits for all
/// batches but the latest `pending`.
void await_copies(llvm::IRBuilder<>& builder, std::uint64_t pending);

} // namespace weft::detail::compiler
