/// How a launch's indices map to a GPU's blocks and grids.
#pragma once

#include "contract/plan.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace weft::detail::driver {

/// By axis, the contiguous one first.
using Extents = std::array<std::uint32_t, 3>;
using Position = std::array<std::int64_t, 3>;

struct LaunchLimits {
  Extents block{};
  Extents grid{};
  int resident_threads = 0; ///< On one multiprocessor, if that is known.
};

/// The groups of a whole launch, which may be more than one grid can hold.
struct Geometry {
  Extents block{1, 1, 1};
  std::array<std::uint64_t, 3> groups{1, 1, 1};
  Position origin{};                          ///< Where the first group starts.
  std::array<std::uint64_t, 3> step{1, 1, 1}; ///< From one group's start to the next's.

  bool fits(const Extents& grid) const {
    return groups[0] <= grid[0] && groups[1] <= grid[1] && groups[2] <= grid[2];
  }
};

/// Some drivers compile a kernel again for each shape of block.
enum class Shapes : bool { any, few };

/// Covers a loop's box with blocks of at most `threads` threads, each taking `tile` indices.
/// `width` is `Binary::group_width`.
Geometry loop_geometry(const contract::LaunchHeader& header, std::uint32_t threads,
                       const Extents& tile, const Extents& max_block, Shapes shapes = Shapes::any,
                       std::uint32_t width = 0);

Geometry grid_geometry(const contract::LaunchHeader& header, const Extents& group_size);

/// Calls `launch(header, grid)` for each of the grids, at most `max_grid`, that make up `geometry`.
template <class Launch>
void for_each_grid(const Geometry& geometry, const contract::LaunchHeader& whole,
                   const Extents& max_grid, const Launch& launch) {
  contract::LaunchHeader header = whole;
  Extents grid{};
  const auto start_at = [&](int axis, std::uint64_t group) {
    grid[axis] = std::min<std::uint64_t>(max_grid[axis], geometry.groups[axis] - group);
    // Only the first group may start before the box.
    header.begin[axis] =
        group == 0 ? whole.begin[axis]
                   : static_cast<std::int64_t>(geometry.origin[axis] + group * geometry.step[axis]);
  };
  for (std::uint64_t z = 0; z < geometry.groups[2]; z += max_grid[2]) {
    start_at(2, z);
    for (std::uint64_t y = 0; y < geometry.groups[1]; y += max_grid[1]) {
      start_at(1, y);
      for (std::uint64_t x = 0; x < geometry.groups[0]; x += max_grid[0]) {
        start_at(0, x);
        launch(header, grid);
      }
    }
  }
}

} // namespace weft::detail::driver
