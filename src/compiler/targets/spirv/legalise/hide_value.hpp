#pragma once

#include "compiler/intrinsics.hpp"
#include "compiler/targets/spirv/conventions.hpp"

namespace weft::detail::compiler::spirv {

/// The same integer, or vector of them, but a driver cannot tell how it was computed.
inline llvm::Value* hide_value(llvm::IRBuilder<>& builder, llvm::Value* value) {
  llvm::Type* type = value->getType();
  llvm::Value* zero = builder.CreateZExtOrTrunc(
      call_intrinsic(builder, opaque_zero_call, builder.getInt32Ty()), type->getScalarType());
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    zero = builder.CreateVectorSplat(vector->getNumElements(), zero);
  return builder.CreateAdd(value, zero);
}

/// The same integer. Unlike a sum with an unknown, it is opaque to a driver's scalar evolution too.
inline llvm::Value* hide_from_evolution(llvm::IRBuilder<>& builder, llvm::Value* value) {
  llvm::Value* zero = call_intrinsic(builder, opaque_zero_call, builder.getInt32Ty());
  return builder.CreateXor(value, builder.CreateZExtOrTrunc(zero, value->getType()));
}

/// The same low 32 bits. A driver would move a test of the lowest past a sum or a mask.
inline llvm::Value* hide_by_shifting(llvm::IRBuilder<>& builder, llvm::Value* word) {
  llvm::Value* zero = call_intrinsic(builder, opaque_zero_call, builder.getInt32Ty());
  return builder.CreateZExtOrTrunc(
      builder.CreateLShr(builder.CreateZExtOrTrunc(word, builder.getInt32Ty()), zero),
      word->getType());
}

} // namespace weft::detail::compiler::spirv
