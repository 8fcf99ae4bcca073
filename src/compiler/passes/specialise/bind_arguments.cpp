#include "compiler/passes/specialise/bind_arguments.hpp"

#include "compiler/analysis/accesses.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace weft::detail::compiler {

namespace {

using contract::LaunchHeader;

llvm::ConstantRange up_to(std::int64_t limit) {
  return {llvm::APInt(64, 0), llvm::APInt(64, limit)};
}

Kernel declare_kernel(llvm::Function& body, const contract::CompileRequest& request) {
  llvm::IRBuilder<> types(body.getContext());
  llvm::Type* index = types.getInt64Ty();
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(types.getVoidTy(),
                              {types.getPtrTy(), index, index, index, types.getPtrTy()}, false),
      llvm::GlobalValue::InternalLinkage, "body", body.getParent());
  function->setDoesNotThrow();
  if (body.mustProgress()) function->setMustProgress();
  const bool is_grid = body.arg_size() == 1;
  const Kernel kernel{function, &request, is_grid,
                      is_grid ? 3 : static_cast<unsigned>(body.arg_size() - 1)};

  llvm::AttrBuilder arguments(body.getContext());
  arguments.addDereferenceableAttr(request.analysis.plan.argument_size);
  arguments.addAlignmentAttr(argument_alignment(request.analysis.description));
  kernel.arguments()->addAttrs(arguments);
  for (unsigned axis = 0; axis < 3; ++axis) {
    llvm::AttrBuilder attributes(body.getContext());
    attributes.addAttribute(llvm::Attribute::NoUndef);
    if (kernel.is_narrow())
      attributes.addRangeAttr(
          up_to(contract::narrow_limit / (is_grid ? kernel.group_size().at(axis) : 1) + 1));
    kernel.index(axis)->addAttrs(attributes);
  }
  return kernel;
}

void bind_closure(const Kernel& kernel, llvm::Argument& closure) {
  const llvm::Align most = argument_alignment(kernel.request->analysis.description);
  const auto at = [&](llvm::IRBuilder<>& builder, std::int64_t offset) {
    return builder.CreateInBoundsPtrAdd(kernel.arguments(), builder.getInt64(offset));
  };
  for (llvm::Instruction& instruction : llvm::instructions(*kernel.body))
    for (const Access& access : accesses_of(instruction)) {
      llvm::APInt offset(64, 0);
      if (access.address->get()->stripAndAccumulateConstantOffsets(instruction.getDataLayout(),
                                                                   offset, true) != &closure) {
        // A capture may be more aligned than the block. No device gains from more than that.
        set_alignment(access,
                      std::min(alignment_of(access), llvm::Align(contract::argument_alignment)));
        continue;
      }
      const std::int64_t to = gathered_offset(kernel.request->analysis.plan, offset.getSExtValue());
      llvm::IRBuilder<> builder(&instruction);
      access.address->set(at(builder, to));
      set_alignment(access, llvm::commonAlignment(most, to));
    }
  // If any use is left, the plan gathers the closure whole.
  llvm::IRBuilder<> builder(kernel.body->getContext());
  builder.SetInsertPointPastAllocas(kernel.body);
  closure.replaceAllUsesWith(at(builder, sizeof(LaunchHeader)));
}

unsigned axis_of(const llvm::CallBase& call) {
  return static_cast<unsigned>(constant_argument(call, 0));
}

void bind_grid(const Kernel& kernel) {
  using Builder = llvm::IRBuilder<>;
  llvm::Module& module = kernel.module();
  replace_calls(module, intrinsic::subgroup_size, [&](Builder& builder, llvm::CallBase&) {
    return builder.getInt32(kernel.request->target.subgroup_size);
  });
  replace_calls(module, intrinsic::group_size, [&](Builder& builder, llvm::CallBase& call) {
    return builder.getInt64(kernel.group_size().at(axis_of(call)));
  });
  replace_calls(module, intrinsic::group_id,
                [&](Builder&, llvm::CallBase& call) { return kernel.index(axis_of(call)); });
  replace_calls(module, intrinsic::group_count, [&](Builder& builder, llvm::CallBase& call) {
    llvm::Type* type = builder.getIntNTy(kernel.is_narrow() ? 32 : 64);
    return builder.CreateZExt(load_end(builder, kernel, kernel.arguments(), type, axis_of(call)),
                              call.getType(), "", true);
  });
  for (llvm::CallBase* call : calls_of(module, intrinsic::local_id)) {
    const std::uint32_t size = kernel.group_size().at(axis_of(*call));
    if (size == 1)
      replace(*call, llvm::Constant::getNullValue(call->getType()));
    else
      call->addRangeRetAttr(up_to(size));
  }
}

void bind_fragments(const Kernel& kernel) {
  using Builder = llvm::IRBuilder<>;
  const contract::TargetSpec& target = kernel.request->target;
  // As in `MatrixLayout`.
  const int layout = target.has(contract::nvidia_matrices)        ? 1
                     : target.has(contract::amd_matrices)         ? 2
                     : target.has(contract::cooperative_matrices) ? 3
                                                                  : 0;
  const bool has_panels = target.has(contract::panel_products);
  replace_calls(kernel.module(), intrinsic::matrix_layout,
                [&](Builder& builder, llvm::CallBase&) { return builder.getInt32(layout); });
  replace_calls(kernel.module(), intrinsic::has_panels,
                [&](Builder& builder, llvm::CallBase&) { return builder.getInt1(has_panels); });
  const auto drop = [&](std::initializer_list<llvm::StringRef> unreached) {
    for (const llvm::StringRef name : unreached) drop_unreached_calls(kernel.module(), name);
  };
  using namespace intrinsic;
  if (layout == 0) drop({add_product});
  if (layout != 1) drop({spread_rows});
  if (layout != 3) drop({fragment_places, load_fragment});
  if (!has_panels) drop({multiply_panels, in_transit, await_transit});
}

void bind_reports(const Kernel& kernel, unsigned address_space) {
  using Builder = llvm::IRBuilder<>;
  llvm::Module& module = kernel.module();
  replace_calls(module, intrinsic::report, [&](Builder& builder, llvm::CallBase& call) {
    return builder.CreateAddrSpaceCast(load_header(builder, kernel.arguments(),
                                                   builder.getPtrTy(address_space),
                                                   offsetof(LaunchHeader, report)),
                                       call.getType());
  });
  replace_calls(module, intrinsic::tag, [&](Builder& builder, llvm::CallBase& call) {
    return load_header(builder, kernel.arguments(), call.getType(), offsetof(LaunchHeader, tag));
  });
  replace_calls(module, intrinsic::foreign, [&](Builder& builder, llvm::CallBase& call) {
    return builder.getInt1(
        kernel.request->specialisation.pointers.at(constant_argument(call, 0)).foreign != 0);
  });
}

} // namespace

std::int64_t gathered_offset(const contract::Plan& plan, std::int64_t offset) {
  std::int64_t shift = sizeof(LaunchHeader);
  for (const contract::Gather& gather : plan.gathers)
    if (gather.from <= offset) shift = std::int64_t{gather.to} - gather.from;
  return offset + shift;
}

Kernel bind_arguments(llvm::Function& body, const contract::CompileRequest& request,
                      unsigned global_address_space) {
  const Kernel kernel = declare_kernel(body, request);
  kernel.body->splice(kernel.body->end(), &body);
  // The last index is the contiguous one, and so is axis 0.
  for (unsigned position = 1; position < body.arg_size(); ++position)
    body.getArg(position)->replaceAllUsesWith(kernel.index(kernel.axes - position));
  bind_closure(kernel, *body.getArg(0));
  body.eraseFromParent();
  bind_grid(kernel);
  bind_fragments(kernel);
  bind_reports(kernel, global_address_space);
  return kernel;
}

} // namespace weft::detail::compiler
