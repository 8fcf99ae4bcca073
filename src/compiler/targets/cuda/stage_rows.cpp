#include "compiler/targets/cuda/stage_rows.hpp"

#include "compiler/targets/cuda/asynchronous_copies.hpp"
#include "compiler/targets/cuda/threads.hpp"
#include "compiler/targets/gpu_target.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <bit>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

/// What one copy moves. One more after each row spreads a warp's reads over the banks.
constexpr std::int64_t run = contract::wide_access_bytes;
constexpr std::int64_t least_step = 4 * run;
constexpr std::int64_t most_step = warp_size * run;
constexpr std::int64_t most_bytes = 44 << 10;
constexpr std::int64_t most_stages = 4;

/// The loads that go along one row.
struct Walk {
  struct Load {
    LoadInst* instruction;
    std::int64_t offset; ///< From `address`.
  };

  const SCEVAddRecExpr* address;
  std::int64_t step;
  bool is_common; ///< All lanes walk one row, as they do a vector that a matrix multiplies.
  std::vector<Load> loads{};
  Value* start = nullptr; ///< Of the bytes that the first iteration reads.
  std::int64_t place = 0; ///< In a stage.

  std::int64_t rows() const { return is_common ? 1 : warp_size; }
  std::int64_t pitch() const { return step + run; }

  /// `loads` are in order.
  bool reads_every_byte() const {
    std::int64_t end = loads.front().offset;
    for (const auto& [load, offset] : loads) {
      if (offset > end) return false;
      end = std::max<std::int64_t>(
          end, offset + load->getDataLayout().getTypeStoreSize(load->getType()));
    }
    return end - loads.front().offset == step;
  }
};

struct RowLoop {
  BasicBlock* before;
  BasicBlock* body;
  BasicBlock* after;
  std::vector<Walk> walks{};
  Value* last = nullptr; ///< The last iteration's number.
  std::int64_t stage_bytes = 0;

  std::int64_t stages() const { return std::min(most_bytes / stage_bytes, most_stages); }
};

std::vector<Walk> walks_in(const Loop& loop, ScalarEvolution& evolution) {
  std::vector<Walk> walks;
  const auto add = [&](LoadInst* load, const SCEVAddRecExpr* address, std::int64_t step) {
    for (Walk& walk : walks)
      if (const auto offset = evolution.computeConstantDifference(address, walk.address);
          offset && offset->abs().slt(step))
        return walk.loads.push_back({load, offset->getSExtValue()});
    walks.push_back({address, step, !load->hasMetadata(own_row_mark), {{load, 0}}});
  };
  for (Instruction& instruction : *loop.getHeader()) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !load->isSimple() ||
        (!load->hasMetadata(own_row_mark) && !load->hasMetadata(common_row_mark)) ||
        !load->hasMetadata(LLVMContext::MD_invariant_load) ||
        load->getPointerAddressSpace() != global_space)
      continue;
    const auto* address = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
    const auto* step = address != nullptr && address->getLoop() == &loop
                           ? dyn_cast<SCEVConstant>(address->getStepRecurrence(evolution))
                           : nullptr;
    if (step != nullptr && step->getAPInt().isPowerOf2() && step->getAPInt().sge(least_step) &&
        step->getAPInt().sle(most_step))
      add(load, address, step->getAPInt().getSExtValue());
  }
  for (Walk& walk : walks) std::ranges::sort(walk.loads, {}, &Walk::Load::offset);
  return walks;
}

/// It works out the count and the rows' starts before the loop.
std::optional<RowLoop> as_row_loop(const Loop& loop, ScalarEvolution& evolution) {
  if (loop.getNumBlocks() != 1 || !loop.isLoopSimplifyForm() || loop.getExitBlock() == nullptr)
    return std::nullopt;
  RowLoop rows{loop.getLoopPreheader(), loop.getHeader(), loop.getExitBlock()};
  IRBuilder<> builder(rows.before->getTerminator());
  SCEVExpander expander(evolution, "");
  const auto is_known = [&](const SCEV* value) {
    return expander.isSafeToExpandAt(value, rows.before->getTerminator());
  };
  const SCEV* last = evolution.getBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(last) || last->getType()->getIntegerBitWidth() > 64 ||
      !is_known(last))
    return std::nullopt;

  for (Walk& walk : walks_in(loop, evolution)) {
    const std::int64_t end = rows.stage_bytes + walk.rows() * walk.pitch();
    if (!walk.reads_every_byte() || !is_known(walk.address->getStart()) || 2 * end > most_bytes)
      continue;
    walk.start = builder.CreatePtrAdd(
        expander.expandCodeFor(walk.address->getStart(), nullptr, builder.GetInsertPoint()),
        builder.getInt64(walk.loads.front().offset));
    walk.place = std::exchange(rows.stage_bytes, end);
    rows.walks.push_back(std::move(walk));
  }
  if (all_of(rows.walks, std::mem_fn(&Walk::is_common))) return std::nullopt;
  rows.last = builder.CreateZExt(expander.expandCodeFor(last, nullptr, builder.GetInsertPoint()),
                                 builder.getInt64Ty());
  return rows;
}

class Stager {
public:
  Stager(const RowLoop& loop, Value* room)
      : loop_(loop), room_(room), builder_(loop.before->getTerminator()) {}

  void stage() {
    Function* function = loop_.body->getParent();
    auto* prologue = BasicBlock::Create(function->getContext(), "", function, loop_.body);
    builder_.CreateCondBr(is_whole_warp_alike(), prologue, loop_.body);
    loop_.before->getTerminator()->eraseFromParent();
    ValueToValueMapTy copies;
    BasicBlock* body = copy_body(*prologue, copies);

    builder_.SetInsertPoint(prologue);
    lane_ = builder_.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
    for (const Walk& walk : loop_.walks) deal_out(walk);
    meet(); // An earlier loop may still be reading the room.
    const std::int64_t ahead = loop_.stages() - 1;
    for (std::int64_t early = 0; early < ahead; ++early) {
      if (early != 0) await_copies(builder_, ahead);
      fetch(builder_.getInt64(early));
    }
    builder_.CreateBr(body);

    builder_.SetInsertPoint(body->begin());
    PHINode* iteration = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.SetInsertPoint(body->getFirstInsertionPt());
    iteration->addIncoming(builder_.getInt64(0), prologue);
    iteration->addIncoming(builder_.CreateAdd(iteration, builder_.getInt64(1)), body);
    await_copies(builder_, ahead - 1);
    // All have their copies, and are done with the stage that is filled next.
    meet();
    fetch(builder_.CreateAdd(iteration, builder_.getInt64(ahead)));
    Value* stage = stage_of(iteration);
    for (const Walk& walk : loop_.walks) read_from(stage, walk, copies);
  }

private:
  /// One of a lane's runs in each iteration.
  struct Share {
    Value* source; ///< In the first.
    Value* place;  ///< In a stage.
    Value* is_mine;
    std::int64_t step;
  };

  Value* is_whole_warp_alike() {
    Value* present = builder_.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
    const auto lanes_with_my = [&](Value* number) {
      return builder_.CreateIntrinsic(Intrinsic::nvvm_match_any_sync_i64, {present, number});
    };
    Value* alike = lanes_with_my(loop_.last);
    Value* starts = builder_.getInt64(0);
    for (const Walk& walk : loop_.walks) {
      starts = builder_.CreateOr(number_of(walk.start), starts);
      if (walk.is_common) alike = builder_.CreateAnd(alike, lanes_with_my(number_of(walk.start)));
    }
    Value* aligned = builder_.CreateIntrinsic(
        Intrinsic::nvvm_vote_ballot_sync,
        {present, builder_.CreateIsNull(builder_.CreateAnd(starts, run - 1))});
    return builder_.CreateICmpEQ(builder_.CreateAnd(aligned, alike), all_lanes());
  }

  /// In LCSSA form, all that leaves the loop passes through the phis after it.
  BasicBlock* copy_body(BasicBlock& prologue, ValueToValueMapTy& copies) const {
    BasicBlock* body = CloneBasicBlock(loop_.body, copies, "", prologue.getParent());
    copies[loop_.body] = body;
    copies[loop_.before] = &prologue;
    remapInstructionsInBlocks({body}, copies);
    for (PHINode& phi : loop_.after->phis()) {
      Value* result = phi.getIncomingValueForBlock(loop_.body);
      Value* copy = copies.lookup(result);
      phi.addIncoming(copy != nullptr ? copy : result, body);
    }
    return body;
  }

  Value* all_lanes() { return builder_.getInt32(~0U); }
  void meet() { builder_.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {all_lanes()}); }

  Value* number_of(Value* pointer) {
    return builder_.CreatePtrToInt(pointer, builder_.getInt64Ty());
  }

  Value* place_of(const Walk& walk, Value* row) {
    return builder_.CreateAdd(
        builder_.CreateMul(row, builder_.getInt32(walk.is_common ? 0 : walk.pitch())),
        builder_.getInt32(walk.place));
  }

  /// Neighbouring lanes take neighbouring runs.
  void deal_out(const Walk& walk) {
    const std::int64_t in_row = walk.step / run;
    Value* column =
        builder_.CreateMul(builder_.CreateAnd(lane_, in_row - 1), builder_.getInt32(run));
    Value* first = builder_.CreateUDiv(lane_, builder_.getInt32(in_row));
    Value* place = builder_.CreateAdd(place_of(walk, first), column);
    Value* takes_part = builder_.CreateICmpULT(first, builder_.getInt32(walk.rows()));
    for (std::int64_t rows = 0; rows < walk.rows(); rows += warp_size / in_row) {
      Value* start =
          builder_.CreateIntToPtr(from_lane(builder_, all_lanes(), number_of(walk.start),
                                            builder_.CreateAdd(first, builder_.getInt32(rows))),
                                  walk.start->getType());
      shares_.push_back({builder_.CreatePtrAdd(start, column),
                         builder_.CreateAdd(place, builder_.getInt32(rows * walk.pitch())),
                         walk.is_common ? takes_part : builder_.getTrue(), walk.step});
    }
  }

  Value* stage_of(Value* iteration) {
    Value* number = builder_.CreateURem(iteration, builder_.getInt64(loop_.stages()));
    return builder_.CreatePtrAdd(room_,
                                 builder_.CreateMul(number, builder_.getInt64(loop_.stage_bytes)));
  }

  void fetch(Value* iteration) {
    Value* will_run = builder_.CreateICmpULE(iteration, loop_.last);
    Value* stage = stage_of(iteration);
    for (const auto& [source, place, is_mine, step] : shares_)
      start_copy(
          builder_, builder_.CreatePtrAdd(stage, place),
          builder_.CreatePtrAdd(source, builder_.CreateMul(iteration, builder_.getInt64(step))),
          builder_.CreateAnd(will_run, is_mine));
  }

  /// The old loads are left dead, since the builder may stand at one.
  void read_from(Value* stage, const Walk& walk, ValueToValueMapTy& copies) {
    Value* row = builder_.CreatePtrAdd(stage, place_of(walk, lane_));
    for (const auto& [load, offset] : walk.loads) {
      auto* copy = cast<LoadInst>(copies[load]);
      const std::int64_t within = offset - walk.loads.front().offset;
      IRBuilder<> builder(copy);
      copy->replaceAllUsesWith(builder.CreateAlignedLoad(
          load->getType(), builder.CreatePtrAdd(row, builder.getInt64(within)),
          commonAlignment(Align(run), within)));
    }
  }

  const RowLoop& loop_;
  Value* room_;
  IRBuilder<> builder_;
  Value* lane_ = nullptr;
  std::vector<Share> shares_;
};

} // namespace

bool stage_rows(Function& function, Optimiser& optimiser) {
  optimiser.run(function, "loop-simplify,lcssa");
  std::vector<RowLoop> loops;
  std::int64_t bytes = 0;
  optimiser.with_analyses([&](FunctionAnalysisManager& analyses) {
    for (const Loop* loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
      if (auto rows = as_row_loop(*loop, analyses.getResult<ScalarEvolutionAnalysis>(function))) {
        bytes = std::max(bytes, rows->stages() * rows->stage_bytes);
        loops.push_back(std::move(*rows));
      }
  });
  if (loops.empty()) return false;
  // A later loop's count or start may have been worked out from an earlier one's results.
  optimiser.run(function, "lcssa");
  Value* room = declare_local(*function.getParent(), bytes, Align(run));
  for (const RowLoop& loop : loops) Stager(loop, room).stage();
  optimiser.run(function, "dce");
  return true;
}

} // namespace weft::detail::compiler
