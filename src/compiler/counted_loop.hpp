#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weft::detail::compiler {

/// Builds `for (i = first; i < end; i += step) iteration(i)`, which compares with signs and must
/// not overflow. The builder stands before an instruction, also for `iteration`, and is left there.
/// Returns the branch that tests `i`.
inline llvm::BranchInst& counted_loop(llvm::IRBuilder<>& builder, llvm::Value* first,
                                      llvm::Value* end, llvm::Value* step,
                                      llvm::function_ref<void(llvm::Value*)> iteration) {
  llvm::Instruction* after = &*builder.GetInsertPoint();
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* test = llvm::SplitBlock(before, after);
  builder.SetInsertPoint(after);
  llvm::PHINode* index = builder.CreatePHI(first->getType(), 2);
  llvm::Instruction* repeat =
      llvm::SplitBlockAndInsertIfThen(builder.CreateICmpSLT(index, end), after, false);
  repeat->setSuccessor(0, test);
  builder.SetInsertPoint(repeat);
  iteration(index);
  builder.SetInsertPoint(repeat);
  index->addIncoming(first, before);
  index->addIncoming(builder.CreateNSWAdd(index, step), repeat->getParent());
  builder.SetInsertPoint(after);
  return *llvm::cast<llvm::BranchInst>(test->getTerminator());
}

} // namespace weft::detail::compiler
