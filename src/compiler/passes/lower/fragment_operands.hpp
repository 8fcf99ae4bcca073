/// What the targets share, to hand fragments to their matrix instructions.
#pragma once

#include "compiler/intrinsics.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace weft::detail::compiler {

/// A lane's first `count` floats of an accumulator.
inline llvm::SmallVector<llvm::Value*> load_totals(llvm::IRBuilder<>& builder, llvm::Value* totals,
                                                   unsigned count) {
  llvm::Type* real = builder.getFloatTy();
  llvm::SmallVector<llvm::Value*> values;
  for (unsigned slot = 0; slot < count; ++slot)
    values.push_back(builder.CreateLoad(real, builder.CreateConstGEP1_32(real, totals, slot)));
  return values;
}

/// `sums` is a struct of floats.
inline void store_totals(llvm::IRBuilder<>& builder, llvm::Value* totals, llvm::Value* sums) {
  for (unsigned slot = 0; slot < sums->getType()->getStructNumElements(); ++slot)
    builder.CreateStore(builder.CreateExtractValue(sums, slot),
                        builder.CreateConstGEP1_32(builder.getFloatTy(), totals, slot));
}

/// Replaces a lane's first `count` floats of an accumulator with what `step` makes of them, as one
/// vector.
inline void update_totals(llvm::IRBuilder<>& builder, llvm::Value* totals, unsigned count,
                          llvm::function_ref<llvm::Value*(llvm::Value*)> step) {
  const llvm::Align alignment(sizeof(float));
  llvm::Type* vector = llvm::FixedVectorType::get(builder.getFloatTy(), count);
  builder.CreateAlignedStore(step(builder.CreateAlignedLoad(vector, totals, alignment)), totals,
                             alignment);
}

/// Whether that is sure, while local memory is still an intrinsic.
inline bool is_local_memory(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  return llvm::all_of(objects, [](const llvm::Value* object) {
    return llvm::is_contained({intrinsic::local, intrinsic::dynamic_local_memory},
                              callee_name(*object));
  });
}

} // namespace weft::detail::compiler
