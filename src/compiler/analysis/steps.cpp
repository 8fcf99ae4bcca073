#include "compiler/analysis/steps.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

constexpr double guessed_stride = 1024;
constexpr Step irregular{Step::Kind::irregular};
constexpr Step jump{.jumps = true};

} // namespace

Step Steps::of(Value* value) {
  if (const std::optional<Step> given = given_(value)) return *given;
  // A counter meets itself, and then only its start matters.
  if (const auto [known, is_new] = known_.try_emplace(value); !is_new) return known->second;
  const Step step = compute(cast<Instruction>(*value));
  return known_[value] = step;
}

Step Steps::compute(Instruction& instruction) {
  if (auto* address = dyn_cast<GetElementPtrInst>(&instruction)) return of_address(*address);
  if (auto* operation = dyn_cast<BinaryOperator>(&instruction)) return of_arithmetic(*operation);
  if (isa<PHINode>(instruction)) return widest_of(instruction.operands());
  if (isa<TruncInst, SExtInst, ZExtInst, FreezeInst, AddrSpaceCastInst>(instruction))
    return of(instruction.getOperand(0));
  if (isa<SelectInst>(instruction)) return widest_of(drop_begin(instruction.operands())) + jump;
  if (auto* bound = dyn_cast<MinMaxIntrinsic>(&instruction)) return widest_of(bound->args()) + jump;
  return irregular;
}

Step Steps::of_arithmetic(BinaryOperator& operation) {
  const Step a = of(operation.getOperand(0));
  const Step b = of(operation.getOperand(1));
  const unsigned opcode = operation.getOpcode();
  if (opcode == Instruction::Add) return a + b;
  if (opcode == Instruction::Sub) return a + b * -1;
  if (is_contained({Instruction::SRem, Instruction::URem}, opcode) && b.is_none()) return a + jump;
  const auto* constant = dyn_cast<ConstantInt>(operation.getOperand(1));
  if (constant == nullptr) {
    if (opcode == Instruction::Mul) return (a + b) * guessed_stride + Step{Step::Kind::strided};
    const auto* join = dyn_cast<PossiblyDisjointInst>(&operation);
    return join != nullptr && join->isDisjoint() ? a + b : irregular;
  }
  const APInt& bits = constant->getValue();
  const double number = bits.signedRoundToDouble();
  switch (opcode) {
  case Instruction::Mul: return a * number;
  case Instruction::Shl: return a * std::exp2(number);
  case Instruction::AShr: return a * std::exp2(-number);
  case Instruction::Or: return a;
  case Instruction::And: return bits.isMask(32) ? a : bits.isMask() ? a + jump : irregular;
  default: return irregular;
  }
}

Step Steps::of_address(GetElementPtrInst& address) {
  SmallMapVector<Value*, APInt, 4> indices;
  APInt offset(64, 0);
  if (address.getDataLayout().getIndexTypeSizeInBits(address.getType()) != 64 ||
      !address.collectOffset(address.getDataLayout(), 64, indices, offset))
    return irregular;
  Step step = of(address.getPointerOperand());
  for (const auto& [index, scale] : indices) step = step + of(index) * scale.signedRoundToDouble();
  return step;
}

Step Steps::widest_of(User::op_range choices) {
  Step widest;
  bool jumps = false;
  for (Value* choice : choices) {
    const Step step = of(choice);
    jumps |= step.jumps;
    if (std::pair(step.kind, std::abs(step.size)) > std::pair(widest.kind, std::abs(widest.size)))
      widest = step;
  }
  widest.jumps = jumps;
  return widest;
}

} // namespace weft::detail::compiler
