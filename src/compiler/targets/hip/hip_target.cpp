#include "compiler/targets/hip/hip_target.hpp"

#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/lower/make_reducible.hpp"
#include "compiler/passes/lower/move_tables.hpp"
#include "compiler/refusal.hpp"
#include "compiler/targets/gpu_target.hpp"
#include "compiler/targets/hip/lower_groups.hpp"
#include "compiler/targets/link_object.hpp"
#include "compiler/targets/machine.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;

class HipThreads final : public Threads {
public:
  llvm::Value* thread_id(Builder& builder, unsigned axis) const override {
    using namespace llvm::Intrinsic;
    return builder.CreateIntrinsic(
        std::array{amdgcn_workitem_id_x, amdgcn_workitem_id_y, amdgcn_workitem_id_z}.at(axis), {});
  }

  /// From HSA's dispatch packet, which has 16 bits for each axis after its 4-byte header.
  llvm::Value* group_size(Builder& builder, unsigned axis) const override {
    llvm::Value* packet = builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_dispatch_ptr, {});
    return builder.CreateZExt(load_header(builder, packet, builder.getInt16Ty(), 4 + 2 * axis),
                              builder.getInt32Ty());
  }

  llvm::Value* group_id(Builder& builder, unsigned axis) const override {
    using namespace llvm::Intrinsic;
    return builder.CreateIntrinsic(
        std::array{amdgcn_workgroup_id_x, amdgcn_workgroup_id_y, amdgcn_workgroup_id_z}.at(axis),
        {});
  }

  llvm::Value* any_nearby(Builder& builder, llvm::Value* condition) const override {
    return builder.CreateIsNotNull(builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_ballot,
                                                           {builder.getInt64Ty()}, {condition}));
  }
};

std::unique_ptr<llvm::TargetMachine> make_amd_machine(const contract::TargetSpec& spec) {
  const llvm::StringRef name = spec.architecture;
  if (!name.starts_with("gfx9") && !name.starts_with("gfx1"))
    throw Refusal({.what = "\"" + name.str() + "\" is not an architecture from gfx900 on"});
  return make_machine("amdgcn-amd-amdhsa", name,
                      spec.subgroup_size == 32 ? "+wavefrontsize32" : "+wavefrontsize64");
}

/// Variables have an address space of their own here.
void move_variables(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (llvm::isa<llvm::LifetimeIntrinsic>(instruction) &&
        instruction.getOperand(0)->getType()->getPointerAddressSpace() != private_space)
      instruction.eraseFromParent();
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        variable && variable->getAddressSpace() != private_space)
      variables.push_back(variable);
  Builder builder(function.getContext());
  for (llvm::AllocaInst* variable : variables) {
    builder.SetInsertPoint(function.front().begin());
    llvm::AllocaInst* moved =
        builder.CreateAlloca(variable->getAllocatedType(), private_space, variable->getArraySize());
    moved->setAlignment(variable->getAlign());
    builder.SetInsertPointPastAllocas(&function);
    replace(*variable, builder.CreateAddrSpaceCast(moved, variable->getType()));
  }
}

class HipTarget final : public GpuTarget {
public:
  explicit HipTarget(const contract::TargetSpec& spec) : GpuTarget(make_amd_machine(spec)) {}

  llvm::Function& build_entry(const Kernel& kernel, Optimiser& optimiser,
                              contract::Binary& binary) override {
    kernel.module().addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", 400);
    run<move_variables>(*kernel.body);
    // AMD's part of -O3 infers address spaces itself, and a generic table can crash that.
    run<move_tables>(kernel.module(), global_space);
    return GpuTarget::build_entry(kernel, optimiser, binary);
  }

  void optimise(llvm::Function& entry, Optimiser& optimiser) override {
    run<inline_everything>(entry);
    run<move_variables>(entry);
    GpuTarget::optimise(entry, optimiser);
    run<move_tables>(*entry.getParent(), global_space);
    run<make_reducible>(entry, optimiser);
  }

  std::string emit(llvm::Module& module, contract::Binary& /*binary*/) override {
    return link_object(generate_code(machine(), module, llvm::CodeGenFileType::ObjectFile),
                       Imports::none);
  }

  std::string emit_assembly(llvm::Module& module, contract::Binary& /*binary*/) override {
    return generate_listing(machine(), module);
  }

private:
  const Threads& threads() const override { return threads_; }
  llvm::StringRef device_scope() const override { return "agent"; }

  void lower_groups(const Kernel& kernel, Optimiser& optimiser, contract::Binary& binary) override {
    binary.local_bytes = hip::lower_groups(kernel, optimiser);
  }

  llvm::Function& declare_entry(const Kernel& kernel, const contract::Binary& binary) override {
    llvm::LLVMContext& context = kernel.body->getContext();
    const std::uint32_t size = kernel.request->analysis.plan.argument_size;
    const bool direct = size <= kernel.request->target.max_direct_arguments;
    llvm::Function& entry = make_entry(kernel, direct ? unsigned{llvm::AMDGPUAS::CONSTANT_ADDRESS}
                                                      : unsigned{global_space});
    entry.setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    entry.setVisibility(llvm::GlobalValue::ProtectedVisibility);
    if (direct)
      entry.addParamAttr(0,
                         llvm::Attribute::getWithByRefType(
                             context, llvm::ArrayType::get(llvm::Type::getInt8Ty(context), size)));

    const std::string most =
        std::to_string(kernel.is_grid ? kernel.group_items() : binary.group_threads);
    entry.addFnAttr("amdgpu-flat-work-group-size", (kernel.is_grid ? most : "1") + "," + most);
    entry.addFnAttr("uniform-work-group-size", "true");
    // Otherwise the runtime is asked for hidden arguments, and for a host-call service.
    for (const char* unused :
         {"implicitarg-ptr", "hostcall-ptr", "heap-ptr", "multigrid-sync-arg", "default-queue",
          "completion-action", "dispatch-id", "lds-kernel-id"})
      entry.addFnAttr(std::string("amdgpu-no-") + unused);
    return entry;
  }

  HipThreads threads_;
};

} // namespace

std::unique_ptr<Target> make_hip_target(const contract::TargetSpec& spec) {
  return std::make_unique<HipTarget>(spec);
}

} // namespace weft::detail::compiler
