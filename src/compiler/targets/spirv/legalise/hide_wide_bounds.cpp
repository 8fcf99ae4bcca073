#include "compiler/targets/spirv/legalise/hide_wide_bounds.hpp"

#include "compiler/targets/spirv/legalise/hide_value.hpp"

#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler::spirv {

namespace {

bool is_wide_choice(const llvm::User* user) {
  return llvm::isa<llvm::SelectInst>(user) && user->getType()->isIntegerTy(64);
}

bool is_limit(const llvm::Value* value) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number != nullptr && (number->isZero() || number->isMinusOne() ||
                               number->isMinValue(true) || number->isMaxValue(true));
}

/// A driver makes selects of branches too, so a constant bound counts whatever uses it. A loop that
/// stops counting at zero is such a clamp.
bool may_clamp(const llvm::ICmpInst& comparison) {
  if (!comparison.getOperand(0)->getType()->isIntegerTy(64)) return false;
  if (comparison.isEquality()) return llvm::any_of(comparison.operand_values(), is_limit);
  return llvm::any_of(comparison.operand_values(), llvm::IsaPred<llvm::Constant>) ||
         llvm::any_of(comparison.users(), is_wide_choice);
}

} // namespace

void hide_wide_bounds(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::IRBuilder<> builder(&instruction);
    const auto hide = [&](unsigned place) {
      instruction.setOperand(place, hide_value(builder, instruction.getOperand(place)));
    };
    if (const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
        comparison != nullptr && may_clamp(*comparison))
      hide(llvm::isa<llvm::Constant>(comparison->getOperand(0)) ? 0 : 1);
    if (is_wide_choice(&instruction))
      for (const unsigned side : {1U, 2U})
        if (is_limit(instruction.getOperand(side))) hide(side);
  }
}

} // namespace weft::detail::compiler::spirv
