#include "runtime/fusion/kept_arrays.hpp"

namespace weft::detail {

void KeptArrays::add(std::span<const Access> accesses, Ticket ticket) {
  for (const Access& access : accesses) {
    auto known = std::ranges::find(kept_, access.allocation, &Kept::allocation);
    if (known == kept_.end()) {
      dead_.reserve(kept_.capacity() + 1);
      kept_.emplace_back(access.allocation, ticket);
      retain(access.allocation);
      continue;
    }
    if (known->died_after != 0) std::erase(dead_, access.allocation);
    if (!known->has_reference) retain(access.allocation);
    *known = Kept(access.allocation, ticket);
  }
}

void KeptArrays::look_for_deaths(Ticket last) {
  std::size_t dead_bytes = 0;
  for (Kept& kept : kept_) {
    if (!kept.has_reference || kept.allocation->references.load(std::memory_order_acquire) != 1)
      continue;
    if (kept.died_after == 0 && !kept.allocation->borrowed &&
        kept.allocation->memory == Memory::device)
      dead_.push_back(kept.allocation);
    if (kept.died_after == 0) kept.died_after = last;
    dead_bytes += kept.allocation->capacity;
    if (dead_bytes <= most_dead_bytes_) continue;
    kept.has_reference = false;
    release(kept.allocation);
  }
}

Ticket KeptArrays::last_death_of(std::span<const Allocation* const> arrays) const {
  Ticket last = 0;
  for (const Kept& kept : kept_)
    if (std::ranges::find(arrays, kept.allocation) != arrays.end())
      last = std::max(last, kept.died_after);
  return last;
}

void KeptArrays::release_through(Ticket ticket) {
  std::erase_if(kept_, [&](const Kept& kept) {
    if (kept.last_use > ticket) return false;
    if (kept.died_after != 0) std::erase(dead_, kept.allocation);
    if (kept.has_reference) release(kept.allocation);
    return true;
  });
}

} // namespace weft::detail
