#include "compiler/passes/lower/make_reducible.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>

namespace weft::detail::compiler {

void make_reducible(llvm::Function& function, Optimiser& optimiser) {
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  llvm::ReversePostOrderTraversal<const llvm::Function*> blocks(&function);
  if (!llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(blocks, loops)) return;
  optimiser.run(function, "lower-switch,break-crit-edges,fix-irreducible");
  // The ways that do not need a value pass none, which an assembler may take for any other.
  for (llvm::BasicBlock& block : function)
    for (llvm::PHINode& phi : block.phis())
      for (llvm::Use& value : phi.incoming_values())
        if (llvm::isa<llvm::UndefValue>(value)) value = llvm::Constant::getNullValue(phi.getType());
}

} // namespace weft::detail::compiler
