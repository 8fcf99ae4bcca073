#include "compiler/passes/plan/fail_at_strays.hpp"

#include "compiler/analysis/points_to.hpp"
#include "compiler/intrinsics.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace weft::detail::compiler {

std::string describe_stray(const contract::CapturedPointer& pointer) {
  return "it indexes host memory, through the capture `" + pointer.name + "` (a " + pointer.type +
         ")";
}

void fail_at_strays(llvm::Function& body, const contract::Description& description,
                    llvm::ArrayRef<std::uint32_t> pointers) {
  const PointsTo points_to(body, description);
  for (llvm::Instruction& instruction : llvm::instructions(body))
    for (const Access& access : accesses_of(instruction)) {
      const Places places = points_to.of(access);
      if (places.size() != 1 || places.begin()->object.kind != Object::Kind::captured ||
          !llvm::is_contained(pointers, places.begin()->object.number) || !access.size)
        continue;
      llvm::IRBuilder<> builder(&instruction);
      call_intrinsic(builder, intrinsic::fail, builder.getVoidTy(),
                     {builder.CreateGlobalString(
                         describe_stray(description.pointers[places.begin()->object.number]))});
    }
  llvm::removeUnreachableBlocks(body); // It cuts each block short at its failure.
}

} // namespace weft::detail::compiler
