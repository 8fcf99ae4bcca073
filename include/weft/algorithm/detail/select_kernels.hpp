/// The kernels that keep some of a sequence's values. `Keep` is called as `keep(value)`. If it
/// `sees_previous`, the call is `keep(previous, value)`, and the first value is always kept.
///
/// Given no `out`, a kernel writes each part's count to `starts`. Once those have been scanned, it
/// copies, and keeps inside each part's room even if `keep` has changed its mind.
#pragma once

#include <weft/algorithm/detail/tile_tree.hpp>
#include <weft/for_each.hpp>
#include <weft/launch.hpp>

namespace weft::detail {

template <class S, class Keep> struct Selection {
  using T = typename S::value_type;

  S values;
  Index length;
  Keep keep;
  Array<Index> starts{};
  Array<T> out{};
};

/// For CPUs: a thread for each part.
template <class S, class Keep> struct ThreadSelect : Selection<S, Keep> {
  static constexpr Index part_length = 8192;

  void run(const Stream& stream, std::string_view name) const {
    weft::for_each(stream, ceil_div(this->length, part_length), *this, {.name = name});
  }

  void operator()(Index part) const {
    const Index first = part * part_length;
    const Index last = lesser(first + part_length, this->length);
    if (this->out.empty()) {
      int count = keeps(first);
      for (Index i = after(first); i < last; ++i) count += keeps(i);
      this->starts[part] = count;
      return;
    }
    // Every value is written, and those that are not kept are written over: there is no branch.
    const Index end = this->starts[part + 1];
    Index next = this->starts[part];
    const auto copy = [&](Index i) {
      store(this->out.data()[next], this->values[i]);
      next += keeps(i);
    };
    if (next < end) copy(first);
    for (Index i = after(first); i < last && next < end; ++i) copy(i);
  }

private:
  bool keeps(Index i) const {
    if constexpr (Keep::sees_previous)
      return i <= 0 || this->keep(this->values[i - 1], this->values[i]);
    else
      return this->keep(this->values[i]);
  }

  /// Shows the compiler that a loop from here never meets the first value, which may be special.
  static Index after(Index first) { return greater(first, 0) + 1; }
};

/// For GPUs: a group for each tile. With a `chain` it needs only one pass, and writes the count of
/// all that it kept to `starts[0]`.
template <class S, class Keep> struct GroupSelect : Selection<S, Keep> {
  using T = typename S::value_type;
  static constexpr int group_size = 256;
  static constexpr int depth = fitting(128, sizeof(T), 32);
  static constexpr Index part_length = Index{group_size} * depth;

  TileTree<Index> chain{};

  void run(const Stream& stream, std::string_view name) const {
    const Grid<1> grid{.groups = ceil_div(this->length, part_length), .group_size = group_size};
    // Others must keep the memory busy while one group waits for earlier ones.
    weft::launch(stream, grid, *this, {.name = name, .resident_groups = 4});
  }

  void operator()(Item<1> item) const {
    const Subgroup sub = item.subgroup();
    const Index tile = chain.empty() ? item.group_id() : chain.take_tile(item);
    const Index mine = tile * part_length + Index{sub.id()} * sub.size() * depth + sub.lane();
    Bits<T> held[depth];
    const std::uint32_t kept = this->length - tile * part_length >= part_length
                                   ? read<true>(sub, mine, held)
                                   : read<false>(sub, mine, held);

    int* counts = static_cast<int*>(weft_local_memory(sub.count() * sizeof(int), alignof(int)));
    const int in_subgroup = sub.reduce(std::popcount(kept), std::plus<>{});
    if (sub.lane() == 0) counts[sub.id()] = in_subgroup;
    item.barrier();
    int total = 0;
    int place = 0;
    for (int next = 0; next < sub.count(); ++next) {
      place += next < sub.id() ? counts[next] : 0;
      total += counts[next];
    }

    const Range room = room_for(item, tile, total);
    if (room.end - room.begin < total) return;
    T* out = this->out.data() + room.begin;
    const std::uint64_t lower_lanes = (std::uint64_t{1} << sub.lane()) - 1;
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      const bool keeps = (kept >> step & 1) != 0;
      const std::uint64_t votes = sub.ballot(keeps);
      if (keeps) store(out[place + std::popcount(votes & lower_lanes)], *held[step]);
      place += std::popcount(votes);
    }
  }

private:
  /// Returns a bit for each value that is kept.
  template <bool Whole>
  std::uint32_t read(Subgroup sub, Index first, Bits<T> (&held)[depth]) const {
    const auto value_at = [&](Index i) {
      return Bits<T>(this->values[Whole ? i : lesser(i, this->length - 1)]);
    };
#pragma unroll
    for (int step = 0; step < depth; ++step) held[step] = value_at(first + step * sub.size());
    // The lane below holds each previous value. For lane 0, the last lane does, from a step before.
    Bits<T> earlier = held[0];
    if constexpr (Keep::sees_previous) earlier = value_at(greater(first - sub.lane() - 1, 0));
    std::uint32_t kept = 0;
#pragma unroll
    for (int step = 0; step < depth; ++step) {
      const Index i = first + step * sub.size();
      bool keeps = Whole || i < this->length;
      if constexpr (Keep::sees_previous) {
        const Bits<T> previous = sub.shuffle(sub.lane() == sub.size() - 1 ? earlier : held[step],
                                             (sub.lane() + sub.size() - 1) % sub.size());
        earlier = held[step];
        keeps = keeps && ((step == 0 && i == 0) || this->keep(*previous, *held[step]));
      } else {
        keeps = keeps && this->keep(*held[step]);
      }
      kept |= std::uint32_t{keeps} << step;
    }
    return kept;
  }

  Range room_for(Item<1> item, Index tile, Index total) const {
    if (!chain.empty()) {
      const Index start = *chain.prefix(item, tile, {}, total, std::plus<>{}).value;
      if (item.local_id() == 0 && tile == item.group_count() - 1) this->starts[0] = start + total;
      return {start, start + total};
    }
    if (!this->out.empty()) return {this->starts[tile], this->starts[tile + 1]};
    if (item.local_id() == 0) this->starts[tile] = total;
    return {0, 0};
  }
};

} // namespace weft::detail
