#include "compiler/targets/cuda/compare_arguments_as_integers.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

void compare_arguments_as_integers(llvm::Function& entry) {
  const auto is_in_block = [&](const llvm::Value* value) {
    return value->getType()->isPointerTy() &&
           llvm::getUnderlyingObject(value, 0) == entry.getArg(0);
  };
  for (llvm::Instruction& instruction : llvm::instructions(entry)) {
    if (!llvm::isa<llvm::ICmpInst>(instruction) ||
        llvm::none_of(instruction.operand_values(), is_in_block))
      continue;
    llvm::IRBuilder<> builder(&instruction);
    for (llvm::Use& operand : instruction.operands())
      operand.set(builder.CreatePtrToInt(operand, builder.getInt64Ty()));
  }
}

} // namespace weft::detail::compiler
