#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Adds an opaque zero to each bound at which a 64-bit integer could be clamped, in a comparison or
/// in a select. That is always legal.
///
/// NVIDIA's Vulkan driver 580 recognises a saturating sum or difference, such as `max(i - 1, 0)`.
/// It then saturates at 32 bits, and leaves the upper half undefined. The function has no
/// intrinsics.
void hide_wide_bounds(llvm::Function& function);

} // namespace weft::detail::compiler::spirv
