/// The kernels of a scan. Each reads a stretch before it writes it, so they can work in place.
#pragma once

#include <weft/algorithm/detail/fold.hpp>
#include <weft/algorithm/detail/tile_tree.hpp>

namespace weft::detail {

enum class Scanning : bool { inclusive, exclusive };

/// What all the kernels capture. An exclusive scan's `init` has started.
template <Scanning Kind, class S, class Op> struct Scan {
  using T = typename S::value_type;

  S values;
  Running<T> init;
  Bits<Op> op;
  Array<T> out;
};

/// For CPUs: one thread scans each part, given the totals of the parts before it.
template <Scanning Kind, class S, class Op> struct ThreadScan : Scan<Kind, S, Op> {
  using T = typename S::value_type;
  using Totals = ThreadFold<S, Op>;

  Index part_length;
  Array<T> totals;

  static Index part_length_for(Index length, const DeviceInfo& /*device*/) {
    return part_length_of(length, 256, 4096);
  }

  void run(const Stream& stream, std::string_view name) const {
    weft::for_each(stream, totals.size() + 1, *this, {.name = name});
  }

  void operator()(Index part) const {
    const Op& op = *this->op;
    Running<T> prefix = this->init;
    if (part > 0) prefix.add(fold_in_order(elements_as<T>(totals), 0, part, op), op);
    const Index first = part * part_length;
    const Index last = lesser(first + part_length, this->out.size());
    if constexpr (std::is_integral_v<T>) return scan_plainly(first, last, prefix);
    // The part's own total is kept apart, so that small floats are not lost in a large prefix.
    Running<T> own;
    Index next = first;
    for (; last - next >= run_length; next += run_length) scan_run<run_length>(next, prefix, own);
    for (; next < last; ++next) scan_run<1>(next, prefix, own);
  }

private:
  void scan_plainly(Index first, Index last, Running<T> total) const {
    const auto step = [&](Index i) {
      const Bits<T> before = total.value;
      total.add(this->values[i], *this->op);
      store(this->out[i], Kind == Scanning::inclusive ? *total.value : *before);
    };
    step(first);
    for (Index i = first + 1; i < last; ++i) step(i);
  }

  /// Runs do not wait for each other, which hides the operator's latency.
  static constexpr int run_length = 8;

  template <int Count> void scan_run(Index first, Running<T> base, Running<T>& own) const {
    const Op& op = *this->op;
    base.add(own, op);
    Running<T> within[Count + 1];
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      within[k + 1] = within[k];
      within[k + 1].add(this->values[first + k], op);
    }
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      Running<T> result = base;
      result.add(within[Kind == Scanning::inclusive ? k + 1 : k], op);
      store(this->out[first + k], *result.value);
    }
    own.add(within[Count], op);
  }
};

/// A group's scan of one tile. Subgroups take turns in it, and so do the lanes' runs in a subgroup.
template <Scanning Kind, class S, class Op, int ItemBytes> struct TileScan : Scan<Kind, S, Op> {
  using T = typename S::value_type;
  static constexpr int group_size = 256;
  static constexpr int run_length = fitting(wide_load_bytes, sizeof(T), 16);
  static constexpr int depth =
      fitting(ItemBytes, run_length * sizeof(T), ItemBytes / 4 / run_length);
  static constexpr Index tile = Index{group_size} * run_length * depth;

  /// `prefix_for(total)` gives what comes before the tile. All items call it together.
  template <class PrefixFor>
  void scan_tile(Item<1> item, Index first, const PrefixFor& prefix_for) const {
    const Subgroup sub = item.subgroup();
    const auto op = giving<T>(*this->op);
    const int mine = (sub.id() * sub.size() * depth + sub.lane()) * run_length;
    const auto size = static_cast<int>(lesser(tile, this->out.size() - first));
    Bits<T> held[depth][run_length];
    const auto each = [&](const auto& visit) {
#pragma unroll
      for (int step = 0; step < depth; ++step)
#pragma unroll
        for (int k = 0; k < run_length; ++k)
          visit(held[step][k], step * sub.size() * run_length + k);
    };

    // Past the end, the last value repeats, since there is no identity to pad with. A user's
    // operator may insist on true neighbours, so it never meets those copies.
    const int filled = commutes<Op, T> ? int{tile} : size;
    const Index start = first + mine;
    if (size == tile) {
      each([&](Bits<T>& cell, int offset) { cell = Bits<T>(this->values[start + offset]); });
    } else {
      const Bits<T> last(this->values[first + size - 1]);
      each([&](Bits<T>& cell, int offset) {
        cell = offset < size - mine ? Bits<T>(this->values[start + offset]) : last;
      });
    }

    Running<T> in_subgroup;
#pragma unroll
    for (int step = 0; step < depth; ++step)
      scan_runs(sub, held[step], in_subgroup,
                filled - (sub.id() * depth + step) * sub.size() * run_length);

    // An exclusive scan leaves no value in the subgroup's first cell.
    const Running<T> prefix = subgroup_prefix(item, *in_subgroup.value, filled, prefix_for);
    const auto result = [&](const Bits<T>& cell, int offset) {
      Running<T> total = prefix;
      total.add(Running<T>{cell, Kind == Scanning::inclusive || offset > 0 || sub.lane() > 0}, op);
      return *total.value;
    };
    if (size == tile)
      each([&](const Bits<T>& cell, int offset) {
        store(this->out[start + offset], result(cell, offset));
      });
    else
      each([&](const Bits<T>& cell, int offset) {
        if (offset < size - mine) store(this->out[start + offset], result(cell, offset));
      });
  }

private:
  template <class PrefixFor>
  Running<T> subgroup_prefix(Item<1> item, const T& own, int filled,
                             const PrefixFor& prefix_for) const {
    const Subgroup sub = item.subgroup();
    auto* totals = static_cast<Bits<T>*>(weft_local_memory(sub.count() * sizeof(T), alignof(T)));
    if (sub.lane() == 0) totals[sub.id()] = Bits<T>(own);
    item.barrier();
    Running<T> total;
    Running<T> earlier;
    for (int next = 0; next < sub.count(); ++next) {
      if (next == sub.id()) earlier = total;
      if (is_among(next * sub.size() * depth * run_length, filled))
        total.add(*totals[next], *this->op);
    }
    Running<T> prefix = prefix_for(*total.value);
    prefix.add(earlier, *this->op);
    return prefix;
  }

  static bool is_among(int place, int values) { return commutes<Op, T> || place < values; }

  /// Scans the lanes' runs as one stretch that follows `total`, and adds them to it. Only the first
  /// `filled` cells hold values.
  void scan_runs(Subgroup sub, Bits<T> (&run)[run_length], Running<T>& total, int filled) const {
    if (!is_among(0, filled)) return;
    const auto op = giving<T>(*this->op);
    const int first = sub.lane() * run_length;
    const bool takes_part = is_among(first, filled);
    Running<T> own = starting_at(*run[0]);
#pragma unroll
    for (int k = 1; k < run_length; ++k)
      if (is_among(first + k, filled)) own.add(*run[k], op);
    const T through = sub.inclusive_scan(
        *own.value, [&](const T& a, const T& b) { return takes_part ? op(a, b) : a; });
    Running<T> next = total;
    next.add(Running<T>{Bits<T>(sub.shuffle_up(through, 1)), sub.lane() > 0 && takes_part}, op);
    const int last_lane = is_among((sub.size() - 1) * run_length, filled)
                              ? sub.size() - 1
                              : (filled - 1) / run_length;
    total.add(sub.shuffle(through, last_lane), op);
#pragma unroll
    for (int k = 0; k < run_length; ++k) {
      const Bits<T> before = next.value;
      if (is_among(first + k, filled)) next.add(*run[k], op);
      run[k] = Kind == Scanning::inclusive ? next.value : before;
    }
  }
};

/// For GPUs: one group scans each part, given the totals of the parts before it. The order of
/// operations is fixed, and no group waits for another.
template <Scanning Kind, class S, class Op> struct GroupScan : TileScan<Kind, S, Op, 128> {
  using T = typename S::value_type;
  using Totals = GroupFold<S, Op>;
  using Tile = TileScan<Kind, S, Op, 128>;

  Index part_length;
  Array<T> totals;

  static Index part_length_for(Index length, const DeviceInfo& device) {
    return part_length_of(length, Index{16} * device.compute_units,
                          greater(Tile::tile, Totals::tile));
  }

  void run(const Stream& stream, std::string_view name) const {
    weft::launch(stream, Grid<1>{.groups = totals.size() + 1, .group_size = Tile::group_size},
                 *this, {.name = name, .resident_groups = 2});
  }

  void operator()(Item<1> item) const {
    const auto op = giving<T>(*this->op);
    const Index part = item.group_id();
    Running<T> prefix = this->init;
    if (part > 0)
      prefix.add(
          item.transform_reduce(part - 1, T(totals[0]), op, [&](Index j) { return totals[j + 1]; }),
          op);
    const Index last = lesser((part + 1) * part_length, this->out.size());
    Running<T> own;
    for (Index first = (part * part_length) & -Tile::tile; first < last; first += Tile::tile)
      this->scan_tile(item, first, [&](const T& total) {
        Running<T> before = prefix;
        before.add(own, op);
        own.add(total, op);
        item.barrier(); // The next tile writes the subgroups' totals again.
        return before;
      });
  }
};

/// For GPUs and small types: one pass, in which each group scans a tile. Tiles are as large as the
/// registers allow, since the memory is idle while a group waits for earlier ones.
template <Scanning Kind, class S, class Op> struct ChainedScan : TileScan<Kind, S, Op, 256> {
  using T = typename S::value_type;

  TileTree<T> chain;

  void operator()(Item<1> item) const {
    const Index number = chain.take_tile(item);
    this->scan_tile(item, number * this->tile, [&](const T& total) {
      return chain.prefix(item, number, this->init, total, *this->op);
    });
  }
};

} // namespace weft::detail
