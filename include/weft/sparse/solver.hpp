/// Iterative solvers that do not block their caller.
#pragma once

#include <weft/sparse/csr.hpp>
#include <weft/sparse/options.hpp>

#include <functional>
#include <memory>

namespace weft::sparse {

/// A square matrix or a preconditioner that is known by what it does.
template <Real T> struct Operator {
  using value_type = T;

  Index rows = 0;
  /// Queues the writing of all of `y`, from `x`, on the stream that it is given. It is called on
  /// one of Weft's threads, and perhaps a few times more than the solve needs.
  std::function<void(const Stream& stream, const Array<const T>& x, const Array<T>& y)> apply{};
  Device device = default_device();
  /// The Jacobi preconditioner needs it, and Chebyshev uses it if it is there.
  Array<const T> diagonal{};
  /// What `apply` reads besides `x`, so that other streams do not change it during a solve.
  Reads reads{};
};

namespace detail {

struct SolveState;
template <class T> struct Matrix;
template <class T> struct Problem;

/// A `weft::mpi::Csr`.
template <class M, class T>
concept Distributed = requires(const M& matrix) {
  { matrix.distributed() } -> std::same_as<const Matrix<T>&>;
};

} // namespace detail

/// A cheap, copyable handle to a solve. Dropping it neither waits nor stops the solve.
class Solve {
public:
  /// Whether `wait` would return at once.
  bool done() const { return end_.done(); }
  /// How far it was when the host last heard. Never waits.
  Progress progress() const;
  /// A solve that does not converge reports why. One whose operator or device fails throws.
  Report wait() const;

  Solve(std::shared_ptr<detail::SolveState> state, Event end)
      : state_(std::move(state)), end_(std::move(end)) {}

private:
  std::shared_ptr<detail::SolveState> state_;
  Event end_;
};

/// A cheap, copyable handle to a method and a preconditioner for one matrix.
///
/// Making one waits, and builds the preconditioner from the values as they are. Each solve uses the
/// matrix's values as they are by then, and has vectors of its own.
template <Real T> class Solver {
public:
  explicit Solver(const Csr<T>& a, const Options& options = {});
  explicit Solver(const Operator<T>& a, const Options& options = {});
  template <detail::Distributed<T> M>
  explicit Solver(const M& a, const Options& options = {})
      : Solver(a.distributed(), options, nullptr) {}

  /// With a preconditioner of the caller's own, which applies something near the inverse of `a`.
  Solver(const Csr<T>& a, const Options& options, const Operator<T>& preconditioner);
  Solver(const Operator<T>& a, const Options& options, const Operator<T>& preconditioner);
  template <detail::Distributed<T> M>
  Solver(const M& a, const Options& options, const Operator<T>& preconditioner)
      : Solver(a.distributed(), options, &preconditioner) {}

  /// Queues the solve of `a x = b`, starting from `x`. Later work sees the solution.
  Solve solve(const Stream& stream, const Array<const T>& b, const Array<T>& x) const;
  Solve solve(const Array<const T>& b, const Array<T>& x) const {
    return solve(default_stream(device()), b, x);
  }

  /// With the method that `automatic` stood for.
  const Options& options() const;
  Device device() const;

private:
  Solver(const detail::Matrix<T>& a, const Options& options, const Operator<T>* preconditioner);

  std::shared_ptr<const detail::Problem<T>> problem_;
};

template <class M> Solver(const M&, const Options& = {}) -> Solver<typename M::value_type>;
template <class M>
Solver(const M&, const Options&, const Operator<typename M::value_type>&)
    -> Solver<typename M::value_type>;

} // namespace weft::sparse
