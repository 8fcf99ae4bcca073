#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Adds an opaque zero to the bound in each comparison that could clamp a 64-bit integer, which is
/// always legal.
///
/// NVIDIA's Vulkan driver 580 turns a clamp such as `max(i - 1, 0)` into a saturating conversion to
/// 32 bits, and leaves the result's upper half undefined. It takes a function with no intrinsics.
void hide_wide_bounds(llvm::Function& function);

} // namespace weft::detail::compiler::spirv
