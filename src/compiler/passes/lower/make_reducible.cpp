#include "compiler/passes/lower/make_reducible.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace weft::detail::compiler {

void make_reducible(llvm::Function& function, Optimiser& optimiser) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::ReversePostOrderTraversal<const llvm::Function*> blocks(&function);
  if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(blocks, loops))
    optimiser.run(function, "lower-switch,break-crit-edges,fix-irreducible");
}

} // namespace weft::detail::compiler
