/// Reductions along one dimension. Each returns a new row-major array of one rank less.
#pragma once

#include <weft/algorithm/detail/run_reduce.hpp>
#include <weft/algorithm/detail/segment_kernels.hpp>
#include <weft/copy.hpp>

namespace weft {

struct Axis {
  template <detail::Integer I>
  constexpr explicit Axis(I dimension) : dim(static_cast<Index>(dimension)) {}

  Index dim;
};

namespace detail {

/// The lines along the last dimension of `in`, each cut into chunks. `out` has a row for each
/// chunk.
template <class T, class E, int N> struct Lines {
  using value_type = T;

  Array<const E, N> in;
  Index chunk_length;
  Array<T, 2> out;
  Running<T> init;

  Index count() const { return out.size(); }

  Segment<T, E> at(Index number) const {
    const Index lines = out.shape(1);
    Shape<N> where = position_at<N - 1>(Shape<N>{}, in.shape(), number % lines);
    where[N - 1] = number / lines * chunk_length;
    return {__builtin_addressof(detail::call_at(in, where)), in.stride(N - 1),
            lesser(chunk_length, in.shape(N - 1) - where[N - 1])};
  }

  template <class Op> void finish(Index number, const Running<T>& total, const Op& op) const {
    Running<T> result = init;
    result.add(total, op);
    store(out.data()[number], *result.value);
  }

  Traversal traversal(Index lines_per_group) const
    requires(N == 2)
  {
    if (out.shape(0) != 1) return {};
    constexpr auto element = static_cast<Index>(sizeof(E));
    constexpr auto result = static_cast<Index>(sizeof(T));
    const Index reach = (in.shape(1) - 1) * in.stride(1) * element;
    return {.kind = Traversal::Kind::rows,
            .end = {count(), 1, 1},
            .rows_per_group = lines_per_group,
            .input = {reinterpret_cast<std::uintptr_t>(in.data()), in.stride(0) * element,
                      lesser(reach, Index{0}), greater(reach, Index{0}) + element},
            .output = {reinterpret_cast<std::uintptr_t>(out.data()), result, 0, result}};
  }
};

/// For CPUs, where lines lie side by side: a thread folds a band of them at once, in vectors.
template <class T, class E, int N, class Op> struct BandFold {
  static constexpr Index band = fitting(4096, sizeof(T), 1024);

  Lines<T, E, N> lines;
  Bits<Op> op;

  void run(const char* operation, const Stream& stream) const {
    const Index width = lines.in.shape(N - 2);
    weft::for_each(stream, Shape<2>{lines.count() / width, ceil_div(width, band)}, *this,
                   {.name = operation});
  }

  void operator()(Index row, Index band_number) const {
    const Index width = lines.in.shape(N - 2);
    const Index count = lesser(band, width - band_number * band);
    const Index first = row * width + band_number * band;
    const Segment<T, E> line = lines.at(first);
    const auto value = [&](Index step, Index k) {
      return static_cast<T>(line.first[step * line.stride + k * lines.in.stride(N - 2)]);
    };
    Bits<T> totals[band];
    for (Index k = 0; k < count; ++k) totals[k] = Bits<T>(value(0, k));
    for (Index step = 1; step < line.length; ++step)
      for (Index k = 0; weft_independent(k < count); ++k)
        totals[k] = Bits<T>(static_cast<T>((*op)(*totals[k], value(step, k))));
    for (Index k = 0; k < count; ++k) lines.finish(first + k, {totals[k], true}, *op);
  }
};

/// Folds the last dimension of `in`, which has elements, to the dense `out`.
template <class T, class E, int N, class Op>
void fold_lines(const char* operation, const Stream& stream, const Array<const E, N>& in,
                const Array<T>& out, const Running<T>& init, const Op& op) {
  const DeviceInfo& device = stream.device().info();
  const auto magnitude = [&](int dim) { return greater(in.stride(dim), -in.stride(dim)); };
  const bool interleaved = in.shape(N - 2) > 1 && magnitude(N - 2) < magnitude(N - 1);

  // Chunks give a few long lines enough threads, and keep a float's total from outgrowing its
  // terms.
  const Index length = in.shape(N - 1);
  const Index per_unit = !interleaved ? 16 : device.prefers_groups ? 4096 : 8192;
  const Index wanted = ceil_div(per_unit * device.compute_units, out.size());
  const auto shortest = static_cast<Index>((interleaved ? 256 : 4096) * sizeof(T) / sizeof(E));
  const Index chunk_length = lesser(greater(ceil_div(length, wanted), greater(shortest, 256)),
                                    Index{1} << (interleaved ? 16 : 24));
  const Index chunks = ceil_div(length, chunk_length);

  const auto totals = chunks == 1 ? out.template reshaped<2>({1, out.size()})
                                  : Array<T, 2>::uninitialized(stream, {chunks, out.size()});
  const Lines<T, E, N> lines{in, chunk_length, totals, chunks == 1 ? init : Running<T>{}};
  if (interleaved && !device.prefers_groups)
    BandFold<T, E, N, Op>{lines, Bits<Op>(op)}.run(operation, stream);
  else
    detail::fold_segments(operation, stream, lines,
                          interleaved ? interleaved_segments : lesser(length, chunk_length), op);
  if (chunks > 1)
    detail::fold_lines<T, T, 2>(operation, stream, totals.transposed(), out, init, op);
}

/// An axis with no elements gives `init`'s bytes, even if it has not started.
template <class T, class E, int N, class Op>
Array<T, N - 1> reduce_axis(const char* operation, const Stream& stream, const Array<E, N>& array,
                            Axis axis, const Running<T>& init, const Op& op) {
  using Value = std::remove_const_t<E>;
  check_device(operation, stream, {{"the array", array}});
  check_axis(operation, N, axis.dim);
  View<const Value, N> moved = Array<const Value, N>(array).view();
  Shape<N - 1> shape;
  for (int dim = 0; dim < N; ++dim) {
    const Index from = dim == N - 1 ? axis.dim : dim < axis.dim ? dim : dim + 1;
    moved.shape[dim] = array.shape(from);
    moved.strides[dim] = array.stride(from);
    if (dim < N - 1) shape[dim] = array.shape(from);
  }
  const auto out = Array<T, N - 1>::uninitialized(stream, shape);
  if (array.empty())
    weft::fill(stream, out, *init.value);
  else
    detail::fold_lines(operation, stream, Array<const Value, N>(moved),
                       out.template reshaped<1>(out.size()), init, op);
  return out;
}

template <class Pick, class E, int N>
auto extremum_along(const char* operation, const Stream& stream, const Array<E, N>& array,
                    Axis axis) {
  check_axis(operation, N, axis.dim);
  if (array.shape(axis.dim) == 0) check_not_empty(operation, {"the array", array});
  return detail::reduce_axis(operation, stream, array, axis, Running<std::remove_const_t<E>>{},
                             Pick{});
}

} // namespace detail

template <class E, int N, detail::WideEnoughFor<std::remove_const_t<E>> T, class Op>
  requires(N > 1)
Array<T, N - 1> reduce(const Stream& stream, const Array<E, N>& array, Axis axis, const T& init,
                       const Op& op) {
  return detail::reduce_axis("reduce", stream, array, axis, detail::starting_at(init), op);
}

template <class E, int N, detail::WideEnoughFor<std::remove_const_t<E>> T, class Op>
  requires(N > 1)
Array<T, N - 1> reduce(const Array<E, N>& array, Axis axis, const T& init, const Op& op) {
  return weft::reduce(default_stream(array.device()), array, axis, init, op);
}

template <class E, int N>
  requires(N > 1)
Array<detail::SumOf<E>, N - 1> sum(const Stream& stream, const Array<E, N>& array, Axis axis) {
  return detail::reduce_axis("sum", stream, array, axis, detail::Running<detail::SumOf<E>>{},
                             std::plus<>{});
}

template <class E, int N>
  requires(N > 1)
Array<detail::SumOf<E>, N - 1> sum(const Array<E, N>& array, Axis axis) {
  return weft::sum(default_stream(array.device()), array, axis);
}

template <class E, int N>
  requires(N > 1)
Array<std::remove_const_t<E>, N - 1> minimum(const Stream& stream, const Array<E, N>& array,
                                             Axis axis) {
  return detail::extremum_along<Min>("minimum", stream, array, axis);
}

template <class E, int N>
  requires(N > 1)
Array<std::remove_const_t<E>, N - 1> minimum(const Array<E, N>& array, Axis axis) {
  return weft::minimum(default_stream(array.device()), array, axis);
}

template <class E, int N>
  requires(N > 1)
Array<std::remove_const_t<E>, N - 1> maximum(const Stream& stream, const Array<E, N>& array,
                                             Axis axis) {
  return detail::extremum_along<Max>("maximum", stream, array, axis);
}

template <class E, int N>
  requires(N > 1)
Array<std::remove_const_t<E>, N - 1> maximum(const Array<E, N>& array, Axis axis) {
  return weft::maximum(default_stream(array.device()), array, axis);
}

} // namespace weft
