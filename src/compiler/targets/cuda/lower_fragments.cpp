#include "compiler/targets/cuda/lower_fragments.hpp"

#include "compiler/intrinsics.hpp"
#include "compiler/passes/lower/fragment_operands.hpp"
#include "compiler/targets/cuda/assembly.hpp"
#include "compiler/targets/gpu_target.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

using Builder = IRBuilder<>;

Value* as_vector(Builder& builder, Value* four, Type* type) {
  Value* vector = PoisonValue::get(type);
  for (unsigned part = 0; part < 4; ++part)
    vector = builder.CreateInsertElement(vector, builder.CreateExtractValue(four, part), part);
  return vector;
}

Value* multiply(Builder& builder, CallBase& call) {
  const bool is_bfloat = constant_argument(call, 0) != 0;
  Type* pair = is_bfloat ? static_cast<Type*>(builder.getInt32Ty())
                         : FixedVectorType::get(builder.getHalfTy(), 2);
  // The instruction makes 8 columns.
  for (const unsigned half : {0U, 1U}) {
    SmallVector<Value*> operands;
    const auto take = [&](unsigned argument, unsigned word) {
      operands.push_back(builder.CreateBitCast(
          builder.CreateExtractElement(call.getArgOperand(argument), word), pair));
    };
    for (unsigned word = 0; word < 4; ++word) take(1, word);
    for (unsigned word = 0; word < 2; ++word) take(2, 2 * half + word);
    Value* totals =
        builder.CreateConstGEP1_32(builder.getFloatTy(), call.getArgOperand(3), 4 * half);
    operands.append(load_totals(builder, totals, 4));
    CallInst* sums =
        builder.CreateIntrinsic(is_bfloat ? Intrinsic::nvvm_mma_m16n8k16_row_col_bf16
                                          : Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32,
                                operands);
    // LLVM does not know that all lanes must get here together.
    sums->setConvergent();
    store_totals(builder, totals, sums);
  }
  return nullptr;
}

/// Null unless the row could as well be loaded from shared memory at `call`.
Value* shared_source_of(CallBase& call) {
  auto* load = dyn_cast<LoadInst>(call.getArgOperand(0));
  if (load == nullptr || !load->isSimple() || load->getParent() != call.getParent() ||
      load->getAlign() < contract::wide_access_bytes ||
      any_of(make_range(load->getIterator(), call.getIterator()),
             [](const Instruction& between) { return between.mayWriteToMemory(); }))
    return nullptr;
  return is_local_memory(load->getPointerOperand()) ? load->getPointerOperand() : nullptr;
}

Value* spread_by_shuffles(Builder& builder, Value* row, bool transposes) {
  Value* lane = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  Value* quad = builder.CreateLShr(lane, 2);
  Value* member = builder.CreateAnd(lane, 3);
  // Word `word` of row `number` of one square.
  const auto fetch = [&](unsigned square, Value* number, Value* word) {
    Value* source = builder.CreateAdd(number, builder.getInt32(8 * square));
    Value* words = PoisonValue::get(row->getType());
    for (unsigned each = 0; each < 4; ++each)
      words = builder.CreateInsertElement(
          words,
          call_intrinsic(builder, intrinsic::shuffle, builder.getInt32Ty(),
                         {builder.CreateExtractElement(row, each), source}),
          each);
    return builder.CreateExtractElement(words, word);
  };
  Value* result = PoisonValue::get(row->getType());
  for (unsigned square = 0; square < 4; ++square) {
    const auto element = [&](unsigned second) {
      Value* number = builder.CreateAdd(builder.CreateShl(member, 1), builder.getInt32(second));
      Value* pair = fetch(square, number, builder.CreateLShr(quad, 1));
      pair = builder.CreateLShr(pair, builder.CreateShl(builder.CreateAnd(quad, 1), 4));
      return builder.CreateShl(builder.CreateAnd(pair, 0xffff), std::uint64_t{16} * second);
    };
    Value* word =
        transposes ? builder.CreateOr({element(0), element(1)}) : fetch(square, quad, member);
    result = builder.CreateInsertElement(result, word, square);
  }
  return result;
}

Value* spread(Builder& builder, CallBase& call) {
  const bool transposes = constant_argument(call, 1) != 0;
  Value* source = shared_source_of(call);
  if (source == nullptr) return spread_by_shuffles(builder, call.getArgOperand(0), transposes);
  source = builder.CreateAddrSpaceCast(source, builder.getPtrTy(local_space));
  // LLVM's intrinsic claims to read only this lane's row, and to be free to move. This stays put.
  Type* word = builder.getInt32Ty();
  Value* rows =
      run_assembly(builder, StructType::get(word, word, word, word),
                   std::string("ldmatrix.sync.aligned.m8n8.x4") + (transposes ? ".trans" : "") +
                       ".shared.b16 {$0, $1, $2, $3}, [$4];",
                   "=r,=r,=r,=r,l", {source});
  return as_vector(builder, rows, call.getType());
}

} // namespace

void lower_fragments(Module& module) {
  replace_calls(module, intrinsic::spread_rows, spread);
  replace_calls(module, intrinsic::add_product, multiply);
}

} // namespace weft::detail::compiler
