// Conjugate gradients from the textbook, written three ways, against the same fused by hand.
// Each solves a shifted Poisson problem, whose residual falls by a known factor.
#include "benchmarks/harness/by_hand.hpp"
#include "benchmarks/harness/data.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

namespace weft::detail::bench {
namespace {

constexpr int iterations = 10;
constexpr double diagonal = 8;

using Vector = Array<double>;
using Number = Scalar<double>;

/// The vectors of a square grid, whose rim stays zero.
struct Vectors {
  Index side;
  Vector b, x, r, p, q;

  Vectors(Device device, Index length)
      : side(length), b(side * side, device), x(b.size(), device), r(b.size(), device),
        p(b.size(), device), q(b.size(), device) {
    const auto grid = b.reshaped<2>({side, side});
    weft::for_each(grid.box().shrunk(1),
                   [=](Index j, Index i) { grid(j, i) = noise(j * length + i, 0); });
  }

  void restart() const {
    weft::for_each(b.size(), [*this](Index i) {
      x[i] = 0;
      r[i] = p[i] = b[i];
    });
  }

  std::string check() const {
    const auto at = x.reshaped<2>({side, side});
    const auto square = [at, b = b, side = side](Index j, Index i) {
      const double residual = b[j * side + i] - diagonal * at(j, i) + at(j - 1, i) + at(j + 1, i) +
                              at(j, i - 1) + at(j, i + 1);
      return residual * residual;
    };
    const double fall =
        std::sqrt(weft::transform_reduce(at.box().shrunk(1), 0.0, std::plus<>{}, square).get() /
                  weft::dot(b, b).get());
    return fall < 1e-5 ? "" : mismatch("the relative residual", fall, 0);
  }
};

/// No matrix, flat vectors, and its scalars on the host.
struct OnHost : Vectors {
  using Vectors::Vectors;

  double product(Index i) const {
    const Index row = i / side;
    const Index column = i % side;
    if (row == 0 || column == 0 || row == side - 1 || column == side - 1) return 0;
    return diagonal * p[i] - p[i - 1] - p[i + 1] - p[i - side] - p[i + side];
  }

  void apart() const {
    const Index n = b.size();
    double rr = weft::dot(r, r).get();
    for (int step = 0; step < iterations; ++step) {
      weft::for_each(n, [this](Index i) { q[i] = product(i); });
      const double alpha = rr / weft::dot(p, q).get();
      weft::for_each(n, [=, this](Index i) { x[i] += alpha * p[i]; });
      weft::for_each(n, [=, this](Index i) { r[i] -= alpha * q[i]; });
      const double last = std::exchange(rr, weft::dot(r, r).get());
      weft::for_each(n, [this, beta = rr / last](Index i) { p[i] = r[i] + beta * p[i]; });
    }
  }

  void by_hand() const {
    const Index n = b.size();
    double rr = weft::dot(r, r).get();
    for (int step = 0; step < iterations; ++step) {
      const auto multiply = [this](Index i) { return p[i] * (q[i] = product(i)); };
      const double alpha = rr / weft::transform_reduce(n, 0.0, std::plus<>{}, multiply).get();
      const auto update = [=, this](Index i) {
        x[i] += alpha * p[i];
        const double next = r[i] -= alpha * q[i];
        return next * next;
      };
      const double last =
          std::exchange(rr, weft::transform_reduce(n, 0.0, std::plus<>{}, update).get());
      weft::for_each(n, [this, beta = rr / last](Index i) { p[i] = r[i] + beta * p[i]; });
    }
  }
};

/// A matrix of five stored diagonals, helpers like those of BLAS, and its scalars on the device.
struct WithHelpers : Vectors {
  Array<double, 2> values;
  Array<int, 2> columns;

  WithHelpers(Device device, Index length)
      : Vectors(device, length), values({5, b.size()}, device), columns(values.shape(), device) {
    weft::for_each(Box<2>{{1, 1}, {side - 1, side - 1}}, [this](Index j, Index i) {
      const Index row = j * side + i;
      for (int k = 0; const Index offset : {Index{0}, Index{-1}, Index{1}, -side, side}) {
        values(k, row) = offset == 0 ? diagonal : -1;
        columns(k++, row) = static_cast<int>(row + offset);
      }
    });
  }

  double product(Index row) const {
    double total = 0;
    for (int k = 0; k < 5; ++k) total += values(k, row) * p[columns(k, row)];
    return total;
  }
  static void axpy(double sign, const Number& above, const Number& below, const Vector& from,
                   const Vector& to) {
    weft::for_each(to.size(), [=](Index i) { to[i] += sign * *above / *below * from[i]; });
  }
  static void xpay(const Vector& from, const Number& above, const Number& below, const Vector& to) {
    weft::for_each(to.size(), [=](Index i) { to[i] = from[i] + *above / *below * to[i]; });
  }

  void apart() const {
    Number rr = weft::dot(r, r);
    for (int step = 0; step < iterations; ++step) {
      weft::for_each(b.size(), [this](Index row) { q[row] = product(row); });
      const Number pq = weft::dot(p, q);
      axpy(1, rr, pq, p, x);
      axpy(-1, rr, pq, q, r);
      const Number last = std::exchange(rr, weft::dot(r, r));
      xpay(r, rr, last, p);
    }
  }

  void by_hand() const {
    Number rr = weft::dot(r, r);
    for (int step = 0; step < iterations; ++step) {
      const Number pq = weft::transform_reduce(b.size(), 0.0, std::plus<>{}, [this](Index row) {
        return p[row] * (q[row] = product(row));
      });
      const auto update = [=, this](Index i) {
        const double alpha = *rr / *pq;
        x[i] += alpha * p[i];
        const double next = r[i] -= alpha * q[i];
        return next * next;
      };
      const Number last =
          std::exchange(rr, weft::transform_reduce(b.size(), 0.0, std::plus<>{}, update));
      xpay(r, rr, last, p);
    }
  }
};

/// Two-dimensional arrays with ghosts, and Jacobi's preconditioner.
struct OnGrid : Vectors {
  using Field = Array<double, 2>;
  Field solution, residual, direction, image, smoothed;
  Box<2> inside;

  OnGrid(Device device, Index length)
      : Vectors(device, length), solution(field(x)), residual(field(r)), direction(field(p)),
        image(field(q)), smoothed(solution.shape(), device), inside(solution.box().shrunk(1)) {}

  Field field(const Vector& flat) const { return flat.reshaped<2>({side, side}); }
  double product(Index j, Index i) const {
    return diagonal * direction(j, i) - direction(j - 1, i) - direction(j + 1, i) -
           direction(j, i - 1) - direction(j, i + 1);
  }
  template <class Body> Number total(const Body& body) const {
    return weft::transform_reduce(inside, 0.0, std::plus<>{}, body);
  }
  Number inner(const Field& u, const Field& v) const {
    return total([=](Index j, Index i) { return u(j, i) * v(j, i); });
  }
  Number begin() const {
    return total([this](Index j, Index i) {
      return residual(j, i) * (direction(j, i) = residual(j, i) / diagonal);
    });
  }
  void turn(const Number& above, const Number& below) const {
    weft::for_each(inside, [=, this](Index j, Index i) {
      direction(j, i) = smoothed(j, i) + *above / *below * direction(j, i);
    });
  }

  void apart() const {
    Number rz = begin();
    for (int step = 0; step < iterations; ++step) {
      weft::for_each(inside, [this](Index j, Index i) { image(j, i) = product(j, i); });
      const Number pq = inner(direction, image);
      weft::for_each(
          inside, [=, this](Index j, Index i) { solution(j, i) += *rz / *pq * direction(j, i); });
      weft::for_each(inside,
                     [=, this](Index j, Index i) { residual(j, i) -= *rz / *pq * image(j, i); });
      weft::for_each(inside,
                     [this](Index j, Index i) { smoothed(j, i) = residual(j, i) / diagonal; });
      const Number last = std::exchange(rz, inner(residual, smoothed));
      turn(rz, last);
    }
  }

  void by_hand() const {
    Number rz = begin();
    for (int step = 0; step < iterations; ++step) {
      const Number pq = total(
          [this](Index j, Index i) { return direction(j, i) * (image(j, i) = product(j, i)); });
      const Number last = std::exchange(rz, total([=, this](Index j, Index i) {
                                          const double alpha = *rz / *pq;
                                          solution(j, i) += alpha * direction(j, i);
                                          const double next = residual(j, i) -= alpha * image(j, i);
                                          return next * (smoothed(j, i) = next / diagonal);
                                        }));
      turn(rz, last);
    }
  }
};

template <class Solver> void race_solver(const Session& session, const std::string& name) {
  const auto cells =
      static_cast<double>(session.settings.sizes.back().elements) / (session.on_gpu() ? 8 : 16);
  const Solver solver(session.device, std::max<Index>(std::llround(std::sqrt(cells)), 8));
  race_against_unfused(
      session,
      {.name = name,
       .elements = solver.b.size(),
       .reset = [&] { weft::fill(solver.x, 0.0); },
       .weft =
           [&](Index) {
             solver.restart();
             solver.apart();
           },
       .check = [&] { return solver.check(); }},
      "by hand",
      [&] {
        solver.restart();
        solver.by_hand();
      },
      at_most(1.1));
}

} // namespace

void fused_solver_cases(const Session& session) {
  for (const auto& [title, race] : {std::pair{"host-scalars", &race_solver<OnHost>},
                                    {"helpers", &race_solver<WithHelpers>},
                                    {"grid", &race_solver<OnGrid>}})
    session.run_case(std::string("fusion/cg/") + title,
                     [&](const std::string& name) { race(session, name); });
}

} // namespace weft::detail::bench
