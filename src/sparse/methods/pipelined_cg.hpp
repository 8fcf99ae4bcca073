/// Ghysels and Vanroose's CG, whose one reduction travels while the matrix is applied.
#pragma once

#include "sparse/methods/krylov.hpp"

namespace weft::sparse::detail {

template <class T> class PipelinedCg final : public Krylov<T> {
public:
  explicit PipelinedCg(const Workspace<T>& space)
      : space_(space), m_(space.preconditioned_vector()) {
    for (Array<T>* vector : {&first_r_, &n_, &v_.u, &v_.w, &v_.p, &v_.s, &v_.q, &v_.z})
      *vector = space.vector();
  }

  void start(const Array<T>& r, const Array<T>& d) override {
    v_.r = r;
    v_.d = d;
    weft::copy(space_.lane.stream, r, first_r_);
    space_.zero(d, v_.p);
    space_.reset(state_);
  }

  void iterate(Index step) override {
    if (step % steps_between_refreshes == 0) refresh();
    Array<const T> m;
    const auto decide = [state = state_, control = space_.control](const std::array<T, 3>& sums) {
      state->advance(control[0], sums[0], sums[1], sums[2]);
    };
    conclude(space_.lane, partials_, "pipelined cg: decide", decide, [&] {
      m = space_.problem.preconditioned(space_.lane, v_.w, m_);
      space_.problem.multiply(space_.lane, m, n_);
    });
    const auto update = [state = state_, v = v_, m, n = n_](Index i) {
      const T alpha = state->alpha;
      const T beta = state->beta;
      const T z = v.z[i] = n[i] + beta * v.z[i];
      const T q = v.q[i] = m[i] + beta * v.q[i];
      const T s = v.s[i] = v.w[i] + beta * v.s[i];
      const T p = v.p[i] = v.u[i] + beta * v.p[i];
      v.d[i] += alpha * p;
      const T r = v.r[i] -= alpha * s;
      const T u = v.u[i] -= alpha * q;
      const T w = v.w[i] -= alpha * z;
      return std::array{r * r, r * u, w * u};
    };
    partials_ = sum_up(space_.lane, n_.size(), "pipelined cg: update", update);
  }

private:
  /// The recurrences drift from what they stand for, which would limit the accuracy.
  static constexpr Index steps_between_refreshes = 50;

  struct State {
    T alpha, beta, ru, pap;

    void advance(Control<T>& control, T rr, T next_ru, T wu) {
      const bool is_first = ru == 0;
      if (!is_first) control.count(std::sqrt(rr));
      beta = is_first ? 0 : next_ru / ru;
      const T next_pap = is_first ? wu : wu - beta * next_ru / alpha;
      // Late in a cycle, rounding alone can change a sign.
      const bool is_late = std::sqrt(rr) < control.true_norm / 2;
      const Stop why = is_late ? Stop::lost_accuracy : Stop::indefinite;
      if (control.allows(next_ru, beta >= 0, why) &&
          control.allows(next_pap, is_first || have_one_sign(pap, next_pap), why))
        alpha = next_ru / next_pap;
      ru = next_ru;
      pap = next_pap;
    }
  };

  /// With `M` the preconditioner: `u = M r`, `w = A u`, `s = A p`, `q = M s` and `z = A q`.
  struct Vectors {
    Array<T> d, r, u, w, p, s, q, z;
  };

  void refresh() {
    const Lane& lane = space_.lane;
    const Problem<T>& problem = space_.problem;
    const auto derive = [&](const Array<T>& from, const Array<T>& middle, const Array<T>& to) {
      if (problem.precondition)
        problem.precondition(lane, from, middle);
      else
        weft::copy(lane.stream, from, middle);
      problem.multiply(lane, middle, to);
    };
    problem.multiply(lane, v_.d, n_);
    sweep(lane, n_.size(), "pipelined cg: residual",
          [r = v_.r, first = first_r_, image = n_](Index i) { r[i] = first[i] - image[i]; });
    derive(v_.r, v_.u, v_.w);
    problem.multiply(lane, v_.p, v_.s);
    derive(v_.s, v_.q, v_.z);
    partials_ = sum_up(lane, n_.size(), "pipelined cg: norms", [v = v_](Index i) {
      return std::array{v.r[i] * v.r[i], v.r[i] * v.u[i], v.w[i] * v.u[i]};
    });
  }

  Workspace<T> space_;
  Vectors v_;
  Array<T> first_r_, m_, n_;
  Partials<T, 3> partials_;
  Scalar<State> state_;
};

} // namespace weft::sparse::detail
