#include "compiler/targets/spirv/legalise/hide_low_bits.hpp"

#include "compiler/targets/spirv/legalise/hide_value.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace weft::detail::compiler::spirv {

namespace {

using llvm::Value;

/// Which bit of its first operand the instruction keeps apart from all others, if any. A wide
/// integer is held in words of 64 bits, so one of 65 has such a bit too.
std::optional<unsigned> lone_bit(llvm::Instruction& instruction) {
  using namespace llvm::PatternMatch;
  if (!instruction.getType()->isIntegerTy()) return std::nullopt;
  const unsigned bits = instruction.getType()->getIntegerBitWidth();
  if (llvm::isa<llvm::TruncInst>(instruction) && bits % 64 == 1) return bits - 1;
  if (bits > 1 && (match(&instruction, m_And(m_Value(), m_One())) ||
                   match(&instruction, m_Shl(m_Value(), m_SpecificInt(bits - 1)))))
    return 0;
  return std::nullopt;
}

/// It says so too when it has looked far enough.
bool may_come_from_long_word(const Value* value) {
  constexpr std::size_t farthest = 64;
  llvm::SmallSetVector<const Value*, 8> sources;
  sources.insert(value);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const auto* source = llvm::dyn_cast<llvm::Instruction>(sources[next]);
    if (source == nullptr || llvm::isa<llvm::CmpInst>(source)) continue;
    if (next == farthest || source->getType()->getPrimitiveSizeInBits() > 32) return true;
    if (!llvm::isa<llvm::LoadInst>(source)) sources.insert_range(source->operand_values());
  }
  return false;
}

Value* hide_bit(llvm::IRBuilder<>& builder, Value* value, unsigned bit) {
  if (bit == 0) return hide_by_shifting(builder, value);
  const unsigned count = bit / 64 + 1;
  llvm::Type* whole = builder.getIntNTy(64 * count);
  Value* words = builder.CreateBitCast(builder.CreateZExtOrTrunc(value, whole),
                                       llvm::FixedVectorType::get(builder.getInt64Ty(), count));
  Value* last = hide_by_shifting(builder, builder.CreateExtractElement(words, count - 1));
  return builder.CreateZExtOrTrunc(
      builder.CreateBitCast(builder.CreateInsertElement(words, last, count - 1), whole),
      value->getType());
}

} // namespace

void hide_low_bits(llvm::Function& function) {
  std::vector<std::pair<llvm::Instruction*, unsigned>> found;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (const std::optional<unsigned> bit = lone_bit(instruction);
        bit && may_come_from_long_word(instruction.getOperand(0)))
      found.emplace_back(&instruction, *bit);
  for (const auto& [instruction, bit] : found) {
    llvm::IRBuilder<> builder(instruction);
    instruction->setOperand(0, hide_bit(builder, instruction->getOperand(0), bit));
  }
}

} // namespace weft::detail::compiler::spirv
