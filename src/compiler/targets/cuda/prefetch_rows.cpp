#include "compiler/targets/cuda/prefetch_rows.hpp"

#include "compiler/targets/gpu_target.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InlineAsm.h>

namespace weft::detail::compiler {

using namespace llvm;

void prefetch_rows(Function& function, Optimiser& optimiser) {
  constexpr std::int64_t line = 128;
  constexpr std::int64_t distance = 1024;
  std::vector<std::pair<LoadInst*, std::int64_t>> walks;
  optimiser.with_evolution(function, [&](ScalarEvolution& evolution) {
    for (BasicBlock& block : function) {
      SmallPtrSet<const SCEV*, 4> arrays;
      for (Instruction& instruction : block) {
        auto* load = dyn_cast<LoadInst>(&instruction);
        if (load == nullptr || !load->hasMetadata(own_row_mark) ||
            load->getPointerAddressSpace() != global_space)
          continue;
        const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
        const auto* step =
            walk != nullptr ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution)) : nullptr;
        if (step != nullptr && step->getAPInt().sge(line) && step->getAPInt().sle(distance) &&
            arrays.insert(evolution.getPointerBase(walk)).second)
          walks.emplace_back(load, step->getAPInt().getSExtValue());
      }
    }
  });
  for (const auto& [load, step] : walks) {
    IRBuilder<> builder(load);
    Value* address = load->getPointerOperand();
    // LLVM has it only for later versions of PTX.
    InlineAsm* prefetch =
        InlineAsm::get(FunctionType::get(builder.getVoidTy(), {address->getType()}, false),
                       "prefetch.global.L2 [$0];", "l", true);
    for (std::int64_t ahead = distance; ahead < distance + step; ahead += line) {
      CallInst* call =
          builder.CreateCall(prefetch, {builder.CreatePtrAdd(address, builder.getInt64(ahead))});
      call->setOnlyAccessesInaccessibleMemory();
      call->setDoesNotThrow();
      call->addFnAttr(Attribute::WillReturn);
    }
  }
}

} // namespace weft::detail::compiler
