/// The kernels of a reduction. Each folds a sequence into one value for each of its parts.
///
/// The order of operations depends on the length, the types and the device, and on nothing else.
#pragma once

#include <weft/algorithm/detail/serial_fold.hpp>
#include <weft/for_each.hpp>
#include <weft/launch.hpp>

namespace weft::detail {

/// Makes a reduction's result of its total.
struct KeepTotal {
  template <class T> T operator()(const T& total) const { return total; }
};

template <class Finish, class T>
using Finished = std::remove_cvref_t<std::invoke_result_t<Finish, const T&>>;

/// An operator that commutes may have a cheaper form for operands that come in order.
template <class Op> decltype(auto) in_rising_order(const Op& op) {
  if constexpr (std::is_base_of_v<Commutative, Op> && requires { typename Op::InOrder; })
    return typename Op::InOrder{};
  else
    return op;
}

/// What both routes' kernels capture. Each gives a part's value to `finish`.
template <class S, class Op, class Finish> struct Fold {
  using T = typename S::value_type;

  S values;
  Index length;
  Index part_length;
  Bits<Op> op;
  Array<T> partials;
  /// With no `partials` there is one part, which these turn into the result.
  Running<T> init{};
  Array<Finished<Finish, T>> result{};

  Index parts() const { return ceil_div(length, part_length); }

  void finish(Index part, const T& value) const {
    if (!partials.empty()) return store(partials[part], value);
    Running<T> total = init;
    total.add(value, *op);
    store(result[0], Finish{}(*total.value));
  }
};

/// `fold`, with the promise of its sequence, if that makes one.
template <class F> auto with_traversal(const F& fold) {
  if constexpr (requires { fold.values.traversal(fold.length); })
    return Traversing<F>{fold, fold.values.traversal(fold.length)};
  else
    return fold;
}

/// A multiple of any number of lanes, so that every part is as aligned as the first.
constexpr Index thread_part_length(Index length) {
  constexpr Index most_parts = 1024;
  constexpr Index shortest_part = 4096;
  return greater(shortest_part, part_length_of(length, most_parts, 256));
}

/// For CPUs: one thread folds each part.
template <class S, class Op, class Finish = KeepTotal> struct ThreadFold : Fold<S, Op, Finish> {
  static Index part_length_for(Index length, const DeviceInfo& /*device*/) {
    return thread_part_length(length);
  }

  void run(const Stream& stream, std::string_view name) const {
    weft::for_each(stream, this->parts(), detail::with_traversal(*this), {.name = name});
  }

  void operator()(Index part) const {
    const Index first = part * this->part_length;
    const Index count = lesser(this->part_length, this->length - first);
    this->finish(part, fold_on_cpu<true>(this->values, first, count, *this->op));
  }
};

/// For GPUs: one group folds each part, a tile at a time.
template <class S, class Op, class Finish = KeepTotal> struct GroupFold : Fold<S, Op, Finish> {
  using T = typename S::value_type;
  static constexpr int group_size = 256;
  /// An item's neighbouring values.
  static constexpr int run_length = fitting(wide_load_bytes, S::element_bytes, 16);
  /// The runs that an item has in flight.
  static constexpr int depth = sizeof(T) > 24 ? 2 : lesser(S::is_plain ? 8 : 4, 32 / run_length);
  static constexpr Index tile = Index{group_size} * run_length * depth;

  static Index part_length_for(Index length, const DeviceInfo& device) {
    constexpr Index groups_per_unit = 16;
    return part_length_of(length, device.compute_units * groups_per_unit, tile);
  }

  void run(const Stream& stream, std::string_view name) const {
    weft::launch(stream, Grid<1>{.groups = this->parts(), .group_size = group_size},
                 detail::with_traversal(*this), {.name = name, .resident_groups = 2});
  }

  void operator()(Item<1> item) const {
    // Parts start at multiples of the tile. The mask tells the compiler, which then widens loads.
    const Index first = (item.group_id() * this->part_length) & -tile;
    const Index last = first + lesser(this->part_length, this->length - first);
    if constexpr (commutes<Op, T>) {
      const Running<T> mine = fold_interleaved(item.local_id(), first, last);
      const auto holders = static_cast<int>(lesser(Index{group_size}, last - first));
      const Bits<T> total = item.group_reduce_first(holders, mine.value, giving<T>(*this->op));
      if (item.local_id() == 0) this->finish(item.group_id(), *total);
    } else {
      finish_ordered(item, fold_ordered(item.subgroup(), first, last));
    }
  }

private:
  /// A user's body may be long, so the compiler decides whether to copy it.
  template <int Count, class Step> static void repeat(const Step& step) {
    if constexpr (S::is_plain) {
#pragma unroll
      for (int k = 0; k < Count; ++k) step(k);
    } else {
      for (int k = 0; k < Count; ++k) step(k);
    }
  }

  /// Its loop has a fixed length, so the loads can merge.
  template <int Count> T fold_run(Shape<S::rank> where) const {
    Bits<T> total(this->values.at(where));
    repeat<Count - 1>([&](int /*step*/) {
      this->values.advance(where);
      total = Bits<T>(static_cast<T>(in_rising_order(*this->op)(*total, this->values.at(where))));
    });
    return *total;
  }

  Running<T> fold_interleaved(Index item, Index first, Index last) const {
    const auto& op = in_rising_order(*this->op);
    Running<T> total;
    Index start = first;
    auto where = this->values.position(first + item * run_length);
    Shape<S::rank> leap;
    if constexpr (S::rank > 1) leap = this->values.leap_of(group_size * run_length);
    for (; last - start >= tile; start += tile) {
      Running<T> runs;
      repeat<depth>([&](Index step) {
        // In one dimension a plain sum shows the alignment.
        if constexpr (S::rank == 1)
          where = this->values.position(start + (step * group_size + item) * run_length);
        runs.add(fold_run<run_length>(where), op);
        if constexpr (S::rank > 1) this->values.leap(where, leap);
      });
      total.add(runs, op);
    }
#pragma unroll(S::is_plain ? 4 : 1)
    for (Index next = start + item; next < last; next += group_size)
      total.add(this->values[next], op);
    return total;
  }

  /// Each subgroup folds its own stretch of the part.
  Running<T> fold_ordered(Subgroup sub, Index first, Index last) const {
    constexpr int span = run_length * depth;
    const auto combine = giving<T>(*this->op);
    const Index step = Index{sub.size()} * span;
    const Index share = ceil_div(last - first, tile) * step;
    Index start = first + sub.id() * share;
    const Index stop = lesser(start + share, last);
    Running<T> total;
    for (; stop - start >= step; start += step)
      total.add(sub.reduce(fold_run<span>(this->values.position(start + Index{sub.lane()} * span)),
                           combine),
                combine);
    for (; start < stop; start += sub.size()) {
      const auto lanes = static_cast<int>(lesser(Index{sub.size()}, stop - start));
      Bits<T> value{};
      if (sub.lane() < lanes) value = Bits<T>(this->values[start + sub.lane()]);
      total.add(*sub.reduce_first(lanes, value, combine), combine);
    }
    return total;
  }

  void finish_ordered(Item<1> item, const Running<T>& mine) const {
    const Subgroup sub = item.subgroup();
    auto* totals =
        static_cast<Running<T>*>(weft_local_memory(sub.count() * sizeof(Running<T>), alignof(T)));
    if (sub.lane() == 0) totals[sub.id()] = mine;
    item.barrier();
    if (item.local_id() != 0) return;
    Running<T> total = mine;
    for (int next = 1; next < sub.count(); ++next) total.add(totals[next], *this->op);
    this->finish(item.group_id(), *total.value);
  }
};

} // namespace weft::detail
