#include "compiler/passes/loops/share_rows.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/IVDescriptors.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

using Blocks = df_iterator_default_set<BasicBlock*>;

/// A loop whose iterations may be dealt out. It has one way in and one way out.
struct Row {
  struct Counter {
    PHINode* phi;
    ConstantInt* step; ///< In bytes, for a pointer.
  };
  struct Reduction {
    PHINode* phi;
    RecurKind kind;
  };

  BasicBlock* before;
  BasicBlock* header;
  BasicBlock* latch;
  BasicBlock* after;
  std::vector<BasicBlock*> blocks;
  const SCEV* last_iteration;
  std::vector<Counter> counters{};
  std::vector<Reduction> reductions{};
};

bool may_be_reordered(const RecurrenceDescriptor& reduction, const PHINode& phi) {
  using enum RecurKind;
  const Type* type = phi.getType();
  return is_contained({Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax, FAdd, FMul},
                      reduction.getRecurrenceKind()) &&
         !reduction.hasExactFPMath() && reduction.getRecurrenceType() == type &&
         !type->isVectorTy() && is_contained({32U, 64U}, type->getScalarSizeInBits());
}

/// `phi`, and all that the loop's `blocks` compute from it.
SetVector<Instruction*> dependents_of(PHINode& phi, ArrayRef<BasicBlock*> blocks) {
  SetVector<Instruction*> found;
  found.insert(&phi);
  for (std::size_t next = 0; next < found.size(); ++next)
    for (User* user : found[next]->users())
      if (is_contained(blocks, cast<Instruction>(user)->getParent()))
        found.insert(cast<Instruction>(user));
  return found;
}

/// LLVM also takes a running maximum for a reduction, when the loop compares other things with it.
bool is_looked_at(PHINode& phi, ArrayRef<BasicBlock*> blocks) {
  return any_of(drop_begin(dependents_of(phi, blocks)), [&](const Instruction* user) {
    return user->isTerminator() || user->mayReadOrWriteMemory() ||
           (isa<PHINode>(user) && user->getParent() == phi.getParent());
  });
}

std::optional<Row> as_row(Loop& loop, ScalarEvolution& evolution) {
  BasicBlock* latch = loop.getLoopLatch();
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != latch ||
      !isa<BranchInst>(latch->getTerminator()))
    return std::nullopt;
  Row row{loop.getLoopPreheader(), loop.getHeader(), latch,
          loop.getExitBlock(),     loop.getBlocks(), evolution.getBackedgeTakenCount(&loop)};
  if (isa<SCEVCouldNotCompute>(row.last_iteration) ||
      row.last_iteration->getType()->getIntegerBitWidth() > 64 ||
      !SCEVExpander(evolution, "")
           .isSafeToExpandAt(row.last_iteration, row.before->getTerminator()))
    return std::nullopt;

  SmallPtrSet<const Value*, 4> results;
  for (PHINode& phi : row.header->phis()) {
    const auto* walk = evolution.isSCEVable(phi.getType())
                           ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&phi))
                           : nullptr;
    const auto* step = walk != nullptr && walk->getLoop() == &loop
                           ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution))
                           : nullptr;
    if (step != nullptr) {
      row.counters.push_back({&phi, step->getValue()});
      continue;
    }
    RecurrenceDescriptor reduction;
    if (!RecurrenceDescriptor::isReductionPHI(&phi, &loop, reduction) ||
        !may_be_reordered(reduction, phi) || is_looked_at(phi, row.blocks))
      return std::nullopt;
    row.reductions.push_back({&phi, reduction.getRecurrenceKind()});
    results.insert(phi.getIncomingValueForBlock(latch));
  }
  // In LCSSA form, all that leaves the loop passes through these.
  const bool gives_only_results = all_of(row.after->phis(), [&](const PHINode& phi) {
    return results.contains(phi.getIncomingValue(0));
  });
  return gives_only_results && !results.empty() ? std::optional(row) : std::nullopt;
}

/// The blocks that all lanes run: those that may lead to a row.
Blocks shared_blocks(const std::vector<Row>& rows) {
  Blocks blocks;
  for (const Row& row : rows)
    for ([[maybe_unused]] const BasicBlock* block : inverse_depth_first_ext(row.header, blocks)) {
    }
  return blocks;
}

/// Empty unless all innermost loops can be shared.
std::vector<Row> find_rows(Function& body, FunctionAnalysisManager& analyses) {
  if (any_of(instructions(body), [](const Instruction& instruction) {
        return isa<AllocaInst>(instruction) || is_sync(instruction);
      }))
    return {};
  std::vector<Row> rows;
  for (Loop* loop : analyses.getResult<LoopAnalysis>(body).getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    std::optional<Row> row = as_row(*loop, analyses.getResult<ScalarEvolutionAnalysis>(body));
    if (!row) return {};
    rows.push_back(std::move(*row));
  }
  for (const BasicBlock* block : shared_blocks(rows))
    for (const Instruction& instruction : *block)
      if (is_ordered(instruction) ||
          (instruction.mayHaveSideEffects() && !isa<AssumeInst, NoAliasScopeDeclInst>(instruction)))
        return {};
  return rows;
}

Value* shuffle(IRBuilder<>& builder, Value* value, Value* from_lane) {
  const unsigned bits = value->getType()->getScalarSizeInBits();
  Value* whole = builder.CreateBitCast(value, builder.getIntNTy(bits));
  Value* result = Constant::getNullValue(whole->getType());
  for (unsigned low = 0; low < bits; low += 32) {
    Value* word = builder.CreateTrunc(builder.CreateLShr(whole, low), builder.getInt32Ty());
    word = call_intrinsic(builder, intrinsic::shuffle, word->getType(), {word, from_lane});
    result = builder.CreateOr(builder.CreateShl(builder.CreateZExt(word, whole->getType()), low),
                              result);
  }
  return builder.CreateBitCast(result, value->getType());
}

class Sharer {
public:
  Sharer(std::uint32_t lanes, Value* lane) : lanes_(lanes), lane_(lane) {}

  /// `last` is the number of the loop's last iteration.
  void deal_out(const Row& row, Value* last) const {
    IRBuilder<> builder(row.before->getTerminator());
    Value* first = builder.CreateZExt(lane_, last->getType());
    for (const Row::Reduction& reduction : row.reductions) reorder(row, reduction);
    ReplaceInstWithInst(
        row.before->getTerminator(),
        BranchInst::Create(row.header, row.after, builder.CreateICmpULE(first, last)));

    builder.SetInsertPoint(row.header->begin());
    PHINode* iteration = builder.CreatePHI(last->getType(), 2);
    builder.SetInsertPoint(row.header->getFirstInsertionPt());
    for (const auto& [phi, step] : row.counters) {
      Value* start = phi->getIncomingValueForBlock(row.before);
      Value* distance =
          builder.CreateMul(builder.CreateZExtOrTrunc(iteration, step->getType()), step);
      phi->replaceAllUsesWith(start->getType()->isPointerTy()
                                  ? builder.CreatePtrAdd(start, distance)
                                  : builder.CreateAdd(start, distance));
    }
    builder.SetInsertPoint(row.latch->getTerminator());
    Value* next = builder.CreateNUWAdd(iteration, builder.getInt64(lanes_));
    iteration->addIncoming(first, row.before);
    iteration->addIncoming(next, row.latch);
    ReplaceInstWithInst(
        row.latch->getTerminator(),
        BranchInst::Create(row.header, row.after, builder.CreateICmpULE(next, last)));
  }

  /// Lets only the first lane go on from the top of `block`.
  void stop_others(BasicBlock& block) const {
    IRBuilder<> builder(&block, block.getTerminator()->getIterator());
    // The others may still be about to load what the first will store.
    call_intrinsic(builder, intrinsic::subgroup_barrier, builder.getVoidTy());
    ReplaceInstWithInst(
        SplitBlockAndInsertIfThen(builder.CreateIsNotNull(lane_), builder.GetInsertPoint(), true),
        ReturnInst::Create(block.getContext()));
  }

private:
  void reorder(const Row& row, const Row::Reduction& reduction) const {
    const auto [phi, kind] = reduction;
    // A sum in another order may overflow on its way.
    for (Instruction* link : dependents_of(*phi, row.blocks)) link->dropPoisonGeneratingFlags();

    IRBuilder<> builder(row.before->getTerminator());
    Value* start =
        builder.CreateSelect(builder.CreateIsNull(lane_), phi->getIncomingValueForBlock(row.before),
                             getRecurrenceIdentity(kind, phi->getType(), {}));
    phi->setIncomingValueForBlock(row.before, start);
    for (PHINode& part : row.after->phis()) {
      if (part.getIncomingValue(0) != phi->getIncomingValueForBlock(row.latch)) continue;
      part.addIncoming(start, row.before);
      const SmallVector<Use*> uses(make_pointer_range(part.uses()));
      builder.SetInsertPoint(row.after->getFirstInsertionPt());
      Value* total = join(builder, kind, &part);
      for (Use* use : uses) use->set(total);
    }
  }

  Value* join(IRBuilder<>& builder, RecurKind kind, Value* total) const {
    for (std::uint32_t distance = lanes_ / 2; distance > 0; distance /= 2) {
      Value* other = shuffle(builder, total, builder.CreateXor(lane_, distance));
      total = RecurrenceDescriptor::isMinMaxRecurrenceKind(kind)
                  ? createMinMaxOp(builder, kind, total, other)
                  : builder.CreateBinOp(
                        static_cast<Instruction::BinaryOps>(RecurrenceDescriptor::getOpcode(kind)),
                        total, other);
    }
    // Lanes must agree on every bit, a NaN's too.
    return shuffle(builder, total, builder.getInt32(0));
  }

  std::uint32_t lanes_;
  Value* lane_;
};

} // namespace

bool can_share_rows(Function& body, Optimiser& optimiser) {
  optimiser.run(body, "loop-simplify,lcssa");
  bool can = false;
  optimiser.with_analyses(
      [&](FunctionAnalysisManager& analyses) { can = !find_rows(body, analyses).empty(); });
  return can;
}

void share_rows(Function& body, std::uint32_t lanes, function_ref<Value*(IRBuilder<>&)> lane,
                Optimiser& optimiser) {
  std::vector<Row> rows;
  std::vector<Value*> lasts;
  optimiser.with_analyses([&](FunctionAnalysisManager& analyses) {
    rows = find_rows(body, analyses);
    ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(body);
    Type* wide = Type::getInt64Ty(body.getContext());
    SCEVExpander expander(evolution, "");
    for (const Row& row : rows) {
      IRBuilder<> builder(row.before->getTerminator());
      // An instruction of its own, since it may be an earlier row's result, which gets replaced.
      lasts.push_back(builder.CreateFreeze(
          expander.expandCodeFor(evolution.getNoopOrZeroExtend(row.last_iteration, wide), wide,
                                 builder.GetInsertPoint())));
    }
  });
  if (rows.empty()) return;

  IRBuilder<> builder(&body.front(), body.front().begin());
  const Sharer sharer(lanes, lane(builder));
  // A row's shuffles come after its loop.
  Blocks shared = shared_blocks(rows);
  for (const Row& row : rows)
    if (shared.insert(row.after).second) SplitBlock(row.after, row.after->getFirstNonPHIIt());
  SetVector<std::pair<BasicBlock*, BasicBlock*>> exits;
  for (BasicBlock& block : body)
    for (BasicBlock* next : successors(&block))
      if (shared.contains(&block) && !shared.contains(next)) exits.insert({&block, next});

  for (const auto& [row, last] : zip_equal(rows, lasts)) sharer.deal_out(row, last);
  for (const auto& [from, to] : exits) sharer.stop_others(*SplitBlockPredecessors(to, {from}, ""));
  body.setConvergent();
}

} // namespace weft::detail::compiler
