#pragma once

#include "contract/request.hpp"

#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

/// A kernel on its way to one device.
///
/// Its body is `void (ptr arguments, i64, i64, i64, ptr local)`: the argument block, then a loop's
/// indices or a grid's group ids by axis, then local memory for the targets that pass it this way.
struct Kernel {
  static constexpr unsigned arguments_parameter = 0;
  static constexpr unsigned first_axis_parameter = 1;
  static constexpr unsigned local_parameter = 4;

  llvm::Function* body;
  const contract::CompileRequest* request;
  bool is_grid;
  unsigned axes; ///< Those that may have more than one index.
  contract::AxisOrder order = contract::order_as_written;

  llvm::Module& module() const { return *body->getParent(); }
  llvm::Argument* arguments() const { return body->getArg(arguments_parameter); }
  llvm::Argument* index(unsigned axis) const { return body->getArg(first_axis_parameter + axis); }
  bool is_narrow() const { return request->specialisation.narrow; }
  const std::array<std::uint32_t, 3>& group_size() const {
    return request->specialisation.group_size;
  }
  std::uint32_t group_items() const { return group_size()[0] * group_size()[1] * group_size()[2]; }
};

/// As aligned as the closure needs, and as a wide load does.
inline llvm::Align argument_alignment(const contract::Description& description) {
  return llvm::Align(std::clamp(description.closure_alignment, contract::wide_access_bytes,
                                contract::argument_alignment));
}

/// Reads a member of the `LaunchHeader` that starts `arguments`.
inline llvm::LoadInst* load_header(llvm::IRBuilder<>& builder, llvm::Value* arguments,
                                   llvm::Type* type, std::size_t offset) {
  llvm::LoadInst* load =
      builder.CreateLoad(type, builder.CreateInBoundsPtrAdd(arguments, builder.getInt64(offset)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(builder.getContext(), {}));
  return load;
}

/// `type` may be `i32` in a narrow launch.
inline llvm::Value* load_begin(llvm::IRBuilder<>& builder, const Kernel& kernel,
                               llvm::Value* arguments, llvm::Type* type, unsigned axis) {
  return load_header(builder, arguments, type,
                     offsetof(contract::LaunchHeader, begin) + 8 * kernel.order.at(axis));
}

inline llvm::Value* load_end(llvm::IRBuilder<>& builder, const Kernel& kernel,
                             llvm::Value* arguments, llvm::Type* type, unsigned axis) {
  return load_header(builder, arguments, type,
                     offsetof(contract::LaunchHeader, end) + 8 * kernel.order.at(axis));
}

} // namespace weft::detail::compiler
