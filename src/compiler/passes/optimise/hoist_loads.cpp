#include "compiler/passes/optimise/hoist_loads.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

namespace {

/// What has been loaded waits in registers.
constexpr std::uint64_t most_bytes = 64;
constexpr int longest_address = 6;
constexpr unsigned most_compared = 16;

bool becomes_branch(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.getOpcode() == llvm::Instruction::FDiv ||
         (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::sqrt);
}

/// Whether `value` is now known before `place`.
bool hoist_address(llvm::Value* value, llvm::Instruction& place, int depth) {
  auto* step = llvm::dyn_cast<llvm::Instruction>(value);
  if (step == nullptr || step->getParent() != place.getParent() || step->comesBefore(&place))
    return true;
  const auto hoist = [&](llvm::Value* operand) { return hoist_address(operand, place, depth + 1); };
  if (depth == longest_address || !step->getType()->isIntOrPtrTy() ||
      !llvm::isa<llvm::GetElementPtrInst, llvm::BinaryOperator, llvm::CastInst>(step) ||
      !llvm::all_of(step->operands(), hoist))
    return false;
  step->moveBefore(place.getIterator());
  return true;
}

/// Whether the cache line is likely to be on its way already.
bool is_near_one_of(const llvm::LoadInst& load, llvm::ArrayRef<const llvm::LoadInst*> started) {
  constexpr std::int64_t line_bytes = 128;
  return llvm::any_of(started, [&](const llvm::LoadInst* other) {
    const std::optional<std::int64_t> distance = load.getPointerOperand()->getPointerOffsetFrom(
        other->getPointerOperand(), load.getDataLayout());
    return distance && std::abs(*distance) < line_bytes;
  });
}

} // namespace

void hoist_loads(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    const auto place = llvm::find_if(block, becomes_branch);
    if (place == block.end()) continue;
    llvm::SmallVector<const llvm::LoadInst*, most_compared> started;
    for (const llvm::Instruction& earlier : llvm::reverse(llvm::make_range(block.begin(), place)))
      if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&earlier);
          load && started.size() < most_compared)
        started.push_back(load);
    std::uint64_t bytes = 0;
    for (llvm::Instruction& next :
         llvm::make_early_inc_range(llvm::make_range(place, block.end()))) {
      if (bytes >= most_bytes || (next.mayHaveSideEffects() && !llvm::isa<llvm::AssumeInst>(next)))
        break;
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&next);
      if (load == nullptr || is_near_one_of(*load, started) ||
          !hoist_address(load->getPointerOperand(), *place, 0))
        continue;
      load->moveBefore(place);
      bytes += function.getDataLayout().getTypeStoreSize(load->getType());
    }
  }
}

} // namespace weft::detail::compiler
