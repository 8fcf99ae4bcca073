#include "compiler/targets/spirv/lower_groups.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower/expand_matches.hpp"
#include "compiler/passes/lower/leave_together.hpp"
#include "compiler/passes/lower/place_local_memory.hpp"
#include "compiler/targets/gpu_target.hpp"
#include "compiler/targets/spirv/conventions.hpp"
#include "compiler/targets/spirv/lower_fragments.hpp"

#include <spirv/unified1/spirv.hpp>

namespace weft::detail::compiler::spirv {

namespace {

using Builder = llvm::IRBuilder<>;

llvm::CallInst* built_in(Builder& builder, spv::BuiltIn which, unsigned axis, std::uint32_t limit) {
  llvm::CallInst* call = call_intrinsic(builder, built_in_call, builder.getInt32Ty(),
                                        {builder.getInt32(which), builder.getInt32(axis)});
  llvm::Function& function = *call->getCalledFunction();
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setSpeculatable();
  call->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, limit)});
  return call;
}

void make_items_subgroups(llvm::Module& module) {
  replace_calls(module, intrinsic::subgroup_barrier,
                [](Builder&, llvm::CallBase&) { return nullptr; });
  replace_calls(module, intrinsic::shuffle,
                [](Builder&, llvm::CallBase& call) { return call.getArgOperand(0); });
  replace_calls(module, intrinsic::match,
                [](Builder& builder, llvm::CallBase&) { return builder.getInt64(1); });
  replace_calls(module, intrinsic::ballot, [](Builder& builder, llvm::CallBase& call) {
    return builder.CreateZExt(call.getArgOperand(0), call.getType());
  });
}

constexpr std::uint32_t largest_group = 1 << 16;

void leave_unless_first(llvm::Function& body) {
  llvm::BasicBlock& start = body.getEntryBlock();
  llvm::BasicBlock* work = start.splitBasicBlock(start.getFirstNonPHIOrDbgOrAlloca());
  auto* leave = llvm::BasicBlock::Create(body.getContext(), "", &body);
  Builder(leave).CreateRetVoid();
  start.getTerminator()->eraseFromParent();
  Builder builder(&start);
  builder.CreateCondBr(builder.CreateIsNull(BuiltIns().thread_id(builder, 0)), work, leave);
}

} // namespace

llvm::Value* BuiltIns::thread_id(Builder& builder, unsigned axis) const {
  return built_in(builder, spv::BuiltInLocalInvocationId, axis, largest_group);
}

llvm::Value* BuiltIns::group_size(Builder& builder, unsigned axis) const {
  return built_in(builder, spv::BuiltInWorkgroupSize, axis, largest_group + 1);
}

llvm::Value* BuiltIns::group_id(Builder& builder, unsigned axis) const {
  return built_in(builder, spv::BuiltInWorkgroupId, axis, 1U << 31);
}

void lower_groups(const Kernel& kernel, Optimiser& optimiser, contract::Binary& binary) {
  llvm::Module& module = kernel.module();
  const bool has_subgroups = kernel.request->target.subgroup_size > 1;
  if (!has_subgroups) make_items_subgroups(module);
  if (kernel.group_items() == 1)
    replace_calls(module, intrinsic::barrier, [](Builder&, llvm::CallBase&) { return nullptr; });

  binary.needs_full_subgroups = lower_fragments(kernel);

  const auto declare = [&](std::uint64_t offset, std::optional<std::uint64_t> bytes,
                           llvm::Align alignment) {
    llvm::GlobalVariable* memory = declare_local(module, bytes, alignment);
    memory->addAttribute(offset_attribute, std::to_string(offset));
    return as_flat(memory);
  };
  std::uint64_t& bytes = binary.local_bytes;
  bytes = place_local_memory(kernel, optimiser, [&](Builder&, const LocalBlock& block) {
    return declare(block.offset, block.bytes, block.alignment);
  });
  leave_together(kernel, optimiser, [&] {
    return declare(std::exchange(bytes, bytes + contract::wide_access_bytes), 4, llvm::Align(4));
  });
  if (!calls_of(module, intrinsic::dynamic_local_memory).empty()) {
    bytes = llvm::alignTo(bytes, max_local_alignment);
    llvm::Constant* dynamic = declare(bytes, std::nullopt, llvm::Align(max_local_alignment));
    replace_calls(module, intrinsic::dynamic_local_memory,
                  [&](Builder&, llvm::CallBase&) { return dynamic; });
  }
  expand_matches(module);

  const bool in_loops = kernel.request->target.has(contract::items_in_loops) && !has_subgroups;
  if (in_loops && kernel.group_size()[0] >= least_loop_items) {
    replace_calls(module, intrinsic::local_id, [&](Builder& builder, llvm::CallBase& call) {
      const auto axis = static_cast<unsigned>(constant_argument(call, 0));
      return builder.CreateZExt(
          built_in(builder, spv::BuiltInLocalInvocationId, axis, kernel.group_size().at(axis)),
          call.getType());
    });
    return;
  }
  // Drivers agree on which items make a subgroup only in one dimension.
  binary.group_threads = kernel.group_items();
  if (in_loops && kernel.group_items() == 1) {
    binary.group_threads = least_loop_items;
    leave_unless_first(*kernel.body);
  }
  lower_local_ids(kernel, [&](Builder& builder) {
    return built_in(builder, spv::BuiltInLocalInvocationId, 0, kernel.group_items());
  });
}

} // namespace weft::detail::compiler::spirv
