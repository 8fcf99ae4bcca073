/// Tells LLVM's vectoriser that a loop's iterations may run at once, so that it needs no proof and
/// no run-time check. It is never forced to vectorise, which would let it reorder sums.
/// `keep_item_order` takes the mark off again where LLVM would read too much into it.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>

namespace weft::detail::compiler {

/// Puts all of `body`'s accesses in a new access group. Null if it has variables in memory, which
/// the iterations of a loop would share, or a loop of its own: LLVM may merge the headers of nested
/// loops and leave the mark on the wrong one.
llvm::MDNode* group_accesses(llvm::Function& body);

/// Marks the loop that `latch` closes.
void mark_parallel(llvm::Instruction& latch, llvm::MDNode& accesses);
void unmark_parallel(llvm::Loop& loop);

/// Has the vectoriser run `count` vectors of that loop side by side.
void set_interleaving(llvm::Instruction& latch, unsigned count);
bool has_interleaving(const llvm::Loop& loop);

/// Stops LLVM from unrolling that loop.
void keep_rolled(llvm::Instruction& latch);

/// Marks the loops whose condition is `weft_independent`, and removes the calls. These loops are
/// not unrolled until `allow_unrolling`, so that the vectoriser finds them whole.
void mark_independent_loops(llvm::Function& body);
void allow_unrolling(llvm::Function& function);
/// Whether it has such loops, and each can be marked as it stands.
bool has_independent_loops_ready(llvm::Function& body);

/// Stops the unrolling of loops that hold many syncs.
/// Each sync will become a loop over a group's items, and hundreds of them take seconds to compile.
void keep_sync_loops_rolled(llvm::Function& body);

} // namespace weft::detail::compiler
