/// Many small systems, inverted exactly by one kernel and applied by another.
#pragma once

#include "sparse/host_csr.hpp"
#include "sparse/sweep.hpp"

#include <weft/copy.hpp>

#include <cmath>

namespace weft::sparse::detail {

struct DenseBlock {
  Index first_cell;
  std::int32_t first;
  std::int32_t size;
};

/// Gauss-Jordan elimination with pivoting, in place, with a group for each block. It inverts the
/// transpose, so that neighbouring items read neighbouring cells when they apply the result.
template <class T> struct InvertKernel {
  struct Scratch {
    T size; ///< The largest entry of the block's row, with the sign of its diagonal.
    std::int32_t swapped_with;
  };

  Array<const DenseBlock> blocks;
  Array<const std::int32_t> offsets, columns;
  Array<const T> values;
  Array<T> cells, factors, pivot_row;
  Array<Scratch> scratch;

  void operator()(Item<1> item) const {
    const DenseBlock block = blocks[item.group_id()];
    const Part all{item, 0, block.size};
    all.for_each([&](Index row) { load_row(block, row); });
    for (Index k = 0; k < block.size; ++k) {
      item.barrier();
      if (item.local_id() == 0) choose_pivot(block, k);
      item.barrier();
      eliminate(all, block, k);
    }
    item.barrier();
    all.for_each([&](Index i) {
      for (Index k = block.size - 1; k >= 0; --k)
        std::swap(at(block, i, k), at(block, i, scratch[block.first + k].swapped_with));
    });
  }

private:
  T& at(DenseBlock block, Index i, Index j) const {
    return cells[block.first_cell + i * block.size + j];
  }

  void load_row(DenseBlock block, Index row) const {
    for (Index i = 0; i < block.size; ++i) at(block, i, row) = 0;
    T size = 0;
    for (Index entry = offsets[block.first + row]; entry < offsets[block.first + row + 1];
         ++entry) {
      at(block, columns[entry] - block.first, row) = values[entry];
      size = std::max(size, std::abs(values[entry]));
    }
    if (size == 0) size = 1;
    scratch[block.first + row].size = at(block, row, row) < 0 ? -size : size;
  }

  /// Where the block is singular, it pins that unknown, which keeps the inverse definite.
  void choose_pivot(DenseBlock block, Index k) const {
    constexpr T negligible = sizeof(T) == 4 ? 1e-6 : 1e-12;
    Index best = k;
    for (Index i = k + 1; i < block.size; ++i)
      if (std::abs(at(block, i, k)) > std::abs(at(block, best, k))) best = i;
    if (const T size = scratch[block.first + k].size;
        std::abs(at(block, best, k)) <= negligible * std::abs(size)) {
      best = k;
      at(block, k, k) = size;
    }
    scratch[block.first + k].swapped_with = static_cast<std::int32_t>(best);
    for (Index i = 0; i < block.size; ++i)
      factors[block.first + i] = std::exchange(at(block, i, k), i == best ? 1 : 0);
    std::swap(factors[block.first + k], factors[block.first + best]);
  }

  /// Each item keeps to its own columns.
  void eliminate(const Part& all, DenseBlock block, Index k) const {
    const Index best = scratch[block.first + k].swapped_with;
    all.for_each([&](Index j) {
      std::swap(at(block, k, j), at(block, best, j));
      pivot_row[block.first + j] = at(block, k, j) /= factors[block.first + k];
    });
    for (Index i = 0; i < block.size; ++i)
      if (const T factor = factors[block.first + i]; i != k && factor != 0)
        all.for_each([&](Index j) { at(block, i, j) -= factor * pivot_row[block.first + j]; });
  }
};

template <class T> class DenseBatch {
public:
  DenseBatch() = default;

  /// `matrix` has a square block on its diagonal from each of `starts` to the next.
  DenseBatch(const HostCsr& matrix, const std::vector<std::int32_t>& starts, Device device) {
    if (matrix.rows() == 0) return;
    std::vector<DenseBlock> blocks;
    Index cells = 0;
    for (std::size_t block = 0; block + 1 < starts.size(); ++block) {
      blocks.push_back({cells, starts[block], starts[block + 1] - starts[block]});
      cells += Index{blocks.back().size} * blocks.back().size;
    }
    using Kernel = InvertKernel<T>;
    const Kernel kernel{to_device(blocks, device),
                        to_device(matrix.offsets, device),
                        to_device(matrix.columns, device),
                        upload<T>(matrix.values, device),
                        Array<T>::uninitialized(cells, device),
                        Array<T>::uninitialized(matrix.rows(), device),
                        Array<T>::uninitialized(matrix.rows(), device),
                        Array<typename Kernel::Scratch>::uninitialized(matrix.rows(), device)};
    launch_groups<items>(default_stream(device), std::ssize(blocks), "schwarz: invert", kernel);
    blocks_ = kernel.blocks;
    cells_ = kernel.cells;
  }

  bool empty() const { return blocks_.empty(); }

  void solve(const Lane& lane, const Array<const T>& b, const Array<T>& x) const {
    if (empty()) return;
    const auto kernel = [b, x, stopped = lane.stopped, blocks = blocks_,
                         cells = cells_](Item<1> item) {
      if (stopped[0] != 0) return;
      const DenseBlock block = blocks[item.group_id()];
      const Part all{item, 0, block.size};
      const auto term = [&](Index i, Index j) {
        return cells[block.first_cell + j * block.size + i] * b[block.first + j];
      };
      if (item.group_size() == 1) {
        all.for_each([&](Index i) { x[block.first + i] = 0; });
        for (Index j = 0; j < block.size; ++j)
          all.for_each([&](Index i) { x[block.first + i] += term(i, j); });
        return;
      }
      all.for_each([&](Index i) {
        T sum = 0;
        for (Index j = 0; j < block.size; ++j) sum += term(i, j);
        x[block.first + i] = sum;
      });
    };
    launch_groups<items>(lane.stream, blocks_.size(), "schwarz: solve small", kernel);
  }

private:
  static constexpr int items = 128;

  Array<const DenseBlock> blocks_;
  Array<const T> cells_;
};

} // namespace weft::sparse::detail
