/// Many incomplete factorisations, applied by one kernel with a group for each.
#pragma once

#include "sparse/schwarz/subdomains.hpp"
#include "sparse/sweep.hpp"

#include <weft/copy.hpp>

namespace weft::sparse::detail {

template <class T> class TriangularBatch {
public:
  TriangularBatch(const Batch& batch, Device device)
      : factors_{to_device(batch.first_levels, device),
                 to_device(batch.level_starts, device),
                 {batch.lower, device},
                 {batch.upper, device},
                 upload<T>(batch.inverse_pivots, device)} {}

  /// In place.
  void solve(const Lane& lane, const Array<T>& x) const {
    const Index count = factors_.first_levels.size() - 1;
    if (count == 0) return;
    const auto kernel = [x, stopped = lane.stopped, factors = factors_](Item<1> item) {
      if (stopped[0] == 0) factors.solve(item, x);
    };
    launch_groups<32>(lane.stream, count, "schwarz: solve large", kernel);
  }

private:
  struct Triangle {
    Triangle(const HostCsr& host, Device device)
        : offsets(to_device(host.offsets, device)), columns(to_device(host.columns, device)),
          values(upload<T>(host.values, device)) {}

    T remainder(Index row, const Array<T>& x) const {
      T left = x[row];
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry)
        left -= values[entry] * x[columns[entry]];
      return left;
    }

    Array<const std::int32_t> offsets, columns;
    Array<const T> values;
  };

  struct Factors {
    Array<const std::int32_t> first_levels, level_starts;
    Triangle lower, upper;
    Array<const T> inverse_pivots;

    void solve(Item<1> item, const Array<T>& x) const {
      const Index first = first_levels[item.group_id()];
      const Index last = first_levels[item.group_id() + 1];
      const auto forward = [&](Index row) { x[row] = lower.remainder(row, x); };
      const auto backward = [&](Index row) {
        x[row] = upper.remainder(row, x) * inverse_pivots[row];
      };
      if (item.group_size() == 1) {
        for (Index row = level_starts[first]; row < level_starts[last]; ++row) forward(row);
        for (Index row = level_starts[last] - 1; row >= level_starts[first]; --row) backward(row);
        return;
      }
      for (Index level = first + 1; level < last; ++level) {
        Part{item, level_starts[level], level_starts[level + 1]}.for_each(forward);
        item.barrier();
      }
      for (Index level = last - 1; level >= first; --level) {
        Part{item, level_starts[level], level_starts[level + 1]}.for_each(backward);
        item.barrier();
      }
    }
  };

  Factors factors_;
};

} // namespace weft::sparse::detail
