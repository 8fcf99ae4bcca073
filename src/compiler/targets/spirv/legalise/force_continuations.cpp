#include "compiler/targets/spirv/legalise/force_continuations.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/targets/gpu_target.hpp"
#include "compiler/targets/spirv/conventions.hpp"
#include "compiler/targets/spirv/legalise/divergence.hpp"
#include "compiler/targets/spirv/lower_groups.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler::spirv {

namespace {

using llvm::BasicBlock;
using Blocks = llvm::DenseSet<const BasicBlock*>;

/// Each doubles the code that follows it. With twelve, PoCL compiled for over three minutes.
constexpr int most_skippable_cuts = 6;

bool has_barrier(const BasicBlock* block) {
  return llvm::any_of(*block, [](const llvm::Instruction& instruction) {
    return callee_name(instruction) == intrinsic::barrier;
  });
}

/// Whether it is entered only through its branch, so that PoCL sees that it diverges.
bool is_closed(const DivergentRegion& region, const llvm::DominatorTree& dominators) {
  return llvm::all_of(region.blocks, [&](const BasicBlock* block) {
    return dominators.properlyDominates(region.branch, block) && !has_barrier(block);
  });
}

/// Whether a path through one of `cuts` meets another path here.
bool follows_skippable_cut(const BasicBlock& block, const Blocks& cuts,
                           const llvm::DominatorTree& dominators) {
  return llvm::any_of(llvm::predecessors(&block), [&](const BasicBlock* from) {
    if (dominators.dominates(&block, from)) return false;
    for (const auto* node = dominators.getNode(from);
         !dominators.dominates(node->getBlock(), &block); node = node->getIDom())
      if (cuts.contains(node->getBlock())) return true;
    return false;
  });
}

bool has_skippable_barrier(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  llvm::SmallVector<BasicBlock*> latches;
  loop.getLoopLatches(latches);
  return llvm::any_of(loop.blocks(), [&](const BasicBlock* block) {
    return has_barrier(block) && llvm::any_of(latches, [&](const BasicBlock* latch) {
             return !dominators.dominates(block, latch);
           });
  });
}

bool needs_continuations(llvm::Function& entry) {
  const llvm::DominatorTree dominators(entry);
  bool is_plain = true;
  Blocks uncut;
  const auto regions = divergent_regions(entry, llvm::PostDominatorTree(entry));
  for (const DivergentRegion& region : regions) {
    const bool closed = is_closed(region, dominators);
    if (closed) uncut.insert_range(region.blocks);
    // PoCL copies what follows a shared join for each edge, and lets the first item choose.
    is_plain &= closed && region.join != nullptr &&
                dominators.properlyDominates(region.branch, region.join);
  }

  Blocks cuts;
  for (const BasicBlock& block : entry)
    if (has_barrier(&block)) cuts.insert(&block);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (uncut.contains(loop->getHeader())) continue;
    cuts.insert(loop->getHeader());
    is_plain &= loop->getExitingBlock() != nullptr &&
                (regions.empty() || !has_skippable_barrier(*loop, dominators));
  }
  if (cuts.empty()) return false;
  return !is_plain || llvm::count_if(entry, [&](const BasicBlock& block) {
                        return follows_skippable_cut(block, cuts, dominators);
                      }) > most_skippable_cuts;
}

void add_unreached_loop(llvm::Function& entry) {
  BasicBlock& start = entry.getEntryBlock();
  BasicBlock* kernel = start.splitBasicBlock(start.getFirstNonPHIOrDbgOrAlloca());
  start.getTerminator()->eraseFromParent();
  const auto make_block = [&] { return BasicBlock::Create(entry.getContext(), "", &entry); };
  const std::array loop{make_block(), make_block()};
  BasicBlock* done = make_block();

  // It lies first in private memory, so that its address is the whole array's.
  llvm::IRBuilder<> builder(&start, start.begin());
  const bool has_variables =
      llvm::any_of(llvm::instructions(entry), llvm::IsaPred<llvm::AllocaInst>);
  llvm::Value* variable = has_variables ? builder.CreateAlloca(builder.getInt32Ty()) : nullptr;
  builder.SetInsertPoint(&start);
  llvm::Value* zero = call_intrinsic(builder, opaque_zero_call, builder.getInt32Ty());
  builder.CreateCondBr(builder.CreateIsNull(zero), kernel, loop[0]);
  for (const unsigned half : {0U, 1U}) {
    builder.SetInsertPoint(loop.at(half));
    call_intrinsic(builder, intrinsic::barrier, builder.getVoidTy());
    if (variable != nullptr)
      builder.CreateStore(
          zero, builder.CreateAddrSpaceCast(variable, builder.getPtrTy(private_space)), true);
    builder.CreateCondBr(builder.CreateIsNull(BuiltIns().group_id(builder, half)), done,
                         loop.at(1 - half));
  }
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
}

} // namespace

void force_continuations(llvm::Function& entry) {
  if (needs_continuations(entry)) add_unreached_loop(entry);
}

} // namespace weft::detail::compiler::spirv
