#include "compiler/targets/gpu_target.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/lower/relax_atomics.hpp"
#include "compiler/passes/lower/return_on_abandon.hpp"
#include "compiler/passes/optimise/infer_address_spaces.hpp"
#include "compiler/passes/optimise/infer_wide_alignment.hpp"
#include "compiler/passes/optimise/share_addresses.hpp"

namespace weft::detail::compiler {

using Builder = llvm::IRBuilder<>;

llvm::Function& GpuTarget::build_entry(const Kernel& kernel, Optimiser& optimiser,
                                       contract::Binary& binary) {
  replace_calls(kernel.module(), intrinsic::independent,
                [](Builder&, llvm::CallBase& call) { return call.getArgOperand(0); });
  replace_calls(kernel.module(), intrinsic::thread_hint, [&](Builder& builder, llvm::CallBase&) {
    // Groups that run together are mostly neighbours on axis 0.
    constexpr std::uint32_t groups_in_row = 61;
    const auto word = [&](llvm::Value* id) {
      return builder.CreateZExtOrTrunc(id, builder.getInt32Ty());
    };
    llvm::Value* hint = builder.getInt32(0);
    const auto add = [&](llvm::Value* size, llvm::Value* id) {
      hint = builder.CreateAdd(builder.CreateMul(hint, word(size)), word(id));
    };
    for (const unsigned axis : {2, 1, 0})
      add(builder.getInt32(groups_in_row), threads().group_id(builder, axis));
    for (const unsigned axis : {1, 0})
      add(threads().group_size(builder, axis), threads().thread_id(builder, axis));
    return hint;
  });
  if (!kernel.is_grid) return build_loop(kernel, optimiser, binary);
  kernel.body->setConvergent();
  {
    const PassScope pass("lower_groups");
    lower_groups(kernel, optimiser, binary);
  }
  prepare_body(kernel, optimiser);
  return build_around(kernel, binary, [&](Builder& builder, llvm::Value* arguments) {
    run<cover_grid>(builder, kernel, arguments, threads());
  });
}

void GpuTarget::prepare_body(const Kernel& kernel, Optimiser& optimiser) const {
  run<return_on_abandon>(*kernel.body);
  run<relax_atomics>(*kernel.body, device_scope());
  run<infer_address_spaces>(*kernel.body, optimiser);
  optimiser.simplify(*kernel.body);
}

llvm::Function& GpuTarget::build_around(const Kernel& kernel, const contract::Binary& binary,
                                        llvm::function_ref<void(Builder&, llvm::Value*)> cover) {
  llvm::Function& entry = declare_entry(kernel, binary);
  Builder builder(llvm::BasicBlock::Create(entry.getContext(), "", &entry));
  cover(builder, builder.CreateAddrSpaceCast(entry.getArg(0), builder.getPtrTy()));
  run<inline_calls>(entry);
  return entry;
}

void GpuTarget::optimise(llvm::Function& entry, Optimiser& optimiser) {
  optimiser.run(entry, "sroa");
  run<infer_address_spaces>(entry, optimiser);
  if (optimiser.is_plain() || has_too_many_loops(entry)) return optimiser.simplify(entry);
  optimiser.run(entry, "early-cse<memssa>,"
                       "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),"
                       "loop-unroll<O3>,sroa,gvn,instcombine<no-verify-fixpoint>,"
                       "simplifycfg<switch-to-lookup>,div-rem-pairs,infer-alignment");
  run<infer_wide_alignment>(entry, optimiser);
  if (is_blocked_) run<share_addresses>(entry, optimiser);
}

llvm::Function& GpuTarget::make_entry(const Kernel& kernel, unsigned arguments_space) {
  llvm::LLVMContext& context = kernel.body->getContext();
  auto* entry = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(context),
                              {llvm::PointerType::get(context, arguments_space)}, false),
      llvm::GlobalValue::ExternalLinkage, contract::kernel_symbol, kernel.module());
  entry->setDoesNotThrow();
  entry->setConvergent();
  entry->addParamAttrs(
      0, llvm::AttrBuilder(context)
             .addAlignmentAttr(argument_alignment(kernel.request->analysis.description))
             .addDereferenceableAttr(kernel.request->analysis.plan.argument_size)
             .addAttribute(llvm::Attribute::ReadOnly));
  return *entry;
}

llvm::GlobalVariable* declare_local(llvm::Module& module, std::optional<std::uint64_t> bytes,
                                    llvm::Align alignment) {
  llvm::Type* type =
      llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), bytes.value_or(0));
  auto* memory = new llvm::GlobalVariable(
      module, type, false,
      bytes ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage,
      bytes ? llvm::UndefValue::get(type) : nullptr, bytes ? "local" : "dynamic_local", nullptr,
      llvm::GlobalValue::NotThreadLocal, local_space);
  memory->setAlignment(alignment);
  return memory;
}

llvm::Constant* as_flat(llvm::Constant* address) {
  return llvm::ConstantExpr::getAddrSpaceCast(
      address, llvm::PointerType::get(address->getContext(), flat_space));
}

void lower_local_ids(const Kernel& kernel,
                     llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> item) {
  replace_calls(
      kernel.module(), intrinsic::local_id, [&](llvm::IRBuilder<>& builder, llvm::CallBase& call) {
        const std::uint64_t axis = constant_argument(call, 0);
        llvm::Value* id = item(builder);
        for (std::uint64_t below = 0; below < axis; ++below)
          id = builder.CreateUDiv(id, builder.getInt32(kernel.group_size().at(below)));
        return builder.CreateZExt(
            builder.CreateURem(id, builder.getInt32(kernel.group_size().at(axis))), call.getType());
      });
}

} // namespace weft::detail::compiler
