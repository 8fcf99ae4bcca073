#include "sparse/host_csr.hpp"

#include "sparse/pattern.hpp"

#include <weft/copy.hpp>

#include <future>
#include <numeric>

namespace weft::sparse::detail {

double HostCsr::at(Index row, Index column) const {
  const auto last = columns.begin() + offsets[row + 1];
  const auto found = std::lower_bound(columns.begin() + offsets[row], last, column);
  return found != last && *found == column ? values[found - columns.begin()] : 0;
}

void HostCsr::append(const HostCsr& below) {
  check_size("Solver", nnz() + below.nnz(), "entries to precondition with");
  const std::int32_t above = offsets.back();
  for (Index row = 0; row < below.rows(); ++row) offsets.push_back(above + below.offsets[row + 1]);
  columns.insert(columns.end(), below.columns.begin(), below.columns.end());
  values.insert(values.end(), below.values.begin(), below.values.end());
}

Index shares_for(Index rows) {
  constexpr Index least_rows = 2048;
  constexpr Index most_threads = 16; // Each may have an array as long as a row.
  const Index threads = std::min<Index>(device("cpu").info().compute_units, most_threads);
  return std::clamp<Index>(rows / least_rows, 1, threads);
}

void in_parallel(Index count, Index shares, const std::function<void(Index, Index, Index)>& work) {
  const auto run = [&](Index share) {
    work(share, count * share / shares, count * (share + 1) / shares);
  };
  std::vector<std::future<void>> others;
  // A share for which no thread can be started is run by `get`.
  for (Index share = 1; share < shares; ++share)
    others.push_back(std::async(std::launch::async | std::launch::deferred, run, share));
  run(0);
  for (std::future<void>& other : others) other.get();
}

void RowBuilder::clear() {
  for (const std::int32_t column : columns_) places_[column] = -1;
  columns_.clear();
  values_.clear();
}

void RowBuilder::move_to(HostCsr& matrix) {
  std::ranges::sort(columns_);
  for (const std::int32_t column : columns_) matrix.add(column, values_[places_[column]]);
  matrix.end_row();
  clear();
}

HostCsr build_rows(Index rows, Index cols, const std::function<void(Index, RowBuilder&)>& fill) {
  std::vector<HostCsr> parts(shares_for(rows));
  in_parallel(rows, std::ssize(parts), [&](Index share, Index first, Index last) {
    RowBuilder builder(cols);
    HostCsr part{cols};
    // Room that is never touched costs nothing, and growing would copy.
    const Index room = 16 * (share == 0 ? rows : last - first);
    part.columns.reserve(room);
    part.values.reserve(room);
    for (Index row = first; row < last; ++row) {
      fill(row, builder);
      builder.move_to(part);
    }
    parts[share] = std::move(part);
  });
  for (HostCsr& part : parts | std::views::drop(1)) parts[0].append(std::exchange(part, {}));
  return std::move(parts[0]);
}

HostCsr transposed(const HostCsr& matrix) {
  HostCsr result{matrix.rows(), std::vector<std::int32_t>(matrix.cols + 2),
                 std::vector<std::int32_t>(matrix.nnz()), std::vector<double>(matrix.nnz())};
  for (const std::int32_t column : matrix.columns) ++result.offsets[column + 2];
  std::partial_sum(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  for (std::int32_t row = 0; row < matrix.rows(); ++row)
    for (const std::int32_t entry : matrix.entries(row)) {
      const std::int32_t place = result.offsets[matrix.columns[entry] + 1]++;
      result.columns[place] = row;
      result.values[place] = matrix.values[entry];
    }
  result.offsets.pop_back();
  return result;
}

HostCsr product_of(const HostCsr& left, const HostCsr& right) {
  return build_rows(left.rows(), right.cols, [&](Index row, RowBuilder& builder) {
    for (const std::int32_t entry : left.entries(row))
      for (const std::int32_t other : right.entries(left.columns[entry]))
        builder.add(right.columns[other], left.values[entry] * right.values[other]);
  });
}

template <Real T> HostCsr download(const Csr<T>& matrix) {
  if (matrix.rows() == 0) return {matrix.cols()};
  HostCsr host{matrix.cols(), matrix.offsets().to_host(), matrix.columns().to_host()};
  if constexpr (std::is_same_v<T, double>) {
    host.values = matrix.values().to_host();
  } else {
    const std::vector<T> values = matrix.values().to_host();
    host.values.assign(values.begin(), values.end());
  }
  bool in_order = true;
  for (Index row = 0; row < host.rows(); ++row)
    for (std::int32_t entry = host.offsets[row] + 1; entry < host.offsets[row + 1]; ++entry)
      in_order = in_order && host.columns[entry - 1] < host.columns[entry];
  if (in_order) return host;
  return build_rows(host.rows(), host.cols, [&](Index row, RowBuilder& builder) {
    for (const std::int32_t entry : host.entries(row))
      builder.add(host.columns[entry], host.values[entry]);
  });
}

template <Real T> Array<T> upload(const std::vector<double>& values, Device device) {
  if constexpr (std::is_same_v<T, double>)
    return to_device(values, device);
  else
    return to_device(std::vector<T>(values.begin(), values.end()), device);
}

template <Real T> Csr<T> upload(const HostCsr& matrix, Device device) {
  const Array<T> values = upload<T>(matrix.values, device);
  return {make_pattern(matrix.offsets, to_device(matrix.offsets, device),
                       to_device(matrix.columns, device), matrix.cols),
          values};
}

template HostCsr download(const Csr<float>&);
template HostCsr download(const Csr<double>&);
template Array<float> upload(const std::vector<double>&, Device);
template Array<double> upload(const std::vector<double>&, Device);
template Csr<float> upload(const HostCsr&, Device);
template Csr<double> upload(const HostCsr&, Device);

} // namespace weft::sparse::detail
