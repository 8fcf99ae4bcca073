#pragma once

#include "compiler/passes/lower/cover_box.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

namespace weft::detail::compiler {

inline constexpr std::uint32_t warp_size = 32;

/// The `value` of one of the lanes that are `present`. It has 32 or 64 bits.
inline llvm::Value* from_lane(llvm::IRBuilder<>& builder, llvm::Value* present, llvm::Value* value,
                              llvm::Value* lane) {
  const unsigned count = value->getType()->getScalarSizeInBits() / 32;
  llvm::Value* words =
      builder.CreateBitCast(value, llvm::FixedVectorType::get(builder.getInt32Ty(), count));
  for (unsigned word = 0; word < count; ++word)
    words = builder.CreateInsertElement(
        words,
        builder.CreateIntrinsic(llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
                                {present, builder.CreateExtractElement(words, word), lane,
                                 builder.getInt32(warp_size - 1)}),
        word);
  return builder.CreateBitCast(words, value->getType());
}

class CudaThreads final : public Threads {
public:
  llvm::Value* thread_id(llvm::IRBuilder<>& builder, unsigned axis) const override {
    using namespace llvm::Intrinsic;
    return read(builder, axis,
                {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z});
  }

  llvm::Value* group_size(llvm::IRBuilder<>& builder, unsigned axis) const override {
    using namespace llvm::Intrinsic;
    return read(builder, axis,
                {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z});
  }

  llvm::Value* group_id(llvm::IRBuilder<>& builder, unsigned axis) const override {
    using namespace llvm::Intrinsic;
    return read(
        builder, axis,
        {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z});
  }

  llvm::Value* any_nearby(llvm::IRBuilder<>& builder, llvm::Value* condition) const override {
    llvm::Value* active = builder.CreateIntrinsic(llvm::Intrinsic::nvvm_activemask, {});
    return builder.CreateIntrinsic(llvm::Intrinsic::nvvm_vote_any_sync, {active, condition});
  }

private:
  static llvm::Value* read(llvm::IRBuilder<>& builder, unsigned axis,
                           const std::array<llvm::Intrinsic::ID, 3>& registers) {
    return builder.CreateIntrinsic(registers.at(axis), {});
  }
};

} // namespace weft::detail::compiler
