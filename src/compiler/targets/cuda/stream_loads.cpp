#include "compiler/targets/cuda/stream_loads.hpp"

#include "compiler/targets/gpu_target.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

using namespace llvm;

void stream_loads(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !load->hasMetadata(LLVMContext::MD_nontemporal) || !load->isSimple() ||
        load->getPointerAddressSpace() != global_space || load->getType()->isVectorTy())
      continue;
    const std::uint64_t bits = load->getType()->getPrimitiveSizeInBits();
    if ((bits != 32 && bits != 64) || 8 * load->getAlign().value() < bits) continue;

    IRBuilder<> builder(load);
    Value* address = load->getPointerOperand();
    // Side effects keep it in its place among the stores.
    InlineAsm* code = InlineAsm::get(
        FunctionType::get(builder.getIntNTy(bits), {address->getType()}, false),
        "ld.global.cs.b" + std::to_string(bits) + " $0, [$1];", bits == 32 ? "=r,l" : "=l,l", true);
    load->replaceAllUsesWith(
        builder.CreateBitCast(builder.CreateCall(code, {address}), load->getType()));
    load->eraseFromParent();
  }
}

} // namespace weft::detail::compiler
