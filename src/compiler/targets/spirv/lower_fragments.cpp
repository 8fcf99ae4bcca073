#include "compiler/targets/spirv/lower_fragments.hpp"

#include "compiler/passes/lower/fragment_operands.hpp"
#include "compiler/targets/gpu_target.hpp"
#include "compiler/targets/spirv/conventions.hpp"

#include <map>
#include <numeric>

namespace weft::detail::compiler::spirv {

using namespace llvm;

namespace {

using Builder = IRBuilder<>;

CallInst* call_convergent(Builder& builder, const Twine& name, Type* result,
                          ArrayRef<Value*> arguments, MemoryEffects effects) {
  CallInst* call = call_intrinsic(builder, name.str(), result, arguments);
  Function& function = *call->getCalledFunction();
  function.setMemoryEffects(effects);
  function.setConvergent();
  function.setDoesNotThrow();
  function.setWillReturn();
  return call;
}

/// `stride` is in words. Each result has a name of its own, since it is another function.
Value* load_matrix(Builder& builder, MatrixKind kind, Value* first, Value* stride) {
  const unsigned space = first->getType()->getPointerAddressSpace();
  return call_convergent(
      builder, load_matrix_call + "." + Twine(space) + "." + Twine(kind.words()),
      FixedVectorType::get(builder.getInt32Ty(), kind.words()),
      {builder.getInt32(kind.use), builder.getInt1(kind.is_bfloat), first, stride},
      MemoryEffects::argMemOnly(ModRefInfo::Ref));
}

/// The low byte of each is its place. The high bit makes it an ordinary number in every type.
template <class Element> Constant* numbered_elements(LLVMContext& context) {
  std::vector<Element> elements(std::size_t{matrix_side} * matrix_side);
  std::iota(elements.begin(), elements.end(), Element{1} << (8 * sizeof(Element) - 2));
  return ConstantDataArray::get(context, elements);
}

class Lowering {
public:
  explicit Lowering(const Kernel& kernel) : kernel_(kernel) {}

  /// As `weft_fragment_places` gives them.
  Value* places_of(MatrixKind kind) {
    Value*& places = places_[kind];
    if (places != nullptr) return places;
    Builder builder(kernel_.body->getContext());
    builder.SetInsertPointPastAllocas(kernel_.body);
    const unsigned in_word = matrix_slots / kind.words();
    Constant* numbers = in_word == 1 ? numbered_elements<std::uint32_t>(builder.getContext())
                                     : numbered_elements<std::uint16_t>(builder.getContext());
    auto* table =
        new GlobalVariable(kernel_.module(), numbers->getType(), true, GlobalValue::PrivateLinkage,
                           numbers, "places", nullptr, GlobalValue::NotThreadLocal, global_space);
    table->setAlignment(Align(contract::wide_access_bytes));
    Value* words = load_matrix(builder, kind, table, builder.getInt32(matrix_side / in_word));
    places = builder.getInt64(0);
    for (std::uint64_t slot = 0; slot < matrix_slots; ++slot) {
      Value* word = builder.CreateExtractElement(words, slot / in_word);
      Value* place = builder.CreateAnd(builder.CreateLShr(word, slot % in_word * 16), 0xff);
      places = builder.CreateOr(
          builder.CreateShl(builder.CreateZExt(place, places->getType()), 8 * slot), places);
    }
    return places;
  }

  Value* load(Builder& builder, CallBase& call) {
    Value* first = call.getArgOperand(2);
    Value* stride = call.getArgOperand(3);
    if (!is_local_memory(first)) return load_by_elements(builder, call);
    return load_matrix(builder, MatrixKind::of(call),
                       builder.CreateAddrSpaceCast(first, builder.getPtrTy(local_space)),
                       builder.CreateLShr(stride, 1));
  }

private:
  Value* load_by_elements(Builder& builder, CallBase& call) {
    Value* places = places_of(MatrixKind::of(call));
    Type* half = builder.getInt16Ty();
    Value* halves = PoisonValue::get(FixedVectorType::get(half, matrix_slots));
    for (std::uint64_t slot = 0; slot < matrix_slots; ++slot) {
      Value* place = builder.CreateAnd(builder.CreateLShr(places, 8 * slot), 0xff);
      Value* side = builder.getInt64(matrix_side);
      Value* offset = builder.CreateAdd(
          builder.CreateMul(builder.CreateUDiv(place, side),
                            builder.CreateSExt(call.getArgOperand(3), place->getType())),
          builder.CreateURem(place, side));
      halves = builder.CreateInsertElement(
          halves, builder.CreateLoad(half, builder.CreateGEP(half, call.getArgOperand(2), offset)),
          slot);
    }
    return builder.CreateBitCast(halves, call.getType());
  }

  const Kernel& kernel_;
  std::map<MatrixKind, Value*> places_;
};

Value* multiply(Builder& builder, CallBase& call) {
  update_totals(builder, call.getArgOperand(3), matrix_slots, [&](Value* before) {
    return call_convergent(
        builder, multiply_matrices_call, before->getType(),
        {call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2), before},
        MemoryEffects::none());
  });
  return nullptr;
}

} // namespace

bool lower_fragments(const Kernel& kernel) {
  Module& module = kernel.module();
  const std::array names{intrinsic::fragment_places, intrinsic::load_fragment,
                         intrinsic::add_product};
  // Such a kernel fails as it makes its first fragment.
  if (kernel.group_items() % kernel.request->target.subgroup_size != 0)
    for (const StringRef name : names) drop_unreached_calls(module, name);
  if (all_of(names, [&](StringRef name) { return calls_of(module, name).empty(); })) return false;

  Lowering lowering(kernel);
  replace_calls(module, intrinsic::fragment_places,
                [&](Builder&, CallBase& call) { return lowering.places_of(MatrixKind::of(call)); });
  replace_calls(module, intrinsic::load_fragment,
                [&](Builder& builder, CallBase& call) { return lowering.load(builder, call); });
  replace_calls(module, intrinsic::add_product, multiply);
  return true;
}

} // namespace weft::detail::compiler::spirv
