#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace weft::detail::compiler {

/// Inline PTX that may touch any memory, and stays in its place.
inline llvm::CallInst* run_assembly(llvm::IRBuilder<>& builder, llvm::Type* result,
                                    llvm::StringRef text, std::string constraints,
                                    llvm::ArrayRef<llvm::Value*> operands) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* operand : operands) types.push_back(operand->getType());
  constraints += constraints.empty() ? "~{memory}" : ",~{memory}";
  llvm::CallInst* call = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text, constraints, true),
      operands);
  call->setConvergent();
  call->setDoesNotThrow();
  return call;
}

} // namespace weft::detail::compiler
