/// Drives one solve. The host queues a batch of iterations, and only then looks at how the batch
/// before it ended, so the device always has work.
#include "sparse/methods/krylov.hpp"

#include <bit>
#include <deque>

namespace weft::sparse::detail {
namespace {

constexpr Index longest_batch = 16;
static_assert(2 * longest_batch < remembered_norms);

/// The power of two at or below `value`, within the range that can be inverted.
template <class T> T unit_near(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr T least = std::numeric_limits<T>::min();
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  return std::clamp(std::bit_cast<T>(std::bit_cast<Bits>(value) & exponent), least, 1 / least);
}

/// Copies of the control block on their way to the host.
template <class T> class Mailbox {
public:
  Mailbox(const Stream& stream, const Array<Control<T>>& control)
      : stream_(stream), control_(control) {}

  Index size() const { return std::ssize(posted_); }

  void post() {
    const auto copy = Array<Control<T>>::uninitialized(stream_, 1, {.memory = Memory::pinned});
    weft::copy(stream_, control_, copy);
    posted_.push_back({copy, stream_.record()});
  }

  /// Waits for the oldest.
  Control<T> take() {
    const Letter letter = posted_.front();
    posted_.pop_front();
    letter.arrival.synchronize();
    return letter.copy.get(0);
  }

  void clear() { posted_.clear(); }

private:
  struct Letter {
    Array<Control<T>> copy;
    Event arrival;
  };

  Stream stream_;
  Array<Control<T>> control_;
  std::deque<Letter> posted_;
};

template <class T> class Driver {
public:
  Driver(const Stream& stream, const Problem<T>& problem, SolveState& state)
      : space_(workspace_for(stream, problem)), mailbox_(stream, space_.control), state_(state),
        rhs_(space_.vector()), solution_(space_.vector()), residual_(space_.vector()),
        candidate_(space_.vector()) {}

  Report run(const Array<const T>& b, const Array<T>& x) {
    load(b, x);
    judge();
    if (known_.rhs_norm == 0) {
      space_.zero(x);
      return {true, Reason::converged, 0, 0, std::vector<double>(keeps_history() ? 1 : 0)};
    }
    if (keeps_history()) history_.push_back(relative(known_.true_norm));

    std::unique_ptr<Krylov<T>> method;
    const T first_norm = known_.true_norm;
    bool has_moved = false;
    while (known_.is_over == 0) {
      if (!method) method = make_method(space_);
      run_cycle(*method);
      judge();
      has_moved = has_moved || known_.is_accepted != 0;
    }
    if (has_moved && known_.reason == Reason::converged) doubt_convergence();
    // CG's last iterate may have the larger residual, and still the smaller error.
    if (known_.true_norm > first_norm && known_.reason != Reason::max_iterations) {
      has_moved = false;
      known_.true_norm = first_norm;
    }
    if (has_moved)
      sweep(space_.open, x.size(), "solve: store",
            [x, from = solution_, unit = known_.unit](Index i) { x[i] = from[i] * unit; });
    return {known_.reason == Reason::converged, known_.reason, known_.iterations,
            relative(known_.true_norm), std::move(history_)};
  }

private:
  static Workspace<T> workspace_for(const Stream& stream, const Problem<T>& problem) {
    const auto control = Array<Control<T>>::uninitialized(stream, 1);
    const auto narrowed = [](double value) {
      return static_cast<T>(std::min<double>(value, std::numeric_limits<T>::max()));
    };
    control.set(stream, 0,
                Control<T>{.max_iterations = problem.options.max_iterations,
                           .rtol = narrowed(problem.options.rtol),
                           .atol = narrowed(problem.options.atol)});
    const auto never = Array<std::int32_t>::uninitialized(stream, 1);
    weft::fill(stream, never, 0);
    const auto stopped = control.template reinterpreted<const std::int32_t>().slice(0, Range{0, 1});
    Team* team = problem.team.get();
    return {problem, {stream, stopped, team}, {stream, never, team}, control};
  }

  bool keeps_history() const { return space_.problem.options.keep_history; }
  double relative(T norm) const { return static_cast<double>(norm) / known_.rhs_norm; }

  void load(const Array<const T>& b, const Array<T>& x) {
    const Lane& lane = space_.open;
    const Array<Control<T>> control = space_.control;
    weft::copy(lane.stream, b, rhs_);
    weft::copy(lane.stream, x, candidate_);
    space_.zero(solution_);
    const auto magnitudes = [rhs = rhs_](Index i) { return std::array{std::abs(rhs[i]), T{1}}; };
    conclude(lane, sum_up(lane, b.size(), "solve: measure", magnitudes), "solve: unit",
             [=](const std::array<T, 2>& sums) { control[0].unit = unit_near(sums[0] / sums[1]); });
    sweep(lane, b.size(), "solve: scale", [=, rhs = rhs_, guess = candidate_](Index i) {
      const T shrink = 1 / control[0].unit;
      rhs[i] *= shrink;
      guess[i] *= shrink;
    });
  }

  /// Adds the correction in `candidate_` to the solution, unless the true residual forbids it.
  void judge() {
    const Lane& lane = space_.open;
    const Array<Control<T>> control = space_.control;
    const Array<T> r = residual_;
    // There and back, so that what is judged is what the caller would get.
    sweep(lane, r.size(), "solve: correct", [=, x = solution_, next = candidate_](Index i) {
      next[i] = (x[i] + next[i]) * control[0].unit * (1 / control[0].unit);
    });
    space_.problem.multiply(lane, candidate_, r);
    const auto subtract = [=, rhs = rhs_, next = candidate_](Index i) {
      const T left = r[i] = rhs[i] - r[i];
      // An empty column would hide a NaN in `x`.
      return std::array{left * left + 0 * next[i], rhs[i] * rhs[i]};
    };
    conclude(lane, sum_up(lane, r.size(), "solve: true residual", subtract), "solve: judge",
             [=](const std::array<T, 2>& sums) {
               control[0].rhs_norm = std::sqrt(sums[1]);
               control[0].judge(std::sqrt(sums[0]));
             });
    mailbox_.clear();
    mailbox_.post();
    hear();
    if (known_.is_accepted != 0) std::swap(solution_, candidate_);
  }

  /// A singular matrix can give an `x` so large that its residual is only rounding, and may come
  /// out as 0. With its elements weighted at random nothing cancels, which shows the size of that
  /// rounding.
  void doubt_convergence() {
    const Lane& lane = space_.open;
    const Array<Control<T>> control = space_.control;
    sweep(lane, rhs_.size(), "solve: stir", [x = solution_, stirred = candidate_](Index i) {
      constexpr std::uint32_t golden = 0x9e37'79b9;
      const auto weight = static_cast<std::int32_t>(golden * static_cast<std::uint32_t>(i + 1));
      stirred[i] = x[i] * (static_cast<T>(weight) * T{0x1p-31});
    });
    space_.problem.multiply(lane, candidate_, residual_);
    const auto squares = [terms = residual_](Index i) {
      const T rounding = terms[i] * Control<T>::epsilon;
      return std::array{rounding * rounding};
    };
    conclude(lane, sum_up(lane, rhs_.size(), "solve: rounding", squares), "solve: doubt",
             [=](const std::array<T, 1>& sums) { control[0].doubt(std::sqrt(sums[0])); });
    mailbox_.post();
    hear();
  }

  void run_cycle(Krylov<T>& method) {
    method.start(residual_, candidate_);
    for (Index queued = 0; known_.stop == Stop::running;) {
      const Index batch = std::min(next_batch(queued), method.longest_cycle() - queued);
      if (batch == 0) break;
      for (const Index last = queued + batch; queued < last; ++queued) method.iterate(queued);
      mailbox_.post();
      if (mailbox_.size() > 1) hear();
    }
    method.finish();
  }

  /// Half of what seems to be left, so that little is queued in vain. Every rank finds the same.
  Index next_batch(Index queued) const {
    const Index done = known_.steps_in_cycle();
    Index left = known_.max_iterations - known_.cycle_start - queued;
    const T norm = known_.norms[known_.iterations % remembered_norms];
    if (done > 0 && norm < known_.true_norm && known_.goal > 0) {
      // Halvings are counted in integers, which no maths library can disagree on.
      const Index made = std::max(std::ilogb(known_.true_norm) - std::ilogb(norm), 1);
      const Index wanted = std::ilogb(norm) - Index{std::ilogb(known_.goal)};
      left = std::min(left, (done + done * wanted / made - queued) / 2);
    }
    return std::clamp<Index>(left, 1, std::clamp<Index>(known_.iterations, 2, longest_batch));
  }

  void hear() {
    const Index before = known_.iterations;
    known_ = mailbox_.take();
    for (Index at = before + 1; keeps_history() && at <= known_.iterations; ++at)
      history_.push_back(relative(known_.norms[at % remembered_norms]));
    const T norm = known_.iterations == 0 ? known_.true_norm
                                          : known_.norms[known_.iterations % remembered_norms];
    const std::scoped_lock lock(state_.mutex);
    state_.progress = {known_.iterations, known_.rhs_norm == 0 ? 0 : relative(norm)};
  }

  Workspace<T> space_;
  Mailbox<T> mailbox_;
  SolveState& state_;
  Array<T> rhs_, solution_, residual_, candidate_;
  Control<T> known_;
  std::vector<double> history_;
};

} // namespace

template <class T>
Report run_solve(const Stream& stream, const Problem<T>& problem, const Array<const T>& b,
                 const Array<T>& x, SolveState& state) {
  Report report = Driver<T>(stream, problem, state).run(b, x);
  stream.synchronize();
  return report;
}

template Report run_solve(const Stream&, const Problem<float>&, const Array<const float>&,
                          const Array<float>&, SolveState&);
template Report run_solve(const Stream&, const Problem<double>&, const Array<const double>&,
                          const Array<double>&, SolveState&);

} // namespace weft::sparse::detail
