/// Radix sorts for GPUs, least significant digit first.
#pragma once

#include <weft/algorithm/detail/radix_tile.hpp>
#include <weft/algorithm/detail/visit_range.hpp>
#include <weft/algorithm/scan.hpp>

namespace weft::detail {

/// Each group counts the digits of `Passes` passes in its part, and calls `report(cell, count)` for
/// each of the `Passes * radix` cells.
template <class Order, int Passes, class K, class Report>
void count_digits(Item<1> item, const Array<K>& keys, Index part_length, int first_pass,
                  const Report& report) {
  auto* counts = item.local<std::uint32_t, Passes * radix>();
  item.for_each(Passes * radix, [&](Index cell) { counts[cell] = 0; });
  item.barrier();
  const auto values = detail::elements_as<K>(keys);
  RangeVisit<decltype(values), radix>::visit(item, values, keys.size(), part_length, [&](K key) {
#pragma unroll
    for (int pass = 0; pass < Passes; ++pass)
      atomic_add(counts[pass * radix + Order::digit(key, first_pass + pass)], 1);
  });
  item.barrier();
  item.for_each(Passes * radix, [&](Index cell) { report(cell, counts[cell]); });
}

/// `count_digits` needs parts that are a multiple of this.
inline constexpr Index digit_count_grain = Index{16} * radix;

/// One sweep over the keys for each digit, after Adinets and Merrill's Onesweep. Each tile learns
/// where its digits start by looking back at earlier tiles, so groups must make progress.
template <class E, class Order> struct ChainedRadixPass : RadixTile<E, Order> {
  using Tile = RadixTile<E, Order>;
  static constexpr int count_bits = 30;
  static constexpr Index longest = (Index{1} << count_bits) - Tile::tile;

  /// A row of tickets, a row of digit counts for each pass, and a row of links for each tile.
  Array<std::uint32_t, 2> table;

  void operator()(Item<1> item) const {
    const Index number = take_ticket(item, table(0, this->pass));
    const Index digit = item.local_id();
    std::uint32_t* links = table.data() + (1 + Order::passes) * radix + digit;
    std::uint32_t lower = 0;
    if (number == 0)
      lower = item.group_exclusive_scan(digit < radix ? table(1 + this->pass, digit) : 0U, 0U,
                                        std::plus<>{});
    const auto announce = [&](std::uint32_t count) {
      if (number > 0) atomic_store(links[number * radix], link(own_count, count));
    };
    const auto find_start = [&](std::uint32_t count) {
      const std::uint32_t start = number == 0 ? lower : look_back(links + (number - 1) * radix);
      atomic_store(links[number * radix], link(whole_prefix, start + count));
      return static_cast<int>(start);
    };
    this->template move_tile<int>(item, number * Tile::tile_in(item.group_size()), announce,
                                  find_start);
  }

private:
  /// The codes move on with each pass, so that what one leaves means `absent` to the next.
  enum State : std::uint32_t { absent, own_count, whole_prefix };

  std::uint32_t link(State state, std::uint32_t count) const {
    return (state + 2 * this->pass) << count_bits | count;
  }

  std::uint32_t look_back(const std::uint32_t* nearest) const {
    std::uint32_t total = 0;
    for (;;) {
      const std::uint32_t seen = atomic_load(*nearest) - link(absent, 0);
      if (seen >> count_bits == absent) continue;
      total += seen & ((1U << count_bits) - 1);
      if (seen >> count_bits == whole_prefix) return total;
      nearest -= radix;
    }
  }
};

template <class Order, class E>
void radix_sort_chained(const char* operation, const Stream& stream, const E& entries) {
  using Pass = ChainedRadixPass<E, Order>;
  const bool is_small = entries.size() < Index{Pass::tile} * stream.device().info().compute_units;
  const Index tiles =
      ceil_div(entries.size(), Pass::tile_in(is_small ? Pass::small_group_size : Pass::group_size));
  const auto table =
      Array<std::uint32_t, 2>::uninitialized(stream, {1 + Order::passes + tiles, radix});
  Pass job{{entries, entries.spare(stream), 0}, table};
  weft::fill(stream, table, 0);

  const Index part_length = part_length_of(
      entries.size(), Index{8} * stream.device().info().compute_units, digit_count_grain);
  const auto count = [keys = entries.keys, part_length, table](Item<1> item) {
    count_digits<Order, Order::passes>(item, keys, part_length, 0,
                                       [&](Index cell, std::uint32_t n) {
                                         if (n != 0) atomic_add(table.data()[radix + cell], n);
                                       });
  };
  weft::launch(stream, Grid<1>{ceil_div(entries.size(), part_length), radix}, count,
               {.name = operation});
  for (; job.pass < Order::passes; ++job.pass) {
    // Each size is a constant where it is used, so that `weft precompile` finds it.
    const LaunchOptions options{.name = operation, .resident_groups = Pass::resident_groups};
    if (is_small)
      weft::launch(stream, Grid<1>{tiles, Pass::small_group_size}, job, options);
    else
      weft::launch(stream, Grid<1>{tiles, Pass::group_size}, job, options);
    std::swap(job.from, job.to);
  }
  if (Order::passes % 2 == 1) entries.copy_from(stream, job.from);
}

/// Each pass counts the digits in each part, scans the counts, and has a group move each part. It
/// takes any length, and no group waits for another.
template <class Order, class E>
void radix_sort_in_parts(const char* operation, const Stream& stream, const E& entries) {
  using Tile = RadixTile<E, Order>;
  // A whole number of both kernels' tiles, and long enough to keep the counts small beside the
  // data.
  constexpr Index grain = Index{Tile::tile} / (Tile::tile & -Tile::tile) * digit_count_grain;
  static_assert(grain % Tile::tile == 0);
  const Index most_parts =
      clamped(entries.size() * E::bytes >> 16, 1, Index{16} * stream.device().info().compute_units);
  const Index part_length = part_length_of(entries.size(), most_parts, grain);
  const Index parts = ceil_div(entries.size(), part_length);
  const auto starts = Array<Index>::uninitialized(stream, radix * parts);

  Tile job{entries, entries.spare(stream), 0};
  for (; job.pass < Order::passes; ++job.pass) {
    const auto count = [job, part_length, starts](Item<1> item) {
      count_digits<Order, 1>(item, job.from.keys, part_length, job.pass, [&](Index digit, Index n) {
        starts[digit * item.group_count() + item.group_id()] = n;
      });
    };
    const auto move = [job, part_length, starts](Item<1> item) {
      const Index part = item.group_id();
      Index next = starts[item.local_id() % radix * item.group_count() + part];
      const Index last = lesser((part + 1) * part_length, job.from.size());
      for (Index first = part * part_length; first < last; first += Tile::tile) {
        job.template move_tile<Index>(
            item, first, [](int) {}, [&](int n) { return std::exchange(next, next + n); });
        item.barrier();
      }
    };
    weft::launch(stream, Grid<1>{parts, radix}, count, {.name = operation});
    weft::exclusive_scan(stream, starts, starts, 0);
    weft::launch(stream, Grid<1>{parts, Tile::group_size}, move,
                 {.name = operation, .resident_groups = 2});
    std::swap(job.from, job.to);
  }
  if (Order::passes % 2 == 1) entries.copy_from(stream, job.from);
}

template <class Order, class E>
void radix_sort_on_groups(const char* operation, const Stream& stream, const E& entries) {
  using Chained = ChainedRadixPass<E, Order>;
  // The links of smaller entries would take more than a twentieth of their room.
  if constexpr (Chained::tile * E::bytes >= 21 * sizeof(std::uint32_t[radix]))
    if (stream.device().info().groups_make_progress && entries.size() <= Chained::longest)
      return radix_sort_chained<Order>(operation, stream, entries);
  radix_sort_in_parts<Order>(operation, stream, entries);
}

} // namespace weft::detail
