#include "compiler/targets/cuda/aggregate_atomics.hpp"

#include "compiler/passes/loops/privatise_tallies.hpp"
#include "compiler/passes/plan/find_tallies.hpp"
#include "compiler/targets/cuda/threads.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

/// A binary tree among each set of peers. In each round a lane takes the value of the next that is
/// left, and then those of odd rank drop out.
void aggregate(AtomicRMWInst& update) {
  IRBuilder<> builder(&update);
  Value* present = builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
  Value* peers = builder.CreateIntrinsic(
      Intrinsic::nvvm_match_any_sync_i64,
      {present, builder.CreatePtrToInt(update.getPointerOperand(), builder.getInt64Ty())});
  const auto peers_in = [&](Intrinsic::ID lanes) {
    return builder.CreateAnd(peers, builder.CreateIntrinsic(lanes, {}));
  };
  Value* rank = builder.CreateUnaryIntrinsic(Intrinsic::ctpop,
                                             peers_in(Intrinsic::nvvm_read_ptx_sreg_lanemask_lt));
  Value* later = peers_in(Intrinsic::nvvm_read_ptx_sreg_lanemask_gt);
  Value* total = update.getValOperand();
  for (std::uint32_t bit = 1; bit < warp_size; bit *= 2) {
    Value* next = builder.CreateBinaryIntrinsic(Intrinsic::cttz, later, builder.getFalse());
    Value* joined = buildAtomicRMWValue(joining_operation(update), builder, total,
                                        from_lane(builder, present, total, next));
    total = builder.CreateSelect(builder.CreateIsNull(later), total, joined);
    later = builder.CreateAnd(
        later,
        builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                                {present, builder.CreateIsNull(builder.CreateAnd(rank, bit))}));
  }
  update.setOperand(1, total);
  update.moveBefore(
      SplitBlockAndInsertIfThen(builder.CreateIsNull(rank), update.getIterator(), false)
          ->getIterator());
}

} // namespace

bool aggregate_atomics(const Kernel& kernel) {
  const TallyUpdates updates = updates_of_lone_tallies(kernel);
  for (const auto& [use, all] : updates)
    for (AtomicRMWInst* update : all) aggregate(*update);
  if (!updates.empty()) kernel.body->setConvergent();
  return !updates.empty();
}

} // namespace weft::detail::compiler
