/// Reductions. Each returns a `Scalar` at once, and gives the same bits on every run on one device.
#pragma once

#include <weft/algorithm/detail/reduce_grid.hpp>
#include <weft/algorithm/detail/run_reduce.hpp>

namespace weft {

/// Combines `init` and then `body`'s values, in row-major order, over a count, a `Shape`, a `Box`
/// or a `Range`.
///
/// `op` must be associative. `body` is called exactly once for each index, and may write to arrays.
/// The values may be arrays, pairs or tuples. An `op` that cannot take those whole is applied to
/// each element, and a tuple of operators gives each element its own.
template <detail::Domain D, class T, class Op, class Body>
  requires detail::WideEnoughFor<T, detail::ResultOf<Body, detail::rank_of<D>>>
Scalar<T> transform_reduce(const Stream& stream, const D& indices, const T& init, const Op& op,
                           const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return detail::run_reduce("transform_reduce", &stream, indices, detail::starting_at(init), op,
                            body, options);
}

template <detail::Domain D, class T, class Op, class Body>
  requires detail::WideEnoughFor<T, detail::ResultOf<Body, detail::rank_of<D>>>
Scalar<T> transform_reduce(const D& indices, const T& init, const Op& op, const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return detail::run_reduce("transform_reduce", nullptr, indices, detail::starting_at(init), op,
                            body, options);
}

template <class T, class Op, class Body>
Scalar<T> transform_reduce(const Stream& stream, const detail::BracedExtents& extents,
                           const T& init, const Op& op, const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return weft::transform_reduce(stream, extents.shape_for<Body>("transform_reduce"), init, op, body,
                                options);
}

template <class T, class Op, class Body>
Scalar<T> transform_reduce(const detail::BracedExtents& extents, const T& init, const Op& op,
                           const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return weft::transform_reduce(extents.shape_for<Body>("transform_reduce"), init, op, body,
                                options);
}

/// Combines `init` and then what `body(item)` gives for each item of `grid`, group by group. The
/// body is a group kernel, and all its items must return.
template <int N, class T, class Op, class Body>
  requires detail::WideEnoughFor<T, std::remove_cvref_t<std::invoke_result_t<const Body&, Item<N>>>>
Scalar<T> transform_reduce(const Stream& stream, const Grid<N>& grid, const T& init, const Op& op,
                           const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return detail::reduce_grid(&stream, grid, init, detail::operator_on<T>(op), body, options);
}

template <int N, class T, class Op, class Body>
  requires detail::WideEnoughFor<T, std::remove_cvref_t<std::invoke_result_t<const Body&, Item<N>>>>
Scalar<T> transform_reduce(const Grid<N>& grid, const T& init, const Op& op, const Body& body,
                           const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return detail::reduce_grid(nullptr, grid, init, detail::operator_on<T>(op), body, options);
}

/// Combines `init` and then the elements, in row-major order. `op` must be associative.
template <class E, int N, detail::WideEnoughFor<std::remove_const_t<E>> T, class Op>
Scalar<T> reduce(const Stream& stream, const Array<E, N>& array, const T& init, const Op& op,
                 const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return detail::reduce_array("reduce", stream, array, detail::starting_at(init), op, options);
}

template <class E, int N, detail::WideEnoughFor<std::remove_const_t<E>> T, class Op>
Scalar<T> reduce(const Array<E, N>& array, const T& init, const Op& op,
                 const ReduceOptions<std::type_identity_t<T>>& options = {}) {
  return weft::reduce(default_stream(array.device()), array, init, op, options);
}

/// The sum of the elements, in 64 bits if they are integers. Zero bytes if there are none.
template <class E, int N>
Scalar<detail::SumOf<E>> sum(const Stream& stream, const Array<E, N>& array,
                             const ReduceOptions<detail::SumOf<E>>& options = {}) {
  return detail::reduce_array("sum", stream, array, detail::Running<detail::SumOf<E>>{},
                              std::plus<>{}, options);
}

template <class E, int N>
Scalar<detail::SumOf<E>> sum(const Array<E, N>& array,
                             const ReduceOptions<detail::SumOf<E>>& options = {}) {
  return weft::sum(default_stream(array.device()), array, options);
}

} // namespace weft
