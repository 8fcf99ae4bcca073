#pragma once

#include "runtime/core/access.hpp"
#include "runtime/core/point.hpp"

#include <atomic>

namespace weft::detail {

struct Use {
  AddressRange range;
  Point point;
  Order order = 0;
  bool written = false;
  bool blocked = false;      ///< It was blocked when issued. See `DeferredWork`.
  bool in_host_task = false; ///< A host task issued it.
  bool inherited = false;    ///< It belongs to an array that had this memory before.
};

/// Which uses new work waits for. A manual stream's caller answers for the array's own, but cannot
/// know of those of the array that had the memory before.
enum class Conflicts : bool { all, inherited };

/// The work that later work on some memory may have to wait for. Callers hold `global_lock`.
///
/// It stays short: a use goes once a later one stands for it, and old ones merge, which can only
/// add waits.
class HazardLog {
public:
  /// Adds to `found` the work that must finish before `range` is read or written.
  void find_conflicts(const AddressRange& range, bool written, Order horizon, Dependencies& found,
                      Conflicts wanted = Conflicts::all) const;

  /// Whether all uses are on `stream`, whose order is then all that its next work needs.
  bool is_all_on(const StreamState* stream) const {
    for (const Use& use : uses_)
      if (use.point.stream != stream) return false;
    return true;
  }

  /// Notes work that has been ordered after its conflicts.
  [[gnu::always_inline]] void record(const Use& next, Order horizon,
                                     Conflicts awaited = Conflicts::all) {
    // Most work follows its own stream's, and nothing is blocked.
    std::size_t kept = 0;
    for (const Use& old : uses_) {
      const bool is_ordinary =
          old.point.stream == next.point.stream && !old.blocked && !next.blocked;
      if (is_ordinary ? supersedes(next, old, true) : replaces(next, old, horizon, awaited))
        continue;
      if (&old != &uses_[kept]) uses_[kept] = old;
      ++kept;
    }
    if (kept == uses_.size()) return append(next);
    uses_[kept] = next;
    uses_.erase(uses_.begin() + static_cast<std::ptrdiff_t>(kept) + 1, uses_.end());
  }

  /// Hands the memory to a new array, which must wait for the old uses but takes nothing from them.
  void pass_on();

  /// Whether all uses are known to be done, those on `stream` aside.
  bool quiet_but_for(const StreamState* stream) const;

  /// Copies those of `other`'s uses that are not known to be done.
  void add_unfinished(const HazardLog& other);

  bool has_blocked_use() const;
  std::size_t size() const { return uses_.size(); }

  std::atomic<bool> is_listed{false}; ///< By `Hazards`. It may be read without the lock.

private:
  static bool replaces(Use next, const Use& old, Order horizon, Conflicts awaited);
  void append(Use next);
  void compact();

  static constexpr std::size_t usual_limit = 64;
  std::vector<Use> uses_; ///< Oldest first.
  std::size_t limit_ = usual_limit;
};

} // namespace weft::detail
