/// Kernels over vectors, and the sums that they leave on the device.
///
/// Each is one group kernel for all devices. On a CPU a group has one item, and since every group
/// size is compiled apart, the branch for the other kind of device costs nothing.
#pragma once

#include "sparse/team.hpp"

#include <weft/constant.hpp>
#include <weft/launch.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

namespace weft::sparse::detail {

/// Where a solve's work goes.
struct Lane {
  Stream stream;
  /// Kernels do nothing while its one element is not zero, so the host can queue too many.
  Array<const std::int32_t> stopped;
  Team* team = nullptr;

  template <class T> Array<T> vector(Index size) const {
    return Array<T>::uninitialized(stream, size);
  }
};

inline constexpr int wide_group = 256;

/// A software device with no subgroups makes a loop of a group's items, as a CPU does.
inline bool runs_items_in_turn(Device device) {
  const DeviceInfo& info = device.info();
  if (info.kind == DeviceKind::software) return info.subgroup_size == 1;
  return info.kind == DeviceKind::cpu && !info.prefers_groups;
}

template <int Items = wide_group, class Body>
void launch_groups(const Stream& stream, Index groups, const char* name, const Body& body,
                   int resident_groups = 0) {
  if (runs_items_in_turn(stream.device()))
    weft::launch(stream, Grid<1>{.groups = groups, .group_size = 1}, body, {.name = name});
  else
    weft::launch(stream, Grid<1>{.groups = groups, .group_size = Items}, body,
                 {.name = name, .resident_groups = resident_groups});
}

template <class T, std::size_t K>
std::array<T, K> operator+(std::array<T, K> left, const std::array<T, K>& right) {
  for (std::size_t k = 0; k < K; ++k) left[k] += right[k];
  return left;
}

/// Indices that a group shares. An item gets the same ones in every call.
struct Part {
  Item<1> item;
  Index first;
  Index last;

  template <class Body> void for_each(const Body& body) const {
    for (Index i = first + item.local_id(); i < last; i += item.group_size()) body(i);
  }

  /// Adds up the arrays that `body` returns.
  template <class Body> auto sum(const Body& body) const {
    using Sums = decltype(body(first));
    if (item.group_size() == 1) return sum_in_vectors<Sums>(body);
    Sums mine{};
    for_each([&](Index i) { mine = mine + body(i); });
    return item.group_reduce(mine, [](const Sums& a, const Sums& b) { return a + b; });
  }

private:
  template <class Sums, class Body> Sums sum_in_vectors(const Body& body) const {
    constexpr int width = 16;
    constexpr std::size_t count = std::tuple_size_v<Sums>;
    typename Sums::value_type lanes[count][width] = {};
    Index i = first;
    for (; i + width <= last; i += width) {
      for (int lane = 0; lane < width; ++lane) {
        const Sums terms = body(i + lane);
        for (std::size_t k = 0; k < count; ++k) lanes[k][lane] += terms[k];
      }
    }
    Sums total{};
    for (; i < last; ++i) total = total + body(i);
    for (std::size_t k = 0; k < count; ++k)
      for (int lane = 0; lane < width; ++lane) total[k] += lanes[k][lane];
    return total;
  }
};

/// How a vector is shared among groups.
struct Division {
  Division(Index elements, Device device) : size(elements), part(2048) {
    if (runs_items_in_turn(device)) return;
    const Index rounds = elements / (Index{8} * wide_group * device.info().compute_units);
    part = wide_group * std::clamp<Index>(rounds, 1, 8);
  }

  Index groups() const { return (size + part - 1) / part; }
  Part part_of(Item<1> item) const {
    const Index first = item.group_id() * part;
    return {item, first, std::min(first + part, size)};
  }

  Index size;
  Index part;
};

/// Queues `body(i)` for each `i` below `size`.
template <class Body> void sweep(const Lane& lane, Index size, const char* name, const Body& body) {
  const Division division(size, lane.stream.device());
  launch_groups(lane.stream, division.groups(), name, [=, stopped = lane.stopped](Item<1> item) {
    if (stopped[0] == 0) division.part_of(item).for_each(body);
  });
}

/// `K` sums that are not yet complete: all of the first's terms, then the second's, and so on.
template <class T, std::size_t K> struct Partials {
  Array<T> terms;
};

/// The same, and adds up the `std::array`s that `body` returns.
template <class Body>
auto sum_up(const Lane& lane, Index size, const char* name, const Body& body) {
  using Sums = std::invoke_result_t<Body, Index>;
  using T = typename Sums::value_type;
  constexpr Index count = std::tuple_size_v<Sums>;
  const Division division(size, lane.stream.device());
  const Array<T> terms = lane.vector<T>(count * division.groups());
  launch_groups(lane.stream, division.groups(), name, [=, stopped = lane.stopped](Item<1> item) {
    if (stopped[0] != 0) return;
    const Sums sums = division.part_of(item).sum(body);
    if (item.local_id() != 0) return;
    for (Index k = 0; k < count; ++k) terms[k * item.group_count() + item.group_id()] = sums[k];
  });
  return Partials<T, count>{terms};
}

/// Sums that are on their way between ranks.
template <class T> struct Totals {
  Array<T> values;
  Team::Finish finish = [] {};
};

/// Completes `count` sums, over all ranks. It `overlaps` if work is queued before they finish.
template <class T>
Totals<T> start_totals(const Lane& lane, const Array<T>& terms, Index count, bool overlaps = false);

/// Queues one call of `decide` with the complete sums, and calls `meanwhile` while they travel.
template <class T, std::size_t K, class Decide, class Meanwhile = void (*)()>
void conclude(
    const Lane& lane, const Partials<T, K>& partials, const char* name, const Decide& decide,
    const Meanwhile& meanwhile = [] {}) {
  constexpr bool overlaps = !std::is_same_v<Meanwhile, void (*)()>;
  const Totals<T> totals = lane.team != nullptr && !lane.team->is_alone()
                               ? start_totals(lane, partials.terms, K, overlaps)
                               : Totals<T>{partials.terms};
  meanwhile();
  totals.finish();
  const Array<const T> terms = totals.values;
  launch_groups(lane.stream, 1, name, [=, stopped = lane.stopped](Item<1> item) {
    if (stopped[0] != 0) return;
    const Index each = terms.size() / Index{K};
    const auto sums = Part{item, 0, each}.sum([&](Index i) {
      std::array<T, K> column;
      for (std::size_t k = 0; k < K; ++k) column[k] = terms[k * each + i];
      return column;
    });
    if (item.local_id() == 0) decide(sums);
  });
}

} // namespace weft::sparse::detail
