#pragma once

#include "runtime/fusion/fusion.hpp"

namespace weft::detail {

/// Remembers what was found for the latest windows. To find a chain takes longer than its launches
/// do, and a program's steps repeat, with the same arrays or a few in turn.
class ChainCache {
public:
  explicit ChainCache(DeviceState& device);

  struct Found {
    Chain chain;
    Fusion* fusion = nullptr; ///< Null for a chain of one, or if there is no room.
    unsigned sightings = 0;
  };
  /// As `ChainFinder::find`.
  const Found& find(std::span<const Part> parts, std::span<const Allocation* const> dead);

private:
  struct Entry {
    std::vector<std::uint64_t> signature;
    Found found;
  };

  std::span<const std::uint64_t> sign(std::span<const Part> parts,
                                      std::span<const Allocation* const> dead);

  static constexpr int bits = 7;
  /// The newest comes first.
  using Set = std::array<std::unique_ptr<Entry>, 4>;

  DeviceState& device_;
  ChainFinder finder_;
  Fusion::Scratch scratch_;
  std::vector<std::uint64_t> signature_;
  std::array<Set, 1 << bits> sets_;
};

} // namespace weft::detail
