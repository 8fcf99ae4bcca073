#include "compiler/targets/cpu/interleave_chains.hpp"

#include "compiler/targets/cpu/parallel_loops.hpp"

#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>

namespace weft::detail::compiler {
namespace {

using namespace llvm;

/// In operations on reals.
constexpr unsigned shortest_chain = 24;
/// A body with more operations for each link of its chain keeps a processor busy by itself.
constexpr unsigned most_operations_per_link = 8;
constexpr unsigned most_operations = 256;

bool is_one_chain(Loop& loop, LoopInfo& loops) {
  LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  DenseMap<const Value*, unsigned> depths;
  unsigned chain = 0;
  for (BasicBlock* block : blocks)
    for (Instruction& instruction : *block) {
      unsigned depth = 0;
      for (const Value* operand : instruction.operand_values())
        depth = std::max(depth, depths.lookup(operand));
      if (isa<BinaryOperator, CallInst>(instruction) && instruction.getType()->isFloatingPointTy())
        ++depth;
      chain = std::max(chain, depths[&instruction] = depth);
      if (depths.size() > most_operations) return false;
    }
  return chain >= shortest_chain && depths.size() <= chain * most_operations_per_link;
}

} // namespace

void interleave_chains(Function& function, Optimiser& optimiser) {
  optimiser.with_analyses([&](FunctionAnalysisManager& analyses) {
    LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
    const unsigned floats = analyses.getResult<TargetIRAnalysis>(function)
                                .getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)
                                .getFixedValue() /
                            32;
    for (Loop* loop : loops.getLoopsInPreorder()) {
      if (!loop->isInnermost() || loop->getLoopLatch() == nullptr || !loop->isAnnotatedParallel() ||
          has_interleaving(*loop) || !is_one_chain(*loop, loops))
        continue;
      const unsigned length =
          analyses.getResult<ScalarEvolutionAnalysis>(function).getSmallConstantTripCount(loop);
      // What is left over would run in scalars.
      for (const unsigned count : {4, 2})
        if (length != 0 && floats != 0 && length % (count * floats) == 0) {
          set_interleaving(*loop->getLoopLatch()->getTerminator(), count);
          break;
        }
    }
  });
}

} // namespace weft::detail::compiler
