/// Where the rest of the runtime meets `weft check`. With checks off, each meeting costs a test.
#pragma once

#include "contract/checks.hpp"
#include "runtime/access.hpp"
#include "runtime/command.hpp"

#include <atomic>
#include <mutex>

namespace weft::detail::check {

/// Guards what the checks remember. No other lock is taken while it is held.
inline constinit std::mutex ledger;

/// From `WEFT_CHECK`. A value that names no checks turns none on here.
contract::Checks read_setting();
/// Throws `UsageError` for such a value.
void validate_setting();

inline contract::Checks wanted() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) known = static_cast<int>(read_setting());
  return static_cast<contract::Checks>(known.load(std::memory_order_relaxed));
}

inline bool is_on() { return wanted() != contract::Checks::none; }
inline bool is_thorough() { return wanted() == contract::Checks::all; }

/// Work has just been given `point`, after `awaited`. A launch's header gets its serial number.
void note_work(Point point, Point awaited, std::span<const Access> accesses, Command& command);

/// The host knows that this work is done.
void note_seen(Point point);
/// Likewise, for all that has touched this memory.
void note_seen(const Allocation& memory);

/// Memory that no work is using becomes an array with no values.
void poison(const Allocation& memory);

contract::Watcher watcher;

/// What went wrong at an index check in the launch `serial`, as a `ReportSite::text` would say it.
std::string describe_index(std::uint32_t serial, const contract::ReportSite& site,
                           const contract::BadIndex& bad);

/// Counts a failed check that a wait will also raise.
void note_failure(const Kernel& kernel, const contract::ReportSite& site,
                  const std::string& message);

} // namespace weft::detail::check
