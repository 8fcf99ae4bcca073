/// Restarted GMRES, preconditioned on the right. It runs classical Gram-Schmidt twice, which keeps
/// the basis orthogonal with two reductions, however long it is.
#pragma once

#include "sparse/methods/krylov.hpp"

#include <weft/for_each.hpp>

namespace weft::sparse::detail {

/// The small least-squares problem, which one item keeps triangular with Givens rotations.
template <class T> struct LeastSquares {
  struct Row {
    T cosine, sine, rhs;
  };

  Array<T, 2> columns;
  Array<Row> rows;
  Scalar<T> shrink; ///< What makes the next vector of the basis a unit one.

  /// Each pass has given the projections on the basis, and then the vector's squared norm.
  void extend(Control<T>& control, const Array<T>& first, const Array<T>& second) const {
    const Index j = control.steps_in_cycle();
    if (j == 0) rows[0].rhs = control.true_norm;
    T left = second[j + 1] - second[0] * second[0];
    T upper = first[0] + second[0];
    for (Index k = 0; k < j; ++k) {
      const T lower = first[k + 1] + second[k + 1];
      left -= second[k + 1] * second[k + 1];
      columns(j, k) = rows[k].cosine * upper + rows[k].sine * lower;
      upper = rows[k].cosine * lower - rows[k].sine * upper;
    }
    const T below = std::sqrt(std::max(left, T{0}));
    const T diagonal = std::sqrt(upper * upper + below * below);
    const T noise = Control<T>::epsilon * std::sqrt(first[j + 1]);
    if (!control.allows(diagonal, diagonal > noise, Stop::breakdown)) return;
    columns(j, j) = diagonal;
    const T rhs = rows[j].rhs;
    rows[j] = {upper / diagonal, below / diagonal, upper / diagonal * rhs};
    rows[j + 1].rhs = -below / diagonal * rhs;
    *shrink = 1 / below;
    control.count(std::abs(rows[j + 1].rhs));
    if (control.stop == Stop::running && j + 2 == rows.size()) control.stop = Stop::restart;
  }

  /// Leaves the basis's weights in `rhs`.
  void solve(Index steps) const {
    for (Index j = steps - 1; j >= 0; --j) {
      const T weight = rows[j].rhs /= columns(j, j);
      for (Index k = 0; k < j; ++k) rows[k].rhs -= weight * columns(j, k);
    }
  }
};

template <class T> class Gmres final : public Krylov<T> {
public:
  explicit Gmres(const Workspace<T>& space)
      : space_(space), restart_(space.problem.options.restart), z_(space.preconditioned_vector()) {
    const Stream& stream = space.lane.stream;
    // Every vector starts on a cache line.
    const Index pitch = (space.problem.rows + 15) / 16 * 16;
    basis_ = Array<T, 2>::uninitialized(stream, {restart_ + 1, pitch})
                 .slice(all, Range{0, space.problem.rows});
    small_ = {Array<T, 2>::uninitialized(stream, {restart_, restart_}),
              space.lane.template vector<typename LeastSquares<T>::Row>(restart_ + 1),
              Scalar<T>::uninitialized(stream)};
  }

  Index longest_cycle() const override { return restart_; }

  void start(const Array<T>& r, const Array<T>& d) override {
    r_ = r;
    d_ = d;
    sweep(space_.lane, r.size(), "gmres: start",
          [r, v = basis_.slice(0, all), control = space_.control](Index i) {
            v[i] = r[i] / control[0].true_norm;
          });
  }

  void iterate(Index step) override {
    const Lane& lane = space_.lane;
    const Array<const T, 2> known = basis_.slice(Range{0, step + 1}, all);
    const Array<T> w = basis_.slice(step + 1, all);
    space_.problem.multiply(lane, space_.problem.preconditioned(lane, known.slice(step, all), z_),
                            w);
    const Array<T> first = project(Pass::first, known, w, {});
    const Array<T> second = project(Pass::second, known, w, first);
    const auto extend = [=, small = small_, control = space_.control](Index) {
      if (control[0].stop == Stop::running) small.extend(control[0], first, second);
    };
    weft::for_each(lane.stream, 1, extend, {.name = "gmres: rotate"});
    if (step + 1 < restart_) project(Pass::last, known, w, second);
  }

  void finish() override {
    const Lane& lane = space_.open;
    const Array<Control<T>> control = space_.control;
    const auto solve = [=, small = small_](Index) { small.solve(control[0].steps_in_cycle()); };
    weft::for_each(lane.stream, 1, solve, {.name = "gmres: weights"});
    const Array<T> sum = space_.problem.precondition ? r_ : d_;
    const Division division(sum.size(), lane.stream.device());
    launch_groups(lane.stream, division.groups(), "gmres: combine",
                  [=, rows = small_.rows, basis = basis_](Item<1> item) {
                    const Part part = division.part_of(item);
                    part.for_each([&](Index i) { sum[i] = 0; });
                    for (Index k = 0; k < control[0].steps_in_cycle(); ++k)
                      part.for_each([&](Index i) { sum[i] += rows[k].rhs * basis(k, i); });
                  });
    space_.problem.preconditioned(lane, sum, d_);
  }

private:
  enum class Pass { first, second, last };

  /// Takes the last pass's projections from `w`, and then finds new ones or normalises it. A part
  /// of the basis is still in the cache when it is read again.
  Array<T> project(Pass which, const Array<const T, 2>& known, const Array<T>& w,
                   const Array<const T>& projections) const {
    const Lane& lane = space_.lane;
    const Division division(w.size(), lane.stream.device());
    const Index sums = known.shape(0) + 1;
    const Array<T> terms = lane.vector<T>(sums * division.groups());
    const auto kernel = [=, pass = constant(which), stopped = lane.stopped,
                         shrink = small_.shrink](Item<1> item) {
      if (stopped[0] != 0) return;
      const Part part = division.part_of(item);
      if (pass != Pass::first) subtract(part, known, projections, w);
      if (pass == Pass::last) return part.for_each([&](Index i) { w[i] *= *shrink; });
      measure(part, known, w, [&](Index k, T sum) {
        if (item.local_id() == 0) terms[k * item.group_count() + item.group_id()] = sum;
      });
    };
    launch_groups(lane.stream, division.groups(), "gmres: orthogonalise", kernel);
    if (which == Pass::last) return {};
    const Totals<T> totals = start_totals(lane, terms, sums);
    totals.finish();
    return totals.values;
  }

  // These two take four vectors of the basis at once. Past the end, the last one stands in.

  static void subtract(const Part& part, const Array<const T, 2>& known,
                       const Array<const T>& projections, const Array<T>& w) {
    const Index last = known.shape(0) - 1;
    for (Index k = 0; k <= last; k += 4) {
      std::array<T, 4> weights;
      for (int j = 0; j < 4; ++j) weights[j] = k + j <= last ? projections[k + j] : 0;
      part.for_each([&](Index i) {
        T value = w[i];
        for (int j = 0; j < 4; ++j) value -= weights[j] * known(std::min(k + j, last), i);
        w[i] = value;
      });
    }
  }

  template <class Store>
  static void measure(const Part& part, const Array<const T, 2>& known, const Array<T>& w,
                      const Store& store) {
    const Index last = known.shape(0) - 1;
    for (Index k = 0; k <= last; k += 4) {
      const auto sums = part.sum([&](Index i) {
        std::array<T, 4> products;
        for (int j = 0; j < 4; ++j) products[j] = w[i] * known(std::min(k + j, last), i);
        return products;
      });
      for (int j = 0; j < 4; ++j) store(std::min(k + j, last), sums[j]);
    }
    store(last + 1, part.sum([&](Index i) { return std::array{w[i] * w[i]}; })[0]);
  }

  Workspace<T> space_;
  Index restart_;
  Array<T> r_, d_, z_;
  Array<T, 2> basis_;
  LeastSquares<T> small_;
};

} // namespace weft::sparse::detail
