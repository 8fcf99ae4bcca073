#include "compiler/passes/optimise/gather_loads.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

namespace weft::detail::compiler {

using namespace llvm;

void gather_loads(Instruction& place) {
  // What has been loaded waits in registers.
  constexpr std::uint64_t most_bytes = 128;
  Function& function = *place.getFunction();
  const DominatorTree dominators(function);
  const PostDominatorTree post_dominators(function);
  const LoopInfo loops(dominators);
  const Loop* loop = loops.getLoopFor(place.getParent());
  const auto is_ready = [&](const Value* operand) { return dominators.dominates(operand, &place); };

  std::uint64_t bytes = 0;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    if (loops.getLoopFor(block) != loop || !dominators.dominates(place.getParent(), block) ||
        !post_dominators.dominates(block, place.getParent()))
      continue;
    for (Instruction& next : make_early_inc_range(*block)) {
      if (&next == &place || is_ready(&next) || !all_of(next.operand_values(), is_ready)) continue;
      const auto* load = dyn_cast<LoadInst>(&next);
      const bool may_move =
          load != nullptr ? load->isSimple() && load->hasMetadata(LLVMContext::MD_invariant_load)
                          : !next.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&next);
      if (!may_move) continue;
      next.moveBefore(place.getIterator());
      if (load != nullptr && !isa<Argument>(getUnderlyingObject(load->getPointerOperand())))
        bytes += function.getDataLayout().getTypeStoreSize(load->getType());
      if (bytes >= most_bytes) return;
    }
  }
}

} // namespace weft::detail::compiler
