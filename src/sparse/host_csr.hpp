/// Matrices on the host, from which preconditioners are built.
#pragma once

#include "sparse/arguments.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ranges>
#include <vector>

namespace weft::sparse::detail {

/// Each row is in order of its columns, and has no two entries in one.
struct HostCsr {
  Index cols = 0;
  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> columns{};
  std::vector<double> values{};

  Index rows() const { return std::ssize(offsets) - 1; }
  Index nnz() const { return std::ssize(columns); }
  /// Where a row's entries are.
  auto entries(Index row) const { return std::views::iota(offsets[row], offsets[row + 1]); }
  Index length(Index row) const { return offsets[row + 1] - offsets[row]; }
  /// Zero where there is no entry.
  double at(Index row, Index column) const;

  void add(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() {
    if (nnz() > max_size) check_size("Solver", nnz(), "entries to precondition with");
    offsets.push_back(static_cast<std::int32_t>(nnz()));
  }
  /// Puts the rows of `below` under these.
  void append(const HostCsr& below);
};

/// Calls `work(share, first, last)` on a few threads, for stretches that cover `count`.
void in_parallel(Index count, Index shares, const std::function<void(Index, Index, Index)>& work);
/// The threads that are worth starting for so many rows.
Index shares_for(Index rows);

/// Collects one row's entries, in any order, and adds up those in one column.
class RowBuilder {
public:
  explicit RowBuilder(Index cols) : places_(cols, -1) {}

  void add(std::int32_t column, double value) {
    if (std::int32_t& place = places_[column]; place >= 0) {
      values_[place] += value;
    } else {
      place = static_cast<std::int32_t>(columns_.size());
      columns_.push_back(column);
      values_.push_back(value);
    }
  }
  Index size() const { return std::ssize(columns_); }
  void clear();
  void move_to(HostCsr& matrix);

private:
  std::vector<std::int32_t> places_;
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
};

/// The matrix whose rows `fill` gives. It is called on several threads.
HostCsr build_rows(Index rows, Index cols, const std::function<void(Index, RowBuilder&)>& fill);

HostCsr transposed(const HostCsr& matrix);
HostCsr product_of(const HostCsr& left, const HostCsr& right);

template <Real T> HostCsr download(const Csr<T>& matrix);
template <Real T> Csr<T> upload(const HostCsr& matrix, Device device);
template <Real T> Array<T> upload(const std::vector<double>& values, Device device);

} // namespace weft::sparse::detail
