#include "compiler/targets/cpu/parallel_loops.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

namespace {

constexpr llvm::StringLiteral parallel = "llvm.loop.parallel_accesses";
constexpr llvm::StringLiteral interleaving = "llvm.loop.interleave.count";
constexpr llvm::StringLiteral no_unrolling = "llvm.loop.unroll.disable";
constexpr llvm::StringLiteral held_back = "weft.loop.held_back";

llvm::MDNode* property(llvm::LLVMContext& context, llvm::StringRef name) {
  return llvm::MDNode::get(context, llvm::MDString::get(context, name));
}

void change_properties(llvm::Instruction& latch, llvm::ArrayRef<llvm::StringRef> removed,
                       llvm::ArrayRef<llvm::MDNode*> added) {
  latch.setMetadata(
      llvm::LLVMContext::MD_loop,
      llvm::makePostTransformationMetadata(
          latch.getContext(), latch.getMetadata(llvm::LLVMContext::MD_loop), removed, added));
}

void join(llvm::Instruction& instruction, llvm::MDNode& group) {
  if (!instruction.mayReadOrWriteMemory()) return;
  constexpr unsigned kind = llvm::LLVMContext::MD_access_group;
  instruction.setMetadata(kind, llvm::uniteAccessGroups(instruction.getMetadata(kind), &group));
}

bool can_mark(const llvm::Loop* loop) {
  const auto shares_variables = [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, std::mem_fn(&llvm::Instruction::isLifetimeStartOrEnd));
  };
  return loop != nullptr && loop->isInnermost() && loop->getLoopLatch() != nullptr &&
         loop->getLoopPredecessor() != nullptr && llvm::none_of(loop->blocks(), shares_variables);
}

void mark_independent(const llvm::Loop& loop) {
  llvm::Instruction* latch = loop.getLoopLatch()->getTerminator();
  llvm::BasicBlock* before = loop.getLoopPredecessor();
  // This is in no access group, so the mark means nothing should it move to an outer loop.
  llvm::IRBuilder<>(before->getTerminator()).CreateIntrinsic(llvm::Intrinsic::sideeffect, {});
  llvm::LLVMContext& context = latch->getContext();
  llvm::MDNode* group = llvm::MDNode::getDistinct(context, {});
  for (llvm::BasicBlock* block : loop.blocks())
    for (llvm::Instruction& instruction : *block) join(instruction, *group);
  mark_parallel(*latch, *group);
  change_properties(*latch, {}, {property(context, no_unrolling), property(context, held_back)});
}

/// The loop that `call` is the condition of, if LLVM has left it one.
const llvm::Loop* loop_of(const llvm::CallBase& call, const llvm::LoopInfo& loops) {
  const llvm::Loop* loop = loops.getLoopFor(call.getParent());
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(call.getParent()->getTerminator());
  const bool controls =
      loop != nullptr && loop->getHeader() == call.getParent() && branch != nullptr &&
      branch->isConditional() && branch->getCondition() == &call &&
      loop->contains(branch->getSuccessor(0)) && !loop->contains(branch->getSuccessor(1));
  return controls ? loop : nullptr;
}

} // namespace

llvm::MDNode* group_accesses(llvm::Function& body) {
  if (has_loop(body) || llvm::any_of(llvm::instructions(body), llvm::IsaPred<llvm::AllocaInst>))
    return nullptr;
  llvm::MDNode* group = llvm::MDNode::getDistinct(body.getContext(), {});
  for (llvm::Instruction& instruction : llvm::instructions(body)) join(instruction, *group);
  return group;
}

void mark_parallel(llvm::Instruction& latch, llvm::MDNode& accesses) {
  llvm::LLVMContext& context = latch.getContext();
  change_properties(
      latch, {}, {llvm::MDNode::get(context, {llvm::MDString::get(context, parallel), &accesses})});
}

void unmark_parallel(llvm::Loop& loop) {
  loop.setLoopID(llvm::makePostTransformationMetadata(loop.getHeader()->getContext(),
                                                      loop.getLoopID(), {parallel}, {}));
}

void set_interleaving(llvm::Instruction& latch, unsigned count) {
  llvm::LLVMContext& context = latch.getContext();
  llvm::Metadata* number =
      llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), count));
  change_properties(
      latch, {},
      {llvm::MDNode::get(context, {llvm::MDString::get(context, interleaving), number})});
}

bool has_interleaving(const llvm::Loop& loop) {
  return llvm::findOptionMDForLoop(&loop, interleaving) != nullptr;
}

void keep_rolled(llvm::Instruction& latch) {
  change_properties(latch, {}, {property(latch.getContext(), no_unrolling)});
}

void mark_independent_loops(llvm::Function& body) {
  const std::vector<llvm::CallBase*> calls = calls_of(*body.getParent(), intrinsic::independent);
  if (calls.empty()) return;
  const llvm::DominatorTree dominators(body);
  const llvm::LoopInfo loops(dominators);
  for (llvm::CallBase* call : calls) {
    if (const llvm::Loop* loop = loop_of(*call, loops); can_mark(loop)) mark_independent(*loop);
    replace(*call, call->getArgOperand(0));
  }
}

bool has_independent_loops_ready(llvm::Function& body) {
  const std::vector<llvm::CallBase*> calls = calls_in(body, intrinsic::independent);
  if (calls.empty()) return false;
  const llvm::DominatorTree dominators(body);
  const llvm::LoopInfo loops(dominators);
  return llvm::all_of(calls,
                      [&](const llvm::CallBase* call) { return can_mark(loop_of(*call, loops)); });
}

void keep_sync_loops_rolled(llvm::Function& body) {
  constexpr std::ptrdiff_t most_syncs = 4;
  const llvm::DominatorTree dominators(body);
  const llvm::LoopInfo loops(dominators);
  const auto syncs_in = [](const llvm::Loop* loop) {
    std::ptrdiff_t count = 0;
    for (const llvm::BasicBlock* block : loop->blocks()) count += llvm::count_if(*block, is_sync);
    return count;
  };
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (syncs_in(loop) <= most_syncs && llvm::none_of(loop->getSubLoops(), syncs_in)) continue;
    llvm::LLVMContext& context = body.getContext();
    loop->setLoopID(llvm::makePostTransformationMetadata(
        context, loop->getLoopID(), {"llvm.loop.unroll."}, {property(context, no_unrolling)}));
  }
}

void allow_unrolling(llvm::Function& function) {
  for (llvm::BasicBlock& block : function)
    if (llvm::findOptionMDForLoopID(block.getTerminator()->getMetadata(llvm::LLVMContext::MD_loop),
                                    held_back) != nullptr)
      change_properties(*block.getTerminator(), {no_unrolling, held_back}, {});
}

} // namespace weft::detail::compiler
