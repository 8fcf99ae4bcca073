#include "compiler/targets/spirv/legalise/hide_sign_factors.hpp"

#include "compiler/targets/spirv/legalise/hide_value.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::detail::compiler::spirv {

void hide_sign_factors(llvm::Function& function) {
  using namespace llvm::PatternMatch;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (instruction.getType()->isIntegerTy() && instruction.getType()->getIntegerBitWidth() > 32 &&
        (match(&instruction, m_Shl(m_Value(), m_SpecificInt(31))) ||
         match(&instruction, m_Mul(m_Value(), m_SpecificInt(std::uint64_t{1} << 31))))) {
      llvm::IRBuilder<> builder(&instruction);
      instruction.setOperand(1, hide_value(builder, instruction.getOperand(1)));
    }
}

} // namespace weft::detail::compiler::spirv
