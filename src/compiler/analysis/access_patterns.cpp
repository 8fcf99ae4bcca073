#include "compiler/analysis/access_patterns.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/analysis/function_size.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

constexpr unsigned most_instructions = 8'000;

/// Not of a variable, the closure, a constant table or local memory.
bool may_be_in_array(const Value* address) {
  const Value* object = getUnderlyingObject(address, 0);
  return !isa<AllocaInst, Argument, Constant>(object) && !is_weft_intrinsic(callee_name(*object));
}

Step step_in(const Loop& loop, Value* address, ScalarEvolution& evolution) {
  const SCEV* formula = evolution.getSCEV(address);
  if (evolution.isLoopInvariant(formula, &loop)) return {};
  const auto* walk = dyn_cast<SCEVAddRecExpr>(formula);
  if (walk == nullptr || !walk->isAffine()) return {Step::Kind::irregular};
  const auto* step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
  return step != nullptr ? Step{.size = step->getAPInt().signedRoundToDouble()}
                         : Step{Step::Kind::strided};
}

} // namespace

IndexDependence find_index_dependence(const Kernel& kernel) {
  IndexDependence axes;
  for (unsigned axis = 0; axis < kernel.axes; ++axis) {
    SmallVector<const Value*> pending{kernel.index(axis)};
    while (!pending.empty()) {
      const Value* value = pending.pop_back_val();
      if (unsigned& known = axes[value]; std::exchange(known, known | 1U << axis) != known)
        append_range(pending, value->users());
    }
  }
  return axes;
}

AccessPatterns find_access_patterns(const Kernel& kernel, Optimiser& optimiser) {
  Function& body = *kernel.body;
  if (body.getInstructionCount() > most_instructions || has_too_many_loops(body)) return {};
  const IndexDependence dependence = find_index_dependence(kernel);
  const auto along = [&](unsigned axis) {
    return Steps([&, axis](Value* value) -> std::optional<Step> {
      if (value == kernel.index(axis)) return Step{.size = 1};
      return (dependence.lookup(value) >> axis & 1) == 0 ? std::optional(Step{}) : std::nullopt;
    });
  };
  std::array steps{along(0), along(1), along(2)};

  AccessPatterns patterns;
  optimiser.with_analyses([&](FunctionAnalysisManager& analyses) {
    const LoopInfo& loops = analyses.getResult<LoopAnalysis>(body);
    for (Instruction& instruction : instructions(body))
      for (const Access& access : accesses_of(instruction)) {
        Value* address = access.address->get();
        if (!may_be_in_array(address)) continue;
        const Loop* loop = loops.getLoopFor(instruction.getParent());
        patterns.push_back(
            {&instruction,
             access.writes,
             access.size.value_or(1),
             {steps[0].of(address), steps[1].of(address), steps[2].of(address)},
             loop != nullptr ? loop->getLoopDepth() : 0,
             loop != nullptr
                 ? step_in(*loop, address, analyses.getResult<ScalarEvolutionAnalysis>(body))
                 : Step{}});
      }
  });
  return patterns;
}

bool has_stencil(const Kernel& kernel, const AccessPatterns& patterns, unsigned axis,
                 Optimiser& optimiser) {
  SmallVector<Value*> addresses;
  for (const AccessPattern& pattern : patterns)
    if (auto* load = dyn_cast<LoadInst>(pattern.instruction);
        load != nullptr && pattern.depth == 0 && !pattern.steps.at(axis).is_none())
      addresses.push_back(load->getPointerOperand());
  if (addresses.size() < 2) return false;

  bool found = false;
  optimiser.with_evolution(*kernel.body, [&](ScalarEvolution& evolution) {
    Argument* index = kernel.index(axis);
    const auto at = [&](Value* address, std::uint64_t value) {
      ValueToSCEVMapTy values{{index, evolution.getConstant(index->getType(), value)}};
      return SCEVParameterRewriter::rewrite(evolution.getSCEV(address), evolution, values);
    };
    // Away from zero, where an index less one could seem to wrap.
    constexpr std::uint64_t inside = 64;
    SmallPtrSet<const SCEV*, 32> loaded;
    for (Value* address : addresses) loaded.insert(at(address, inside));
    found = any_of(addresses, [&](Value* address) {
      const SCEV* next = at(address, inside + 1);
      return next != at(address, inside) && loaded.contains(next);
    });
  });
  return found;
}

} // namespace weft::detail::compiler
