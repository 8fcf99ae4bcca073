/// Moving a rank's rows between the host and its device.
#include "sparse/matrix.hpp"

#include <weft/copy.hpp>

namespace weft::sparse::detail {
namespace {

void check_rows(const GlobalRows& rows) {
  const Index entries = std::ssize(rows.columns);
  if (rows.offsets.empty() || rows.offsets.front() != 0 || rows.offsets.back() != entries ||
      !std::ranges::is_sorted(rows.offsets))
    refuse("mpi::Csr needs offsets that rise from 0 to ", entries, ", the number of entries.");
  if (std::ssize(rows.values) != entries)
    refuse("mpi::Csr was given ", entries, " column indices and ", rows.values.size(), " values.");
  check_size("mpi::Csr", std::ssize(rows.offsets) - 1, "rows on one rank");
  check_size("mpi::Csr", entries, "entries on one rank");
}

} // namespace

template <class T> Matrix<T> upload(const Block& block, Device device) {
  if (block.halo.neighbours.empty()) return {upload<T>(block.matrix, device), block.halo};
  const HostCsr& whole = block.matrix;
  HostCsr own{block.rows()};
  HostCsr coupling{whole.cols - block.rows()};
  std::vector<std::int32_t> coupled_rows;
  for (std::int32_t row = 0; row < block.rows(); ++row) {
    for (const std::int32_t entry : whole.entries(row)) {
      if (const Index column = whole.columns[entry]; column < own.cols)
        own.add(column, whole.values[entry]);
      else
        coupling.add(column - own.cols, whole.values[entry]);
    }
    own.end_row();
    if (coupling.nnz() == coupling.offsets.back()) continue;
    coupling.end_row();
    coupled_rows.push_back(row);
  }
  const Array<std::int32_t> coupled = to_device(coupled_rows, device);
  const Array<std::int32_t> sent = to_device(block.halo.sent_rows, device);
  return {upload<T>(own, device), block.halo, upload<T>(coupling, device), coupled, sent};
}

template <class T> Block download(const Matrix<T>& matrix) {
  HostCsr own = download(matrix.own);
  if (matrix.halo.ghosts.empty()) return {std::move(own), matrix.halo};
  const HostCsr coupling = download(matrix.coupling);
  const std::vector<std::int32_t> coupled_rows = matrix.coupled_rows.to_host();
  HostCsr whole{own.cols + coupling.cols};
  for (Index row = 0, next = 0; row < own.rows(); ++row) {
    for (const std::int32_t entry : own.entries(row))
      whole.add(own.columns[entry], own.values[entry]);
    if (next < coupling.rows() && coupled_rows[next] == row)
      for (const std::int32_t entry : coupling.entries(next++))
        whole.add(own.cols + coupling.columns[entry], coupling.values[entry]);
    whole.end_row();
  }
  return {std::move(whole), matrix.halo};
}

template <class T>
std::shared_ptr<const Matrix<T>> distribute(const std::shared_ptr<Team>& team,
                                            const GlobalRows& rows, Device device) {
  check_together(team.get(), [&] { check_rows(rows); });
  const std::vector<Index> starts = starts_of(team.get(), std::ssize(rows.offsets) - 1);
  check_together(team.get(), [&] {
    for (const Index column : rows.columns)
      if (column < 0 || column >= starts.back())
        refuse("mpi::Csr was given column ", column, ", but the ranks have ", starts.back(),
               " rows in all. The matrix is square, and columns count from 0.");
  });
  return fail_together(team.get(), [&] {
    auto matrix =
        std::make_shared<Matrix<T>>(upload<T>(make_block(team.get(), starts, rows), device));
    matrix->team = team;
    return matrix;
  });
}

template Matrix<float> upload(const Block&, Device);
template Matrix<double> upload(const Block&, Device);
template Block download(const Matrix<float>&);
template Block download(const Matrix<double>&);
template std::shared_ptr<const Matrix<float>> distribute(const std::shared_ptr<Team>&,
                                                         const GlobalRows&, Device);
template std::shared_ptr<const Matrix<double>> distribute(const std::shared_ptr<Team>&,
                                                          const GlobalRows&, Device);

} // namespace weft::sparse::detail
