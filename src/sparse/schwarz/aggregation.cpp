#include "sparse/schwarz/aggregation.hpp"

#include <cmath>

namespace weft::sparse::detail {
namespace {

constexpr std::int32_t no_aggregate = -1;
/// Of a row's largest coupling, the fraction from which one counts as strong.
constexpr double strength = 0.25;

struct Aggregates {
  std::vector<std::int32_t> of_row;
  std::int32_t count = 0;
};

/// The square root of each row's largest entry off the diagonal.
std::vector<double> reaches_of(const HostCsr& matrix) {
  std::vector<double> reaches(matrix.rows());
  for_each_row(matrix.rows(), [&](Index row) {
    double largest = 0;
    for (const std::int32_t entry : matrix.entries(row))
      if (matrix.columns[entry] != row) largest = std::max(largest, std::abs(matrix.values[entry]));
    reaches[row] = std::sqrt(largest);
  });
  return reaches;
}

/// A row whose strong neighbours are all free starts an aggregate with them. Each other row joins
/// the aggregate that it is most coupled to. A row that is coupled to nothing needs none.
Aggregates aggregate(const HostCsr& matrix, const std::vector<double>& reaches) {
  const Index rows = matrix.rows();
  Aggregates result{std::vector(rows, no_aggregate)};
  std::vector<std::int32_t>& of_row = result.of_row;
  std::vector<std::int32_t> strong;
  const auto find_free_neighbours = [&](Index row, bool needs_all) {
    strong.clear();
    for (const std::int32_t entry : matrix.entries(row)) {
      const std::int32_t other = matrix.columns[entry];
      if (other == row || other >= rows ||
          !(std::abs(matrix.values[entry]) > strength * reaches[row] * reaches[other]))
        continue;
      if (of_row[other] == no_aggregate)
        strong.push_back(other);
      else if (needs_all)
        return false;
    }
    return !strong.empty();
  };
  const auto start = [&](Index row) {
    for (const std::int32_t other : strong) of_row[other] = result.count;
    of_row[row] = result.count++;
  };
  for (Index row = 0; row < rows; ++row)
    if (of_row[row] == no_aggregate && find_free_neighbours(row, true)) start(row);

  const std::vector<std::int32_t> cores = of_row;
  for (const auto* known : {&cores, &std::as_const(of_row)})
    for (Index row = 0; row < rows; ++row) {
      if (of_row[row] != no_aggregate || reaches[row] == 0) continue;
      double best = strength * reaches[row] * reaches[row];
      for (const std::int32_t entry : matrix.entries(row)) {
        const std::int32_t other = matrix.columns[entry];
        if (other == row || other >= rows || (*known)[other] == no_aggregate ||
            std::abs(matrix.values[entry]) <= best)
          continue;
        best = std::abs(matrix.values[entry]);
        of_row[row] = (*known)[other];
      }
      if (known == &cores || of_row[row] != no_aggregate) continue;
      find_free_neighbours(row, false);
      start(row);
    }
  return result;
}

/// One step of Jacobi on each aggregate's indicator. Only strong couplings spread it, and of those
/// only the part that runs both ways. The rest goes to the diagonal, which keeps constants.
HostCsr smoothed(const HostCsr& matrix, const std::vector<double>& reaches,
                 const Aggregates& aggregates, bool is_symmetric) {
  constexpr Index widest_row = 24;
  const Index rows = matrix.rows();
  return build_rows(rows, aggregates.count, [&](Index row, RowBuilder& builder) {
    const std::int32_t own = aggregates.of_row[row];
    if (own == no_aggregate) return;
    double sum = 0;
    double size = 0;
    for (const std::int32_t entry : matrix.entries(row)) {
      sum += matrix.values[entry];
      size += std::abs(matrix.values[entry]);
    }
    const double step = std::copysign(4.0 / 3 / size, matrix.at(row, row));
    for (const std::int32_t entry : matrix.entries(row)) {
      const std::int32_t other = matrix.columns[entry];
      double value = matrix.values[entry];
      if (other == row || other >= rows || aggregates.of_row[other] == no_aggregate ||
          std::abs(value) <= strength / 2 * reaches[row] * reaches[row])
        continue;
      if (const double mirror = is_symmetric ? value : matrix.at(other, row);
          std::abs(mirror) < std::abs(value))
        value = mirror * value > 0 ? mirror : 0;
      if (value != 0) builder.add(aggregates.of_row[other], -step * value);
      sum -= value;
    }
    builder.add(own, 1 - step * sum);
    if (builder.size() <= widest_row) return;
    builder.drain([](Index, double) {});
    builder.add(own, 1);
  });
}

} // namespace

HostCsr make_prolongation(const Block& block, bool is_symmetric) {
  const HostCsr& matrix = block.matrix;
  const std::vector<double> reaches = reaches_of(matrix);
  const Aggregates aggregates = aggregate(matrix, reaches);
  HostCsr prolongation = smoothed(matrix, reaches, aggregates, is_symmetric);
  // Where a row's neighbours are all in different aggregates, the coarse matrix would fill up.
  if (4 * prolongation.nnz() <= 3 * matrix.nnz()) return prolongation;
  return build_rows(matrix.rows(), aggregates.count, [&](Index row, RowBuilder& builder) {
    if (aggregates.of_row[row] != no_aggregate) builder.add(aggregates.of_row[row], 1);
  });
}

Block coarsen(Team* team, const HostCsr& restriction, const Block& block,
              const HostCsr& prolongation) {
  Block coarse = galerkin_product(team, restriction, block, prolongation);
  Bulk<double> diagonal(block.rows());
  for_each_row(block.rows(), [&](Index row) { diagonal[row] = block.matrix.at(row, row); });
  // An aggregate that covers a whole floating piece of the problem has no stiffness of its own.
  for_each_row(coarse.rows(), [&](Index row) {
    double stiffness = 0;
    for (const std::int32_t entry : restriction.entries(row))
      stiffness += restriction.values[entry] * restriction.values[entry] *
                   diagonal[restriction.columns[entry]];
    for (const std::int32_t entry : coarse.matrix.entries(row))
      if (double& value = coarse.matrix.values[entry];
          coarse.matrix.columns[entry] == row && std::abs(value) < 1e-14 * std::abs(stiffness))
        value = stiffness;
  });
  return coarse;
}

std::vector<double> damping_of(const HostCsr& matrix) {
  constexpr double boldness = 1.6; // Anything below 2 converges.
  std::vector<double> weights(matrix.rows());
  for (Index row = 0; row < matrix.rows(); ++row) {
    double size = 0;
    for (const std::int32_t entry : matrix.entries(row)) size += std::abs(matrix.values[entry]);
    const double diagonal = matrix.at(row, row);
    if (size > 0)
      weights[row] = std::copysign(1 / std::max(size / boldness, std::abs(diagonal)), diagonal);
  }
  return weights;
}

} // namespace weft::sparse::detail
