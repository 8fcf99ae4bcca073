/// A reduction whose body may be heavy: one with loops of its own, such as a row's dot product.
#pragma once

#include <weft/algorithm/detail/run_reduce.hpp>

namespace weft::detail {

/// Stores a body's values.
template <class T, class Body> struct Storing {
  Bits<Body> body;
  Index begin;
  Array<T> values;

  void operator()(Index i) const { store(values[i - begin], (*body)(i)); }
};

/// Gives them back. It is not a `PlainBody`, so they are combined in the same order as before.
template <class T> struct Stored {
  Array<T> values;

  T operator()(Index i) const { return values[i]; }
};

/// As `reduce_box`, with the same bits. A reduction gives each thread many indices, so a short one
/// with a heavy body would leave most of a device idle. Then a loop computes the values first.
template <class T, class D, class Op, class Body>
Scalar<T> reduce_heavy(const char* operation, const Stream& stream, const D& indices,
                       const Running<T>& init, const Op& op, const Body& body,
                       const ReduceOptions<T>& options) {
  if constexpr (rank_of<D> == 1 && !PlainBody<Body> &&
                std::is_same_v<ResultOf<Body, rank_of<D>>, T>) {
    constexpr Index most_bytes = 16 << 20;
    const Box<1> box = detail::to_box(indices);
    Storing<T, Body> storing{Bits<Body>(body), box.begin[0], {}};
    if (box.size() > 1 && box.size() <= most_bytes / Index{sizeof(T)} &&
        has_loops({site_of<Storing<T, Body>, Index>(), &storing, options.name})) {
      storing.values = Array<T>::uninitialized(stream, box.size());
      weft::for_each(stream, box, storing, {.name = options.name});
      return detail::reduce_box<KeepTotal>(operation, &stream, box.size(), init, op,
                                           Stored<T>{storing.values}, options);
    }
  }
  return detail::reduce_box<KeepTotal>(operation, &stream, indices, init, op, body, options);
}

} // namespace weft::detail
