#include "compiler/targets/hip/lower_groups.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower/expand_matches.hpp"
#include "compiler/passes/lower/fragment_operands.hpp"
#include "compiler/passes/lower/leave_together.hpp"
#include "compiler/passes/lower/place_local_memory.hpp"
#include "compiler/targets/gpu_target.hpp"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace weft::detail::compiler::hip {

namespace {

using Builder = llvm::IRBuilder<>;
using namespace llvm::Intrinsic;

/// AMD's barriers order no memory by themselves.
void lower_barrier(llvm::Module& module, llvm::StringRef name, ID barrier, llvm::StringRef scope) {
  const llvm::SyncScope::ID seen_by = module.getContext().getOrInsertSyncScopeID(scope);
  replace_calls(module, name, [&](Builder& builder, llvm::CallBase&) {
    builder.CreateFence(llvm::AtomicOrdering::Release, seen_by);
    builder.CreateIntrinsic(barrier, {});
    builder.CreateFence(llvm::AtomicOrdering::Acquire, seen_by);
    return nullptr;
  });
}

void lower_syncs(const Kernel& kernel) {
  llvm::Module& module = kernel.module();
  lower_barrier(module, intrinsic::barrier, amdgcn_s_barrier, "workgroup");
  lower_barrier(module, intrinsic::subgroup_barrier, amdgcn_wave_barrier, "wavefront");
  replace_calls(module, intrinsic::shuffle, [](Builder& builder, llvm::CallBase& call) {
    // It names a lane by its address in bytes.
    return builder.CreateIntrinsic(
        amdgcn_ds_bpermute, {builder.CreateShl(call.getArgOperand(1), 2), call.getArgOperand(0)});
  });
  replace_calls(module, intrinsic::ballot, [&](Builder& builder, llvm::CallBase& call) {
    llvm::Type* lanes = builder.getIntNTy(kernel.request->target.subgroup_size);
    return builder.CreateZExt(
        builder.CreateIntrinsic(amdgcn_ballot, {lanes}, {call.getArgOperand(0)}), call.getType());
  });
  replace_calls(module, intrinsic::add_product, [](Builder& builder, llvm::CallBase& call) {
    const bool is_bfloat = constant_argument(call, 0) != 0;
    const auto factor = [&](unsigned position) {
      return builder.CreateBitCast(
          builder.CreateShuffleVector(call.getArgOperand(position), {0, 1}),
          llvm::FixedVectorType::get(is_bfloat ? builder.getInt16Ty() : builder.getHalfTy(), 4));
    };
    llvm::Value* unpermuted = builder.getInt32(0);
    update_totals(builder, call.getArgOperand(3), 4, [&](llvm::Value* before) {
      return builder.CreateIntrinsic(
          is_bfloat ? amdgcn_mfma_f32_16x16x16bf16_1k : amdgcn_mfma_f32_16x16x16f16,
          {factor(1), factor(2), before, unpermuted, unpermuted, unpermuted});
    });
    return nullptr;
  });
}

} // namespace

std::uint64_t lower_groups(const Kernel& kernel, Optimiser& optimiser) {
  llvm::Module& module = kernel.module();
  // All of it lies in the block that the launch sizes, so that no size is too large to compile.
  llvm::GlobalVariable* unsized =
      declare_local(module, std::nullopt, llvm::Align(max_local_alignment));
  const auto at = [&](std::uint64_t offset) {
    Builder folder(module.getContext());
    return folder.CreateInBoundsPtrAdd(as_flat(unsized), folder.getInt64(offset));
  };
  std::uint64_t bytes = place_local_memory(
      kernel, optimiser, [&](Builder&, const LocalBlock& block) { return at(block.offset); });
  leave_together(kernel, optimiser,
                 [&] { return at(std::exchange(bytes, bytes + contract::wide_access_bytes)); });
  if (!calls_of(module, intrinsic::dynamic_local_memory).empty())
    bytes = llvm::alignTo(bytes, max_local_alignment);
  replace_calls(module, intrinsic::dynamic_local_memory,
                [&](Builder&, llvm::CallBase&) { return at(bytes); });

  expand_matches(module);
  lower_syncs(kernel);
  replace_calls(module, intrinsic::local_id, [&](Builder& builder, llvm::CallBase& call) {
    const std::uint64_t axis = constant_argument(call, 0);
    llvm::Value* id =
        builder.CreateIntrinsic(axis == 0 ? amdgcn_workitem_id_x : amdgcn_workitem_id_y, {});
    llvm::Value* rows = builder.getInt32(kernel.group_size()[1]);
    if (axis != 0) id = axis == 1 ? builder.CreateURem(id, rows) : builder.CreateUDiv(id, rows);
    return builder.CreateZExt(id, call.getType());
  });
  return bytes;
}

} // namespace weft::detail::compiler::hip
