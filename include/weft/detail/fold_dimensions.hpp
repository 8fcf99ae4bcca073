/// Devices have three dimensions, so a longer box's outer ones share the first.
#pragma once

#include <weft/constant.hpp>
#include <weft/detail/bits.hpp>
#include <weft/detail/domain.hpp>

#include <array>

namespace weft::detail {

/// A box's dimensions, from the outermost to the innermost.
using DimensionOrder = std::array<int, max_rank>;
using Direction = std::array<int, max_rank>;

/// It is never launched. Its footprints say how the body's addresses move along `direction`.
template <class Body, int N> struct DimensionProbe {
  Direction direction; ///< The runtime sets it, and finds it first.
  Bits<Body> body;

  void operator()(Index step) const { call(static_cast<int>(step), Dims<N>{}); }
  template <int... Dim> void call(int step, std::integer_sequence<int, Dim...> /*dims*/) const {
    (*body)(static_cast<Index>(step * direction[Dim])...);
  }
};

/// The order that follows memory, given a `DimensionProbe`. Any order is legal.
DimensionOrder order_dimensions(const KernelCall& probe, int rank, const Index* extents);

/// The place in `shape` of one index of the folded box.
template <int N>
Shape<N> unfold(const Shape<N>& begin, const Shape<N>& shape, Index k, Index j, Index i) {
  Shape<N> position = position_at<N - 2>(begin, shape, k);
  position[N - 2] = j;
  position[N - 1] = i;
  return position;
}

/// Calls `run(box, kernel)` with a box of rank 3, whose kernel calls `body` for each index of
/// `box`.
template <int N, class Body, class Run>
void fold_dimensions(const Box<N>& box, const Body& body, std::string_view name, const Run& run) {
  // A shorter loop is over before its order could matter.
  constexpr Index long_loop = 4096;
  const Index count = count_indices("for_each", N, box.begin.begin(), box.end.begin());
  const Shape<N> extents = count == 0 ? Shape<N>{} : box.shape();
  Shape<N> begin = box.begin;
  Shape<N> shape = extents;
  const auto folded_box = [&] {
    Index outer = 1;
    for (int dim = 0; dim < N - 2; ++dim) outer *= shape[dim];
    return Box<3>{{0, begin[N - 2], begin[N - 1]},
                  {outer, begin[N - 2] + shape[N - 2], begin[N - 1] + shape[N - 1]}};
  };

  if (count >= long_loop) {
    const DimensionProbe<Body, N> probe{{}, Bits<Body>(body)};
    const DimensionOrder order = order_dimensions(
        {site_of<DimensionProbe<Body, N>, Index>(), &probe, name}, N, extents.begin());
    if (order[N - 2] != N - 2 || order[N - 1] != N - 1) {
      std::uint32_t places = 0; // Four bits for each dimension.
      for (int place = 0; place < N; ++place) {
        begin[place] = box.begin[order[place]];
        shape[place] = extents[order[place]];
        places |= static_cast<std::uint32_t>(place) << 4 * order[place];
      }
      return run(folded_box(), [body = Bits<Body>(body), begin, shape,
                                places = constant(places)](Index k, Index j, Index i) {
        weft_permuted();
        const Shape<N> permuted = detail::unfold(begin, shape, k, j, i);
        Shape<N> position;
        for (int dim = 0; dim < N; ++dim) position[dim] = permuted[*places >> 4 * dim & 15];
        detail::call_at(*body, position);
      });
    }
  }
  run(folded_box(), [body = Bits<Body>(body), begin, shape](Index k, Index j, Index i) {
    detail::call_at(*body, detail::unfold(begin, shape, k, j, i));
  });
}

} // namespace weft::detail
