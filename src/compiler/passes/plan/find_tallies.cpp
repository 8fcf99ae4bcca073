#include "compiler/passes/plan/find_tallies.hpp"

#include "compiler/analysis/points_to.hpp"

#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

using llvm::AtomicRMWInst;

namespace {

bool orders_other_accesses(const llvm::Instruction& instruction) {
  if (!is_ordered(instruction)) return false;
  if (instruction.isVolatile()) return true;
  llvm::AtomicOrdering ordering = llvm::AtomicOrdering::SequentiallyConsistent;
  if (const auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction))
    ordering = update->getOrdering();
  else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction))
    ordering = load->getOrdering();
  else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
    ordering = store->getOrdering();
  else if (const auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    ordering = exchange->getMergedOrdering();
  return llvm::isStrongerThanMonotonic(ordering);
}

bool may_be_put_off(const AtomicRMWInst& update) {
  const llvm::Type* type = update.getType();
  return update.use_empty() && joining_operation(update) != AtomicRMWInst::BAD_BINOP &&
         (type->isIntegerTy(32) || type->isIntegerTy(64) || type->isFloatTy() ||
          type->isDoubleTy());
}

} // namespace

AtomicRMWInst::BinOp joining_operation(const AtomicRMWInst& update) {
  switch (update.getOperation()) {
  case AtomicRMWInst::Sub: return AtomicRMWInst::Add;
  case AtomicRMWInst::FSub: return AtomicRMWInst::FAdd;
  case AtomicRMWInst::Add:
  case AtomicRMWInst::And:
  case AtomicRMWInst::Or:
  case AtomicRMWInst::Xor:
  case AtomicRMWInst::Max:
  case AtomicRMWInst::Min:
  case AtomicRMWInst::UMax:
  case AtomicRMWInst::UMin:
  case AtomicRMWInst::FAdd:
  case AtomicRMWInst::FMax:
  case AtomicRMWInst::FMin: return update.getOperation();
  default: return AtomicRMWInst::BAD_BINOP;
  }
}

void find_tallies(llvm::Function& body, const contract::Description& description,
                  contract::Plan& plan) {
  if (plan.axes == 0 || plan.untraced || !plan.is_ordered ||
      llvm::any_of(llvm::instructions(body), orders_other_accesses))
    return;
  const PointsTo points_to(body, description);
  // By pointer. A null stands for any other access.
  std::map<std::uint32_t, std::vector<AtomicRMWInst*>> updates;
  for (llvm::Instruction& instruction : llvm::instructions(body))
    for (const Access& access : accesses_of(instruction)) {
      auto* update = llvm::dyn_cast<AtomicRMWInst>(&instruction);
      const Places places = points_to.of(access);
      for (const Place& place : places)
        if (place.object.kind == Object::Kind::captured)
          updates[place.object.number].push_back(
              update != nullptr && places.size() == 1 && may_be_put_off(*update) ? update
                                                                                 : nullptr);
    }

  llvm::IRBuilder<> numbers(body.getContext());
  for (const auto& [number, use] : llvm::enumerate(plan.uses)) {
    const std::vector<AtomicRMWInst*>& all = updates[use.pointer];
    const auto is_like_first = [&](const AtomicRMWInst* update) {
      return update != nullptr && update->getType() == all.front()->getType() &&
             joining_operation(*update) == joining_operation(*all.front());
    };
    if (all.empty() || description.pointers.at(use.pointer).in_union ||
        !llvm::all_of(all, is_like_first))
      continue;
    use.tally_cell_bytes =
        static_cast<std::uint8_t>(all.front()->getType()->getPrimitiveSizeInBits() / 8);
    llvm::MDNode* mark = llvm::MDNode::get(body.getContext(),
                                           llvm::ConstantAsMetadata::get(numbers.getInt64(number)));
    for (AtomicRMWInst* update : all) update->setMetadata(tally_mark, mark);
  }
}

} // namespace weft::detail::compiler
