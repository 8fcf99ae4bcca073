/// The kernels of a product. Every group has about the same work, however uneven the rows are.
#pragma once

#include "sparse/pattern.hpp"
#include "sparse/sweep.hpp"

#include <weft/kernel/read_once.hpp>

#include <bit>

namespace weft::sparse::detail {

template <class T> struct Entries {
  Array<const std::int32_t> columns;
  Array<const T> values;
  Array<const T> x;

  T term(Index entry) const { return values[entry] * x[columns[entry]]; }
  /// For a GPU, whose cache would otherwise lose `x` to the matrix.
  T streamed_term(Index entry) const {
    return read_once(values[entry]) * x[read_once(columns[entry])];
  }
};

template <class T> struct PieceKernel {
  Array<const std::int32_t> stopped;
  Array<const Piece> pieces;
  Entries<T> entries;
  Array<T> sums;

  void operator()(Item<1> item) const {
    if (stopped[0] != 0) return;
    const Piece piece = pieces[item.group_id()];
    const auto [sum] = Part{item, piece.first, piece.last}.sum([&](Index entry) {
      return std::array{item.group_size() == 1 ? entries.term(entry)
                                               : entries.streamed_term(entry)};
    });
    if (item.local_id() == 0) sums[item.group_id()] = sum;
  }
};

/// What becomes of a row's sum.
enum class Ending : std::int32_t { store, add, subtract, store_and_dot };

template <class T> struct TileKernel {
  Array<const std::int32_t> stopped;
  Array<const Tile> tiles;
  Array<const std::int32_t> offsets;
  Entries<T> entries;
  Array<const T> piece_sums;
  Constant<Ending> ending;
  Array<T> y;
  Array<const T> other;
  Array<T> dots;

  void operator()(Item<1> item) const {
    const Tile tile = tiles[item.group_id()];
    const Tile next = tiles[item.group_id() + 1];
    if (stopped[0] != 0) return;
    const T dot = item.group_size() == 1 ? alone(tile, next) : together(item, tile, next);
    if (ending == Ending::store_and_dot && item.local_id() == 0) dots[item.group_id()] = dot;
  }

private:
  /// A row that is longer than this is added up by a subgroup.
  static constexpr int longest_for_an_item = 48;

  /// Returns the row's share of the dot product.
  T finish(Index row, T sum) const {
    if (ending == Ending::add) sum = other[row] + sum;
    if (ending == Ending::subtract) sum = other[row] - sum;
    y[row] = sum;
    return ending == Ending::store_and_dot ? sum * other[row] : 0;
  }

  T alone(Tile tile, Tile next) const {
    if (next.piece != tile.piece) {
      T sum = 0;
      for (Index piece = tile.piece; piece < next.piece; ++piece) sum += piece_sums[piece];
      return finish(tile.row, sum);
    }
    T dot = 0;
    Index entry = tile.entry;
    for (Index row = tile.row; row < next.row; ++row) {
      const Index last = offsets[row + 1];
      T even = 0;
      T odd = 0;
      for (; entry + 1 < last; entry += 2) {
        even += entries.term(entry);
        odd += entries.term(entry + 1);
      }
      if (entry < last) even += entries.term(entry++);
      dot += finish(row, even + odd);
    }
    return dot;
  }

  /// The items multiply neighbouring entries, and then each adds up a row.
  T together(Item<1> item, Tile tile, Tile next) const {
    T* terms = item.local<T, tile_entries>();
    const auto me = static_cast<int>(item.local_id());
    const int row = std::min(tile.row + me, next.row);
    const bool has_row = row < next.row;
    int first = offsets[row] - tile.entry;
    int last = offsets[has_row ? row + 1 : row] - tile.entry;

    if (next.piece != tile.piece) {
      T sum = 0;
      for (int piece = tile.piece + me; piece < next.piece; piece += wide_group)
        sum += piece_sums[piece];
      terms[me] = sum;
      first = 0;
      last = has_row ? wide_group : 0;
    } else if (next.entry != tile.entry) {
      // Items past the end repeat the last entry, so that no branch keeps the loads apart.
#pragma unroll
      for (int round = 0; round < tile_entries / wide_group; ++round) {
        const int place = round * wide_group + me;
        terms[place] = entries.streamed_term(std::min(tile.entry + place, next.entry - 1));
      }
    }
    item.barrier();

    const T sum = add_up(item.subgroup(), terms, first, last);
    const T dot = has_row ? finish(row, sum) : 0;
    return ending == Ending::store_and_dot ? item.group_reduce(dot, std::plus<>{}) : 0;
  }

  static T add_up(Subgroup sub, const T* terms, int first, int last) {
    const bool is_long = sub.size() > 1 && last - first > longest_for_an_item;
    T sum = 0;
    if (!is_long)
      for (int place = first; place < last; ++place) sum += terms[place];
    if (sub.size() == 1) return sum;
    for (std::uint64_t waiting = sub.ballot(is_long); waiting != 0; waiting &= waiting - 1) {
      const int owner = std::countr_zero(waiting);
      const int end = sub.shuffle(last, owner);
      T share = 0;
      for (int place = sub.shuffle(first, owner) + sub.lane(); place < end; place += sub.size())
        share += terms[place];
      const T total = sub.reduce(share, std::plus<>{});
      if (sub.lane() == owner) sum = total;
    }
    return sum;
  }
};

} // namespace weft::sparse::detail
