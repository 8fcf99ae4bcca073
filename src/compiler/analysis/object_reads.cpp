#include "compiler/analysis/object_reads.hpp"

#include "compiler/analysis/points_to.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace weft::detail::compiler {

namespace {

using contract::PointerKind;

/// `address` without its constant offsets, and their sum.
std::pair<const llvm::Value*, std::int64_t> split(const llvm::Value& address,
                                                  const llvm::DataLayout& sizes) {
  llvm::APInt distance(64, 0);
  const llvm::Value* base = address.stripAndAccumulateConstantOffsets(sizes, distance, true);
  return {base, distance.getSExtValue()};
}

class ReadFinder {
public:
  ReadFinder(llvm::Function& body, const Roots& roots, const contract::CapturedPointer& pointer,
             const contract::Layout& layout)
      : roots_(roots), pointer_(pointer), layout_(layout),
        object_{.closure_size = layout.size, .pointers = layout.pointers, .tables = layout.tables},
        points_to_(body, object_, roots.values(), layout.origin), post_dominators_(body) {
    bool strays = false;
    for (llvm::Instruction& instruction : llvm::instructions(body)) {
      if (instruction.getType()->isPointerTy()) {
        reads.is_indexed |= may_be_to_array() && leaves_object(instruction);
        strays |= may_leave_table(instruction);
      }
      for (const Access& access : accesses_of(instruction))
        if (points_to_.of(access).has(Object::Kind::closure)) add(instruction, access);
    }
    if (strays && reads.spread.size != 0) reads.spread = {0, layout.size};
  }

  ObjectReads reads;

private:
  /// A smart pointer owns one object.
  bool may_be_to_array() const {
    return pointer_.kind == PointerKind::raw && !pointer_.type.starts_with("std::unique_ptr<") &&
           !pointer_.type.starts_with("std::shared_ptr<") &&
           !pointer_.type.starts_with("std::reference_wrapper<");
  }

  /// Whether a pointer that starts in one built-in array may go on to other members. C++ allows
  /// that for bytes, and programs do it with the numbers of small structs too.
  bool may_leave_table(const llvm::Instruction& instruction) const {
    constexpr std::uint32_t small_bytes = 1024;
    const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    if (!llvm::isa<llvm::PHINode>(instruction) &&
        (step == nullptr || !step->hasIndices() || llvm::isa<llvm::Constant>(step->getOperand(1))))
      return false;
    return llvm::any_of(points_to_.of(&instruction), [&](const Place& place) {
      return place.object.kind == Object::Kind::closure && !place.offsets.is_exact() &&
             (layout_.size <= small_bytes ||
              (place.offsets.stride == 1 && layout_.size <= max_host_bytes));
    });
  }

  /// Whether it does to a raw pointer what only one to an array allows.
  bool leaves_object(const llvm::Instruction& instruction) const {
    for (const auto& [object, offsets] : points_to_.of(&instruction))
      if (object.kind == Object::Kind::closure && offsets.stride >= layout_.size) return true;
    const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    if (step == nullptr || !step->hasIndices() ||
        !points_to_.of(step->getPointerOperand()).has(Object::Kind::closure))
      return false;
    // As in `p[i].values[j]`, or after a cast to a pointer to numbers.
    return !llvm::isa<llvm::Constant>(step->getOperand(1)) &&
           (roots_.distance_to(*step->getPointerOperand()) == 0 ||
            step->getDataLayout().getTypeAllocSize(step->getSourceElementType()) >= layout_.size);
  }

  void add(llvm::Instruction& instruction, const Access& access) {
    if (reads.accesses.empty()) reads.place = place_of(instruction);
    reads.accesses.push_back(access);
    const bool is_fixed = access.size && roots_.distance_to(*access.address->get());
    reads.by_every_item |= (is_fixed || pointer_.kind == PointerKind::elements) &&
                           post_dominators_.dominates(instruction.getParent(),
                                                      &instruction.getFunction()->getEntryBlock());
    for (const auto& [object, offsets] : points_to_.of(access)) {
      if (object.kind != Object::Kind::closure) continue;
      if (access.writes)
        object_to(instruction, "it writes to host memory: " + name_at(offsets),
                  "A kernel gets a copy of the host's values. Keep what it writes in an Array or "
                  "a weft::Scalar, or use a reduction.");
      else if (instruction.isAtomic() || instruction.isVolatile())
        object_to(instruction, "it watches atomic or volatile host memory: " + name_at(offsets),
                  "A kernel never sees the host's later changes. Capture a copy of the value.");
      add_bytes(instruction, offsets, access.size, is_fixed);
    }
  }

  void add_bytes(const llvm::Instruction& instruction, const Offsets& offsets,
                 std::optional<std::uint64_t> size, bool is_fixed) {
    std::int64_t low = offsets.low;
    std::int64_t high = offsets.high;
    if (offsets.is_exact()) {
      low = offsets.offset;
      high = size ? low + static_cast<std::int64_t>(*size) : layout_.size;
      reads.is_indexed |= !size && may_be_to_array();
    } else if (low < 0) {
      low = 0;
      high = layout_.size;
      reads.leaves_tables = true;
      reads.is_indexed |= may_be_to_array() || offsets.stride >= layout_.size;
    }
    // Code for a longer vector than this one is not reached.
    if (pointer_.kind == PointerKind::elements)
      std::tie(low, high, is_fixed) = std::tuple(0, layout_.size, false);
    if (low < 0 || high < low || high > layout_.size) {
      reads.is_indexed |= may_be_to_array();
      return object_to(instruction, "it reads host memory beyond the object " + through(),
                       "Capture a reference to the whole object, by its own type.");
    }
    if (!is_fixed && reads.spread.size != 0) {
      high = std::max<std::int64_t>(high, reads.spread.offset + reads.spread.size);
      low = std::min<std::int64_t>(low, reads.spread.offset);
    }
    (is_fixed ? reads.fixed.emplace_back() : reads.spread) = {
        static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(high - low)};
  }

  void object_to(const llvm::Instruction& instruction, std::string what, std::string advice) {
    if (!reads.problem) reads.problem = {std::move(what), place_of(instruction), std::move(advice)};
  }

  std::string through() const { return "behind `" + pointer_.name + "`"; }

  std::string name_at(const Offsets& offsets) const {
    std::string rest;
    for (const contract::Member& member : layout_.members)
      if (member.offset <= offsets.offset && !member.name.empty()) rest = "." + member.name;
    std::string name = "`" + name_within(pointer_, rest) + "`";
    if (pointer_.is_global) return "the global variable " + name;
    if (pointer_.kind == PointerKind::raw) return name;
    return name +
           (pointer_.kind == PointerKind::self ? ", through `this`" : ", through a reference");
  }

  const Roots& roots_;
  const contract::CapturedPointer& pointer_;
  const contract::Layout& layout_;
  contract::Description object_;
  PointsTo points_to_;
  llvm::PostDominatorTree post_dominators_;
};

} // namespace

Roots::Roots(llvm::Function& body, const contract::CapturedPointer& pointer)
    : sizes_(&body.getDataLayout()) {
  const std::pair<const llvm::Value*, std::int64_t> slot{body.getArg(0), pointer.offset};
  for (llvm::Instruction& instruction : llvm::instructions(body))
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        load != nullptr && (load->getType()->isPointerTy() || load->getType()->isIntegerTy(64)) &&
        split(*load->getPointerOperand(), *sizes_) == slot)
      values_.push_back(load);
}

std::optional<std::int64_t> Roots::distance_to(const llvm::Value& address) const {
  auto [base, distance] = split(address, *sizes_);
  if (const auto* cast = llvm::dyn_cast<llvm::IntToPtrInst>(base)) base = cast->getOperand(0);
  return llvm::is_contained(values_, base) ? std::optional(distance) : std::nullopt;
}

ObjectReads find_reads(llvm::Function& body, const Roots& roots,
                       const contract::CapturedPointer& pointer, const contract::Layout& layout) {
  return std::move(ReadFinder(body, roots, pointer, layout).reads);
}

std::string name_within(const contract::CapturedPointer& pointer, llvm::StringRef rest) {
  llvm::StringRef name = pointer.name;
  if (pointer.kind == PointerKind::self && rest.starts_with(".") && name.consume_back("this"))
    return (name + rest.drop_front()).str();
  if (pointer.kind != PointerKind::raw) return (name + rest).str();
  if (rest.consume_front(".")) return (name + "->" + rest).str();
  return ("(*" + name + ")" + rest).str();
}

} // namespace weft::detail::compiler
