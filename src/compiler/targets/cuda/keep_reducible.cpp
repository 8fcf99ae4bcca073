#include "compiler/targets/cuda/keep_reducible.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace weft::detail::compiler {

void keep_reducible(llvm::Function& function) {
  constexpr std::ptrdiff_t longest_duplicated = 4;
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    llvm::BasicBlock* header = loop->getHeader();
    const auto stays = [&](const llvm::BasicBlock* next) { return loop->contains(next); };
    if (llvm::count_if(llvm::successors(header), stays) < 2 ||
        std::distance(header->getFirstNonPHIIt(), header->end()) > longest_duplicated)
      continue;
    llvm::IRBuilder<> builder(header->getTerminator());
    auto* type = llvm::FunctionType::get(builder.getVoidTy(), false);
    builder.CreateCall(llvm::InlineAsm::get(type, "", "", true))->setConvergent();
  }
}

} // namespace weft::detail::compiler
