#include "compiler/passes/specialise/bind_rows.hpp"

#include "compiler/intrinsics.hpp"

namespace weft::detail::compiler {

void bind_rows(const Kernel& kernel, bool target_has_rows) {
  using Builder = llvm::IRBuilder<>;
  const bool is_alone = kernel.group_size()[0] == 1;
  if (target_has_rows && !is_alone) return;
  replace_calls(kernel.module(), intrinsic::row_barrier, [&](Builder& builder, llvm::CallBase&) {
    if (!is_alone) call_intrinsic(builder, intrinsic::subgroup_barrier, builder.getVoidTy());
    return nullptr;
  });
  replace_calls(kernel.module(), intrinsic::row_shuffle,
                [&](Builder& builder, llvm::CallBase& call) {
                  llvm::Value* value = call.getArgOperand(0);
                  return is_alone ? value
                                  : call_intrinsic(builder, intrinsic::shuffle, call.getType(),
                                                   {value, call.getArgOperand(1)});
                });
}

} // namespace weft::detail::compiler
