/// The product of matrices of half precision, with matrix instructions.
#pragma once

#include <weft/algorithm/detail/matmul_kernels.hpp>
#include <weft/kernel/fragment.hpp>

namespace weft::detail {

/// A group makes a block of `c`, and each of its subgroups a square of 4 by 4 fragments. While one
/// slab of `a` and `b` is multiplied from local memory, the next is on its way there.
template <class T, class Out, int Width, int Slab> struct FragmentProduct : Product<T, Out> {
  static constexpr int height = 128;
  static constexpr int square = 4 * fragment_size;
  static constexpr int subgroups = height / square * (Width / square);
  /// So many elements make a wide access. One more in each row spreads a column over the banks.
  static constexpr int run = 8;

  struct alignas(wide_load_bytes) Slabs {
    T a[height][Slab + run];
    T b[Slab][Width + run];
  };
  static constexpr std::size_t local_bytes = 2 * sizeof(Slabs);

  /// The group's size is a constant, for `weft precompile`.
  template <int Lanes> void run_on(const Stream& stream) const {
    launch_as<Lanes>(stream, *this, local_bytes);
  }

  void operator()(Item<3> item) const {
    const Block block = block_of(item);
    // Precompiled code for an older GPU gets here.
    if (matrix_layout() == MatrixLayout::emulated) return multiply_plainly(item, block);
    const int row = item.subgroup().id() / (Width / square) * square;
    const int column = item.subgroup().id() % (Width / square) * square;
    const bool interior = is_interior(block);
    const Index inner = this->b.shape(1); // The rows of `a` may be padded.

    auto* slabs = item.dynamic_local<Slabs>();
    Loaded loaded;
    const auto load = [&](Index first) {
      if (interior && first + Slab <= inner)
        load_slabs<true>(block, first, loaded);
      else
        load_slabs<false>(block, first, loaded);
    };
    Accumulator totals[4][4];
    load(0);
    for (Index first = 0; first < inner; first += Slab) {
      Slabs& current = slabs[first / Slab & 1];
      each_run<height, Slab>([&](int n, int i, int j) { as_run(current.a[i][j]) = loaded.a[n]; });
      each_run<Slab, Width>([&](int n, int i, int j) { as_run(current.b[i][j]) = loaded.b[n]; });
      item.barrier();
      if (first + Slab < inner) load(first + Slab);
      multiply_slabs(current, row, column, totals);
    }
    const Block corner{block.matrix, block.top + row, block.left + column};
    if (interior)
      write<true>(totals, corner);
    else
      write<false>(totals, corner);
  }

protected:
  using Run [[gnu::may_alias]] = weft_words;
  /// With the narrowest subgroups that have matrix instructions.
  static constexpr int least_items = 32 * subgroups;

  struct Block {
    Index matrix;
    Index top;
    Index left;
  };

  struct Loaded {
    weft_words a[height * Slab / run / least_items];
    weft_words b[Slab * Width / run / least_items];
  };

  template <int Lanes, class Kernel>
  void launch_as(const Stream& stream, const Kernel& kernel, std::size_t bytes) const {
    const Grid<3> grid{this->blocks_of(height, Width), {1, 1, subgroups * Lanes}, bytes};
    weft::launch(stream, grid, kernel, {.name = "matmul", .resident_groups = 8 / subgroups});
  }

  static Block block_of(Item<3> item) {
    return {item.group_id(0), item.group_id(1) * height, item.group_id(2) * Width};
  }

  bool is_interior(const Block& block) const {
    return block.top + height <= this->c.shape(1) && block.left + Width <= this->c.shape(2);
  }

  static Run& as_run(T& first) { return *reinterpret_cast<Run*>(&first); }

  /// Calls `visit(n, row, column)` for each of this item's runs in a slab.
  template <int Rows, int Columns, class Visit> static void each_run(const Visit& visit) {
    constexpr int in_row = Columns / run;
    const int rows_at_once = items_in_group() / in_row;
#pragma unroll
    for (int n = 0; n < Rows * in_row / least_items; ++n)
      if (n * rows_at_once < Rows)
        visit(n, item_in_group() / in_row + n * rows_at_once, item_in_group() % in_row * run);
  }

  /// Rows are contiguous, start on a multiple of 16 bytes, and are whole runs.
  template <bool Whole>
  static weft_words run_at(const Array<const T, 3>& from, Index matrix, Index i, Index j) {
    if (!Whole && (i >= from.shape(1) || j >= from.shape(2))) return weft_words{};
    return *reinterpret_cast<const Run*>(&from(matrix, i, j));
  }

  template <bool Whole> void load_slabs(const Block& block, Index first, Loaded& loaded) const {
    each_run<height, Slab>([&](int n, int i, int j) {
      loaded.a[n] = run_at<Whole>(this->a, block.matrix, block.top + i, first + j);
    });
    each_run<Slab, Width>([&](int n, int i, int j) {
      loaded.b[n] = run_at<Whole>(this->b, block.matrix, first + i, block.left + j);
    });
  }

  static void multiply_slabs(const Slabs& from, int row, int column, Accumulator (&totals)[4][4]) {
#pragma unroll
    for (int k = 0; k < Slab; k += fragment_size) {
      RightFragment<T> across[4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        across[j].load_aligned(&from.b[k][column + j * fragment_size], Width + run);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        LeftFragment<T> down;
        down.load_aligned(&from.a[row + i * fragment_size][k], Slab + run);
#pragma unroll
        for (int j = 0; j < 4; ++j) totals[i][j].multiply_add(down, across[j]);
      }
    }
  }

  template <bool Whole> void write(Accumulator (&totals)[4][4], const Block& corner) const {
#pragma unroll
    for (int i = 0; i < 4; ++i)
#pragma unroll
      for (int j = 0; j < 4; ++j)
        totals[i][j].for_each([&](float total, int y, int x) {
          write_one<Whole>(total, corner, i * fragment_size + y, j * fragment_size + x);
        });
  }

  template <bool Whole> void write_one(float total, const Block& corner, int y, int x) const {
    const Index row = corner.top + y;
    const Index column = corner.left + x;
    if (Whole || (row < this->c.shape(1) && column < this->c.shape(2)))
      this->c(corner.matrix, row, column) = static_cast<Out>(total);
  }

  void multiply_plainly(Item<3> item, const Block& block) const {
    item.for_each(Index{height} * Width, [&](Index at) {
      const Index row = block.top + at / Width;
      const Index column = block.left + at % Width;
      if (row >= this->c.shape(1) || column >= this->c.shape(2)) return;
      float total = 0;
      for (Index k = 0; k < this->b.shape(1); ++k)
        total += this->a(block.matrix, row, k) * this->b(block.matrix, k, column);
      this->c(block.matrix, row, column) = static_cast<Out>(total);
    });
  }
};

} // namespace weft::detail
