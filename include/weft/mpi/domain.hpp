/// A grid that is shared among the ranks in blocks, each with layers of ghost cells around it.
#pragma once

#include <weft/mpi/comm.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace weft::mpi {

template <int N> struct DomainOptions {
  /// The layers on every side.
  Index ghosts = 1;
  std::array<bool, N> periodic{};
  /// The ranks along each dimension. Where it is zero, Weft picks what makes the halos smallest.
  Shape<N> ranks{};
  /// Whether to fill the ghosts at edges and corners, which a star-shaped stencil does not read.
  bool corners = true;
};

namespace detail {

inline constexpr int max_domain_rank = 4;

/// A dimension of the grid, as one rank sees it.
struct Axis {
  Index cells;
  Index ranks;
  bool periodic;
  Index position = 0;
  Index first = 0;
  Index count = 0;

  bool has_neighbour(Index side) const {
    return periodic || (position + side >= 0 && position + side < ranks);
  }
};

/// Completes the axes. Every rank calls it.
void divide_grid(const Comm& comm, std::span<Axis> axes, Index ghosts, bool corners);

/// If the field's shape is wrong it throws, and so do the neighbours.
Request start_exchange(const Comm& comm, const Stream& stream, const weft::detail::RawView& view,
                       std::span<const Axis> axes, Index ghosts, bool corners);

} // namespace detail

/// A field is an `Array` of `local_shape()`, and every box but `global_box()` is in its indices.
template <int N> class Domain {
  static_assert(N <= detail::max_domain_rank, "a Domain has at most four dimensions");

public:
  /// Every rank calls it, with the same arguments. `shape` counts no ghosts.
  Domain(const Comm& comm, const Shape<N>& shape, const DomainOptions<N>& options = {})
      : comm_(comm), ghosts_(options.ghosts), corners_(options.corners) {
    for (int dim = 0; dim < N; ++dim)
      axes_[dim] = {shape[dim], options.ranks[dim], options.periodic[dim]};
    detail::divide_grid(comm, axes_, ghosts_, corners_);
  }

  const Comm& comm() const { return comm_; }
  Index ghosts() const { return ghosts_; }
  Shape<N> global_shape() const {
    return each([](Axis axis) { return axis.cells; });
  }
  /// The ranks along each dimension. They are numbered in row-major order.
  Shape<N> ranks() const {
    return each([](Axis axis) { return axis.ranks; });
  }
  /// With the ghosts.
  Shape<N> local_shape() const {
    return each([&](Axis axis) { return axis.count + 2 * ghosts_; });
  }
  /// What to add to a local index to get the global one.
  Shape<N> origin() const {
    return each([&](Axis axis) { return axis.first - ghosts_; });
  }

  /// This rank's cells, in global indices.
  Box<N> global_box() const {
    return {each([](Axis axis) { return axis.first; }),
            each([](Axis axis) { return axis.first + axis.count; })};
  }
  /// This rank's cells.
  Box<N> owned() const { return Box<N>{{}, local_shape()}.shrunk(ghosts_); }

  /// Those of them that are further than `ghosts()` from any cell that an exchange fills.
  Box<N> core() const {
    Box<N> box = owned();
    for (int dim = 0; dim < N; ++dim) {
      if (axes_[dim].has_neighbour(-1)) box.begin[dim] += ghosts_;
      if (axes_[dim].has_neighbour(1))
        box.end[dim] = std::max(box.begin[dim], box.end[dim] - ghosts_);
    }
    return box;
  }

  /// The rest of them, in boxes that do not overlap.
  std::vector<Box<N>> rim() const {
    const Box<N> inner = core();
    std::vector<Box<N>> boxes;
    Box<N> left = owned();
    for (int dim = 0; dim < N; ++dim) {
      Box<N> low = left;
      Box<N> high = left;
      left.begin[dim] = low.end[dim] = inner.begin[dim];
      left.end[dim] = high.begin[dim] = inner.end[dim];
      for (const Box<N>& box : {low, high})
        if (box.size() != 0) boxes.push_back(box);
    }
    return boxes;
  }

  /// Sends the field's cells as they are at this point in the stream. `finish()` then fills the
  /// ghosts that lie in the grid, and leaves those beyond its edges alone. Every rank calls it.
  template <class T> Request start_exchange(const Stream& stream, const Array<T, N>& field) const {
    static_assert(!std::is_const_v<T>, "an array that receives cannot have const elements");
    return detail::start_exchange(comm_, stream, field.view().raw(), axes_, ghosts_, corners_);
  }
  template <class T> Request start_exchange(const Array<T, N>& field) const {
    return start_exchange(default_stream(field.device()), field);
  }

private:
  using Axis = detail::Axis;

  template <class Part> Shape<N> each(const Part& part) const {
    Shape<N> result;
    for (int dim = 0; dim < N; ++dim) result[dim] = part(axes_[dim]);
    return result;
  }

  Comm comm_;
  Index ghosts_;
  bool corners_;
  std::array<Axis, N> axes_{};
};

} // namespace weft::mpi
