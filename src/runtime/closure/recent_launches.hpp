#pragma once

#include "runtime/closure/closure_reader.hpp"
#include "runtime/core/command.hpp"
#include "runtime/core/confidence.hpp"

namespace weft::detail {

/// A launch as its caller gave it.
struct LaunchRequest {
  const Kernel* kernel;
  const void* closure;
  const DeviceState* device;  ///< That of its stream, if it names one.
  std::array<Index, 9> range; ///< Its box or its grid, and its options, in any fixed order.
};

/// Memoises one thread's launches. A program's steps repeat, and a launch with the same captures
/// and range as an earlier one has the same accesses, facts and arguments, and passes the same
/// checks.
class RecentLaunches {
public:
  /// What has been worked out for a launch.
  struct Outcome {
    DeviceState* device;
    PreparedLaunch launch;  ///< With its layout's own variant.
    Refinement* refinement; ///< Null if it never gets other code.
    double work;
    std::span<const Access> accesses{};
  };

  /// It lasts until the next call of `keep`. Null if there is none.
  const Outcome* find(const LaunchRequest& request);
  /// After `find` has given null. `reader` has examined the request. It may keep nothing.
  void keep(const LaunchRequest& request, const ClosureReader& reader, const Outcome& outcome);

private:
  struct Entry {
    bool matches(const LaunchRequest& request) const;

    const Kernel* kernel = nullptr; ///< Null while the rest is incomplete.
    const DeviceState* named_device = nullptr;
    decltype(LaunchRequest::range) range{};
    std::uint64_t allocations_destroyed = 0;
    std::vector<std::pair<const Allocation*, AddressRange>> whole_allocations;
    Outcome outcome{};
    std::vector<Access> accesses;
    std::vector<std::byte> storage;
  };
  struct Slot {
    std::unique_ptr<Entry> entry;
    Confidence confidence; ///< That an entry here will be found again.
  };

  Slot& slot_of(const LaunchRequest& request);

  static constexpr int bits = 9;
  std::array<Slot, 1 << bits> slots_;
};

} // namespace weft::detail
