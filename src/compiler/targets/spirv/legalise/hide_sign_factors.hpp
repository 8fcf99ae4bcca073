#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Adds an opaque zero to the constant by which a long word is scaled by 2^31. That is always
/// legal.
///
/// NVIDIA's Vulkan driver 580 makes that a product of two signed 32-bit integers if the other
/// factor fits, and so multiplies by -2^31.
void hide_sign_factors(llvm::Function& function);

} // namespace weft::detail::compiler::spirv
