#include "compiler/passes/plan/host_vectors.hpp"

#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

contract::Layout array_of(const contract::Layout& element, std::uint32_t count) {
  contract::Layout array{.size = element.size * count, .alignment = element.alignment};
  array.tables = {{0, array.size}};
  for (std::uint32_t index = 0; index < count; ++index)
    for (contract::CapturedPointer pointer : element.pointers) {
      pointer.offset += index * element.size;
      pointer.name = "[" + std::to_string(index) + "]" + pointer.name;
      array.pointers.push_back(std::move(pointer));
    }
  return array;
}

Roots ends_of(llvm::Function& body, const contract::CapturedPointer& start) {
  return {body, {.offset = start.offset + 8}};
}

void derive_end_from_start(llvm::Function& body, const contract::CapturedPointer& start,
                           std::uint32_t element_size) {
  const Roots ends = ends_of(body, start);
  for (llvm::Value* end : ends.values()) {
    if (!end->getType()->isPointerTy()) continue;
    const auto uses = llvm::to_vector(llvm::make_pointer_range(end->uses()));
    llvm::IRBuilder<> builder(llvm::cast<llvm::Instruction>(end)->getNextNode());
    llvm::Value* first = builder.CreateLoad(
        builder.getPtrTy(),
        builder.CreateInBoundsPtrAdd(body.getArg(0), builder.getInt64(start.offset)));
    llvm::Type* element = llvm::ArrayType::get(builder.getInt8Ty(), element_size);
    llvm::Value* derived =
        builder.CreateGEP(element, first, builder.CreatePtrDiff(element, end, first));
    for (llvm::Use* use : uses) use->set(derived);
  }
}

} // namespace weft::detail::compiler
