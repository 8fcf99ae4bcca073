/// How a GPU runs a `for_each`: in tiles, with private tallies, or with rows shared by lanes.
#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/loops/arrange_loop.hpp"
#include "compiler/passes/loops/privatise_tallies.hpp"
#include "compiler/passes/loops/share_rows.hpp"
#include "compiler/passes/lower/relax_atomics.hpp"
#include "compiler/passes/optimise/gather_loads.hpp"
#include "compiler/passes/optimise/unroll_inner_loops.hpp"
#include "compiler/targets/gpu_target.hpp"

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;
using contract::Tuning;

// Few groups make few copies of a tally to flush, and these still fill a large GPU.
constexpr std::uint32_t tally_groups = 256;
constexpr Tile tally_tile{.threads = 512, .report = {contract::private_tallies}};
/// Every device has this much local memory.
constexpr std::uint64_t tally_room = 16 << 10;

constexpr Tile shared_row_tile{.threads = 128, .unrolling = 8, .report = {contract::shared_rows}};

/// Makes each run of `sharers` threads seem to be one.
class SharingThreads final : public Threads {
public:
  SharingThreads(const Threads& threads, std::uint32_t sharers)
      : threads_(threads), sharers_(sharers) {}

  llvm::Value* thread_id(Builder& builder, unsigned axis) const override {
    return builder.CreateUDiv(threads_.thread_id(builder, axis), builder.getInt32(sharers_));
  }
  llvm::Value* group_size(Builder& builder, unsigned axis) const override {
    return builder.CreateUDiv(threads_.group_size(builder, axis), builder.getInt32(sharers_));
  }
  llvm::Value* group_id(Builder& builder, unsigned axis) const override {
    return threads_.group_id(builder, axis);
  }

private:
  const Threads& threads_;
  std::uint32_t sharers_;
};

llvm::Value* thread_number(Builder& builder, const Threads& threads) {
  llvm::Value* number = threads.thread_id(builder, 2);
  for (const unsigned axis : {1U, 0U})
    number = builder.CreateAdd(builder.CreateMul(number, threads.group_size(builder, axis)),
                               threads.thread_id(builder, axis));
  return number;
}

llvm::Value* thread_count(Builder& builder, const Threads& threads) {
  return builder.CreateMul(
      builder.CreateMul(threads.group_size(builder, 0), threads.group_size(builder, 1)),
      threads.group_size(builder, 2));
}

llvm::Value* local_block(Builder& builder, std::uint64_t offset, std::uint64_t bytes) {
  return call_intrinsic(builder, intrinsic::local, builder.getPtrTy(),
                        {builder.getInt32(offset), builder.getInt64(bytes), builder.getInt64(8)});
}

void unroll(const Kernel& kernel, const Tile& tile) {
  if (tile.unrolling != 0)
    run<unroll_inner_loops>(*kernel.body, tile.unrolling);
  else if (kernel.request->specialisation.tuning.share == Tuning::Share::more)
    run<unroll_inner_loops>(*kernel.body, 8);
}

void mark_rows(const AccessPatterns& patterns) {
  for (const AccessPattern& pattern : patterns)
    if (pattern.walks_row() || pattern.is_shared(0))
      pattern.instruction->setMetadata(pattern.walks_row() ? own_row_mark : common_row_mark,
                                       llvm::MDNode::get(pattern.instruction->getContext(), {}));
}

} // namespace

llvm::Function& GpuTarget::build_loop(Kernel kernel, Optimiser& optimiser,
                                      contract::Binary& binary) {
  const TallyHome home{global_space, local_block,
                       [&](Builder& builder) { return thread_number(builder, threads()); },
                       tally_room, has_wide_local_atomics()};
  const PrivateTallies tallies =
      suits_cooperation() ? run<privatise_tallies>(kernel, home) : PrivateTallies{};
  prepare_body(kernel, optimiser);
  const AccessPatterns patterns = arrange_loop(kernel, optimiser, binary);
  const bool shares = tallies.empty() && shares_rows(kernel, patterns, optimiser, binary.loop);
  const Tile tile = !tallies.empty() ? tally_tile
                    : shares         ? shared_row_tile
                                     : tile_for(kernel, patterns, optimiser);
  adopt(tile, kernel, binary);
  remark_on_obstacles(kernel, patterns, true, binary);
  if ((tile.report.remarks & contract::whole_lines) != 0) mark_rows(patterns);

  if (!tallies.empty()) return build_with_tallies(kernel, tallies, optimiser, binary);
  if (shares) return build_with_shared_rows(kernel, optimiser, binary);
  unroll(kernel, tile);
  return build_around(kernel, binary, [&](Builder& builder, llvm::Value* arguments) {
    run<cover_box>(builder, kernel, arguments, tile, threads());
  });
}

/// By default only where the user asked, and each index has a row of a matrix: other rows are often
/// too short.
bool GpuTarget::shares_rows(const Kernel& kernel, const AccessPatterns& patterns,
                            Optimiser& optimiser, contract::LoopReport& report) const {
  const contract::Specialisation& facts = kernel.request->specialisation;
  report.may_share_rows = suits_cooperation() && kernel.request->target.subgroup_size > 1 &&
                          kernel.axes == 1 && kernel.group_size()[0] == 0 &&
                          llvm::any_of(patterns, std::mem_fn(&AccessPattern::walks_row)) &&
                          can_share_rows(*kernel.body, optimiser);
  if (report.may_share_rows == 0 || facts.tuning.lanes != Tuning::Lanes::usual)
    return report.may_share_rows != 0 && facts.tuning.lanes == Tuning::Lanes::together;
  return facts.reassociates && llvm::any_of(patterns, [](const AccessPattern& pattern) {
           return pattern.walks_row() && pattern.is_strided(0);
         });
}

void GpuTarget::adopt(const Tile& tile, const Kernel& kernel, contract::Binary& binary) {
  const Tuning& tuning = kernel.request->specialisation.tuning;
  binary.tile = {tile.lanes * tile.repeats, tile.rows, tile.planes};
  binary.group_threads =
      std::max(least_threads(), kernel.group_size()[0] != 0 ? kernel.group_size()[0]
                                : tuning.threads != 0       ? tuning.threads
                                                            : tile.threads);
  binary.group_width = tuning.width != 0 ? tuning.width : tile.width;
  binary.loop.remarks |= tile.report.remarks;
  binary.loop.blockings = tile.report.blockings;
  is_blocked_ = tile.report.remarks != 0;
}

llvm::Function& GpuTarget::build_with_tallies(const Kernel& kernel, const PrivateTallies& tallies,
                                              Optimiser& optimiser, contract::Binary& binary) {
  binary.most_groups = tally_groups;
  binary.loop.remarks |= tallies.remarks();
  unroll(kernel, tally_tile);
  llvm::Instruction* unrolled_turns = nullptr;
  llvm::Function& entry =
      build_around(kernel, binary, [&](Builder& builder, llvm::Value* arguments) {
        builder.SetInsertPoint(builder.CreateRetVoid());
        tallies.clear(builder, thread_count(builder, threads()));
        call_intrinsic(builder, intrinsic::barrier, builder.getVoidTy());
        unrolled_turns =
            run<cover_box_in_turns>(builder, kernel, arguments, tally_groups, threads());
        call_intrinsic(builder, intrinsic::barrier, builder.getVoidTy());
        tallies.flush(builder, arguments, thread_count(builder, threads()));
      });
  if (unrolled_turns != nullptr) run<gather_loads>(*unrolled_turns);
  run<relax_atomics>(entry, device_scope());
  return lower_cooperation(kernel, entry, optimiser, binary);
}

llvm::Function& GpuTarget::build_with_shared_rows(const Kernel& kernel, Optimiser& optimiser,
                                                  contract::Binary& binary) {
  binary.sharers = kernel.request->target.subgroup_size;
  const auto lane = [&](Builder& builder) {
    return builder.CreateAnd(threads().thread_id(builder, 0), binary.sharers - 1);
  };
  run<share_rows>(*kernel.body, binary.sharers, lane, optimiser);
  unroll(kernel, shared_row_tile);
  llvm::Function& entry =
      build_around(kernel, binary, [&](Builder& builder, llvm::Value* arguments) {
        run<cover_box>(builder, kernel, arguments, shared_row_tile,
                       SharingThreads(threads(), binary.sharers));
      });
  return lower_cooperation(kernel, entry, optimiser, binary);
}

/// Lowers a loop's local memory, barriers and shuffles as a grid's are.
llvm::Function& GpuTarget::lower_cooperation(Kernel kernel, llvm::Function& entry,
                                             Optimiser& optimiser, contract::Binary& binary) {
  kernel.body = &entry;
  run<drop_unused>(entry);
  const std::uint32_t group_threads = binary.group_threads;
  const PassScope pass("lower_groups");
  lower_groups(kernel, optimiser, binary);
  binary.group_threads = group_threads;
  return entry;
}

} // namespace weft::detail::compiler
