/// The steps that the algorithms are made of, on the host's cores. `OnDevice` has the same.
#pragma once

#include <weft/algorithm/detail/scan_kernels.hpp>
#include <weft/stdpar/iterators.hpp>
#include <weft/stdpar/runtime.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

namespace weft::detail::stdpar {

class OnHost {
public:
  /// It is serial in a kernel too, where an item calls an algorithm.
  explicit OnHost(bool is_serial) : is_serial_(is_serial) {}

  template <class Body> void loop(Index count, const Body& body) const {
    each_part(count, parts_of(count), [&](Index /*part*/, Index first, Index last) {
      for (Index i = first; i < last; ++i) body(i);
    });
  }

  /// `op` commutes.
  template <class T, class Op, class Body>
  T reduce(Index count, T init, Op& op, const Body& body) const {
    const Index parts = parts_of(count);
    if (parts == 1) return fold(std::move(init), 0, count, op, body);
    for (std::optional<T>& total : totals<T>(count, parts, op, body))
      init = op(std::move(init), std::move(*total));
    return init;
  }

  /// `body(i)` may read `out[i]`. An exclusive scan has an `init`.
  template <Scanning Kind, class T, class Op, class Body, class Out>
  void scan(Index count, std::optional<T> init, Op& op, const Body& body, Out out) const {
    const auto add = [&](std::optional<T>& total, T next) {
      total = total ? static_cast<T>(op(std::move(*total), std::move(next))) : std::move(next);
    };
    const auto scan_part = [&](std::optional<T> total, Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        T next = body(i);
        if constexpr (Kind == Scanning::exclusive) *stdpar::at(out, i) = *total;
        add(total, std::move(next));
        if constexpr (Kind == Scanning::inclusive) *stdpar::at(out, i) = *total;
      }
    };
    const Index parts = parts_of(count);
    if (parts == 1) return scan_part(std::move(init), 0, count);
    std::vector<std::optional<T>> starts = totals<T>(count, parts, op, body);
    for (std::optional<T>& start : starts) add(init, *std::exchange(start, init));
    each_part(count, parts,
              [&](Index part, Index first, Index last) { scan_part(starts[part], first, last); });
  }

  /// For each index, how many up to and including it `holds` for.
  struct Counts {
    std::shared_ptr<Index[]> running;
    Index total;
  };
  template <class Holds> Counts count_up(Index count, const Holds& holds) const {
    const std::shared_ptr<Index[]> running(new Index[count]);
    loop(count, [&](Index i) { running[i] = holds(i) ? 1 : 0; });
    std::partial_sum(running.get(), running.get() + count, running.get());
    return {running, count > 0 ? running[count - 1] : 0};
  }

  /// Moves each element to `place_of(i)`, unless that is negative.
  template <class It, class PlaceOf>
  void permute(It first, Index count, const PlaceOf& place_of) const {
    std::vector<ValueOf<It>> before;
    before.reserve(count);
    for (Index i = 0; i < count; ++i) before.push_back(std::move(*stdpar::at(first, i)));
    loop(count, [&](Index i) {
      if (const Index place = place_of(i); place >= 0)
        *stdpar::at(first, place) = std::move(before[i]);
    });
  }

  /// It is stable.
  template <class It, class Less> void sort(It first, Index count, Less& less) const {
    const Index parts = parts_of(count);
    const auto start = [&](Index part) { return stdpar::at(first, edge(count, parts, part)); };
    each_part(count, parts, [&](Index part, Index /*first*/, Index /*last*/) {
      std::stable_sort(start(part), start(part + 1), std::ref(less));
    });
    for (Index width = 1; width < parts; width *= 2)
      share_among_cores(ceil_div(parts, 2 * width), [&](Index pair) {
        const Index low = 2 * width * pair;
        std::inplace_merge(start(low), start(low + width), start(low + 2 * width), std::ref(less));
      });
  }

private:
  Index parts_of(Index count) const {
    return in_kernel() || is_serial_ ? 1 : parts_for_host(count);
  }

  static Index edge(Index count, Index parts, Index part) {
    return part >= parts ? count : count / parts * part + lesser(part, count % parts);
  }

  template <class Work> static void each_part(Index count, Index parts, const Work& work) {
    if (parts == 1) return work(0, 0, count);
    share_among_cores(parts, [&](Index part) {
      work(part, edge(count, parts, part), edge(count, parts, part + 1));
    });
  }

  template <class T, class Op, class Body>
  static T fold(T total, Index first, Index last, Op& op, const Body& body) {
    for (Index i = first; i < last; ++i) total = op(std::move(total), body(i));
    return total;
  }

  template <class T, class Op, class Body>
  static std::vector<std::optional<T>> totals(Index count, Index parts, Op& op, const Body& body) {
    std::vector<std::optional<T>> all(parts);
    each_part(count, parts, [&](Index part, Index first, Index last) {
      all[part].emplace(fold<T>(body(first), first + 1, last, op, body));
    });
    return all;
  }

  bool is_serial_;
};

} // namespace weft::detail::stdpar
