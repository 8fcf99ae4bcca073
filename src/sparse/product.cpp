/// Products on one device and across ranks.
#include "sparse/matrix.hpp"
#include "sparse/product_kernels.hpp"

#include <weft/copy.hpp>
#include <weft/for_each.hpp>
#include <weft/kernel/atomic.hpp>

namespace weft::sparse {

namespace detail {
namespace {

template <class T>
Array<T> queue_tiles(const Lane& lane, const Csr<T>& a, const Array<const T>& x, const Array<T>& y,
                     Ending ending, const Array<const T>& other) {
  if (a.rows() == 0) return {};
  const Pattern& pattern = *a.pattern();
  const Entries<T> entries{pattern.columns, a.values(), x};
  // An array that will not be read stands in where there is none, so that one variant serves both.
  Array<const T> piece_sums = a.values();
  if (!pattern.pieces.empty()) {
    const Array<T> sums = lane.vector<T>(pattern.pieces.size());
    launch_groups(lane.stream, sums.size(), "sparse: long rows",
                  PieceKernel<T>{lane.stopped, pattern.pieces, entries, sums});
    piece_sums = sums;
  }
  constexpr int resident_groups = 4; // An item then has the registers for all its loads at once.
  const Index tiles = pattern.tiles.size() - 1;
  const Array<T> dots = ending == Ending::store_and_dot ? lane.vector<T>(tiles) : Array<T>();
  launch_groups(lane.stream, tiles, "sparse: product",
                TileKernel<T>{lane.stopped, pattern.tiles, pattern.offsets, entries, piece_sums,
                              constant(ending), y, other, dots},
                resident_groups);
  return dots;
}

/// `x`, or a copy of it if writing `y` might change it.
template <class T>
Array<const T> apart_from(const Stream& stream, const Array<const T>& x, const Array<T>& y) {
  const auto ends = [](const Array<const T>& vector) {
    const T* last = vector.data() + (vector.size() - 1) * vector.stride(0);
    return std::minmax({vector.data(), last}, std::less<>{});
  };
  if (x.empty() || y.empty() || std::less<>{}(ends(x).second, ends(y).first) ||
      std::less<>{}(ends(y).second, ends(x).first))
    return x;
  const auto copied = Array<T>::uninitialized(stream, x.size());
  weft::copy(stream, x, copied);
  return copied;
}

template <class T>
void check_product(const Stream& stream, const Csr<T>& a, const Array<const T>& x,
                   const Array<T>& y) {
  check_vector("multiply", "x", x, a.cols(), "columns", a.device());
  check_vector("multiply", "y", y, a.rows(), "rows", a.device());
  check_device("multiply", "a stream", stream.device(), a.device());
}

} // namespace

Index first_out_of_range(const Indices& indices, Index limit) {
  const Array<const std::int32_t, 2> words = indices.words;
  if (words.empty()) return 0;
  const Array<std::int32_t> first(1, static_cast<std::int32_t>(words.shape(0)), words.device());
  const auto check = [=](Index i) {
    const bool has_high_bits = words.shape(1) == 2 && words(i, 1) != 0;
    if (has_high_bits || words(i, 0) < 0 || words(i, 0) >= limit)
      atomic_min(first[0], static_cast<std::int32_t>(i));
  };
  weft::for_each(words.shape(0), check, {.name = "sparse: check indices"});
  return first.get(0);
}

template <class T>
Totals<T> start_totals(const Lane& lane, const Array<T>& terms, Index count, bool overlaps) {
  const Array<T> totals = lane.vector<T>(count);
  launch_groups(lane.stream, count, "sparse: totals", [=, stopped = lane.stopped](Item<1> item) {
    // Once the solve has stopped, nothing writes the terms.
    const Index each = stopped[0] != 0 ? 0 : terms.size() / item.group_count();
    const Index first = item.group_id() * each;
    const auto [sum] =
        Part{item, first, first + each}.sum([&](Index i) { return std::array{terms[i]}; });
    if (item.local_id() == 0) totals[item.group_id()] = sum;
  });
  if (lane.team == nullptr) return {totals};
  return {totals, lane.team->start_sum(lane.stream, totals, overlaps)};
}

template <class T>
void product(const Lane& lane, const Csr<T>& a, const Input<T>& x, const Array<T>& y,
             const Onto<T>& onto) {
  const Ending ending = onto.sign > 0 ? Ending::add : Ending::subtract;
  queue_tiles(lane, a, x, y, onto.sign == 0 ? Ending::store : ending, onto.base);
}

template <class T>
Partials<T, 1> product_and_dot(const Lane& lane, const Csr<T>& a, const Input<T>& x,
                               const Array<T>& y, const Input<T>& other) {
  return {queue_tiles(lane, a, x, y, Ending::store_and_dot, other)};
}

template <class T>
void product(const Lane& lane, const Matrix<T>& a, const Input<T>& x, const Array<T>& y,
             const Onto<T>& onto) {
  if (a.halo.neighbours.empty()) return product(lane, a.own, x, y, onto);
  const Array<T> sent = lane.vector<T>(a.sent_rows.size());
  const Array<T> ghosts = lane.vector<T>(a.coupling.cols());
  sweep(lane, sent.size(), "sparse: pack",
        [sent, x, rows = a.sent_rows](Index i) { sent[i] = x[rows[i]]; });
  const Team::Finish finish = lane.team->start_exchange(
      lane.stream, a.halo.neighbours, sent.template reinterpreted<const std::byte>(),
      ghosts.template reinterpreted<std::byte>());
  product(lane, a.own, x, y, onto);
  finish();

  const Array<T> rest = lane.vector<T>(a.coupling.rows());
  product(lane, a.coupling, ghosts, rest);
  const T sign = onto.sign < 0 ? -1 : 1;
  sweep(lane, rest.size(), "sparse: add ghosts",
        [y, sign, rest, rows = a.coupled_rows](Index i) { y[rows[i]] += sign * rest[i]; });
}

template <class T>
void multiply_distributed(const Stream& stream, const Matrix<T>& a, const Array<const T>& x,
                          const Array<T>& y) {
  try {
    check_product(stream, a.own, x, y);
  } catch (const UsageError&) {
    const Array<T> ghosts(a.coupling.cols(), a.own.device());
    a.team->start_exchange(default_stream(ghosts.device()), a.halo.neighbours, {},
                           ghosts.template reinterpreted<std::byte>());
    throw;
  }
  product({stream, a.own.pattern()->never_stopped, a.team.get()}, a, apart_from(stream, x, y), y);
}

} // namespace detail

template <Real T>
void multiply(const Stream& stream, const Csr<T>& a, const std::type_identity_t<Array<const T>>& x,
              const Array<T>& y) {
  detail::check_product(stream, a, x, y);
  if (a.nnz() == 0) return weft::fill(stream, y, 0);
  detail::product({stream, a.pattern()->never_stopped}, a, detail::apart_from(stream, x, y), y);
}

// NOLINTBEGIN(bugprone-macro-parentheses): its argument is a type.
#define WEFT_INSTANTIATE(T)                                                                        \
  template void multiply<T>(const Stream&, const Csr<T>&, const Array<const T>&, const Array<T>&); \
  namespace detail {                                                                               \
  template Totals<T> start_totals(const Lane&, const Array<T>&, Index, bool);                      \
  template void product(const Lane&, const Csr<T>&, const Input<T>&, const Array<T>&,              \
                        const Onto<T>&);                                                           \
  template void product(const Lane&, const Matrix<T>&, const Input<T>&, const Array<T>&,           \
                        const Onto<T>&);                                                           \
  template Partials<T, 1> product_and_dot(const Lane&, const Csr<T>&, const Input<T>&,             \
                                          const Array<T>&, const Input<T>&);                       \
  template void multiply_distributed(const Stream&, const Matrix<T>&, const Array<const T>&,       \
                                     const Array<T>&);                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
WEFT_INSTANTIATE(float)
WEFT_INSTANTIATE(double)

} // namespace weft::sparse
