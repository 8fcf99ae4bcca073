#include "compiler/targets/spirv/legalise/join_after_barriers.hpp"

#include "compiler/intrinsics.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weft::detail::compiler::spirv {

namespace {

bool has_barrier(const llvm::BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& instruction) {
    return callee_name(instruction) == intrinsic::barrier;
  });
}

/// The nearest block with a barrier that every path to `block` goes through, or null.
const llvm::BasicBlock* barrier_before(const llvm::BasicBlock& block,
                                       const llvm::DominatorTree& dominators) {
  for (const auto* node = dominators.getNode(&block); node != nullptr; node = node->getIDom())
    if (has_barrier(*node->getBlock())) return node->getBlock();
  return nullptr;
}

} // namespace

void join_after_barriers(llvm::Function& entry) {
  const llvm::DominatorTree dominators(entry);
  const llvm::PostDominatorTree post_dominators(entry);
  struct Join {
    llvm::BasicBlock* block;
    llvm::SmallVector<llvm::BasicBlock*> paths;
    bool takes_all_items;
  };
  std::vector<Join> joins;
  for (llvm::BasicBlock& block : entry) {
    llvm::MapVector<const llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*>> by_barrier;
    for (llvm::BasicBlock* path : llvm::predecessors(&block))
      by_barrier[barrier_before(*path, dominators)].push_back(path);
    for (auto& [barrier, paths] : by_barrier)
      if (barrier != nullptr && paths.size() > 1 && by_barrier.size() > 1)
        joins.push_back({&block, std::move(paths), post_dominators.dominates(&block, barrier)});
  }
  for (const Join& join : joins) {
    llvm::IRBuilder<> builder(
        llvm::SplitBlockPredecessors(join.block, join.paths, "")->getTerminator());
    // It keeps the driver from removing the new block again.
    if (join.takes_all_items) call_intrinsic(builder, intrinsic::barrier, builder.getVoidTy());
  }
}

} // namespace weft::detail::compiler::spirv
