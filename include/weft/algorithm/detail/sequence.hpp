/// The inputs of algorithms, as sequences in row-major order.
#pragma once

#include <weft/array.hpp>
#include <weft/detail/bits.hpp>
#include <weft/detail/domain.hpp>
#include <weft/detail/traversal.hpp>

namespace weft::detail {

/// One of Weft's own bodies, which does little but read arrays whose elements have this size.
template <class Body>
concept PlainBody = requires { Body::weft_element_bytes; };

/// The bytes that a body is taken to read for each index, from each of its arrays.
template <class Body, int N> constexpr std::size_t element_bytes_of() {
  if constexpr (PlainBody<Body>)
    return Body::weft_element_bytes;
  else
    return sizeof(ResultOf<Body, N>);
}

/// The values that a body gives over a box, converted to `T`.
template <class T, int N, class Body> struct Sequence {
  using value_type = T;
  static constexpr int rank = N;
  static constexpr bool is_plain = PlainBody<Body>;
  static constexpr std::size_t element_bytes = element_bytes_of<Body, N>();

  Bits<Body> body;
  Shape<N> begin;
  Shape<N> shape;

  Shape<N> position(Index linear) const { return position_at<N>(begin, shape, linear); }
  T at(const Shape<N>& where) const { return static_cast<T>(detail::call_at(*body, where)); }
  T operator[](Index linear) const { return at(position(linear)); }

  /// Moves `where` on by `count` places, which do not pass the end of its row.
  void advance(Shape<N>& where, Index count = 1) const {
    where[N - 1] += count;
    for (int dim = N - 1; dim > 0; --dim) {
      const bool wrapped = where[dim] == begin[dim] + shape[dim];
      where[dim] = wrapped ? begin[dim] : where[dim];
      where[dim - 1] += wrapped ? 1 : 0;
    }
  }

  /// What moves a position on by `count` places, so that `leap` needs no division.
  Shape<N> leap_of(Index count) const { return position_at<N>({}, shape, count); }

  void leap(Shape<N>& where, const Shape<N>& by) const {
    for (int dim = N - 1; dim > 0; --dim) {
      const bool wrapped = where[dim] >= begin[dim] + shape[dim] - by[dim];
      where[dim] += wrapped ? by[dim] - shape[dim] : by[dim];
      where[dim - 1] += wrapped ? 1 : 0;
    }
    where[0] += by[0];
  }
};

/// A sequence that starts at 0, and says so in its type: wide loads need to know it.
template <class T, class Body> struct CountedSequence {
  using value_type = T;
  static constexpr int rank = 1;
  static constexpr bool is_plain = PlainBody<Body>;
  static constexpr std::size_t element_bytes = element_bytes_of<Body, 1>();

  Bits<Body> body;

  static Shape<1> position(Index linear) { return linear; }
  T at(const Shape<1>& where) const { return static_cast<T>((*body)(Index{where[0]})); }
  T operator[](Index linear) const { return at(linear); }
  static void advance(Shape<1>& where, Index count = 1) { where[0] += count; }
};

template <class T, Domain D, class Body> auto sequence_of(const D& indices, const Body& body) {
  if constexpr (Integer<D> || std::same_as<D, Shape<1>>) {
    return CountedSequence<T, Body>{Bits<Body>(body)};
  } else {
    const auto box = detail::to_box(indices);
    return Sequence<T, rank_of<D>, Body>{Bits<Body>(body), box.begin, box.shape()};
  }
}

/// The sequence `S`, for a kernel that reads each value exactly once. Loops before that kernel can
/// then be fused into it.
template <class S> struct Visited : S {
  typename S::value_type at(Shape<S::rank> where) const {
    constexpr int rank = S::rank;
    if constexpr (rank <= 3) where[0] = weft_visit(where[0], rank - 1, 0);
    if constexpr (rank == 2 || rank == 3) where[1] = weft_visit(where[1], rank - 2, where[0]);
    if constexpr (rank == 3) where[2] = weft_visit(where[2], 0, where[1]);
    return S::at(where);
  }
  typename S::value_type operator[](Index linear) const { return at(this->position(linear)); }

  Traversal traversal(Index length) const {
    Traversal promise{.kind = S::rank <= 3 ? Traversal::Kind::visits : Traversal::Kind::none,
                      .end = {length, 1, 1}};
    if constexpr (requires { this->shape; })
      for (int axis = 0; axis < S::rank && axis < 3; ++axis) {
        promise.begin[axis] = this->begin[S::rank - 1 - axis];
        promise.end[axis] = promise.begin[axis] + this->shape[S::rank - 1 - axis];
      }
    return promise;
  }
};
template <class S> Visited(S) -> Visited<S>;

/// A body that gives an array's elements.
template <class T, int N> struct Elements {
  static constexpr std::size_t weft_element_bytes = sizeof(T);

  Array<const T, N> array;

  template <class... I> const T& operator()(I... indices) const { return array(indices...); }
};

/// A body that gives `f` of another's values.
template <class Body, class F, int N> struct Mapped {
  static constexpr std::size_t weft_element_bytes = element_bytes_of<Body, N>();

  Body body;
  Bits<F> f;

  template <class... I> auto operator()(I... indices) const { return (*f)(body(indices...)); }
};

template <class T, int N, class F> auto mapped(const Elements<T, N>& elements, const F& f) {
  return Mapped<Elements<T, N>, F, N>{elements, Bits<F>(f)};
}

/// Calls `use(indices, body)` with the plainest loop that reads `array` in row-major order.
template <class T, int N, class Use>
decltype(auto) with_elements(const Array<T, N>& array, const Use& use) {
  using Value = std::remove_const_t<T>;
  if constexpr (N > 1)
    if (array.is_contiguous())
      return use(Shape<1>(array.size()),
                 Elements<Value, 1>{array.template reshaped<1>(array.size())});
  return use(array.shape(), Elements<Value, N>{array});
}

/// Calls `use(sequence)` with the elements of `array`.
template <class T, int N, class Use>
decltype(auto) with_sequence(const Array<T, N>& array, const Use& use) {
  return detail::with_elements(array, [&](const auto& indices, const auto& body) {
    return use(detail::sequence_of<std::remove_const_t<T>>(indices, body));
  });
}

/// The elements of a one-dimensional array, converted to `T`.
template <class T, class E> auto elements_as(const Array<E>& array) {
  return detail::sequence_of<T>(array.size(), Elements<std::remove_const_t<E>, 1>{array});
}

} // namespace weft::detail
