/// Jacobi and Chebyshev.
#include "sparse/problem.hpp"

#include <weft/copy.hpp>

#include <cmath>

namespace weft::sparse::detail {
namespace {

/// The power method, from the same rough vector however the rows are shared.
template <class T>
double estimate_largest_eigenvalue(const Lane& lane, const Problem<T>& problem,
                                   const Array<const T>& weights) {
  constexpr int steps = 20;
  constexpr double margin = 1.1; // The estimate comes from below.
  const Index first_row = problem.matrix ? problem.matrix->halo.first_row : 0;
  const Array<T> v = lane.vector<T>(problem.rows);
  const Array<T> w = lane.vector<T>(problem.rows);
  sweep(lane, v.size(), "chebyshev: start", [=](Index i) {
    auto bits = static_cast<std::uint32_t>(first_row + i + 1) * 0x9e3779b1U;
    bits = (bits ^ bits >> 15) * 0x85ebca6bU;
    v[i] = static_cast<T>(static_cast<std::int32_t>(bits ^ bits >> 13)) * T{0x1p-31};
  });
  double estimate = 1;
  T shrink = 1;
  for (int step = 0; step < steps; ++step) {
    problem.multiply(lane, v, w);
    const auto partials = sum_up(lane, v.size(), "chebyshev: power", [=](Index i) {
      const T before = v[i] * shrink;
      const T after = v[i] = weights[i] * w[i] * shrink;
      return std::array{before * before, after * after, before * after};
    });
    const Totals<T> totals = start_totals(lane, partials.terms, 3);
    totals.finish();
    const std::vector<T> sums = totals.values.to_host();
    if (!std::isnormal(sums[1] / sums[0])) break;
    estimate = std::copysign(std::sqrt(sums[1] / sums[0]), sums[2]);
    shrink = 1 / std::sqrt(sums[1]);
  }
  return margin * estimate;
}

} // namespace

template <class T>
void scale(const Lane& lane, const Array<const T>& weights, const Input<T>& r, const Array<T>& z,
           bool adds) {
  sweep(lane, z.size(), "sparse: scale", [weights, r, z, adds = constant(adds)](Index i) {
    z[i] = adds ? z[i] + weights[i] * r[i] : weights[i] * r[i];
  });
}

template <class T>
Array<const T> inverse_diagonal_of(const Lane& lane, const Problem<T>& problem,
                                   const Array<const T>& given) {
  const Array<T> inverse = lane.vector<T>(problem.rows);
  const auto invert = [](T value) { return std::isnormal(value) ? 1 / value : 1; };
  if (inverse.empty()) return inverse;
  if (problem.matrix) {
    const Csr<T>& a = problem.matrix->own;
    sweep(lane, inverse.size(), "jacobi: diagonal",
          [=, offsets = a.offsets(), columns = a.columns(), values = a.values()](Index row) {
            T sum = 0;
            for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry)
              if (columns[entry] == row) sum += values[entry];
            inverse[row] = invert(sum);
          });
  } else if (given.empty()) {
    weft::fill(lane.stream, inverse, 1);
  } else {
    sweep(lane, inverse.size(), "jacobi: invert", [=](Index i) { inverse[i] = invert(given[i]); });
  }
  return inverse;
}

template <class T>
Map<T> make_chebyshev(const Lane& setup, const Problem<T>& problem, const Array<const T>& weights) {
  const ChebyshevOptions& options = problem.options.chebyshev;
  const double largest = options.largest_eigenvalue != 0
                             ? options.largest_eigenvalue
                             : estimate_largest_eigenvalue(setup, problem, weights);
  const double centre = (largest + largest / options.eigenvalue_ratio) / 2;
  const double radius = largest - centre;
  return [=, multiply = problem.multiply](const Lane& lane, const Array<const T>& r,
                                          const Array<T>& z) {
    const Array<T> step = lane.vector<T>(r.size());
    const Array<T> image = lane.vector<T>(r.size());
    sweep(lane, r.size(), "chebyshev: first", [=, gain = static_cast<T>(1 / centre)](Index i) {
      z[i] = step[i] = gain * weights[i] * r[i];
    });
    double ratio = radius / centre;
    for (Index degree = 1; degree < options.degree; ++degree) {
      const double next = 1 / (2 * centre / radius - ratio);
      const auto momentum = static_cast<T>(next * std::exchange(ratio, next));
      const auto gain = static_cast<T>(2 * next / radius);
      multiply(lane, z, image);
      sweep(lane, r.size(), "chebyshev: next", [=](Index i) {
        step[i] = momentum * step[i] + gain * weights[i] * (r[i] - image[i]);
        z[i] += step[i];
      });
    }
  };
}

template void scale(const Lane&, const Array<const float>&, const Input<float>&,
                    const Array<float>&, bool);
template void scale(const Lane&, const Array<const double>&, const Input<double>&,
                    const Array<double>&, bool);
template Array<const float> inverse_diagonal_of(const Lane&, const Problem<float>&,
                                                const Array<const float>&);
template Array<const double> inverse_diagonal_of(const Lane&, const Problem<double>&,
                                                 const Array<const double>&);
template Map<float> make_chebyshev(const Lane&, const Problem<float>&, const Array<const float>&);
template Map<double> make_chebyshev(const Lane&, const Problem<double>&,
                                    const Array<const double>&);

} // namespace weft::sparse::detail
