/// How a group moves one tile of a radix sort's pass.
#pragma once

#include <weft/algorithm/detail/entries.hpp>
#include <weft/algorithm/detail/radix_key.hpp>
#include <weft/kernel/atomic.hpp>
#include <weft/kernel/item.hpp>

namespace weft::detail {

/// The tile is sorted by digit in local memory, so that the writes of each digit are contiguous.
template <class E, class Order> struct RadixTile {
  using K = typename E::Key;
  using V = typename E::Value;
  /// Larger values fill whole sectors by themselves, and go straight to their places.
  static constexpr bool stages_values = E::has_values && sizeof(V) <= 8;
  static constexpr int widest = sizeof(K) == 8 || (stages_values && sizeof(V) > 4) ? 8 : 4;
  static constexpr int group_size = 384;
  static constexpr int depth = 80 / widest;
  static constexpr int tile = group_size * depth;
  static constexpr int resident_groups = widest == 8 && !E::has_values ? 3 : 2;

  /// A sort that could not give each multiprocessor a tile has small ones, in groups of this size.
  /// A kernel is compiled for its group size, so that one also has far less code.
  static constexpr int small_group_size = radix;
  static constexpr int depth_in(Index items) {
    return items == small_group_size ? depth / 2 : depth;
  }
  static constexpr int tile_in(Index items) { return static_cast<int>(items) * depth_in(items); }

  E from;
  E to;
  int pass;

  /// The first `radix` items each stand for a digit. They call `announce(count)` as soon as they
  /// know how many keys have it, and later `find_start(count)` for the place in `to` of the first.
  template <class Offset, class Announce, class FindStart>
  void move_tile(Item<1> item, Index first, const Announce& announce,
                 const FindStart& find_start) const {
    const Subgroup sub = item.subgroup();
    const auto me = static_cast<int>(item.local_id());
    const auto items = static_cast<int>(item.group_size());
    const int held = depth_in(items);
    const auto size = static_cast<int>(lesser(Index{tile_in(items)}, from.size() - first));
    // Calls `visit(k, place_of(k), inside)` for each of an item's keys. A whole tile needs no test.
    const auto each = [&](const auto& place_of, const auto& visit) {
      if (size == tile && items == group_size) {
#pragma unroll
        for (int k = 0; k < held; ++k) visit(k, place_of(k), true);
      } else {
#pragma unroll
        for (int k = 0; k < held; ++k) visit(k, place_of(k), place_of(k) < size);
      }
    };
    // A subgroup has a stretch of the tile, and its lanes take turns in it.
    const auto source_of = [&](int k) { return (sub.id() * held + k) * sub.size() + sub.lane(); };
    auto* counters = static_cast<int (*)[radix]>(
        weft_local_memory(sub.count() * sizeof(int[radix]), wide_load_bytes));
    auto* shifts = item.local<Offset, radix>();
    void* stage = weft_local_memory(tile_in(items) * widest, wide_load_bytes);

    // Padding ranks last, so it is never written and displaces nothing.
    K keys[depth];
    const K* in = from.keys.data() + first * from.keys.stride(0);
    each(source_of, [&](int k, int source, bool inside) {
      keys[k] = inside ? in[source * from.keys.stride(0)] : Order::last_key;
    });
    int* own = counters[sub.id()];
    for (int digit = 0; digit < radix; digit += sub.size()) own[digit + sub.lane()] = 0;
    sub.barrier();
#pragma unroll
    for (int k = 0; k < held; ++k) atomic_add(own[Order::digit(keys[k], pass)], 1);
    item.barrier();

    int count = 0;
    if (me < radix) {
      for (int row = 0; row < sub.count(); ++row) count += counters[row][me];
      announce(count);
    }
    const int start = item.group_exclusive_scan(count, 0, std::plus<>{});
    if (me < radix)
      for (int row = 0, next = start; row < sub.count(); ++row)
        next += std::exchange(counters[row][me], next);
    item.barrier();

    int ranks[depth];
#pragma unroll
    for (int k = 0; k < held; ++k) {
      const int digit = Order::digit(keys[k], pass);
      ranks[k] = sub.size() <= 32 ? rank_of<std::uint32_t>(sub, digit, own)
                                  : rank_of<std::uint64_t>(sub, digit, own);
      static_cast<Bits<K>*>(stage)[ranks[k]] = Bits<K>(keys[k]);
    }
    Bits<V> values[stages_values ? depth : 1];
    if constexpr (stages_values)
      each(source_of, [&](int k, int source, bool inside) {
        values[k] = inside ? Bits<V>(from.values[first + source]) : Bits<V>{};
      });
    if (me < radix) shifts[me] = find_start(count) - start;
    item.barrier();

    const auto rank_at = [&](int k) { return k * items + me; };
    Offset places[depth];
    each(rank_at, [&](int k, int rank, bool inside) {
      const K key = *static_cast<Bits<K>*>(stage)[rank];
      places[k] = shifts[Order::digit(key, pass)] + rank;
      if (inside) to.keys[places[k]] = key;
    });

    if constexpr (stages_values) {
      item.barrier();
#pragma unroll
      for (int k = 0; k < held; ++k) static_cast<Bits<V>*>(stage)[ranks[k]] = values[k];
      item.barrier();
      each(rank_at, [&](int k, int rank, bool inside) {
        if (inside) store(to.values[places[k]], *static_cast<Bits<V>*>(stage)[rank]);
      });
    } else if constexpr (E::has_values) {
      each(source_of, [&](int k, int source, bool inside) {
        if (inside)
          to.take_value(shifts[Order::digit(keys[k], pass)] + ranks[k], from, first + source);
      });
    }
  }

private:
  /// Hands out the next places of each lane's digit, in lane order. `Mask` has a bit for each lane.
  template <class Mask> static int rank_of(Subgroup sub, int digit, int* next) {
    const auto peers = static_cast<Mask>(sub.match<radix_bits>(digit));
    const int below = std::popcount(static_cast<Mask>(peers & ((Mask{1} << sub.lane()) - 1)));
    const int rank = next[digit] + below;
    sub.barrier();
    if (peers >> sub.lane() == 1) next[digit] = rank + 1;
    sub.barrier();
    return rank;
  }
};

} // namespace weft::detail
