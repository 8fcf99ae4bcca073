#include "compiler/targets/spirv/legalise/hide_wide_bounds.hpp"

#include "compiler/targets/spirv/legalise/hide_value.hpp"

#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler::spirv {

namespace {

/// A driver makes selects of branches too, so a constant bound counts whatever uses it.
bool may_clamp(const llvm::ICmpInst& comparison) {
  const auto chooses_wide = [](const llvm::User* user) {
    return llvm::isa<llvm::SelectInst>(user) && user->getType()->isIntegerTy(64);
  };
  return comparison.getOperand(0)->getType()->isIntegerTy(64) && comparison.isRelational() &&
         (llvm::any_of(comparison.operand_values(), llvm::IsaPred<llvm::Constant>) ||
          llvm::any_of(comparison.users(), chooses_wide));
}

} // namespace

void hide_wide_bounds(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
        comparison != nullptr && may_clamp(*comparison)) {
      const unsigned bound = llvm::isa<llvm::Constant>(comparison->getOperand(0)) ? 0 : 1;
      llvm::IRBuilder<> builder(comparison);
      comparison->setOperand(bound, hide_value(builder, comparison->getOperand(bound)));
    }
}

} // namespace weft::detail::compiler::spirv
