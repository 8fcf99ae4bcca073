/// The forms that a loop's indices can be given in, and their conversion to a `Box`.
#pragma once

#include <weft/detail/bits.hpp>
#include <weft/detail/kernel.hpp>
#include <weft/detail/slice.hpp>

#include <limits>
#include <type_traits>
#include <utility>

namespace weft::detail {

template <Integer I> constexpr Box<1> to_box(I count) { return {{}, count}; }
template <int N> constexpr Box<N> to_box(const Shape<N>& shape) { return {{}, shape}; }
template <int N> constexpr Box<N> to_box(const Box<N>& box) { return box; }

/// A count, a `Shape`, a `Box` or a `Range`. The last goes through `with_steps`.
template <class D>
concept Domain = std::same_as<D, Range> || requires(const D& domain) { detail::to_box(domain); };

template <Domain D> inline constexpr int rank_of = 1;
template <int N> inline constexpr int rank_of<Shape<N>> = N;
template <int N> inline constexpr int rank_of<Box<N>> = N;

// Not plain `Index`, in which nvcc loses sight of a pack.
template <int Dim> using IndexAt = std::enable_if_t<Dim >= 0, Index>;
template <int N> using Dims = std::make_integer_sequence<int, N>;

template <class Body, int... Dim>
auto call_result(const Body* body, std::integer_sequence<int, Dim...>)
    -> decltype((*body)(IndexAt<Dim>{}...));

/// Whether a const `Body` can be called with `N` indices.
template <class Body, int N>
concept TakesIndices = requires { detail::call_result<Body>(nullptr, Dims<N>{}); };

template <class Body, int N>
using ResultOf = std::remove_cvref_t<decltype(detail::call_result<Body>(nullptr, Dims<N>{}))>;

/// The number of indices that `Body` takes.
template <class Body, int N = 1> constexpr int arity() {
  if constexpr (N == max_rank || TakesIndices<Body, N>)
    return N;
  else
    return arity<Body, N + 1>();
}

template <class Parameter> void check_index_fits(const char* operation, Index begin, Index end) {
  using I = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_integral_v<I> && sizeof(I) < sizeof(Index))
    if (begin < end && (begin < Index{std::numeric_limits<I>::min()} ||
                        end - 1 > Index{std::numeric_limits<I>::max()}))
      refuse_narrow_index(operation, begin, end, sizeof(I));
}

template <int N, class... Parameters>
void check_parameters(const char* operation, const Box<N>& box, void (*)(Parameters...)) {
  int dim = 0;
  if constexpr (sizeof...(Parameters) == N)
    ((check_index_fits<Parameters>(operation, box.begin[dim], box.end[dim]), ++dim), ...);
}

template <class Result, class Body, class... Parameters>
auto signature_of(Result (Body::*)(Parameters...) const) -> void (*)(Parameters...);
// Only its type: to take its address would have the body compiled for the host too.
template <class Body> auto signature_for(int) -> decltype(detail::signature_of(&Body::operator()));
template <class Body> auto signature_for(long) -> void (*)();

/// The body's parameters, if it has one list of them. It leaves the body's type out, so that
/// kernels share one check.
template <class Body> using SignatureOf = decltype(detail::signature_for<Body>(0));

/// Throws `UsageError` if an index would wrap on its way into a parameter such as an `int`.
template <class Body, int N> void check_indices_fit(const char* operation, const Box<N>& box) {
  detail::check_parameters(operation, box, SignatureOf<Body>{});
}

/// A body that is called with the place of an index in a `Range`.
template <class Body> struct Stepped {
  Bits<Body> body;
  Index begin;
  Index step;

  // Unsigned, as a range may span more than an `Index` holds.
  Index index_at(Index place) const {
    using Word = std::uint64_t;
    return static_cast<Index>(Word(begin) + Word(place) * Word(step));
  }
  decltype(auto) operator()(Index place) const { return (*body)(index_at(place)); }
};

/// Calls `use(indices, body)` with a loop that has no step. A step of 1 makes the same kernel as a
/// `Box` does.
template <class Body, class Use>
decltype(auto) with_steps(const char* operation, const Range& range, const Body& body,
                          const Use& use) {
  if (range.step == 1) return use(Box<1>{range.begin, range.end}, body);
  const Index count = count_steps(operation, range);
  const Stepped<Body> stepped{Bits<Body>(body), range.begin, range.step};
  if (count > 0) {
    const Index last = stepped.index_at(count - 1);
    detail::check_indices_fit<Body>(operation, range.step > 0 ? Box<1>{range.begin, last + 1}
                                                              : Box<1>{last, range.begin + 1});
  }
  return use(count, stepped);
}

/// Extents in braces, as in `for_each({ny, nx}, ...)`. C++ cannot deduce a rank from them, so it
/// comes from the body.
class BracedExtents {
public:
  template <Integer... I>
    requires(sizeof...(I) >= 1 && sizeof...(I) <= max_rank)
  constexpr BracedExtents(I... extents)
      : extents_{static_cast<Index>(extents)...}, rank_(sizeof...(I)) {}

  template <class Body> auto shape_for(const char* operation) const {
    constexpr int rank = arity<Body>();
    if (rank != rank_) refuse_arity(operation, rank_, rank);
    Shape<rank> shape;
    for (int dim = 0; dim < rank; ++dim) shape[dim] = extents_[dim];
    return shape;
  }

private:
  Index extents_[max_rank];
  int rank_;
};

template <class Body, int N, int... Dim>
decltype(auto) call_at(const Body& body, const Shape<N>& position,
                       std::integer_sequence<int, Dim...> /*dims*/) {
  return body(Index{position[Dim]}...);
}

/// `body(position[0], position[1], ...)`.
template <class Body, int N> decltype(auto) call_at(const Body& body, const Shape<N>& position) {
  return detail::call_at(body, position, Dims<N>{});
}

} // namespace weft::detail
