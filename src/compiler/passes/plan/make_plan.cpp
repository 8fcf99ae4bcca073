#include "compiler/passes/plan/make_plan.hpp"

#include "compiler/analysis/points_to.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/plan/fail_at_strays.hpp"
#include "compiler/refusal.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace weft::detail::compiler {

namespace {

using Kind = Object::Kind;

/// The closure's bytes that `body` reads, if it does nothing else with the closure's address.
std::optional<std::vector<contract::ByteRange>> read_ranges(llvm::Function& body,
                                                            std::uint32_t closure_size) {
  std::vector<contract::ByteRange> ranges;
  std::vector<std::pair<llvm::Value*, std::int64_t>> pending{{body.getArg(0), 0}};
  while (!pending.empty()) {
    const auto [address, offset] = pending.back();
    pending.pop_back();
    for (llvm::Use& use : address->uses()) {
      auto& user = *llvm::cast<llvm::Instruction>(use.getUser());
      llvm::APInt distance(64, 0);
      if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&user);
          step != nullptr && step->accumulateConstantOffset(body.getDataLayout(), distance)) {
        pending.emplace_back(step, offset + distance.getSExtValue());
        continue;
      }
      const llvm::SmallVector<Access, 2> accesses = accesses_of(user);
      if (accesses.empty() || accesses.back().address != &use || !accesses.back().size ||
          offset < 0 || offset + *accesses.back().size > closure_size)
        return std::nullopt;
      ranges.push_back(
          {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(*accesses.back().size)});
    }
  }
  return ranges;
}

/// Packs the ranges. Each keeps its place within 16 bytes, and near neighbours share a copy.
void gather(std::vector<contract::ByteRange> ranges, contract::Plan& plan) {
  constexpr std::uint32_t grain = 16;
  constexpr std::uint32_t widest_gap = 32;
  std::ranges::sort(ranges, {}, &contract::ByteRange::offset);
  plan.argument_size = sizeof(contract::LaunchHeader);
  for (const contract::ByteRange& range : ranges) {
    if (plan.gathers.empty() ||
        range.offset > plan.gathers.back().from + plan.gathers.back().size + widest_gap)
      plan.gathers.push_back(
          {range.offset, plan.argument_size + (range.offset - plan.argument_size) % grain, 0});
    contract::Gather& last = plan.gathers.back();
    last.size = std::max(last.size, range.offset + range.size - last.from);
    plan.argument_size = last.to + last.size;
  }
}

class UseFinder {
public:
  UseFinder(llvm::Function& body, const contract::Description& description)
      : points_to_(body, description), post_dominators_(body), description_(&description),
        entry_(&body.getEntryBlock()) {
    for (const llvm::CallBase* visit : calls_in(body, intrinsic::visit))
      visits_.push_back(visit->getParent());
    for (llvm::Instruction& instruction : llvm::instructions(body)) {
      for (const Access& access : accesses_of(instruction)) follow(instruction, access);
      if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
        held_.add(points_to_.of(store->getValueOperand()));
    }
    // Stores that follow a sure failure are gone, but whoever reads their results must be told.
    const auto has = [&](auto kind) { return llvm::any_of(llvm::instructions(body), kind); };
    const bool writes =
        writes_untraced_ || llvm::any_of(uses_, [](const auto& use) { return use.second.written; });
    if (!has(llvm::IsaPred<llvm::ReturnInst>) ||
        (!writes && has(llvm::IsaPred<llvm::UnreachableInst>)))
      for (const auto& [number, pointer] : llvm::enumerate(description.pointers))
        if (pointer.kind == contract::PointerKind::view)
          uses_[static_cast<std::uint32_t>(number)].written = true;
  }

  void fill(contract::Plan& plan) {
    plan.untraced = untraced_;
    plan.writes_untraced = writes_untraced_;
    // An address that went to memory may come back as an unknown one.
    for (const Place& place : held_)
      if (untraced_ && place.object.kind == Kind::captured) {
        contract::PointerUse& use = uses_[place.object.number];
        use.read = use.written = true;
        use.followed |= description_->pointers[place.object.number].target != contract::none;
      }
    for (auto& [pointer, use] : uses_) {
      use.pointer = pointer;
      use.always_followed = is_always_followed(pointer);
      plan.uses.push_back(use);
    }
    for (const auto& [instruction, pointer] : guarded_)
      guard(*instruction, description_->pointers[pointer],
            static_cast<std::uint32_t>(std::distance(uses_.begin(), uses_.find(pointer))));
  }

private:
  void follow(llvm::Instruction& instruction, const Access& access) {
    const Places places = points_to_.of(access);
    if (access.writes && places.has(Kind::closure))
      throw Refusal({"it writes to one of its captures, which all its items share",
                     place_of(instruction),
                     "Copy the capture to a local variable, or keep the value in a Scalar."});
    untraced_ |= places.has(Kind::unknown);
    writes_untraced_ |= access.writes && places.has(Kind::unknown);
    for (const Place& place : places) {
      if (place.object.kind != Kind::captured) continue;
      contract::PointerUse& use = uses_[place.object.number];
      if (!use.followed) use.place = place_of(instruction);
      use.followed = true;
      if (places.size() == 1 && access.size.value_or(0) > 0)
        following_[place.object.number].insert(instruction.getParent());
      use.read |= access.reads;
      use.written |= access.writes;
      use.atomic |= instruction.isAtomic();
      use.leaves_view |= !place.offsets.is_exact() || !access.size ||
                         place.offsets.offset + *access.size >
                             description_->pointers[place.object.number].element_size;
      if (places.size() == 1 && description_->pointers[place.object.number].in_union)
        guarded_.emplace_back(&instruction, place.object.number);
    }
  }

  /// By every item, or for every index that a reduction visits.
  bool is_always_followed(std::uint32_t pointer) {
    const auto leads_there = [&](const llvm::BasicBlock* start) {
      for (const auto* node = post_dominators_.getNode(start); node != nullptr;
           node = node->getIDom())
        if (following_[pointer].contains(node->getBlock())) return true;
      return false;
    };
    return leads_there(entry_) || (!visits_.empty() && llvm::all_of(visits_, leads_there));
  }

  static void guard(llvm::Instruction& access, const contract::CapturedPointer& pointer,
                    std::uint32_t use) {
    llvm::IRBuilder<> builder(&access);
    llvm::Value* foreign =
        call_intrinsic(builder, intrinsic::foreign, builder.getInt1Ty(), {builder.getInt32(use)});
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(foreign, access.getIterator(), true));
    builder.SetCurrentDebugLocation(access.getDebugLoc());
    call_intrinsic(builder, intrinsic::fail, builder.getVoidTy(),
                   {builder.CreateGlobalString(describe_stray(pointer))});
  }

  PointsTo points_to_;
  llvm::PostDominatorTree post_dominators_;
  const contract::Description* description_;
  const llvm::BasicBlock* entry_;
  std::vector<const llvm::BasicBlock*> visits_;
  /// The blocks that are sure to go through each pointer.
  std::map<std::uint32_t, llvm::SmallPtrSet<const llvm::BasicBlock*, 4>> following_;
  std::map<std::uint32_t, contract::PointerUse> uses_;
  std::vector<std::pair<llvm::Instruction*, std::uint32_t>> guarded_;
  Places held_;
  bool untraced_ = false;
  bool writes_untraced_ = false;
};

} // namespace

void make_plan(llvm::Function& body, const contract::Description& description,
               contract::Plan& plan) {
  UseFinder(body, description).fill(plan);
  gather(read_ranges(body, description.closure_size)
             .value_or(std::vector<contract::ByteRange>{{0, description.closure_size}}),
         plan);
}

} // namespace weft::detail::compiler
