/// A reduction across the groups of a user's own group kernel.
#pragma once

#include <weft/algorithm/detail/run_reduce.hpp>

namespace weft::detail {

/// Runs the body, and leaves each group's total.
template <int N, class T, class Op, class Body> struct GridFold {
  Bits<Body> body;
  Bits<Op> op;
  Array<T> totals{};

  void operator()(Item<N> item) const {
    const T total = item.group_reduce(static_cast<T>((*body)(item)), giving<T>(*op));
    if (item.local_id() == 0) store(totals[item.group_id()], total);
  }
};

template <int N, class T, class Op, class Body>
Scalar<T> reduce_grid(const Stream* given, const Grid<N>& grid, const T& init, const Op& op,
                      const Body& body, const ReduceOptions<T>& options) {
  const char* operation = "transform_reduce";
  GridFold<N, T, Op, Body> fold{Bits<Body>(body), Bits<Op>(op)};
  const Stream& stream = detail::stream_for(
      given, options.into, [&] { return device_of(detail::grid_call<N>(fold, options.name)); });
  if (!options.into.empty()) check_device(operation, stream, {{"into", as_array(options.into)}});
  fold.totals = Array<T>::uninitialized(
      stream, count_indices(operation, N, Shape<N>{}.begin(), grid.groups.begin()));
  weft::launch(stream, grid, fold, {.name = options.name});
  return detail::reduce_array(operation, stream, fold.totals, detail::starting_at(init), op,
                              {.into = options.into});
}

} // namespace weft::detail
