#include "compiler/passes/plan/summarise_indices.hpp"

#include "compiler/analysis/affine_addresses.hpp"
#include "compiler/analysis/points_to.hpp"
#include "compiler/intrinsics.hpp"
#include "contract/composition.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

namespace {

using contract::Footprint;

/// The accesses through one pointer.
class Summary {
public:
  void spoil() { is_spoilt_ = true; }

  void add(const AffineAddress& address, std::int64_t size, bool is_sure_store) {
    const Footprint& next = address.footprint;
    if (!all_.is_known) {
      all_ = next;
      all_.low = all_.high = address.offset;
    }
    is_spoilt_ |= next.origin != all_.origin || next.steps != all_.steps;
    all_.low = std::min(all_.low, address.offset);
    all_.high = std::max(all_.high, address.offset + size);
    all_.free_dims |= next.free_dims;
    all_.assumes_narrow |= next.assumes_narrow;
    if (is_sure_store) sure_stores_.emplace(address.offset, address.offset + size);
  }

  Footprint footprint(const contract::PointerUse& use) const {
    if (is_spoilt_) return {};
    std::int64_t covered = all_.low;
    for (const auto& [low, high] : sure_stores_)
      if (low <= covered) covered = std::max(covered, high);
    Footprint result = all_;
    result.is_overwritten =
        all_.is_known && !use.read && all_.free_dims == 0 && covered == all_.high;
    return result;
  }

private:
  Footprint all_;
  bool is_spoilt_ = false;
  std::multimap<std::int64_t, std::int64_t> sure_stores_;
};

} // namespace

void find_traversal(llvm::Function& body, contract::Plan& plan) {
  const std::vector<llvm::CallBase*> marks = calls_in(body, intrinsic::traversal);
  for (llvm::CallBase* mark : marks) {
    llvm::APInt offset(64, 0);
    if (marks.size() == 1 && mark->getArgOperand(0)->stripAndAccumulateConstantOffsets(
                                 body.getDataLayout(), offset, true) == body.getArg(0))
      plan.traversal = static_cast<std::uint32_t>(offset.getZExtValue());
    llvm::Value* address = mark->getArgOperand(0);
    replace(*mark, nullptr);
    llvm::RecursivelyDeleteTriviallyDeadInstructions(address);
  }
  if (plan.traversal == contract::none) lower_visits(body);
}

void summarise_indices(llvm::Function& body, const contract::Description& description,
                       contract::Plan& plan) {
  plan.instructions = body.getInstructionCount();
  plan.is_ordered = llvm::any_of(llvm::instructions(body), [](const llvm::Instruction& each) {
    return is_ordered(each) && !is_sync(each);
  });
  if ((plan.axes == 0 && plan.traversal == contract::none) || plan.untraced || plan.is_ordered ||
      plan.instructions > contract::most_part_instructions)
    return;

  const PointsTo points_to(body, description);
  const llvm::PostDominatorTree post_dominators(body);
  AffineAddresses addresses(body, description);
  std::map<std::uint32_t, Summary> summaries;
  for (llvm::Instruction& instruction : llvm::instructions(body))
    for (const Access& access : accesses_of(instruction)) {
      const Places places = points_to.of(access);
      if (!places.has(Object::Kind::captured)) continue;
      const std::optional<AffineAddress> address = addresses.of(access.address->get());
      for (const Place& place : places) {
        if (place.object.kind != Object::Kind::captured) continue;
        Summary& summary = summaries[place.object.number];
        if (!address || address->pointer != place.object.number || !access.size)
          summary.spoil();
        else
          summary.add(*address, static_cast<std::int64_t>(*access.size),
                      access.writes &&
                          post_dominators.dominates(instruction.getParent(), &body.front()));
      }
    }
  for (contract::PointerUse& use : plan.uses) use.footprint = summaries[use.pointer].footprint(use);
}

void lower_visits(llvm::Function& body) {
  for (llvm::CallBase* call : calls_in(body, intrinsic::visit))
    replace(*call, call->getArgOperand(0));
}

} // namespace weft::detail::compiler
