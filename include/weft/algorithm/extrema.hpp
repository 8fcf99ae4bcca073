/// The least and greatest elements, and where they are. To have none is a `UsageError`.
///
/// A NaN wins over every number, and of equal elements the first in row-major order wins.
#pragma once

#include <weft/algorithm/detail/run_reduce.hpp>

namespace weft {

/// A body's least or greatest value, and the index that gave it: a `Shape` above one dimension.
template <class T, class Where = Index> struct Extremum {
  T value;
  Where index;
};

namespace detail {

template <class T, class Where = Index> struct Located {
  Bits<T> value;
  Where index;
};

inline bool precedes(Index a, Index b) { return a < b; }
template <int N> bool precedes(const Shape<N>& a, const Shape<N>& b) {
  bool is_earlier = false;
  for (int dim = N - 1; dim >= 0; --dim)
    is_earlier = a[dim] != b[dim] ? a[dim] < b[dim] : is_earlier;
  return is_earlier;
}

/// Whether `a` is strictly a better answer than `b`, for `Min` or `Max`.
template <class Pick, class T> bool beats(const T& a, const T& b) {
  constexpr bool least = std::is_same_v<Pick, Min>;
  if constexpr (Floating<T>)
    return !(least ? a >= b : a <= b) && !is_nan(b);
  else
    return least ? a < b : b < a;
}

template <class Pick> struct PickLocated : Commutative {
  struct InOrder {
    template <class T, class Where>
    Located<T, Where> operator()(const Located<T, Where>& a, const Located<T, Where>& b) const {
      const bool second = beats<Pick>(*b.value, *a.value);
      return {Bits<T>(second ? T(*b.value) : T(*a.value)),
              second ? Where(b.index) : Where(a.index)};
    }
  };

  template <class T, class Where>
  Located<T, Where> operator()(const Located<T, Where>& a, const Located<T, Where>& b) const {
    return precedes(b.index, a.index) ? InOrder{}(b, a) : InOrder{}(a, b);
  }
};

struct TakeBoth {
  template <class T, class Where>
  Extremum<T, Where> operator()(const Located<T, Where>& best) const {
    return {*best.value, best.index};
  }
};

/// A body that gives another's values with their indices.
template <class Body, int N> struct LocatingBody {
  using T = ResultOf<Body, N>;
  using Where = std::conditional_t<N == 1, Index, Shape<N>>;

  Bits<Body> body;

  template <class... I> Located<T, Where> operator()(I... indices) const {
    return {Bits<T>((*body)(indices...)), Where(indices...)};
  }
};

template <class D, class Body>
using ExtremumOf =
    Extremum<ResultOf<Body, rank_of<D>>, typename LocatingBody<Body, rank_of<D>>::Where>;

template <class Pick, class D, class Body>
Scalar<ExtremumOf<D, Body>> locate_in_body(const char* operation, const Stream* stream, D indices,
                                           const Body& body,
                                           const ReduceOptions<ExtremumOf<D, Body>>& options) {
  const auto check = [&](const auto& counted, const auto& values) {
    const auto box = detail::to_box(counted);
    detail::check_indices_fit<std::remove_cvref_t<decltype(values)>>(operation, box);
    const Index count = count_indices(operation, rank_of<D>, box.begin.begin(), box.end.begin());
    if (count == 0) refuse_no_indices(operation);
    return count;
  };
  if constexpr (std::is_same_v<D, Range>) {
    const Index count = detail::with_steps(operation, indices, body, check);
    // `PickLocated` needs them to rise.
    if (indices.step < 0)
      indices = {indices.begin + (count - 1) * indices.step, indices.begin + 1,
                 count > 1 ? -indices.step : 1};
  } else {
    check(indices, body);
  }
  using Values = LocatingBody<Body, rank_of<D>>;
  return detail::run_reduce<TakeBoth>(operation, stream, indices,
                                      Running<ResultOf<Values, rank_of<D>>>{}, PickLocated<Pick>{},
                                      Values{Bits<Body>(body)}, options);
}

struct TakeIndex {
  template <class T> Index operator()(const Located<T>& best) const { return best.index; }
};

/// A body that gives a sequence's values with their indices.
template <class S> struct Locating {
  using T = typename S::value_type;
  static constexpr std::size_t weft_element_bytes = S::element_bytes;

  S values;

  Located<T> operator()(Index i) const { return {Bits<T>(values[i]), i}; }
};

/// For CPUs. Blocks are folded without their indices, in vectors, and only the best is searched.
template <class Pick, class S> auto locate_on_cpu(const S& values, Index first, Index count) {
  using T = typename S::value_type;
  constexpr Index block = 1024;
  const Index last = first + count;
  Located<T> best{Bits<T>(values[first]), first};
  for (Index start = first; start < last; start += block) {
    const T value = fold_on_cpu(values, start, lesser(block, last - start), Pick{});
    if (beats<Pick>(value, *best.value)) best = {Bits<T>(value), start};
  }
  while (best.index + 1 < last && beats<Pick>(*best.value, values[best.index])) ++best.index;
  return best;
}

template <class Pick, class E, int N>
Scalar<Index> locate(const char* operation, const Stream& stream, const Array<E, N>& array,
                     const ReduceOptions<Index>& options) {
  check_device(operation, stream, {{"the array", array}});
  check_not_empty(operation, {"the array", array});
  return detail::with_sequence(array, [&]<class S>(const S& values) {
    if (uses_groups(stream))
      return detail::run_reduce<TakeIndex>(operation, &stream, array.size(),
                                           Running<Located<typename S::value_type>>{},
                                           PickLocated<Pick>{}, Locating<S>{values}, options);
    const auto best_of = [values](Index first, Index count) {
      return locate_on_cpu<Pick>(values, first, count);
    };
    return detail::reduce_parts<TakeIndex>(operation, stream, array.size(), PickLocated<Pick>{},
                                           best_of, options);
  });
}

template <class Pick, class E, int N, class T>
Scalar<T> extremum(const char* operation, const Stream& stream, const Array<E, N>& array,
                   const ReduceOptions<T>& options) {
  check_not_empty(operation, {"the array", array});
  return detail::reduce_array(operation, stream, array, Running<T>{}, Pick{}, options);
}

} // namespace detail

template <class E, int N>
Scalar<std::remove_const_t<E>> minimum(const Stream& stream, const Array<E, N>& array,
                                       const ReduceOptions<std::remove_const_t<E>>& options = {}) {
  return detail::extremum<Min>("minimum", stream, array, options);
}

template <class E, int N>
Scalar<std::remove_const_t<E>> minimum(const Array<E, N>& array,
                                       const ReduceOptions<std::remove_const_t<E>>& options = {}) {
  return weft::minimum(default_stream(array.device()), array, options);
}

template <class E, int N>
Scalar<std::remove_const_t<E>> maximum(const Stream& stream, const Array<E, N>& array,
                                       const ReduceOptions<std::remove_const_t<E>>& options = {}) {
  return detail::extremum<Max>("maximum", stream, array, options);
}

template <class E, int N>
Scalar<std::remove_const_t<E>> maximum(const Array<E, N>& array,
                                       const ReduceOptions<std::remove_const_t<E>>& options = {}) {
  return weft::maximum(default_stream(array.device()), array, options);
}

/// The least element's place in row-major order.
template <class E, int N>
Scalar<Index> argmin(const Stream& stream, const Array<E, N>& array,
                     const ReduceOptions<Index>& options = {}) {
  return detail::locate<Min>("argmin", stream, array, options);
}

template <class E, int N>
Scalar<Index> argmin(const Array<E, N>& array, const ReduceOptions<Index>& options = {}) {
  return weft::argmin(default_stream(array.device()), array, options);
}

/// The greatest element's place in row-major order.
template <class E, int N>
Scalar<Index> argmax(const Stream& stream, const Array<E, N>& array,
                     const ReduceOptions<Index>& options = {}) {
  return detail::locate<Max>("argmax", stream, array, options);
}

template <class E, int N>
Scalar<Index> argmax(const Array<E, N>& array, const ReduceOptions<Index>& options = {}) {
  return weft::argmax(default_stream(array.device()), array, options);
}

/// The least of `body`'s values over a count, a `Shape`, a `Box` or a `Range`, and where it is.
template <detail::Domain D, detail::TakesIndices<detail::rank_of<D>> Body>
auto argmin(const Stream& stream, const D& indices, const Body& body,
            const ReduceOptions<detail::ExtremumOf<D, Body>>& options = {}) {
  return detail::locate_in_body<Min>("argmin", &stream, indices, body, options);
}

template <detail::Domain D, detail::TakesIndices<detail::rank_of<D>> Body>
auto argmin(const D& indices, const Body& body,
            const ReduceOptions<detail::ExtremumOf<D, Body>>& options = {}) {
  return detail::locate_in_body<Min>("argmin", nullptr, indices, body, options);
}

/// The greatest of `body`'s values over a count, a `Shape`, a `Box` or a `Range`, and where it is.
template <detail::Domain D, detail::TakesIndices<detail::rank_of<D>> Body>
auto argmax(const Stream& stream, const D& indices, const Body& body,
            const ReduceOptions<detail::ExtremumOf<D, Body>>& options = {}) {
  return detail::locate_in_body<Max>("argmax", &stream, indices, body, options);
}

template <detail::Domain D, detail::TakesIndices<detail::rank_of<D>> Body>
auto argmax(const D& indices, const Body& body,
            const ReduceOptions<detail::ExtremumOf<D, Body>>& options = {}) {
  return detail::locate_in_body<Max>("argmax", nullptr, indices, body, options);
}

} // namespace weft
