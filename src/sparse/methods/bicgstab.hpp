/// BiCGStab, preconditioned on the right, so that its residual is the true one's estimate.
#pragma once

#include "sparse/methods/krylov.hpp"

namespace weft::sparse::detail {

template <class T> class Bicgstab final : public Krylov<T> {
public:
  explicit Bicgstab(const Workspace<T>& space)
      : space_(space), shadow_(space.vector()), p_(space.vector()), v_(space.vector()),
        t_(space.vector()), y_(space.preconditioned_vector()), z_(space.preconditioned_vector()) {}

  void start(const Array<T>& r, const Array<T>& d) override {
    r_ = r;
    d_ = d;
    weft::copy(space_.lane.stream, r, shadow_);
    space_.zero(d, p_, v_);
    space_.reset(state_);
  }

  void iterate(Index /*step*/) override {
    const Lane& lane = space_.lane;
    const Problem<T>& problem = space_.problem;
    const Array<Control<T>> control = space_.control;
    const Scalar<State> state = state_;
    const Array<T> r = r_;
    const Array<T> v = v_;
    const Array<T> t = t_;

    sweep(lane, r.size(), "bicgstab: direction",
          [=, p = p_](Index i) { p[i] = r[i] + state->beta * (p[i] - state->omega * v[i]); });
    const Array<const T> y = problem.preconditioned(lane, p_, y_);
    conclude(lane, problem.multiply_and_dot(lane, y, v, shadow_), "bicgstab: alpha",
             [=](const std::array<T, 1>& sums) {
               if (state->rho == 0) state->rho = control[0].true_norm * control[0].true_norm;
               if (control[0].allows(sums[0], true, Stop::breakdown))
                 state->alpha = state->rho / sums[0];
             });

    sweep(lane, r.size(), "bicgstab: half step", [=](Index i) { r[i] -= state->alpha * v[i]; });
    const Array<const T> z = problem.preconditioned(lane, r, z_);
    problem.multiply(lane, z, t);
    const auto slope = [=](Index i) { return std::array{t[i] * r[i], t[i] * t[i]}; };
    conclude(
        lane, sum_up(lane, r.size(), "bicgstab: slope", slope), "bicgstab: omega",
        [=](const std::array<T, 2>& sums) { state->omega = sums[1] != 0 ? sums[0] / sums[1] : 0; });

    const auto step = [=, d = d_, shadow = shadow_](Index i) {
      d[i] += state->alpha * y[i] + state->omega * z[i];
      const T left = r[i] -= state->omega * t[i];
      return std::array{left * left, left * shadow[i]};
    };
    conclude(lane, sum_up(lane, r.size(), "bicgstab: step", step), "bicgstab: beta",
             [=](const std::array<T, 2>& sums) {
               control[0].count(std::sqrt(sums[0]));
               if (control[0].allows(sums[1], state->omega != 0, Stop::breakdown))
                 state->beta = sums[1] / state->rho * (state->alpha / state->omega);
               state->rho = sums[1];
             });
  }

private:
  struct State {
    T rho, alpha, omega, beta;
  };

  Workspace<T> space_;
  Array<T> r_, d_, shadow_, p_, v_, t_, y_, z_;
  Scalar<State> state_;
};

} // namespace weft::sparse::detail
