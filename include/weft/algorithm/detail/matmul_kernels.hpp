/// The kernels of a matrix product. A `T` of zero bytes is taken as zero, to pad the edges.
#pragma once

#include <weft/algorithm/detail/arithmetic.hpp>
#include <weft/for_each.hpp>
#include <weft/launch.hpp>

namespace weft::detail {

/// A stack of products.
template <class T, class Out = T> struct Product {
  Array<const T, 3> a;
  Array<const T, 3> b;
  Array<Out, 3> c{};

  Shape<3> blocks_of(Index height, Index width) const {
    return {c.shape(0), ceil_div(c.shape(1), height), ceil_div(c.shape(2), width)};
  }
};

/// For GPUs: a group makes a square of `c`, and each item `Squares` by `Squares` small squares of
/// that in registers. While one slab of `a` and `b` is multiplied from local memory, the next is on
/// its way there.
template <class T, int Squares> struct GroupProduct : Product<T> {
  static constexpr int group_size = 256;
  static constexpr int run = sizeof(T) <= 8 ? 4 : 2; ///< The side of an item's squares.
  static constexpr int owned = Squares * run;
  static constexpr int side = 16 * owned;
  static constexpr int slab = sizeof(T) <= 4 || Squares == 1 ? 16 : 8;
  static constexpr int runs_loaded = side * slab / (group_size * run);

  void run_on(const Stream& stream) const {
    weft::launch(stream, Grid<3>{this->blocks_of(side, side), {1, 1, group_size}}, *this,
                 {.name = "matmul", .resident_groups = (sizeof(T) <= 4 ? 4 : 2) / Squares});
  }

  void operator()(Item<3> item) const {
    const auto me = static_cast<int>(item.local_id());
    const Index matrix = item.group_id(0);
    const Index top = item.group_id(1) * side;
    const Index left = item.group_id(2) * side;
    // 32 neighbours cover 4 by 8 squares, so that they share most of what they read.
    const int row = (me / 64 * 4 + me / 8 % 4) * run;
    const int column = (me / 32 % 2 * 8 + me % 8) * run;
    const bool interior = top + side <= this->c.shape(1) && left + side <= this->c.shape(2);
    const Index inner = this->a.shape(2);

    Slab* slabs = item.local<Slab, 2>();
    Loaded loaded;
    const auto load = [&](Index first) {
      if (interior && first + slab <= inner)
        load_slab<true>(me, matrix, top, left, first, loaded);
      else
        load_slab<false>(me, matrix, top, left, first, loaded);
    };
    Totals totals = {};
    load(0);
    for (Index first = 0; first < inner; first += slab) {
      Slab& current = slabs[first / slab & 1];
      share_slab(me, loaded, current);
      item.barrier();
      if (first + slab < inner) load(first + slab);
      multiply_slab(current, row, column, totals);
    }
    if (interior)
      write<true>(totals, matrix, top + row, left + column);
    else
      write<false>(totals, matrix, top + row, left + column);
  }

private:
  using Totals = Bits<T>[owned][owned];

  struct alignas(T) alignas(wide_load_bytes) Slab {
    Bits<T> a[slab][side + run]; ///< Transposed. The padding spreads a column over the banks.
    Bits<T> b[slab][side];
  };

  struct Loaded {
    Bits<T> a[runs_loaded][run];
    Bits<T> b[runs_loaded][run];
  };

  /// Calls `visit(n, k, row, column)` for this item's elements of a block that is `Width` wide.
  template <int Width, class Visit> static void each_loaded(int me, const Visit& visit) {
#pragma unroll
    for (int n = 0; n < runs_loaded; ++n)
#pragma unroll
      for (int k = 0; k < run; ++k)
        visit(n, k, me / (Width / run) + n * (group_size * run / Width),
              me % (Width / run) * run + k);
  }

  template <bool Whole>
  static Bits<T> element(const Array<const T, 3>& stack, Index matrix, Index i, Index j) {
    return Whole || (i < stack.shape(1) && j < stack.shape(2)) ? Bits<T>(stack(matrix, i, j))
                                                               : Bits<T>{};
  }

  template <bool Whole>
  void load_slab(int me, Index matrix, Index top, Index left, Index first, Loaded& loaded) const {
    each_loaded<slab>(me, [&](int n, int k, int i, int j) {
      loaded.a[n][k] = element<Whole>(this->a, matrix, top + i, (first & -slab) + j);
    });
    each_loaded<side>(me, [&](int n, int k, int i, int j) {
      loaded.b[n][k] = element<Whole>(this->b, matrix, first + i, left + j);
    });
  }

  static void share_slab(int me, const Loaded& loaded, Slab& to) {
    each_loaded<slab>(me, [&](int n, int k, int i, int j) { to.a[j][i] = loaded.a[n][k]; });
    each_loaded<side>(me, [&](int n, int k, int i, int j) { to.b[i][j] = loaded.b[n][k]; });
  }

  /// An item's second square on each axis is half the group's side from its first.
  static constexpr int spread(int k) { return k / run * (side / 2) + k % run; }

  static void multiply_slab(const Slab& from, int row, int column, Totals& totals) {
#pragma unroll
    for (int k = 0; k < slab; ++k) {
      Bits<T> down[owned];
      Bits<T> across[owned];
#pragma unroll
      for (int i = 0; i < owned; ++i) {
        down[i] = from.a[k][row + spread(i)];
        across[i] = from.b[k][column + spread(i)];
      }
#pragma unroll
      for (int i = 0; i < owned; ++i)
#pragma unroll
        for (int j = 0; j < owned; ++j) *totals[i][j] += *down[i] * *across[j];
    }
  }

  template <bool Whole>
  void write(const Totals& totals, Index matrix, Index top, Index left) const {
#pragma unroll
    for (int i = 0; i < owned; ++i)
#pragma unroll
      for (int j = 0; j < owned; ++j)
        if (Whole || (top + spread(i) < this->c.shape(1) && left + spread(j) < this->c.shape(2)))
          store(this->c(matrix, top + spread(i), left + spread(j)), *totals[i][j]);
  }
};

/// For GPUs, where `c` is too small for tiles: many items share each element's sum. They lie along
/// whichever way is contiguous in the larger factor. If that leaves few groups, each sums only a
/// part, and a second kernel adds the parts.
template <class T> struct ThinProduct : Product<T> {
  static constexpr int group_size = 256;

  Array<T, 2> parts{}; ///< A row for each part of the sums, if there are several.
  Index part_length = 0;
  bool walks_sums = false; ///< Neighbouring items share a sum.

  void run_on(const Stream& stream) {
    const auto& [a, b, c] = static_cast<Product<T>&>(*this);
    const Index inner = a.shape(2);
    walks_sums = c.shape(1) >= c.shape(2) ? a.stride(2) == 1 : b.stride(1) == 1;
    const Index groups = ceil_div(c.size(), group_size / sharers());
    const Index wanted = Index{8} * stream.device().info().compute_units;
    part_length = greater(ceil_div(inner, ceil_div(wanted, groups)), Index{group_size});
    const Index count = ceil_div(inner, part_length);
    if (count > 1) parts = Array<T, 2>::uninitialized({count, c.size()}, stream.device());
    weft::launch(stream, Grid<2>{{count, groups}, {1, group_size}}, *this, {.name = "matmul"});
    if (count == 1) return;
    const auto add_parts = [*this](Index number) {
      Bits<T> total{};
      for (Index part = 0; part < parts.shape(0); ++part) *total += parts(part, number);
      store(result(number), *total);
    };
    weft::for_each(stream, c.size(), add_parts, {.name = "matmul"});
  }

  void operator()(Item<2> item) const {
    const auto me = static_cast<int>(item.local_id());
    const int sums = group_size / sharers();
    const int share = walks_sums ? me % sharers() : me / sums;
    const Index number = item.group_id(1) * sums + (walks_sums ? me / sharers() : me % sums);
    const Index first = item.group_id(0) * part_length;
    const Index length = lesser(part_length, this->a.shape(2) - first);
    const auto [matrix, i, j] = place_of(lesser(number, this->c.size() - 1));
    Bits<T> total{};
#pragma unroll 8
    for (Index k = share; k < length; k += sharers())
      *total += this->a(matrix, i, first + k) * this->b(matrix, first + k, j);

    Bits<T>* own = item.local<Bits<T>, group_size>() + me;
    *own = total;
    item.barrier();
    if (share != 0 || number >= this->c.size()) return;
    for (Index other = 1; other < sharers(); ++other)
      *total += *own[other * (walks_sums ? 1 : sums)];
    store(item.group_count(0) == 1 ? result(number) : parts(item.group_id(0), number), *total);
  }

private:
  struct Place {
    Index matrix, row, column;
  };

  int sharers() const { return walks_sums ? 32 : 4; }

  Place place_of(Index number) const {
    const Index row = number / this->c.shape(2);
    return {row / this->c.shape(1), row % this->c.shape(1), number % this->c.shape(2)};
  }

  T& result(Index number) const {
    const auto [matrix, i, j] = place_of(number);
    return this->c(matrix, i, j);
  }
};

/// For CPUs: a thread makes a block of `c`. It packs a slab of `b` so that it stays in cache, and
/// keeps a few rows of a narrow panel in vector registers.
template <class T> struct ThreadProduct : Product<T> {
  static constexpr int rows = 6;
  static constexpr int panel = fitting(64, sizeof(T), 16);
  static constexpr Index height = Index{32} * rows;
  static constexpr Index width = Index{8} * panel;
  /// It is also compiled ahead of time for GPUs, and AMD's give an item less than 128 KiB.
  static constexpr Index slab = 240;

  void run_on(const Stream& stream) const {
    weft::for_each(stream, this->blocks_of(height, width), *this, {.name = "matmul"});
  }

  void operator()(Index matrix, Index block_row, Index block_column) const {
    const Index bottom = lesser((block_row + 1) * height, this->c.shape(1));
    const Index left = block_column * width;
    const Index panels = ceil_div(lesser(width, this->c.shape(2) - left), panel);
    alignas(64) Panel packed[width / panel];
    for (Index first = 0; first < this->a.shape(2); first += slab) {
      const Index count = lesser(slab, this->a.shape(2) - first);
      for (Index k = 0; k < count; ++k)
        for (Index p = 0; p < panels; ++p)
          pack_row(matrix, first + k, left + p * panel, packed[p][k]);
      for (Index top = block_row * height; top < bottom; top += rows)
        for (Index p = 0; p < panels; ++p)
          multiply_panel(packed[p], matrix, top, left + p * panel, first, count);
    }
  }

private:
  using Panel = Bits<T>[slab][panel];

  void pack_row(Index matrix, Index k, Index left, Bits<T> (&row)[panel]) const {
    for (int j = 0; weft_independent(j < panel); ++j)
      row[j] = left + j < this->b.shape(2) ? Bits<T>(this->b(matrix, k, left + j)) : Bits<T>{};
  }

  void multiply_panel(const Panel& packed, Index matrix, Index top, Index left, Index first,
                      Index count) const {
    const Index last_row = this->c.shape(1) - 1;
    Bits<T> totals[rows][panel] = {};
    for (Index k = 0; k < count; ++k)
#pragma unroll
      for (int i = 0; i < rows; ++i) {
        const T factor = this->a(matrix, lesser(top + i, last_row), first + k);
#pragma unroll
        for (int j = 0; j < panel; ++j) *totals[i][j] += factor * *packed[k][j];
      }
    const Index columns = lesser(Index{panel}, this->c.shape(2) - left);
    for (Index i = 0; i < rows && top + i <= last_row; ++i)
      for (Index j = 0; j < columns; ++j) {
        T& cell = this->c(matrix, top + i, left + j);
        store(cell, first == 0 ? *totals[i][j] : static_cast<T>(cell + *totals[i][j]));
      }
  }
};

} // namespace weft::detail
