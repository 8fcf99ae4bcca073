// Geometric multigrid for Poisson's equation in a box whose walls let nothing through.
#pragma once

#include "grid.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace flow {

/// The value beside a cell. A wall mirrors the cell's own: the ghost there always holds zero.
template <int N> double beside(const Field<N>& x, const Cell<N>& c, int d, int side) {
  const double here = x(c);
  return x(moved(c, d, side)) + (has_wall(x, c, d, side) ? here : 0);
}

/// For a spacing of 1.
template <int N> double laplacian(const Field<N>& x, const Cell<N>& c) {
  double total = 0;
  int open_faces = 2 * N;
  for (int d = 0; d < N; ++d) {
    total += x(moved(c, d, -1)) + x(moved(c, d, 1));
    open_faces -= has_wall(x, c, d, -1) + has_wall(x, c, d, 1);
  }
  return total - open_faces * x(c);
}

/// Solves `laplacian(x) = f`, where `f` sums to zero. The extents are powers of two, and the
/// longest is at most twice the shortest.
template <int N> class Multigrid {
public:
  Multigrid(weft::Shape<N> cells, weft::Device device) {
    for (;;) {
      levels_.push_back(
          {make_field(cells, device), make_field(cells, device), make_field(cells, device)});
      if (std::ranges::max(cells) <= 2) break;
      for (int d = 0; d < N; ++d) cells[d] /= 2;
    }
  }

  const Field<N>& x() const { return levels_[0].x; }
  const Field<N>& f() const { return levels_[0].f; }

  /// Improves `x` by one V-cycle, and returns the root mean square of the residual.
  double cycle() const {
    descend(levels_);
    const auto square = [&top = levels_[0]](auto... i) {
      const double residual = top.residual({i...});
      return residual * residual;
    };
    const double squares =
        weft::transform_reduce(interior(x()), 0.0, std::plus<>{}, square, {.name = "residual"})
            .get();
    return std::sqrt(squares / interior(x()).size());
  }

private:
  struct Level {
    Field<N> x, f, scratch;

    double residual(const Cell<N>& c) const { return f(c) - laplacian(x, c); }
  };

  static constexpr int children = 1 << N;

  /// Bit `d` of `k` picks the half along `d`.
  static Cell<N> child(Cell<N> c, int k) {
    for (int d = 0; d < N; ++d) c[d] = 2 * c[d] - 1 + (k >> d & 1);
    return c;
  }

  static void descend(std::span<const Level> levels) {
    smooth(levels[0]);
    if (levels.size() > 1) {
      coarsen(levels[0], levels[1]);
      descend(levels.subspan(1));
      correct(levels[0].x, levels[1].x);
    }
    smooth(levels[0]);
  }

  /// Two Jacobi sweeps. Their weights are Chebyshev's for the waves that are too short for the
  /// next level, whose eigenvalues lie between 2 and 4N.
  static void smooth(const Level& level) {
    constexpr double middle = 2 * N + 1;
    constexpr double reach = (2 * N - 1) / std::numbers::sqrt2;
    sweep(level.x, level.f, 1 / (middle + reach), level.scratch);
    sweep(level.scratch, level.f, 1 / (middle - reach), level.x);
  }

  static void sweep(const Field<N>& x, const Field<N>& f, double weight, const Field<N>& next) {
    weft::for_each(interior(x), [=](auto... i) {
      next(i...) = x(i...) + weight * (laplacian(x, {i...}) - f(i...));
    });
  }

  /// Poses the equation of the fine level's error. Twice the spacing makes `f` four times as large.
  static void coarsen(const Level& fine, const Level& coarse) {
    weft::for_each(interior(coarse.x), [=](auto... i) {
      double total = 0;
      for (int k = 0; k < children; ++k) total += fine.residual(child({i...}, k));
      coarse.f(i...) = 4.0 / children * total;
    });
    weft::for_each(interior(coarse.x), [x = coarse.x](auto... i) { x(i...) = 0; });
  }

  /// Adds the error, which is taken to be linear within each coarse cell.
  static void correct(const Field<N>& x, const Field<N>& error) {
    weft::for_each(interior(error), [=](auto... i) {
      const Cell<N> c{i...};
      for (int k = 0; k < children; ++k) {
        double value = error(c);
        for (int d = 0; d < N; ++d)
          value +=
              (k >> d & 1 ? 0.125 : -0.125) * (beside(error, c, d, 1) - beside(error, c, d, -1));
        x(child(c, k)) += value;
      }
    });
  }

  std::vector<Level> levels_; ///< The finest first.
};

} // namespace flow
