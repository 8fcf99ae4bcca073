/// Indices, and the sets of them that arrays and loops are made of.
#pragma once

#if __cplusplus < 202002L
#error "Weft needs C++20. Build this file with -std=c++20."
#endif

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft {

using Index = std::int64_t;

/// The most dimensions that an array or a loop can have.
inline constexpr int max_rank = 8;

namespace detail {
/// What is taken as a size or an index: any integer, or an enumerator that converts to one.
template <class T>
concept Integer = std::integral<T> || (std::is_enum_v<T> && std::convertible_to<T, Index>);
} // namespace detail

/// One `Index` for each of `N` dimensions: extents, strides or a position.
template <int N> class Shape {
  static_assert(N >= 1 && N <= max_rank, "a rank is between 1 and weft::max_rank");

public:
  constexpr Shape() = default;

  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  constexpr Shape(I... values) : values_{static_cast<Index>(values)...} {}

  constexpr Index& operator[](Index dim) { return values_[dim]; }
  constexpr const Index& operator[](Index dim) const { return values_[dim]; }
  constexpr const Index* begin() const { return values_; }
  constexpr const Index* end() const { return values_ + N; }

  /// The number of indices in this shape: the product of its extents.
  constexpr Index count() const {
    Index product = 1;
    for (int dim = 0; dim < N; ++dim) product *= values_[dim];
    return product;
  }

  friend constexpr bool operator==(const Shape&, const Shape&) = default;

private:
  Index values_[N]{};
};

template <detail::Integer... I> Shape(I...) -> Shape<sizeof...(I)>;

/// The indices from `begin` up to, but not including, `end`. Empty where `end` is not above
/// `begin`.
template <int N> struct Box {
  Shape<N> begin;
  Shape<N> end;

  constexpr Shape<N> shape() const {
    Shape<N> extents;
    for (int dim = 0; dim < N; ++dim)
      extents[dim] = end[dim] > begin[dim] ? end[dim] - begin[dim] : 0;
    return extents;
  }

  constexpr Index size() const { return shape().count(); }

  /// This box without its outer `layers` on every side.
  constexpr Box shrunk(Index layers) const {
    Box inner = *this;
    for (int dim = 0; dim < N; ++dim) {
      inner.begin[dim] += layers;
      inner.end[dim] -= layers;
    }
    return inner;
  }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

/// In a slice or a loop: `begin`, `begin + step` and so on, stopping before `end`. A negative step
/// runs backwards, so `Range{n - 1, -1, -1}` reverses a dimension.
struct Range {
  template <detail::Integer Begin, detail::Integer End, detail::Integer Step = Index>
  constexpr Range(Begin first, End stop, Step increment = 1)
      : begin(static_cast<Index>(first)), end(static_cast<Index>(stop)),
        step(static_cast<Index>(increment)) {}

  Index begin;
  Index end;
  Index step;
};

/// In a slice: a whole dimension.
struct All {};
inline constexpr All all{};

} // namespace weft
