#pragma once

#include "runtime/memory/allocation.hpp"

#include <span>

namespace weft::detail {

/// A reference to each array that held work uses, which shows when the program's last handle goes.
class KeptArrays {
public:
  /// Dead arrays stay out of the pool, so that no later part overlaps them, up to
  /// `most_dead_bytes`.
  explicit KeptArrays(std::size_t most_dead_bytes) : most_dead_bytes_(most_dead_bytes) {}

  /// If it throws, `release_through` still lets go of what it took.
  void add(std::span<const Access> accesses, Ticket ticket);
  /// `last` is the last work that has been held.
  void look_for_deaths(Ticket last);

  /// Those that no code can see, but through work that is already queued.
  std::span<const Allocation* const> dead() const { return dead_; }
  /// The work that was held last when the last of these was found dead, or 0.
  Ticket last_death_of(std::span<const Allocation* const> arrays) const;

  /// For work that is about to be submitted. Hazard tracking orders whatever gets the memory next.
  void release_through(Ticket ticket);

private:
  struct Kept {
    Kept(Allocation* array, Ticket use) : allocation(array), last_use(use) {}

    Allocation* allocation;
    Ticket last_use;
    Ticket died_after = 0;
    /// Otherwise the pool has it again. It stays a valid block while its work is held.
    bool has_reference = true;
  };

  std::size_t most_dead_bytes_;
  std::vector<Kept> kept_;
  std::vector<const Allocation*> dead_; ///< It has room for all.
};

} // namespace weft::detail
