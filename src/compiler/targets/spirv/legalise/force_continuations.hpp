#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Makes PoCL 7.1 use continuation-based synchronisation, unless its usual method is sure to be
/// right. It adds a loop with barriers and two exits, which only that method can compile. The loop
/// is never entered, so this is always legal.
///
/// The usual method can be several times faster. It cuts the kernel at its barriers and around its
/// loops, and takes a block for uniform if any uniform branch leads there. So it may send all items
/// down the first one's branch, or give them all the last one's value. A kernel keeps that method
/// if its items part only inside plain `if`s, which no other path enters or ends with, and
/// no iteration of a loop can then skip a barrier. Only a few of its barriers and loops may be
/// skippable at all.
///
/// Continuations give each item its own private memory only if two parallel regions name it, and a
/// pointer that is carried across a barrier does not count. So both halves of the loop write to it.
void force_continuations(llvm::Function& entry);

} // namespace weft::detail::compiler::spirv
