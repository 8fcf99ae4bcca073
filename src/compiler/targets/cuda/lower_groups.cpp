#include "compiler/targets/cuda/lower_groups.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower/place_local_memory.hpp"
#include "compiler/targets/cuda/lower_fragments.hpp"
#include "compiler/targets/cuda/lower_panels.hpp"
#include "compiler/targets/cuda/threads.hpp"
#include "compiler/targets/gpu_target.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;

/// Hands out shared memory. What is declared has addresses that ptxas knows, but only 48 KiB of
/// room, so a kernel that needs more lays it all at the start of its dynamic memory.
class SharedMemory {
public:
  explicit SharedMemory(llvm::Module& module) : module_(&module) {}

  llvm::Constant* declare(const LocalBlock& block) {
    return as_flat(
        blocks_.emplace_back(declare_local(*module_, block.bytes, block.alignment), block.offset)
            .first);
  }

  /// Returns where the user's dynamic memory starts. `static_bytes` grows if that needs padding.
  llvm::Constant* finish(std::uint64_t& static_bytes) {
    constexpr std::uint64_t most_declared = (48 << 10) - max_local_alignment;
    llvm::GlobalVariable* dynamic =
        declare_local(*module_, std::nullopt, llvm::Align(max_local_alignment));
    if (static_bytes <= most_declared) return as_flat(dynamic);
    for (const auto& [declared, offset] : blocks_)
      declared->replaceAllUsesWith(at(dynamic, offset));
    static_bytes = llvm::alignTo(static_bytes, max_local_alignment);
    return as_flat(at(dynamic, static_bytes));
  }

private:
  static llvm::Constant* at(llvm::Constant* base, std::uint64_t offset) {
    Builder folder(base->getContext());
    return llvm::cast<llvm::Constant>(folder.CreatePtrAdd(base, folder.getInt64(offset)));
  }

  llvm::Module* module_;
  std::vector<std::pair<llvm::GlobalVariable*, std::uint64_t>> blocks_;
};

void stop_group_on_failure(const Kernel& kernel, SharedMemory& shared,
                           std::uint64_t& static_bytes) {
  std::vector<llvm::Instruction*> syncs;
  for (llvm::Instruction& instruction : llvm::instructions(*kernel.body))
    if (is_sync(instruction)) syncs.push_back(&instruction);
  const std::vector<llvm::CallBase*> failures = calls_of(kernel.module(), intrinsic::abandon);
  if (syncs.empty() || failures.empty()) return;

  constexpr std::uint64_t flag_bytes = contract::wide_access_bytes;
  llvm::Constant* flag = shared.declare({static_bytes, flag_bytes, llvm::Align(flag_bytes)});
  static_bytes += flag_bytes;
  Builder builder(kernel.body->getContext());
  builder.SetInsertPointPastAllocas(kernel.body);
  builder.CreateStore(builder.getInt32(0), flag, true);
  call_intrinsic(builder, intrinsic::barrier, builder.getVoidTy());
  for (llvm::CallBase* failure : failures) {
    builder.SetInsertPoint(failure);
    builder.CreateStore(builder.getInt32(1), flag, true);
    builder.CreateFence(llvm::AtomicOrdering::AcquireRelease,
                        builder.getContext().getOrInsertSyncScopeID("block"));
  }
  for (llvm::Instruction* sync : syncs) {
    builder.SetInsertPoint(sync->getNextNode());
    llvm::Value* raised =
        builder.CreateIsNotNull(builder.CreateLoad(builder.getInt32Ty(), flag, true));
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(raised, builder.GetInsertPoint(), true));
    call_intrinsic(builder, intrinsic::abandon, builder.getVoidTy());
  }
}

/// The lanes that this item's warp has.
llvm::Value* warp_mask(Builder& builder, const Kernel& kernel) {
  const std::uint32_t left_over = kernel.group_items() % warp_size;
  if (left_over == 0) return builder.getInt32(~0U);
  llvm::Value* row = builder.CreateMul(CudaThreads().thread_id(builder, 1),
                                       builder.getInt32(kernel.group_size()[0]));
  llvm::Value* item = builder.CreateAdd(row, CudaThreads().thread_id(builder, 0));
  return builder.CreateSelect(
      builder.CreateICmpULT(item, builder.getInt32(kernel.group_items() - left_over)),
      builder.getInt32(~0U), builder.getInt32((1U << left_over) - 1));
}

/// The lanes that this item's row has.
llvm::Value* row_mask(Builder& builder, const Kernel& kernel) {
  const std::uint32_t width = kernel.group_size()[0];
  if (width >= warp_size) return warp_mask(builder, kernel);
  llvm::Value* first =
      builder.CreateMul(CudaThreads().thread_id(builder, 1), builder.getInt32(width));
  return builder.CreateShl(builder.getInt32((1U << width) - 1),
                           builder.CreateAnd(first, warp_size - 1));
}

/// A group's axes 1 and 2 share the block's y.
llvm::Value* local_id(Builder& builder, const Kernel& kernel, std::uint64_t axis) {
  const auto [x, y, z] = kernel.group_size();
  auto* id = llvm::cast<llvm::CallBase>(CudaThreads().thread_id(builder, axis == 0 ? 0 : 1));
  id->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, axis == 0 ? x : y * z)});
  if (axis == 0) return id;
  return axis == 1 ? builder.CreateURem(id, builder.getInt32(y))
                   : builder.CreateUDiv(id, builder.getInt32(y));
}

/// The instruction for this runs once for each distinct value, so few bits are faster as
/// ballots. They are assembly because only a predicated `not` keeps each bit to three instructions.
llvm::Value* match(Builder& builder, llvm::Value* mask, llvm::Value* value, std::uint64_t bits) {
  constexpr std::uint64_t most_ballots = 16;
  if (bits > most_ballots)
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_match_any_sync_i32,
                                   {mask, builder.CreateAnd(value, ~0U >> (32 - bits))});
  llvm::Type* word = builder.getInt32Ty();
  llvm::InlineAsm* lanes_that_agree = llvm::InlineAsm::get(
      llvm::FunctionType::get(word, {word, word, word}, false),
      "{ .reg .pred set; .reg .b32 bit; and.b32 bit, $1, $2; setp.ne.b32 set, bit, 0; "
      "vote.sync.ballot.b32 $0, set, $3; @!set not.b32 $0, $0; }",
      "=r,r,r,r", true);
  llvm::Value* peers = mask;
  for (std::uint64_t bit = 0; bit < bits; ++bit) {
    llvm::CallInst* agreeing =
        builder.CreateCall(lanes_that_agree, {value, builder.getInt32(1U << bit), mask});
    agreeing->setConvergent();
    agreeing->setDoesNotThrow();
    agreeing->setOnlyAccessesInaccessibleMemory();
    peers = builder.CreateAnd(peers, agreeing);
  }
  return peers;
}

void lower_syncs(const Kernel& kernel) {
  using namespace llvm::Intrinsic;
  llvm::Module& module = kernel.module();
  replace_calls(module, intrinsic::barrier, [](Builder& builder, llvm::CallBase&) {
    return builder.CreateIntrinsic(nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  });
  const auto lower_lanes = [&](llvm::StringRef barrier, llvm::StringRef shuffle, auto mask_of) {
    replace_calls(module, barrier, [&](Builder& builder, llvm::CallBase&) {
      return builder.CreateIntrinsic(nvvm_bar_warp_sync, {mask_of(builder, kernel)});
    });
    replace_calls(module, shuffle, [&](Builder& builder, llvm::CallBase& call) {
      return builder.CreateIntrinsic(nvvm_shfl_sync_idx_i32,
                                     {mask_of(builder, kernel), call.getArgOperand(0),
                                      call.getArgOperand(1), builder.getInt32(warp_size - 1)});
    });
  };
  lower_lanes(intrinsic::subgroup_barrier, intrinsic::shuffle, warp_mask);
  lower_lanes(intrinsic::row_barrier, intrinsic::row_shuffle, row_mask);
  replace_calls(module, intrinsic::match, [&](Builder& builder, llvm::CallBase& call) {
    return builder.CreateZExt(match(builder, warp_mask(builder, kernel), call.getArgOperand(0),
                                    constant_argument(call, 1)),
                              call.getType());
  });
  replace_calls(module, intrinsic::ballot, [&](Builder& builder, llvm::CallBase& call) {
    return builder.CreateZExt(
        builder.CreateIntrinsic(nvvm_vote_ballot_sync,
                                {warp_mask(builder, kernel), call.getArgOperand(0)}),
        call.getType());
  });
}

} // namespace

std::uint64_t lower_groups(const Kernel& kernel, Optimiser& optimiser) {
  llvm::Module& module = kernel.module();
  if (!calls_of(module, intrinsic::add_product).empty())
    optimiser.run(*kernel.body,
                  "sccp,simplifycfg"); // Their check of the group's size is now known.
  lower_fragments(module);
  lower_panels(module);
  SharedMemory shared(module);
  std::uint64_t bytes = place_local_memory(
      kernel, optimiser, [&](Builder&, const LocalBlock& block) { return shared.declare(block); });
  stop_group_on_failure(kernel, shared, bytes);
  llvm::Constant* dynamic = shared.finish(bytes);
  replace_calls(module, intrinsic::dynamic_local_memory,
                [&](Builder&, llvm::CallBase&) { return dynamic; });

  lower_syncs(kernel);
  replace_calls(module, intrinsic::local_id, [&](Builder& builder, llvm::CallBase& call) {
    return builder.CreateZExt(local_id(builder, kernel, constant_argument(call, 0)),
                              call.getType());
  });
  return bytes;
}

} // namespace weft::detail::compiler
