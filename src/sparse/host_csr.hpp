/// Matrices on the host, from which preconditioners are built.
#pragma once

#include "sparse/arguments.hpp"
#include "sparse/bulk.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ranges>
#include <vector>

namespace weft::sparse::detail {

/// Each row is in order of its columns, and has no two entries in one.
struct HostCsr {
  Index cols = 0;
  Bulk<std::int32_t> offsets{0};
  Bulk<std::int32_t> columns{};
  Bulk<double> values{};

  Index rows() const { return std::ssize(offsets) - 1; }
  Index nnz() const { return std::ssize(columns); }
  /// Where a row's entries are.
  auto entries(Index row) const { return std::views::iota(offsets[row], offsets[row + 1]); }
  Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
  /// Zero where there is no entry.
  double at(Index row, Index column) const {
    constexpr Index short_row = 32;
    const std::int32_t* last = columns.data() + offsets[row + 1];
    const std::int32_t* found = columns.data() + offsets[row];
    if (last - found > short_row) found = std::lower_bound(found, last, column);
    while (found != last && *found < column) ++found;
    return found != last && *found == column ? values[found - columns.data()] : 0;
  }

  void add(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() {
    if (nnz() > max_size) check_size("Solver", nnz(), "entries to precondition with");
    offsets.push_back(static_cast<std::int32_t>(nnz()));
  }
};

/// The rows of all the parts in turn. Each part's columns may be moved along by its `shifts`.
HostCsr stacked(std::vector<HostCsr> parts, const std::vector<std::int32_t>& shifts = {});

/// Calls `work(share, first, last)` on a few threads, for stretches that cover `count`.
void in_parallel(Index count, Index shares, const std::function<void(Index, Index, Index)>& work);
/// The threads that are worth starting for so many rows.
Index shares_for(Index rows);

/// Calls `work(row)` for each row, on a few threads.
template <class Work> void for_each_row(Index rows, const Work& work) {
  in_parallel(rows, shares_for(rows), [&](Index, Index first, Index last) {
    for (Index row = first; row < last; ++row) work(row);
  });
}

/// Collects one row's entries, in any order, and adds up those in one column.
class RowBuilder {
public:
  explicit RowBuilder(Index cols) : sums_(cols, 0), is_taken_(cols, 0), columns_(cols + 1) {}

  /// It has no branch, since no processor could predict it.
  void add(std::int32_t column, double value) {
    columns_[size_] = column;
    size_ += 1 - std::exchange(is_taken_[column], 1);
    sums_[column] += value;
  }
  Index size() const { return size_; }

  /// Empties it into `take(column, value)`.
  template <class Take> void drain(const Take& take) {
    for (const std::int32_t column : std::span(columns_).first(std::exchange(size_, 0))) {
      is_taken_[column] = 0;
      take(column, std::exchange(sums_[column], 0));
    }
  }
  void move_to(HostCsr& matrix);

private:
  Bulk<double> sums_;
  Bulk<std::int16_t> is_taken_; ///< Bytes could alias anything.
  Bulk<std::int32_t> columns_;
  Index size_ = 0;
};

/// The matrix whose rows `fill` gives. It is called on several threads.
HostCsr build_rows(Index rows, Index cols, const std::function<void(Index, RowBuilder&)>& fill);

HostCsr transposed(const HostCsr& matrix);
HostCsr product_of(const HostCsr& left, const HostCsr& middle, const HostCsr& right);

template <Real T> HostCsr download(const Csr<T>& matrix);
template <Real T> Csr<T> upload(const HostCsr& matrix, Device device);
template <Real T> Array<T> upload(std::span<const double> values, Device device);

} // namespace weft::sparse::detail
