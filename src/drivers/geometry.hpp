/// How a launch's indices map to a GPU's blocks and grids.
#pragma once

#include "contract/request.hpp"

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

/// The groups of a whole launch, which may be more than one grid can hold. Its axes are the code's.
struct Geometry {
  Extents block{1, 1, 1};
  std::array<std::uint64_t, 3> groups{1, 1, 1};
  Position origin{};                          ///< Where the first group starts.
  std::array<std::uint64_t, 3> step{1, 1, 1}; ///< From one group's start to the next's.
  contract::AxisOrder order = contract::order_as_written;

  /// By the header's axes.
  template <class T> std::array<std::uint64_t, 3> as_written(const std::array<T, 3>& values) const {
    std::array<std::uint64_t, 3> result{};
    for (int axis = 0; axis < 3; ++axis) result[order[axis]] = values[axis];
    return result;
  }

  bool fits(const Extents& grid) const {
    return groups[0] <= grid[0] && groups[1] <= grid[1] && groups[2] <= grid[2];
  }
};

/// Some drivers compile a kernel again for each shape of block.
enum class Shapes : bool { any, few };

/// How a loop's code covers its box. The members are as in `contract::Binary`.
struct Coverage {
  std::uint32_t threads;
  Extents tile{1, 1, 1};
  std::uint32_t width = 0;
  contract::AxisOrder order = contract::order_as_written;
  std::uint32_t sharers = 1;
  std::uint32_t most_groups = 0;

  static Coverage of(const contract::Binary& binary) {
    return {binary.group_threads, binary.tile,    binary.group_width,
            binary.order,         binary.sharers, binary.most_groups};
  }
};

Geometry loop_geometry(const contract::LaunchHeader& header, const Coverage& coverage,
                       const Extents& max_block, Shapes shapes = Shapes::any);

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
    const std::uint32_t written = geometry.order[axis];
    header.begin[written] =
        group == 0 ? whole.begin[written]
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
