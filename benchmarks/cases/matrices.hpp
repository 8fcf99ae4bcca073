/// Model problems for the sparse solvers. The tests use them too.
#pragma once

#include <weft/copy.hpp>
#include <weft/sparse/csr.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace weft::detail::bench {

/// A number in [0, 1) that looks random.
inline double uniform(Index seed) {
  std::uint64_t bits = (static_cast<std::uint64_t>(seed) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 31)) * 0xd6e8feb86659fd93U;
  bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9U;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

struct HostMatrix {
  Index cols = 0;
  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> columns{};
  std::vector<double> values{};

  Index rows() const { return std::ssize(offsets) - 1; }
  void add(Index column, double value) {
    columns.push_back(static_cast<std::int32_t>(column));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<std::int32_t>(columns.size())); }

  template <class T = double> sparse::Csr<T> on(Device device = default_device()) const {
    return {to_device(offsets, device), to_device(columns, device),
            to_device(std::vector<T>(values.begin(), values.end()), device), cols};
  }

  std::vector<double> times(const std::vector<double>& x) const {
    std::vector<double> y(rows());
    for (Index row = 0; row < rows(); ++row)
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry)
        y[row] += values[entry] * x[columns[entry]];
    return y;
  }

  /// `‖b - A x‖ / ‖b‖`
  double residual(const std::vector<double>& b, const std::vector<double>& x) const {
    const std::vector<double> image = times(x);
    long double left = 0;
    long double whole = 0;
    for (Index row = 0; row < rows(); ++row) {
      const long double difference = b[row] - image[row];
      left += difference * difference;
      whole += static_cast<long double>(b[row]) * b[row];
    }
    return static_cast<double>(std::sqrt(left / whole));
  }
};

/// Finite volumes on a square or a cube. By default, it is Poisson's equation.
struct Diffusion {
  Index side;
  int dimensions = 2;
  /// Each block of 8 cells a side conducts from 1 to this, evenly in the logarithm.
  double contrast = 1;
  /// Of a flow along the diagonal, for each cell, taken from upwind.
  double peclet = 0;
  /// No boundary holds the solution, so the matrix is singular.
  bool floats = false;

  HostMatrix matrix() const {
    const std::array<Index, 3> strides{1, side, side * side};
    HostMatrix result{side * strides[dimensions - 1]};
    std::vector<double> conductivity(result.cols, 1);
    for (Index cell = 0; contrast != 1 && cell < result.cols; ++cell) {
      Index block = 0;
      for (const Index stride : strides) block += cell / stride % side / 8 * stride;
      conductivity[cell] = std::pow(contrast, uniform(block));
    }
    for (Index cell = 0; cell < result.cols; ++cell) {
      double diagonal = 0;
      const auto couple = [&](int dim, Index step) {
        const Index position = cell / strides[dim] % side + step;
        const Index other = cell + step * strides[dim];
        const bool is_inside = position >= 0 && position < side;
        const double here = conductivity[cell];
        const double there = is_inside ? conductivity[other] : here;
        const double weight = 2 * (here * there) / (here + there) + (step < 0 ? peclet : 0);
        if (is_inside) result.add(other, -weight);
        if (is_inside || !floats) diagonal += weight;
      };
      for (int dim = dimensions - 1; dim >= 0; --dim) couple(dim, -1);
      const std::size_t middle = result.values.size();
      result.add(cell, 0);
      for (int dim = 0; dim < dimensions; ++dim) couple(dim, 1);
      result.values[middle] = diagonal;
      result.end_row();
    }
    return result;
  }
};

/// The lengths of rows have a tail like 1 / length^2.2, and the columns are anywhere. The values
/// are small integers.
inline HostMatrix power_law(Index rows) {
  HostMatrix result{rows};
  std::vector<Index> columns;
  for (Index row = 0, draw = rows; row < rows; ++row) {
    columns.resize(std::min(static_cast<Index>(3 / std::pow(1 - uniform(row), 1 / 1.2)), rows));
    for (Index& column : columns) column = static_cast<Index>(uniform(draw++) * rows);
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    for (const Index column : columns) result.add(column, (row + column) % 7 - 2.0);
    result.end_row();
  }
  return result;
}

/// Whole numbers from -4 to 3, so that products with the matrices above are often exact.
inline std::vector<double> rough_vector(Index size) {
  std::vector<double> vector(size);
  for (Index i = 0; i < size; ++i) vector[i] = std::floor(8 * uniform(~i)) - 4;
  return vector;
}

} // namespace weft::detail::bench
