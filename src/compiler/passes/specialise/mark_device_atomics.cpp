#include "compiler/passes/specialise/mark_device_atomics.hpp"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

void mark_device_atomics(llvm::Function& body, const PointsTo& points_to,
                         const contract::CompileRequest& request) {
  llvm::DenseSet<std::uint32_t> claimed;
  for (const auto& [use, facts] :
       llvm::zip_equal(request.analysis.plan.uses, request.specialisation.pointers))
    if (facts.in_device_memory != 0) claimed.insert(use.pointer);
  const auto is_claimed = [&](const Place& place) {
    return place.object.kind == Object::Kind::captured && claimed.contains(place.object.number);
  };

  llvm::MDNode* mark = llvm::MDNode::get(body.getContext(), {});
  for (llvm::Instruction& instruction : llvm::instructions(body)) {
    auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    if (update == nullptr) continue;
    const Places places = points_to.of(update->getPointerOperand());
    if (places.empty() || !llvm::all_of(places, is_claimed)) continue;
    update->setMetadata(device_memory_mark, mark);
    if (update->getOperation() == llvm::AtomicRMWInst::FAdd && update->getType()->isFloatTy())
      update->setMetadata(any_denormals_mark, mark);
  }
}

} // namespace weft::detail::compiler
