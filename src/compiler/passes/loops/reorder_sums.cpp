#include "compiler/passes/loops/reorder_sums.hpp"

#include "compiler/intrinsics.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

using Chain = SetVector<Instruction*>;

bool is_fma(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == Intrinsic::fma;
}

/// Whether `link` only adds to the running total, or passes it on.
bool carries_total(Instruction& link, const Chain& chain) {
  const auto is_total = [&](unsigned position) {
    auto* operand = dyn_cast<Instruction>(link.getOperand(position));
    return operand != nullptr && chain.contains(operand);
  };
  if (isa<PHINode>(link)) return all_of(seq(link.getNumOperands()), is_total);
  if (isa<SelectInst>(link)) return is_total(1) && is_total(2);
  if (is_fma(link)) return !is_total(0) && !is_total(1);
  if (link.getOpcode() == Instruction::FSub) return !is_total(1);
  return link.getOpcode() == Instruction::FAdd && is_total(0) != is_total(1);
}

/// The additions of the sum that `total` holds. Empty if it holds none.
SmallVector<Instruction*> additions_of(PHINode& total, const Loop& loop) {
  if (!total.getType()->isFloatingPointTy() || loop.getLoopLatch() == nullptr) return {};
  Chain chain;
  chain.insert(&total);
  for (std::size_t next = 0; next < chain.size(); ++next)
    for (User* user : chain[next]->users())
      if (loop.contains(cast<Instruction>(user))) chain.insert(cast<Instruction>(user));
  if (!is_contained(chain, total.getIncomingValueForBlock(loop.getLoopLatch())) ||
      !all_of(drop_begin(chain), [&](Instruction* link) { return carries_total(*link, chain); }))
    return {};
  return to_vector(make_filter_range(
      chain, [](const Instruction* link) { return !isa<PHINode, SelectInst>(link); }));
}

Chain ordered_additions(Function& body) {
  const DominatorTree dominators(body);
  const LoopInfo loops(dominators);
  Chain additions;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (loop->isInnermost())
      for (PHINode& total : loop->getHeader()->phis())
        for (Instruction* addition : additions_of(total, *loop))
          if (is_fma(*addition) || !addition->hasAllowReassoc()) additions.insert(addition);
  return additions;
}

} // namespace

bool reorder_sums(Function& body) {
  const Chain additions = ordered_additions(body);
  for (Instruction* addition : additions) {
    if (!is_fma(*addition)) {
      addition->setHasAllowReassoc(true);
      continue;
    }
    // LLVM knows no reduction in an `fma`, and makes one again of these.
    IRBuilder<> builder(addition);
    FastMathFlags flags = addition->getFastMathFlags();
    flags.setAllowContract();
    Value* product = builder.CreateFMulFMF(addition->getOperand(0), addition->getOperand(1), flags);
    flags.setAllowReassoc();
    replace(*addition, builder.CreateFAddFMF(addition->getOperand(2), product, flags));
  }
  return !additions.empty();
}

bool has_ordered_sum(Function& body) { return !ordered_additions(body).empty(); }

} // namespace weft::detail::compiler
