#include "compiler/passes/optimise/vector_variants.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/VFABIDemangler.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace weft::detail::compiler {
namespace {

using namespace llvm;

/// A variant is named PREFIX, its width, a dot, and the scalar function.
constexpr StringLiteral variant_prefix = "weft.lanes.";

bool is_number(const Type* type) { return type->isIntegerTy() || type->isFloatingPointTy(); }

bool can_have_variant(const Function* callee) {
  return callee && !callee->isDeclaration() && callee->doesNotAccessMemory() &&
         is_number(callee->getReturnType()) &&
         all_of(callee->getFunctionType()->params(), is_number);
}

/// Declares the variant, and describes it in the vector function ABI's notation.
std::string declare_variant(Function& scalar, unsigned width) {
  SmallVector<Type*> parameters;
  for (Type* parameter : scalar.getFunctionType()->params())
    parameters.push_back(FixedVectorType::get(parameter, width));
  parameters.push_back(FixedVectorType::get(Type::getInt1Ty(scalar.getContext()), width));
  auto* type =
      FunctionType::get(FixedVectorType::get(scalar.getReturnType(), width), parameters, false);
  const std::string name = (variant_prefix + Twine(width) + "." + scalar.getName()).str();
  auto* variant = cast<Function>(scalar.getParent()->getOrInsertFunction(name, type).getCallee());
  variant->setDoesNotAccessMemory();
  variant->setDoesNotThrow();
  variant->setWillReturn();
  return ("_ZGV_LLVM_M" + Twine(width) + std::string(scalar.arg_size(), 'v') + "_" +
          scalar.getName() + "(" + name + ")")
      .str();
}

void expand(CallInst& call, Function& scalar) {
  auto* type = cast<FixedVectorType>(call.getType());
  IRBuilder<> builder(&call);
  // A lane whose input is poison, because its own guard was false, must not decide a branch.
  Value* mask = builder.CreateFreeze(call.getArgOperand(call.arg_size() - 1));
  Value* lanes = builder.CreateBitCast(mask, builder.getIntNTy(type->getNumElements()));
  Value* any = builder.CreateIsNotNull(lanes);

  BasicBlock* before = call.getParent();
  BasicBlock* after = before->splitBasicBlock(&call);
  BasicBlock* loop = BasicBlock::Create(call.getContext(), "", before->getParent(), after);
  before->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(before);
  builder.CreateCondBr(any, loop, after,
                       MDBuilder(call.getContext()).createUnlikelyBranchWeights());

  builder.SetInsertPoint(loop);
  PHINode* left = builder.CreatePHI(lanes->getType(), 2);
  PHINode* so_far = builder.CreatePHI(type, 2);
  Value* lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder.getTrue());
  SmallVector<Value*> arguments;
  for (unsigned index = 0; index < scalar.arg_size(); ++index)
    arguments.push_back(builder.CreateExtractElement(call.getArgOperand(index), lane));
  CallInst* one = builder.CreateCall(&scalar, arguments);
  one->setCallingConv(scalar.getCallingConv());
  one->setIsNoInline();
  Value* filled = builder.CreateInsertElement(so_far, one, lane);
  Value* rest =
      builder.CreateAnd(left, builder.CreateSub(left, ConstantInt::get(left->getType(), 1)));
  builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  left->addIncoming(lanes, before);
  left->addIncoming(rest, loop);
  so_far->addIncoming(Constant::getNullValue(type), before);
  so_far->addIncoming(filled, loop);

  builder.SetInsertPoint(&call);
  PHINode* result = builder.CreatePHI(type, 2);
  result->addIncoming(Constant::getNullValue(type), before);
  result->addIncoming(filled, loop);
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

/// Whether it is a common path, and its vectors lie in memory as arrays do, which those of `i1`
/// don't.
bool has_real_variant(const Function& scalar) {
  return !scalar.hasFnAttribute(Attribute::NoInline) &&
         all_of(scalar.getFunctionType()->subtypes(), [](const Type* type) {
           return type->getScalarSizeInBits() == 32 || type->getScalarSizeInBits() == 64;
         });
}

MDNode* loop_hint(LLVMContext& context, StringRef name, unsigned value) {
  return MDNode::get(context,
                     {MDString::get(context, name),
                      ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value))});
}

/// Defines `variant` as a loop over its lanes, which is to become one iteration.
void define(Function& variant, Function& scalar) {
  LLVMContext& context = variant.getContext();
  const unsigned width = cast<FixedVectorType>(variant.getReturnType())->getNumElements();
  variant.setName(scalar.getName() + ".x" + Twine(width));
  variant.setLinkage(GlobalValue::InternalLinkage);
  variant.setUWTableKind(UWTableKind::Async);
  BasicBlock* start = BasicBlock::Create(context, "", &variant);
  BasicBlock* loop = BasicBlock::Create(context, "", &variant);
  BasicBlock* end = BasicBlock::Create(context, "", &variant);

  IRBuilder<> builder(start);
  Value* results = builder.CreateAlloca(variant.getReturnType());
  SmallVector<Value*> operands;
  for (Argument& operand : drop_end(variant.args())) {
    // A lane that is masked off may hold poison, or what would take a slow path.
    Type* type = operand.getType();
    Value* harmless =
        type->isFPOrFPVectorTy() ? ConstantFP::get(type, 1) : ConstantInt::get(type, 1);
    operands.push_back(builder.CreateAlloca(type));
    builder.CreateStore(builder.CreateFreeze(builder.CreateSelect(variant.getArg(scalar.arg_size()),
                                                                  &operand, harmless)),
                        operands.back());
  }
  builder.CreateBr(loop);

  builder.SetInsertPoint(loop);
  PHINode* lane = builder.CreatePHI(builder.getInt64Ty(), 2);
  for (auto [operand, type] : zip(operands, scalar.getFunctionType()->params()))
    operand = builder.CreateLoad(type, builder.CreateInBoundsGEP(type, operand, lane));
  CallInst* call = builder.CreateCall(&scalar, operands);
  call->setCallingConv(scalar.getCallingConv());
  builder.CreateStore(call, builder.CreateInBoundsGEP(call->getType(), results, lane));
  Value* next = builder.CreateAdd(lane, builder.getInt64(1));
  lane->addIncoming(builder.getInt64(0), start);
  lane->addIncoming(next, loop);
  builder.CreateCondBr(builder.CreateICmpEQ(next, builder.getInt64(width)), end, loop)
      ->setMetadata(
          LLVMContext::MD_loop,
          makePostTransformationMetadata(context, nullptr, {},
                                         {loop_hint(context, "llvm.loop.vectorize.width", width),
                                          loop_hint(context, "llvm.loop.unroll.count", 1)}));

  builder.SetInsertPoint(end);
  builder.CreateRet(builder.CreateLoad(variant.getReturnType(), results));
  InlineFunctionInfo info;
  InlineFunction(*call, info);
}

} // namespace

void keep_maths_out_of_line(Function& function, Optimiser& optimiser) {
  constexpr unsigned shortest_called = 24;
  constexpr unsigned most_inlined = 4000;
  std::vector<CallInst*> calls;
  SetVector<Function*> callees;
  std::size_t inlined = 0;
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call || call->isNoInline() || !can_have_variant(call->getCalledFunction())) continue;
    const unsigned size = call->getCalledFunction()->getInstructionCount();
    if (size < shortest_called || !has_real_variant(*call->getCalledFunction())) continue;
    calls.push_back(call);
    callees.insert(call->getCalledFunction());
    inlined += size;
  }
  if (inlined <= most_inlined) return;
  for (CallInst* call : calls) call->setIsNoInline();
  for (Function* callee : callees) optimiser.simplify(*callee);
}

void offer_vector_variants(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call || !can_have_variant(call->getCalledFunction())) continue;
    SmallVector<std::string> variants;
    for (const unsigned width : {2, 4, 8, 16, 32})
      variants.push_back(declare_variant(*call->getCalledFunction(), width));
    VFABI::setVectorVariantNames(call, variants);
    // The library is built with -fno-builtin, and the vectoriser takes no variant for such a call.
    call->removeFnAttr(Attribute::NoBuiltin);
  }
}

std::vector<Function*> expand_vector_variants(Function& function) {
  std::vector<Function*> defined;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallInst>(&instruction)) call->removeFnAttr(VFABI::MappingsAttrName);
  Module& module = *function.getParent();
  for (Function& variant : make_early_inc_range(module)) {
    StringRef name = variant.getName();
    if (!name.consume_front(variant_prefix)) continue;
    Function& scalar = *module.getFunction(name.split('.').second);
    if (has_real_variant(scalar) && !variant.use_empty()) {
      define(variant, scalar);
      defined.push_back(&variant);
      continue;
    }
    for (User* user : make_early_inc_range(variant.users())) expand(*cast<CallInst>(user), scalar);
    variant.eraseFromParent();
  }
  return defined;
}

} // namespace weft::detail::compiler
