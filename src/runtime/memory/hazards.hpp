/// Hazard tracking for all of a device's memory. Callers hold `global_lock`.
#pragma once

#include "runtime/memory/allocation.hpp"

#include <unordered_set>

namespace weft::detail {

/// Each allocation logs its own uses. A kernel that follows a pointer of unknown origin could
/// touch any of them, so it has an access to `anywhere()`, which conflicts with them all.
class Hazards {
public:
  explicit Hazards(DeviceState& device);

  /// This alone needs no lock.
  Access anywhere(bool written) { return {&anywhere_, anywhere_.range, written}; }

  /// Whether `access`, on `stream`, can conflict only with that stream's own work.
  bool is_private(const Access& access, const StreamState& stream) const {
    return untraced_launches_ == 0 && access.allocation != &anywhere_ &&
           access.allocation->uses->is_all_on(&stream);
  }
  /// These two are as in `HazardLog`.
  void find_conflicts(const Access& access, Order horizon, Dependencies& found,
                      Conflicts wanted = Conflicts::all) {
    access.allocation->uses->find_conflicts(access.range, access.written, horizon, found, wanted);
    if (untraced_launches_ != 0 || access.allocation == &anywhere_)
      find_untraced_conflicts(access, horizon, found, wanted);
  }
  [[gnu::always_inline]] void record(Allocation& memory, const Use& use, Order horizon,
                                     Conflicts awaited) {
    if (&memory == &anywhere_ || !memory.uses->is_listed.load(std::memory_order_relaxed))
      list(memory);
    memory.uses->record(use, horizon, awaited);
  }

  /// A kernel cannot reach an array that was made after its launch.
  std::uint64_t untraced_launches() const { return untraced_launches_; }

  /// Whether all work that could touch `memory` is known to be done. It needs no lock, and once
  /// there has been such work, it is false until `retire` has seen that finish.
  bool is_idle(const Allocation& memory) const {
    return !memory.own_uses.is_listed.load(std::memory_order_relaxed) &&
           !anywhere_.own_uses.is_listed.load(std::memory_order_relaxed);
  }
  void retire(Allocation& memory);

  /// Whether any kernel has written through a pointer of unknown origin. It needs no lock.
  std::atomic<bool> has_untraced_writes{false};

  /// For memory whose last handle has gone. Its log gets the kernels that may still touch it.
  /// Returns whether none of those is blocked.
  bool release(Allocation& memory);
  /// Before a log is destroyed.
  void forget(HazardLog& uses) { busy_.erase(&uses); }

private:
  void find_untraced_conflicts(const Access& access, Order horizon, Dependencies& found,
                               Conflicts wanted);
  void list(Allocation& memory);
  bool unlist_if_quiet(HazardLog& uses);

  Allocation anywhere_;
  std::uint64_t untraced_launches_ = 0;
  /// The logs that may hold unfinished work, so that idle arrays cost a launch nothing.
  std::unordered_set<HazardLog*> busy_;
  Dependencies finished_writes_; ///< From the other logs. A reader must still find their failures.
};

} // namespace weft::detail
