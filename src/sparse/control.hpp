/// The state of a solve, which lives on the device and is changed only there.
///
/// A solve is a series of *cycles*. In each, the method looks for a correction to `x` until its own
/// residual is small enough or it can go no further. Then the true residual decides what follows.
#pragma once

#include <weft/sparse/options.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace weft::sparse::detail {

/// Why a cycle has ended.
enum class Stop : std::int32_t {
  running,
  reached_goal,
  restart,
  lost_accuracy,
  out_of_iterations,
  indefinite,
  breakdown,
  diverged,
  not_finite
};

/// The host hears of a solve at least once in so many iterations.
inline constexpr Index remembered_norms = 64;

template <class T> struct Control {
  static constexpr T epsilon = std::numeric_limits<T>::epsilon();

  Stop stop = Stop::running; ///< It comes first, to serve as `Lane::stopped`.
  std::int32_t is_over = 0;
  std::int32_t is_accepted = 0; ///< The last cycle's correction belongs in `x`.
  std::int32_t setbacks = 0;
  Reason reason = Reason::converged;
  Index max_iterations = 0;
  Index iterations = 0;
  Index cycle_start = 0;
  T rtol = 0;
  T atol = 0;

  /// `b` and `x` are divided by this power of two, so that no square overflows or vanishes.
  T unit = 1;
  T rhs_norm = 0;
  T true_norm = std::numeric_limits<T>::quiet_NaN();
  T best_norm = std::numeric_limits<T>::infinity();
  T goal = 0;
  T norms[remembered_norms] = {};

  Index steps_in_cycle() const { return iterations - cycle_start; }

  /// Counts an iteration that has left the method's own residual at `norm`.
  void count(T norm) {
    norms[++iterations % remembered_norms] = norm;
    if (!std::isfinite(norm))
      stop = Stop::not_finite;
    else if (norm <= goal)
      stop = Stop::reached_goal;
    else if (norm * epsilon > true_norm)
      stop = Stop::diverged;
    else if (iterations >= max_iterations)
      stop = Stop::out_of_iterations;
  }

  /// Ends the cycle for `why` unless `value` can be divided by and `is_sound`. True if it goes on.
  bool allows(T value, bool is_sound, Stop why) {
    if (stop != Stop::running) return false;
    if (!std::isfinite(value))
      stop = Stop::not_finite;
    else if (value == 0)
      stop = Stop::breakdown;
    else if (!is_sound)
      stop = why;
    return stop == Stop::running;
  }

  /// Given the true residual after a cycle, or before the first, ends the solve or starts a cycle.
  void judge(T norm) {
    const bool is_wild = stop == Stop::diverged || stop == Stop::not_finite;
    is_accepted = std::isfinite(norm) && !(is_wild && norm > true_norm) ? 1 : 0;
    if (is_accepted == 0)
      return end(stop == Stop::diverged ? Reason::diverged : Reason::not_finite);
    true_norm = norm;
    if (norm <= target()) return end(Reason::converged);
    if (stop == Stop::indefinite) return end(Reason::indefinite);
    if (iterations >= max_iterations) return end(Reason::max_iterations);

    // Restarted GMRES may creep for long and still arrive.
    const T progress = stop == Stop::restart ? T{0.9999} : T{0.9};
    setbacks = norm < progress * best_norm ? 0 : setbacks + 1;
    best_norm = std::min(best_norm, norm);
    if (setbacks >= 3 || (stop != Stop::running && steps_in_cycle() == 0))
      return end(reason_for(stop));
    goal = std::max(target(), norm * epsilon);
    cycle_start = iterations;
    stop = Stop::running;
  }

  /// Takes convergence back if the residual's own rounding error is far beyond the target.
  void doubt(T rounding) {
    if (rounding <= std::max(4 * target(), 1024 * epsilon * rhs_norm)) return;
    true_norm = std::min(std::numeric_limits<T>::max(), rounding);
    end(Reason::stagnated);
  }

private:
  T target() const { return std::max(rtol * rhs_norm, atol / unit); }

  void end(Reason why) {
    reason = why;
    is_over = 1;
  }

  static Reason reason_for(Stop stop) {
    if (stop == Stop::breakdown) return Reason::breakdown;
    if (stop == Stop::diverged) return Reason::diverged;
    return stop == Stop::not_finite ? Reason::not_finite : Reason::stagnated;
  }
};

} // namespace weft::sparse::detail
