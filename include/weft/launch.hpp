/// Kernels whose items work together in groups.
#pragma once

#include <weft/detail/kernel.hpp>
#include <weft/kernel/item.hpp>

#include <bit>
#include <cstddef>
#include <memory>
#include <string_view>

namespace weft {

template <int N> struct Grid {
  Shape<N> groups;
  Shape<N> group_size;
  std::size_t local_bytes = 0; ///< What `Item::dynamic_local` gives each group.
};

/// A size of group that suits `device`, for a kernel that works with any. It is a power of two.
inline Index automatic_group_size(Device device = default_device()) {
  const DeviceInfo& info = device.info();
  const unsigned wanted = info.prefers_groups ? 256 : 64;
  return std::bit_floor(std::min(wanted, static_cast<unsigned>(info.max_group_size)));
}

/// A grid of such groups, with an item for each index of `items`, and perhaps some beyond them.
template <int N> Grid<N> grid_for(const Shape<N>& items, Device device = default_device()) {
  Grid<N> grid;
  Index room = automatic_group_size(device);
  for (int dim = N - 1; dim >= 0; --dim) {
    // Neighbours in the last dimension fill a subgroup, and the other dimensions get the rest.
    const Index most = dim > 0 ? std::min<Index>(room, 32) : room;
    Index size = 1;
    while (size < most && size < items[dim]) size *= 2;
    room /= size;
    grid.group_size[dim] = size;
    grid.groups[dim] = items[dim] > 0 ? (items[dim] - 1) / size + 1 : 0;
  }
  return grid;
}

inline Grid<1> grid_for(Index items, Device device = default_device()) {
  return weft::grid_for(Shape<1>(items), device);
}

struct LaunchOptions {
  /// The kernel's name in messages. By default, that of the function that holds the lambda.
  std::string_view name{};
  /// How many groups should fit on one of a GPU's multiprocessors at once. An item may then use its
  /// whole share of the registers, and no more. By default the driver chooses. It changes no
  /// result.
  int resident_groups = 0;
};

namespace detail {

template <int N, class Body> KernelCall grid_call(const Body& body, std::string_view name) {
  static_assert(std::is_invocable_v<const Body&, Item<N>>,
                "launch's body takes a weft::Item of the grid's rank, and is not mutable");
  return {site_of<Body, Item<N>>(), std::addressof(body), name};
}

/// Leaves a size that is a constant in the object file, for `weft precompile`.
template <int N> [[gnu::always_inline]] inline void note_group_size(const Shape<N>& size) {
  const Index x = size[N - 1];
  const Index y = N > 1 ? size[N > 1 ? N - 2 : 0] : 1;
  const Index z = N > 2 ? size[0] : 1;
  if (__builtin_constant_p(x) && __builtin_constant_p(y) && __builtin_constant_p(z))
    asm(".pushsection weft_group_sizes, \"R\"\n.quad %c0, %c1, %c2\n.popsection"
        :
        : "i"(x), "i"(y), "i"(z));
}

template <int N>
void run_grid(const Stream* stream, const Grid<N>& grid, const KernelCall& call,
              int resident_groups) {
  run_grid(stream, call, N, grid.groups.begin(), grid.group_size.begin(), grid.local_bytes,
           resident_groups);
}

} // namespace detail

/// Queues one call of `body` for each item of `grid`. Groups may run in any order or at once.
template <int N, class Body>
[[gnu::always_inline]] inline void launch(const Stream& stream, const Grid<N>& grid,
                                          const Body& body, const LaunchOptions& options = {}) {
  detail::note_group_size(grid.group_size);
  detail::run_grid(&stream, grid, detail::grid_call<N>(body, options.name),
                   options.resident_groups);
}

template <int N, class Body>
[[gnu::always_inline]] inline void launch(const Grid<N>& grid, const Body& body,
                                          const LaunchOptions& options = {}) {
  detail::note_group_size(grid.group_size);
  detail::run_grid(nullptr, grid, detail::grid_call<N>(body, options.name),
                   options.resident_groups);
}

} // namespace weft
