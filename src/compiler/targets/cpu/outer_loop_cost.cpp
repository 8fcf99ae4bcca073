#include "compiler/targets/cpu/outer_loop_cost.hpp"

#include "compiler/analysis/steps.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/targets/cpu/groups/add_syncs.hpp"

#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace weft::detail::compiler {

namespace {

using namespace llvm;
using groups::Scope;

// Costs are in simple scalar instructions.
constexpr double division_cost = 4;
constexpr double call_cost = 20;
constexpr double gather_cost = 2;
/// Rows that lie far apart evict each other from the cache.
constexpr double strided_cost = 5;
constexpr double guessed_trip_count = 16;
/// Scalar code skips a branch that is seldom taken, and vector code does not.
constexpr double guessed_branch_odds = 1.0 / 16;
constexpr double least_gain = 2;

/// Each inner loop becomes several, so more would take too long to compile.
constexpr std::size_t most_loops = 8;
constexpr unsigned most_instructions = 2000;

Steps steps_between_items(const groups::Uniformity& uniformity) {
  return Steps([&uniformity](Value* value) -> std::optional<Step> {
    if (uniformity.of(value) != Scope::item) return Step{};
    return groups::local_id_axis(value) ? std::optional(Step{.size = 1}) : std::nullopt;
  });
}

double scalar_cost(const Instruction& instruction) {
  if (isa<PHINode, GetElementPtrInst, FreezeInst>(instruction)) return 0;
  if (instruction.isIntDivRem() && !isa<Constant>(instruction.getOperand(1))) return call_cost;
  if (callee_name(instruction).starts_with(intrinsic::library_prefix)) return call_cost;
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  const bool divides = instruction.getOpcode() == Instruction::FDiv ||
                       (call != nullptr && call->getIntrinsicID() == Intrinsic::sqrt);
  return divides ? division_cost : 1;
}

/// Of what it computes or stores.
double bytes_of(const Instruction& instruction) {
  Type* type = isa<StoreInst, CmpInst>(instruction) ? instruction.getOperand(0)->getType()
                                                    : instruction.getType();
  return type->isSized() ? static_cast<double>(instruction.getDataLayout().getTypeAllocSize(type))
                         : 0;
}

class Model {
public:
  Model(Function& item, std::uint32_t width, FunctionAnalysisManager& analyses)
      : item_(item), width_(width), uniformity_(item, {{width, 1, 1}, width}),
        steps_(steps_between_items(uniformity_)), loops_(analyses.getResult<LoopAnalysis>(item)),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(item)),
        vector_bytes_(
            static_cast<double>(analyses.getResult<TargetIRAnalysis>(item).getRegisterBitWidth(
                TargetTransformInfo::RGK_FixedWidthVector)) /
            8) {}

  bool pays() {
    const groups::Blocks in_lanes = groups::loops_for_lanes(item_, uniformity_);
    if (in_lanes.size() > most_loops) return false;
    for (const Loop* loop : loops_.getLoopsInPreorder())
      if (uniformity_.control(loop->getHeader()) == Scope::item ||
          (loop->isInnermost() && !in_lanes.contains(loop->getHeader())))
        return false;

    double before = 0;
    double after = 0;
    for (BasicBlock& block : item_) {
      Loop* loop = loops_.getLoopFor(&block);
      const bool is_inner = loop != nullptr && loop->isInnermost();
      const bool is_vector_already = is_inner && is_vectorisable(*loop);
      const double runs = trip_count(loop);
      const double odds = uniformity_.control(&block) == Scope::item ? guessed_branch_odds : 1;
      for (Instruction& instruction : block) {
        const double cost = scalar_cost(instruction);
        before += runs * odds * cost * (is_vector_already ? share_of_vector(instruction) : 1);
        after += runs * (is_inner ? cost_across_indices(instruction) : odds * cost);
      }
    }
    return before >= least_gain * after;
  }

private:
  /// With those of the loops around it.
  double trip_count(const Loop* loop) const {
    if (loop == nullptr) return 1;
    const unsigned known = evolution_.getSmallConstantTripCount(loop);
    return (known != 0 ? known : guessed_trip_count) * trip_count(loop->getParentLoop());
  }

  double share_of_vector(const Instruction& instruction) const {
    return std::min(1.0, std::max(bytes_of(instruction), 4.0) / vector_bytes_);
  }

  double cost_across_indices(Instruction& instruction) {
    const double cost = scalar_cost(instruction);
    if (Value* address = getLoadStorePointerOperand(&instruction)) {
      const Step step = steps_.of(address);
      if (step.kind == Step::Kind::irregular || step.jumps) return gather_cost;
      // The members of a small struct are loaded together.
      const double elements = std::abs(step.size) / bytes_of(instruction);
      if (step.kind == Step::Kind::strided || elements > 4) return strided_cost;
      return std::max(elements * share_of_vector(instruction), 1.0 / width_);
    }
    if (uniformity_.of(&instruction) != Scope::item) return cost / width_;
    if (cost != call_cost) return cost * share_of_vector(instruction);
    // No vector divides integers, and the maths of a float is partly done in doubles.
    return instruction.isIntDivRem() ? cost : cost * sizeof(double) / vector_bytes_;
  }

  /// Whether LLVM's own vectoriser is likely to do well on an inner loop.
  bool is_vectorisable(Loop& loop) const {
    if (isa<SCEVCouldNotCompute>(evolution_.getBackedgeTakenCount(&loop)) ||
        !loop.isLoopSimplifyForm())
      return false;
    const auto may_be_reordered = [&](PHINode& phi) {
      RecurrenceDescriptor reduction;
      return (evolution_.isSCEVable(phi.getType()) &&
              isa<SCEVAddRecExpr>(evolution_.getSCEV(&phi))) ||
             (RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction, nullptr, nullptr,
                                                   nullptr, &evolution_) &&
              !reduction.hasExactFPMath());
    };
    const auto is_contiguous = [&](Instruction& instruction) {
      Value* pointer = getLoadStorePointerOperand(&instruction);
      if (pointer == nullptr || loop.isLoopInvariant(pointer)) return true;
      const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution_.getSCEV(pointer));
      return walk != nullptr && isa<SCEVConstant>(walk->getStepRecurrence(evolution_));
    };
    return all_of(loop.getHeader()->phis(), may_be_reordered) &&
           all_of(loop.blocks(), [&](BasicBlock* block) { return all_of(*block, is_contiguous); });
  }

  Function& item_;
  std::uint32_t width_;
  groups::Uniformity uniformity_;
  Steps steps_;
  LoopInfo& loops_;
  ScalarEvolution& evolution_;
  double vector_bytes_;
};

} // namespace

bool outer_loop_pays(Function& item, std::uint32_t width, Optimiser& optimiser) {
  // Each index would need its own copy of a variable in memory.
  if (item.getInstructionCount() > most_instructions ||
      any_of(instructions(item), IsaPred<AllocaInst>))
    return false;
  optimiser.run(item, "loop-simplify,lcssa");
  bool pays = false;
  optimiser.with_analyses(
      [&](FunctionAnalysisManager& analyses) { pays = Model(item, width, analyses).pays(); });
  return pays;
}

} // namespace weft::detail::compiler
