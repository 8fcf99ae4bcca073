#include "runtime/fusion/part.hpp"

#include "runtime/jit/variant.hpp"

#include <cstring>

namespace weft::detail {
namespace {

template <class T> T load(std::span<const std::byte> bytes, std::uint32_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bytes[offset], sizeof value);
  return value;
}

bool is_narrow(const contract::IndexBox& box) {
  return std::ranges::min(box.begin) >= 0 && std::ranges::max(box.end) <= contract::narrow_limit;
}

/// Whether sums of such reaches cannot overflow. A step that no access takes may be anything.
bool stays_near(const Cells& cells, const contract::IndexBox& box) {
  constexpr double farthest = 0x1p56;
  double reach = 0;
  for (int axis = 0; axis < 3; ++axis)
    reach +=
        std::abs(static_cast<double>(cells.steps[axis])) * static_cast<double>(box.extent(axis));
  return reach < farthest;
}

} // namespace

bool is_busy(const Command& command) {
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  return launch != nullptr && (launch->variant->code() == nullptr || launch->trial != nullptr);
}

const char* obstacle_of(Command& command) {
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  if (launch == nullptr) return nullptr;
  const contract::Plan& plan = launch->fusible.kernel->plan();
  if (launch->variant->await().reports) return "can fail or print";
  if (plan.untraced) return "follows a pointer of unknown origin";
  if (plan.is_ordered) return "has an atomic, a fence or a volatile access";
  if (plan.instructions > contract::most_part_instructions) return "is too long";
  if (launch->fusible.facts == nullptr) return "has had too many layouts";
  if (plan.traversal != contract::none)
    return load<Traversal::Kind>(launch->fusible.closure, plan.traversal) == Traversal::Kind::none
               ? "takes its data in an order that fusion does not follow"
               : nullptr;
  if (launch->group) return "is a group kernel";
  if (launch->fusible.facts->reassociates) return "reorders its sums";
  return launch->fusible.facts->group_size[0] != 0 ? "asks for a group size" : nullptr;
}

double count_of(const contract::IndexBox& box) {
  double count = 1;
  for (int axis = 0; axis < 3; ++axis)
    count *= static_cast<double>(box.end[axis]) - static_cast<double>(box.begin[axis]);
  return count;
}

std::uintptr_t Cells::first_in(const contract::IndexBox& box) const {
  std::uintptr_t address = origin;
  for (int axis = 0; axis < 3; ++axis)
    address +=
        static_cast<std::uintptr_t>(steps[axis]) * static_cast<std::uintptr_t>(box.begin[axis]);
  return address;
}

AddressRange Cells::range_in(const contract::IndexBox& box) const {
  const std::uintptr_t first = first_in(box);
  AddressRange range{first + low, first + high};
  for (int axis = 0; axis < 3; ++axis) range.extend(box.extent(axis), steps[axis], 1);
  return range.begin < range.end ? range : every_address;
}

Part::Part(Command& command)
    : source(fusible_of(command)), launch(std::get_if<PreparedLaunch>(&command)) {
  if (launch == nullptr) {
    const contract::CapturedPointer& view = source->kernel->description().pointers.front();
    for (int axis = 0; axis < view.rank; ++axis)
      box.end[axis] = load<Index>(source->closure, view.shape_offset(view.rank - 1 - axis));
  } else if (plan().traversal == contract::none) {
    box = load<contract::IndexBox>(launch->arguments, offsetof(contract::LaunchHeader, begin));
  } else {
    const Traversal promise = traversal();
    role = promise.kind == Traversal::Kind::visits ? Role::visitor : Role::rows;
    std::ranges::copy(promise.begin, box.begin.begin());
    std::ranges::copy(promise.end, box.end.begin());
  }
}

std::string_view Part::name() const {
  return launch != nullptr && !launch->name.empty() ? launch->name
                                                    : source->kernel->description().name;
}

Traversal Part::traversal() const { return load<Traversal>(source->closure, plan().traversal); }

Cells Part::cells_of(std::size_t use) const {
  const std::span closure = source->closure;
  const contract::Footprint& footprint = plan().uses[use].footprint;
  const contract::CapturedPointer& pointer =
      source->kernel->description().pointers[plan().uses[use].pointer];
  Cells cells{.origin = load<std::uintptr_t>(closure, pointer.offset)};
  if (role == Role::rows) {
    // The promise is not of an operator's own captures, which may be the same array.
    const auto is_there = [&](const contract::PointerUse& other) {
      return load<std::uintptr_t>(closure,
                                  source->kernel->description().pointers[other.pointer].offset) ==
             cells.origin;
    };
    if (std::ranges::count_if(plan().uses, is_there) != 1) return cells;
    const Traversal promise = traversal();
    for (const Traversal::Rows& rows : {promise.input, promise.output})
      if (rows.address == cells.origin)
        return {true, false, rows.address, {rows.step, 0, 0}, rows.low, rows.high};
    return cells;
  }
  if (!footprint.is_known || (footprint.assumes_narrow && !is_narrow(box))) return cells;

  cells.origin += sum_of(footprint.origin, closure);
  for (int axis = 0; axis < 3; ++axis)
    cells.steps[axis] = static_cast<std::int64_t>(sum_of(footprint.steps[axis], closure));
  cells.low = footprint.low;
  cells.high = footprint.high;
  for (int dim = 0; dim < pointer.rank; ++dim) {
    if ((footprint.free_dims >> dim & 1) == 0) continue;
    const Index last = load<Index>(closure, pointer.shape_offset(dim)) - 1;
    if (last < 0) return cells;
    const Index reach =
        last * load<Index>(closure, pointer.stride_offset(dim)) * pointer.element_size;
    (reach < 0 ? cells.low : cells.high) += reach;
  }
  cells.is_known = stays_near(cells, box);
  cells.is_exact = cells.is_known && footprint.free_dims == 0;
  return cells;
}

} // namespace weft::detail
