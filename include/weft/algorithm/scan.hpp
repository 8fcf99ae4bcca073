/// Running totals. They are computed in `out`'s type, which `op` must be associative on, and have
/// the same bits on every run on one device. `out` may be `in`.
#pragma once

#include <weft/algorithm/detail/arguments.hpp>
#include <weft/algorithm/detail/element_wise.hpp>
#include <weft/algorithm/detail/scan_kernels.hpp>

namespace weft {

namespace detail {

/// Folds every part but the last, and then scans them all.
template <class Route, class Base>
void scan_parts(const Stream& stream, const Base& scan, std::string_view name) {
  const Index part_length = Route::part_length_for(scan.out.size(), stream.device().info());
  const Index earlier = ceil_div(scan.out.size(), part_length) - 1;
  Array<typename Base::T> totals;
  if (earlier > 0) {
    totals = decltype(totals)::uninitialized(stream, earlier);
    typename Route::Totals{{scan.values, earlier * part_length, part_length, scan.op, totals}}.run(
        stream, name);
  }
  Route{{scan}, part_length, totals}.run(stream, name);
}

template <Scanning Kind, class S, class T, class Op>
void run_scan(const char* operation, const Stream& stream, const S& values, const Array<T>& out,
              const Running<T>& init, const Op& op) {
  if (out.empty()) return;
  const Scan<Kind, S, Op> scan{values, init, Bits<Op>(op), out};
  const DeviceInfo& device = stream.device().info();
  if (!device.prefers_groups)
    return detail::scan_parts<ThreadScan<Kind, S, Op>>(stream, scan, operation);

  if constexpr (sizeof(T) <= 8 && commutes<Op, T>) {
    using Chained = ChainedScan<Kind, S, Op>;
    // Fewer would leave most of the device idle.
    constexpr Index least_tiles = 32;
    const Index tiles = ceil_div(out.size(), Chained::tile);
    if (tiles >= least_tiles && TileTree<T>::suits(device, Chained::group_size, tiles))
      return weft::launch(stream, Grid<1>{.groups = tiles, .group_size = Chained::group_size},
                          Chained{{scan}, TileTree<T>(stream, tiles)},
                          {.name = operation, .resident_groups = 2});
  }
  detail::scan_parts<GroupScan<Kind, S, Op>>(stream, scan, operation);
}

template <Scanning Kind, class E, class T, class Op>
void scan_array(const char* operation, const Stream& stream, const Array<E>& in,
                const Array<T>& out, const Running<T>& init, const Op& op) {
  check_device(operation, stream, {{"in", in}, {"out", out}});
  check_same_shape(operation, {"in", in}, {"out", out});
  check_apart(operation, {"out", out}, {"in", in}, InPlace::allowed);
  detail::run_scan<Kind>(operation, stream, detail::elements_as<T>(in), out, init, op);
}

template <Scanning Kind, Domain D, class T, class Op, class Body>
void scan_body(const char* operation, const Stream& stream, const D& indices, const Array<T>& out,
               const Running<T>& init, const Op& op, const Body& body) {
  check_device(operation, stream, {{"out", out}});
  check_distinct(operation, {"out", out});
  const auto run = [&]<class Counted, class Values>(const Counted& counted, const Values& values) {
    const auto box = detail::to_box(counted);
    detail::check_indices_fit<Values>(operation, box);
    check_length(operation, {"out", out},
                 count_indices(operation, rank_of<Counted>, box.begin.begin(), box.end.begin()));
    detail::run_scan<Kind>(operation, stream, detail::sequence_of<T>(counted, values), out, init,
                           detail::operator_on<T>(op));
  };
  if constexpr (std::is_same_v<D, Range>)
    detail::with_steps(operation, indices, body, run);
  else
    run(indices, body);
}

/// The counts, and then a zero.
template <class E> struct PaddedCounts {
  Array<const E> counts;

  Index operator()(Index i) const { return i < counts.size() ? static_cast<Index>(counts[i]) : 0; }
};

} // namespace detail

/// `out[i]` combines `in[0]` to `in[i]`.
template <class E, class T, class Op = std::plus<>>
void inclusive_scan(const Stream& stream, const Array<E>& in, const Array<T>& out,
                    const Op& op = {}) {
  detail::scan_array<detail::Scanning::inclusive>("inclusive_scan", stream, in, out,
                                                  detail::Running<T>{}, op);
}

template <class E, class T, class Op = std::plus<>>
void inclusive_scan(const Array<E>& in, const Array<T>& out, const Op& op = {}) {
  weft::inclusive_scan(default_stream(in.device()), in, out, op);
}

/// `out[i]` combines `init` and `in[0]` to `in[i - 1]`.
template <class E, class T, class Op = std::plus<>>
void exclusive_scan(const Stream& stream, const Array<E>& in, const Array<T>& out,
                    const std::type_identity_t<T>& init, const Op& op = {}) {
  detail::scan_array<detail::Scanning::exclusive>("exclusive_scan", stream, in, out,
                                                  detail::starting_at(init), op);
}

template <class E, class T, class Op = std::plus<>>
void exclusive_scan(const Array<E>& in, const Array<T>& out, const std::type_identity_t<T>& init,
                    const Op& op = {}) {
  weft::exclusive_scan(default_stream(in.device()), in, out, init, op);
}

/// The same two for `body`'s values, in row-major order over a count, a `Shape`, a `Box` or a
/// `Range`. `out` has an element for each index. `body` may be called more than once for an index,
/// and may not use `out`.
template <detail::Domain D, class T, class Op, class Body>
void transform_inclusive_scan(const Stream& stream, const D& indices, const Array<T>& out,
                              const Op& op, const Body& body) {
  detail::scan_body<detail::Scanning::inclusive>("transform_inclusive_scan", stream, indices, out,
                                                 detail::Running<T>{}, op, body);
}

template <detail::Domain D, class T, class Op, class Body>
void transform_inclusive_scan(const D& indices, const Array<T>& out, const Op& op,
                              const Body& body) {
  weft::transform_inclusive_scan(default_stream(out.device()), indices, out, op, body);
}

template <detail::Domain D, class T, class Op, class Body>
void transform_exclusive_scan(const Stream& stream, const D& indices, const Array<T>& out,
                              const std::type_identity_t<T>& init, const Op& op, const Body& body) {
  detail::scan_body<detail::Scanning::exclusive>("transform_exclusive_scan", stream, indices, out,
                                                 detail::starting_at(init), op, body);
}

template <detail::Domain D, class T, class Op, class Body>
void transform_exclusive_scan(const D& indices, const Array<T>& out,
                              const std::type_identity_t<T>& init, const Op& op, const Body& body) {
  weft::transform_exclusive_scan(default_stream(out.device()), indices, out, init, op, body);
}

/// Where each of `counts.size()` segments starts, and then where the last one ends.
template <std::integral E> Array<Index> offsets(const Stream& stream, const Array<E>& counts) {
  detail::check_device("offsets", stream, {{"counts", counts}});
  const auto out = Array<Index>::uninitialized(stream, counts.size() + 1);
  const detail::PaddedCounts<std::remove_const_t<E>> padded{counts};
  detail::run_scan<detail::Scanning::exclusive>("offsets", stream,
                                                detail::sequence_of<Index>(out.size(), padded), out,
                                                detail::starting_at(Index{0}), std::plus<>{});
  return out;
}

template <std::integral E> Array<Index> offsets(const Array<E>& counts) {
  return weft::offsets(default_stream(counts.device()), counts);
}

} // namespace weft
