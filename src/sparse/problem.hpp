/// All that a `Solver` knows. It never changes, so any number of solves can share it.
#pragma once

#include "sparse/matrix.hpp"

#include <weft/sparse/solver.hpp>

#include <mutex>
#include <optional>

namespace weft::sparse::detail {

/// Queues the writing of its last argument from the one before.
template <class T>
using Map = std::function<void(const Lane&, const Array<const T>&, const Array<T>&)>;

template <class T> struct Problem {
  Index rows;
  Device device;
  Options options;
  std::optional<Matrix<T>> matrix{};
  Map<T> multiply{};
  Map<T> precondition{};             ///< Empty for none.
  Array<const T> inverse_diagonal{}; ///< Where that is all that `precondition` applies.
  Reads reads{};
  std::shared_ptr<Team> team{};
  /// Each of a team's solves writes it, so that all ranks run them in one order.
  Array<std::int32_t> turn{};

  /// Returns `z`, or with no preconditioner `r` itself.
  Array<const T> preconditioned(const Lane& lane, const Array<const T>& r,
                                const Array<T>& z) const {
    if (!precondition) return r;
    precondition(lane, r, z);
    return z;
  }

  /// `y = A x`, and the dot product of `y` and `other`.
  Partials<T, 1> multiply_and_dot(const Lane& lane, const Array<const T>& x, const Array<T>& y,
                                  const Array<const T>& other) const {
    if (matrix && matrix->halo.neighbours.empty())
      return product_and_dot(lane, matrix->own, x, y, other);
    multiply(lane, x, y);
    return sum_up(lane, rows, "sparse: dot", [=](Index i) { return std::array{y[i] * other[i]}; });
  }
};

/// `z = weights * r`, or `z +=` that.
template <class T>
void scale(const Lane& lane, const Array<const T>& weights, const Input<T>& r, const Array<T>& z,
           bool adds = false);

/// With 1 in place of what has no inverse. The diagonal is the matrix's, or else `given`, or ones.
template <class T>
Array<const T> inverse_diagonal_of(const Lane& lane, const Problem<T>& problem,
                                   const Array<const T>& given);
template <class T>
Map<T> make_chebyshev(const Lane& setup, const Problem<T>& problem, const Array<const T>& weights);
template <class T>
Map<T> make_schwarz(const Problem<T>& problem, const Block& block, Character character);

struct SolveState {
  mutable std::mutex mutex;
  Progress progress;
  Report report;
  std::exception_ptr failure;
};

/// Runs a whole solve on `stream`, and waits for it.
template <class T>
Report run_solve(const Stream& stream, const Problem<T>& problem, const Array<const T>& b,
                 const Array<T>& x, SolveState& state);

} // namespace weft::sparse::detail
