#include "compiler/targets/cuda/asynchronous_copies.hpp"

#include "compiler/targets/cuda/assembly.hpp"

namespace weft::detail::compiler {

void start_copy(llvm::IRBuilder<>& builder, llvm::Value* shared, llvm::Value* global,
                llvm::Value* is_wanted) {
  run_assembly(builder, builder.getVoidTy(), "@$2 cp.async.cg.shared.global [$0], [$1], 16;",
               "l,l,b", {shared, global, is_wanted});
}

void await_copies(llvm::IRBuilder<>& builder, std::uint64_t pending) {
  run_assembly(builder, builder.getVoidTy(), "cp.async.commit_group; cp.async.wait_group $0;", "n",
               {builder.getInt32(pending)});
}

} // namespace weft::detail::compiler
