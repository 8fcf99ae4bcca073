#include "drivers/geometry.hpp"

namespace weft::detail::driver {

namespace {

constexpr std::uint64_t warp = 32;
/// A block that spans several rows lets a stencil's neighbours share the cache.
constexpr std::uint64_t widest_with_rows = 128;

/// Most axes have nothing to divide, and a launch has only nanoseconds to spend.
std::uint64_t divide_up(std::uint64_t amount, std::uint64_t unit) {
  if (amount <= unit) return 1;
  return unit == 1 ? amount : (amount - 1) / unit + 1;
}

std::int64_t round_down(std::int64_t index, std::int64_t unit) {
  if (index == 0 || unit == 1) return index;
  const std::int64_t rest = index % unit;
  return index - (rest < 0 ? rest + unit : rest);
}

/// A short row is taken whole, so that a warp runs on into the next. A long one is shared evenly.
std::uint64_t block_width(std::uint64_t row, std::uint64_t widest) {
  if (row <= widest) return row;
  const std::uint64_t even = divide_up(row, divide_up(row, widest));
  return std::min(widest, divide_up(even, warp) * warp);
}

/// One of three widths. The other threads go to the rows, or to the planes if the rows are few.
Extents round_block(const std::array<std::uint64_t, 3>& needed, std::uint32_t threads,
                    const Extents& max_block, std::uint32_t asked) {
  if (needed[1] == 1 && needed[2] == 1) return {std::min(threads, max_block[0]), 1, 1};
  const std::uint32_t widest =
      asked != 0 ? asked : std::max<std::uint32_t>(widest_with_rows, threads / 8);
  const std::uint32_t width = std::min({needed[0] <= 8    ? 4U
                                        : needed[0] <= 64 ? 32U
                                                          : widest,
                                        threads, max_block[0]});
  const int axis = needed[1] < 4 && needed[2] > needed[1] ? 2 : 1;
  Extents block{width, 1, 1};
  block[axis] = std::min(threads / width, max_block[axis]);
  return block;
}

} // namespace

Geometry loop_geometry(const contract::LaunchHeader& header, const Coverage& coverage,
                       const Extents& max_block, Shapes shapes) {
  const auto& [threads, tile, width, order, sharers, most_groups] = coverage;
  Geometry geometry{.order = order};
  std::array<std::uint64_t, 3> needed{};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] = round_down(header.begin[order[axis]], tile[axis]);
    needed[axis] = divide_up(static_cast<std::uint64_t>(header.end[order[axis]]) -
                                 static_cast<std::uint64_t>(geometry.origin[axis]),
                             tile[axis]);
  }
  needed[0] *= sharers;

  Extents& block = geometry.block;
  const std::uint64_t widest = std::min(threads, max_block[0]);
  if (shapes == Shapes::few) {
    block = round_block(needed, threads, max_block, width);
  } else if (needed[1] == 1 && needed[2] == 1) {
    block[0] = std::min(needed[0], widest);
  } else {
    block[0] = block_width(needed[0],
                           std::min<std::uint64_t>(widest, width != 0 ? width : widest_with_rows));
    block[1] = std::min<std::uint64_t>({needed[1], threads / block[0], max_block[1]});
    block[2] = std::min<std::uint64_t>({needed[2], threads / (block[0] * block[1]), max_block[2]});
  }

  for (int axis = 0; axis < 3; ++axis) {
    geometry.groups[axis] = divide_up(needed[axis], block[axis]);
    geometry.step[axis] = std::uint64_t{block[axis]} * tile[axis];
  }
  if (sharers > 1) geometry.step[0] /= sharers;
  if (std::uint64_t left = most_groups; left != 0)
    for (std::uint64_t& groups : geometry.groups) {
      groups = std::min(groups, left);
      left /= groups;
    }
  return geometry;
}

Geometry grid_geometry(const contract::LaunchHeader& header, const Extents& group_size) {
  Geometry geometry{.block = {group_size[0], group_size[1] * group_size[2], 1}};
  for (int axis = 0; axis < 3; ++axis) geometry.groups[axis] = header.end[axis];
  return geometry;
}

} // namespace weft::detail::driver
