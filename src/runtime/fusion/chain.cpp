#include "runtime/fusion/chain.hpp"

#include "runtime/closure/alias_classes.hpp"

#include <cstring>

namespace weft::detail {
namespace {

using contract::IndexBox;
using contract::Keeping;
using contract::Schedule;
using Role = Part::Role;

/// Up to this many indices, a launch costs more than its work.
constexpr double short_indices = 1 << 16;
/// A part's box is at least this share of the whole, so that only a rim is guarded.
constexpr double least_share = 0.75;
/// One group runs so many in less time than it takes to start a kernel.
constexpr double tiny_indices = 3 * contract::lone_group_size;
constexpr std::size_t most_uses = 128;
constexpr std::size_t most_closure_bytes = 8 << 10;
constexpr std::int64_t largest_variable = 256;
/// A longer row would leave the caches between its parts.
constexpr Index longest_row = 1 << 15;

// A chain may end for these anywhere in a program's cycle.
constexpr const char* too_long = "the chain is as long as it can be";
constexpr const char* repeated = "the second repeats a launch on the same arrays";

IndexBox hull_of(IndexBox a, const IndexBox& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.begin[axis] = std::min(a.begin[axis], b.begin[axis]);
    a.end[axis] = std::max(a.end[axis], b.end[axis]);
  }
  return a;
}

bool is_within(const IndexBox& inner, const IndexBox& outer) {
  return hull_of(inner, outer) == outer;
}

bool is_by_rows(Schedule schedule) { return schedule >= Schedule::rows_in_loop; }

bool has_columns(const Part& part) { return part.role == Role::loop && part.plan().axes == 2; }

bool reduces_rows(const Part& part) {
  return part.role == Role::rows ||
         (part.role == Role::loop && part.plan().axes == 1 && part.plan().has_loops);
}

bool is_tiny(const Part& part) {
  return part.role == Role::loop && !part.plan().has_loops && count_of(part.box) <= tiny_indices;
}

IndexBox rows_of(const Part& part) {
  const int axis = has_columns(part) ? 1 : 0;
  return {{part.box.begin[axis], 0, 0}, {part.box.end[axis], 1, 1}};
}

/// With each row's bytes as one cell.
Cells by_row(Cells cells, const Part& part) {
  if (!has_columns(part)) return cells;
  const std::int64_t reach = cells.steps[0] * (part.box.extent(0) - 1);
  cells.origin = cells.first_in({{part.box.begin[0], 0, 0}});
  (reach < 0 ? cells.low : cells.high) += reach;
  cells.steps = {cells.steps[1], 0, 0};
  return cells;
}

bool move_alike(const Cells& a, const Cells& b, const IndexBox& box) {
  for (int axis = 0; axis < 3; ++axis)
    if (box.extent(axis) > 1 && a.steps[axis] != b.steps[axis]) return false;
  return true;
}

/// Whether no byte that one index touches through either is touched by another.
bool keep_to_own_index(const Cells& a, const Cells& b, const IndexBox& box) {
  if (!move_alike(a, b, box)) return false;
  using Wide = __int128;
  const Wide shift = static_cast<std::int64_t>(b.first_in(box) - a.first_in(box));
  Wide width = std::max<Wide>(a.high, b.high + shift) - std::min<Wide>(a.low, b.low + shift);
  std::array<std::pair<Wide, Index>, 3> axes;
  for (int axis = 0; axis < 3; ++axis)
    axes[axis] = {a.steps[axis] < 0 ? -Wide{a.steps[axis]} : a.steps[axis], box.extent(axis)};
  std::ranges::sort(axes);
  for (const auto& [step, extent] : axes) {
    if (extent > 1 && step < width) return false;
    width += step * (extent - 1);
  }
  return true;
}

/// Whether they are one kernel on the same inputs, or with none, on the same outputs.
bool repeats(const Part& a, const Part& b) {
  if (a.source->kernel != b.source->kernel || a.box != b.box) return false;
  const std::vector<contract::PointerUse>& uses = a.plan().uses;
  const bool has_inputs = std::ranges::any_of(uses, &contract::PointerUse::read);
  for (std::size_t use = 0; use < uses.size(); ++use)
    if ((uses[use].read || !has_inputs) &&
        a.source->reaches[use].range.begin != b.source->reaches[use].range.begin)
      return false;
  return true;
}

/// Whether one of `later` reads what one of `earlier` writes.
bool flows(std::span<const Part> earlier, std::span<const Part> later) {
  for (const Part& reader : later)
    for (std::size_t use = 0; const Reach& read : reader.source->reaches)
      if (reader.plan().uses[use++].read)
        for (const Part& writer : earlier)
          for (const Reach& written : writer.source->reaches)
            if (written.written && written.range.overlaps(read.range)) return true;
  return false;
}

} // namespace

bool are_short(std::span<const Part> parts) {
  return std::ranges::all_of(parts,
                             [](const Part& part) { return count_of(part.box) <= short_indices; });
}

const Chain& ChainFinder::find(std::span<const Part> parts,
                               std::span<const Allocation* const> dead) {
  parts_ = parts;
  dead_ = dead;
  grow(std::min(parts.size(), contract::most_parts));
  if (const std::size_t length = length_to_seam(); length < chain_.length) {
    grow(length);
    chain_.obstacle = "the second starts a chain of its own";
  }
  for (std::size_t length = 0; (length = connected_length()) < chain_.length;) {
    grow(length);
    chain_.obstacle = "they share no data, and are too long to gain by one launch";
  }
  chain_.dropped.clear();
  if (chain_.length > 1) {
    tie_uses();
    gather_facts();
  }
  return chain_;
}

void ChainFinder::grow(std::size_t most) {
  uses_.clear();
  overlaps_.clear();
  chain_.length = 1;
  chain_.obstacle = too_long;
  chain_.box = parts_[0].box;
  chain_.recipe.schedule = parts_[0].role == Role::visitor ? Schedule::visits
                           : parts_[0].role == Role::rows  ? Schedule::rows_in_loop
                                                           : Schedule::elements;
  if (most > 1) add_uses(0);
  for (; chain_.length < most; ++chain_.length) {
    const std::size_t uses = uses_.size();
    const std::size_t overlaps = overlaps_.size();
    const char* obstacle = add_uses(chain_.length);
    if (obstacle == nullptr) obstacle = join(chain_.length);
    if (obstacle == nullptr) continue;
    chain_.obstacle = obstacle;
    uses_.resize(uses);
    overlaps_.resize(overlaps);
    return;
  }
}

const char* ChainFinder::add_uses(std::size_t part) {
  const std::size_t earlier_uses = uses_.size();
  for (std::size_t number = 0; const Reach& reach : parts_[part].source->reaches) {
    for (std::size_t earlier = 0; earlier < earlier_uses; ++earlier)
      if (uses_[earlier].reach->range.overlaps(reach.range))
        overlaps_.push_back({earlier, uses_.size()});
    uses_.push_back({part, number++, &reach});
  }
  std::size_t bytes = 0;
  std::size_t instructions = 0;
  for (const Part& each : parts_.first(part + 1)) {
    bytes += each.source->closure.size();
    instructions += each.plan().instructions;
  }
  return uses_.size() > most_uses || bytes > most_closure_bytes ||
                 instructions > 2 * contract::most_part_instructions
             ? "together they would be too large"
             : nullptr;
}

const char* ChainFinder::join(std::size_t last) {
  const Part& next = parts_[last];
  if (chain_.recipe.schedule == Schedule::visits) return "a reduction ends its chain";
  // Programs do that to time a kernel, and must get its own time.
  for (const Part& earlier : parts_.first(last))
    if (repeats(earlier, next)) return repeated;

  const std::span members = parts_.first(last + 1);
  const bool suits_rows = next.role != Role::visitor &&
                          std::ranges::any_of(members, reduces_rows) &&
                          std::ranges::any_of(members, has_columns);
  const bool by_rows = suits_rows || next.role == Role::rows || is_by_rows(chain_.recipe.schedule);
  if (chain_.recipe.schedule == Schedule::one_group)
    return is_tiny(next) ? nullptr : "the second is too long for one group";
  const char* obstacle = by_rows ? join_rows(last) : join_elements(last);
  if (obstacle == nullptr || !device_->prefers_groups ||
      device_->max_group_size < static_cast<int>(contract::lone_group_size) ||
      !std::ranges::all_of(members, is_tiny))
    return obstacle;
  chain_.recipe.schedule = Schedule::one_group;
  return nullptr;
}

const char* ChainFinder::join_elements(std::size_t last) {
  const Part& next = parts_[last];
  const bool visits = next.role == Role::visitor;
  const IndexBox box = hull_of(chain_.box, next.box);
  const double indices = count_of(box);
  if (visits && box != next.box) return "their ranges differ";
  for (const Part& part : parts_.first(last + 1))
    if (indices > short_indices && count_of(part.box) < least_share * indices)
      return "their ranges differ by more than a rim";
  if (visits && std::ranges::any_of(parts_.first(last),
                                    [](const Part& part) { return part.plan().has_loops; })) {
    contract::LaunchHeader header;
    std::memcpy(&header, next.launch->arguments.data(), sizeof header);
    if (header.end[0] < device_->compute_units)
      return "the reduction is too short to share the loop's work out";
  }
  if (const char* obstacle = check_conflicts(box, false)) return obstacle;
  chain_.box = box;
  if (visits) chain_.recipe.schedule = Schedule::visits;
  return nullptr;
}

const char* ChainFinder::join_rows(std::size_t last) {
  const IndexBox rows = rows_of(parts_[0]);
  Index per_group = 0;
  for (const Part& part : parts_.first(last + 1)) {
    if (part.role == Role::visitor || part.plan().axes > 2 || rows_of(part) != rows)
      return "their rows differ";
    if (has_columns(part) && part.box.extent(0) > longest_row) return "a row does not fit a group";
    if (part.role != Role::rows) continue;
    const Index own = part.traversal().rows_per_group;
    if (per_group != 0 && per_group != own) return "their groups take different rows";
    per_group = own;
  }
  if (const char* obstacle = check_conflicts(rows, true)) return obstacle;
  chain_.box = rows;
  chain_.recipe.schedule =
      device_->prefers_groups ? Schedule::rows_in_groups : Schedule::rows_in_loop;
  constexpr Index groups_per_unit = 8;
  chain_.rows_per_group =
      per_group != 0
          ? per_group
          : std::clamp<Index>(rows.extent(0) / (groups_per_unit * device_->compute_units), 1,
                              contract::row_group_size);
  return nullptr;
}

const char* ChainFinder::check_conflicts(const IndexBox& box, bool by_rows) {
  for (const auto [earlier, later] : overlaps_) {
    Use& first = uses_[earlier];
    Use& second = uses_[later];
    if (!first.reach->written && !second.reach->written) continue;
    const Part& one = parts_[first.part];
    const Part& other = parts_[second.part];
    const Cells& a = cells_of(first);
    const Cells& b = cells_of(second);
    if (!a.is_known || !b.is_known)
      return "one writes an array that the other uses, and not just at its own index";
    if (!a.range_in(one.box).overlaps(b.range_in(other.box))) continue;
    if (by_rows ? !keep_to_own_index(by_row(a, one), by_row(b, other), box)
                : !keep_to_own_index(a, b, box))
      return "one writes what the other uses at another index";
  }
  return nullptr;
}

/// A chain that has to end between a producer and its consumer ends earlier if it can, where no
/// results cross. The next chain then starts where the program's step does.
std::size_t ChainFinder::length_to_seam() const {
  const std::size_t length = chain_.length;
  if (length == parts_.size() || (chain_.obstacle != too_long && chain_.obstacle != repeated))
    return length;
  const std::span seen = parts_.first(length + 1);
  for (std::size_t cut = length; cut > 0; --cut)
    if (!flows(seen.first(cut), seen.subspan(cut, cut == length ? 1 : length - cut))) return cut;
  return length;
}

/// Long parts are fused only for the data that they share.
std::size_t ChainFinder::connected_length() const {
  if (chain_.length == 1) return 1;
  if (are_short(parts_.first(chain_.length)) && !is_by_rows(chain_.recipe.schedule))
    return chain_.length;
  for (std::size_t cut = 1; cut < chain_.length; ++cut) {
    const auto crosses = [&](const Overlap& overlap) {
      const Use& later = uses_[overlap.later];
      return uses_[overlap.earlier].part < cut && cut <= later.part &&
             static_cast<double>(later.reach->range.size()) >= count_of(chain_.box);
    };
    if (std::ranges::none_of(overlaps_, crosses)) return cut;
  }
  return chain_.length;
}

const Cells& ChainFinder::cells_of(Use& use) const {
  if (!use.cells) use.cells = parts_[use.part].cells_of(use.number);
  return *use.cells;
}

void ChainFinder::tie_uses() {
  contract::Recipe& recipe = chain_.recipe;
  recipe.guarded = 0;
  recipe.ties.resize(uses_.size());
  for (std::size_t use = 0; use < uses_.size(); ++use)
    recipe.ties[use] = {static_cast<std::uint8_t>(use)};
  if (recipe.schedule != Schedule::elements && recipe.schedule != Schedule::visits) return;
  for (std::size_t part = 0; part < chain_.length; ++part)
    if (parts_[part].box != chain_.box) recipe.guarded |= 1U << part;

  for (const auto [earlier, later] : overlaps_) {
    if (recipe.ties[later].leader != later) continue;
    const Cells& a = cells_of(uses_[earlier]);
    const Cells& b = cells_of(uses_[later]);
    if (a.is_exact && b.is_exact && move_alike(a, b, chain_.box) &&
        a.first_in(chain_.box) == b.first_in(chain_.box))
      recipe.ties[later].leader = recipe.ties[earlier].leader;
  }
  for (std::size_t use = 0; use < uses_.size(); ++use)
    if (recipe.ties[use].leader == use &&
        parts_[uses_[use].part].plan().uses[uses_[use].number].footprint.is_overwritten)
      choose_keeping(use);
}

/// A variable can stand for a cell that is written before it is read, and that nothing else
/// reaches.
void ChainFinder::choose_keeping(std::size_t leader) {
  std::vector<contract::Tie>& ties = chain_.recipe.ties;
  const Part& writer = parts_[uses_[leader].part];
  const Cells& written = cells_of(uses_[leader]);
  if (!written.is_exact || written.high - written.low > largest_variable ||
      writer.role != Role::loop)
    return;
  std::size_t last_member = leader;
  for (std::size_t number = 0; number < uses_.size(); ++number) {
    Use& use = uses_[number];
    if (ties[number].leader != leader) {
      if (use.reach->range.overlaps(uses_[leader].reach->range)) return;
      continue;
    }
    const Part& part = parts_[use.part];
    if (cells_of(use).low < written.low || cells_of(use).high > written.high ||
        !is_within(part.box, writer.box) || (part.role == Role::visitor && use.reach->written) ||
        !uses_[leader].reach->range.covers(use.reach->range))
      return;
    last_member = number;
  }
  // A result that nothing reads is still stored, since a program that makes one is timing its
  // kernel.
  if (last_member == leader) return;
  const bool drops = is_dead(leader, last_member);
  if (drops) chain_.dropped.push_back(uses_[leader].reach->allocation);
  for (contract::Tie& tie : ties)
    if (tie.leader == leader) tie.keeping = drops ? Keeping::dropped : Keeping::forwarded;
}

bool ChainFinder::is_dead(std::size_t leader, std::size_t last_member) const {
  const Reach& first = *uses_[leader].reach;
  if (first.is_first_use && uses_[last_member].reach->is_last_use) return true;
  if (std::ranges::find(dead_, first.allocation) == dead_.end()) return false;
  for (const Part& later : parts_.subspan(chain_.length))
    for (const Reach& reach : later.source->reaches)
      if (reach.range.overlaps(first.range)) return false;
  return true;
}

void ChainFinder::gather_facts() {
  chain_.pointers.resize(uses_.size());
  chain_.reaches.resize(uses_.size());
  chain_.shared_bytes = 0;
  for (std::size_t number = 0; number < uses_.size(); ++number) {
    const Use& use = uses_[number];
    const contract::Tie tie = chain_.recipe.ties[number];
    chain_.pointers[number] = parts_[use.part].source->facts->pointers[use.number];
    chain_.reaches[number] = {};
    if (tie.keeping == Keeping::dropped) continue;
    Reach& led = chain_.reaches[tie.leader];
    led.range = tie.leader == number ? use.reach->range : led.range.hull(use.reach->range);
    led.written = led.written || use.reach->written;
    led.allocation = use.reach->allocation;
  }
  assign_alias_classes(chain_.reaches, chain_.pointers);
  for (std::size_t counted = 0; const auto [earlier, later] : overlaps_)
    if (std::exchange(counted, later) != later)
      chain_.shared_bytes += std::min(static_cast<double>(uses_[later].reach->range.size()),
                                      sizeof(double) * count_of(parts_[uses_[later].part].box));
}

} // namespace weft::detail
