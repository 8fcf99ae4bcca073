#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler::spirv {

/// Wherever only the lowest bit of an integer is kept, and that bit may come from a 64-bit one,
/// first shifts its low half by an opaque zero. That is always legal.
///
/// NVIDIA's Vulkan driver 580 can narrow such code to a conversion from 64 bits to one. It then
/// tests the upper half too, against whatever follows its 32-bit constants. The function has no
/// intrinsics, and no arithmetic on more than 64 bits.
void hide_low_bits(llvm::Function& function);

} // namespace weft::detail::compiler::spirv
