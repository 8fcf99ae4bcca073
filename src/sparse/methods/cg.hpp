/// Conjugate gradients, in three passes over memory. The sign of the matrix does not matter.
#pragma once

#include "sparse/methods/krylov.hpp"

namespace weft::sparse::detail {

template <class T> class Cg final : public Krylov<T> {
public:
  explicit Cg(const Workspace<T>& space) : space_(space), p_(space.vector()), q_(space.vector()) {
    const Problem<T>& problem = space.problem;
    if (!problem.inverse_diagonal.empty())
      z_ = {constant(Form::scaled), problem.inverse_diagonal};
    else if (problem.precondition)
      z_ = {constant(Form::stored), q_};
  }

  void start(const Array<T>& r, const Array<T>& d) override {
    r_ = r;
    d_ = d;
    space_.zero(d, p_);
    space_.reset(state_);
    advance(false);
  }

  void iterate(Index /*step*/) override {
    // The last step is taken only now, while `p` is being read anyway.
    sweep(space_.lane, p_.size(), "cg: direction",
          [state = state_, d = d_, p = p_, r = r_, z = z_](Index i) {
            d[i] += state->alpha * p[i];
            p[i] = z.at(i, r[i]) + state->beta * p[i];
          });
    conclude(space_.lane, space_.problem.multiply_and_dot(space_.lane, p_, q_, p_), "cg: alpha",
             [state = state_, control = space_.control](const std::array<T, 1>& sums) {
               const bool keeps_sign = state->pq == 0 || have_one_sign(state->pq, sums[0]);
               state->pq = sums[0];
               const bool goes_on = control[0].allows(sums[0], keeps_sign, Stop::indefinite);
               state->alpha = goes_on ? state->rz / sums[0] : 0;
             });
    advance(true);
  }

  void finish() override {
    sweep(space_.open, p_.size(), "cg: last step", [state = state_, d = d_, p = p_](Index i) {
      if (state->alpha != 0) d[i] += state->alpha * p[i];
    });
  }

private:
  struct State {
    T alpha, beta, rz, pq;
  };

  /// The preconditioned residual is stored only if it cannot be had on the way.
  enum class Form { same, scaled, stored };
  struct Preconditioned {
    Constant<Form> form = constant(Form::same);
    Array<const T> values{};

    T at(Index i, T r) const {
      if (form == Form::same) return r;
      return form == Form::scaled ? values[i] * r : values[i];
    }
  };

  /// Updates the residual, if there has been a step, and finds the next direction's weight.
  void advance(bool has_stepped) {
    const bool is_stored = z_.form == Form::stored;
    if (is_stored && has_stepped)
      sweep(space_.lane, r_.size(), "cg: residual",
            [state = state_, r = r_, q = q_](Index i) { r[i] -= state->alpha * q[i]; });
    if (is_stored) space_.problem.precondition(space_.lane, r_, q_);
    const auto updates = constant(has_stepped && !is_stored);
    const auto partials = sum_up(space_.lane, r_.size(), "cg: norms",
                                 [updates, state = state_, r = r_, q = q_, z = z_](Index i) {
                                   T value = r[i];
                                   if (updates) r[i] = value -= state->alpha * q[i];
                                   return std::array{value * value, value * z.at(i, value)};
                                 });
    conclude(space_.lane, partials, "cg: beta",
             [state = state_, control = space_.control](const std::array<T, 2>& sums) {
               const T before = std::exchange(state->rz, sums[1]);
               if (before != 0) control[0].count(std::sqrt(sums[0]));
               const bool keeps_sign = before == 0 || have_one_sign(before, sums[1]);
               if (control[0].allows(sums[1], keeps_sign, Stop::indefinite) && before != 0)
                 state->beta = sums[1] / before;
             });
  }

  Workspace<T> space_;
  Array<T> r_, d_, p_, q_;
  Preconditioned z_;
  Scalar<State> state_;
};

} // namespace weft::sparse::detail
