/// What a solver is asked for, and what it reports.
#pragma once

#include <weft/index.hpp>

#include <iosfwd>
#include <string>
#include <vector>

namespace weft::sparse {

enum class Method {
  automatic,    ///< `cg` for a symmetric matrix whose diagonal has one sign, and otherwise `gmres`.
  cg,           ///< For symmetric definite matrices.
  pipelined_cg, ///< The same, with one reduction that overlaps the product. For many ranks.
  bicgstab,
  gmres
};

enum class Preconditioner { none, jacobi, chebyshev, schwarz };

struct ChebyshevOptions {
  /// Each application takes one product less than this.
  Index degree = 5;
  /// Of the matrix divided by its diagonal. With zero, it is estimated.
  double largest_eigenvalue = 0;
  /// The polynomial covers the eigenvalues down to the largest divided by this.
  double eigenvalue_ratio = 30;
};

struct SchwarzOptions {
  /// About how many rows a subdomain has, before overlap. With zero, it suits the device.
  Index subdomain_rows = 0;
  /// The layers of neighbours that a subdomain takes in.
  Index overlap = 1;
  /// A subdomain of at most so many rows, with its overlap, is solved exactly.
  Index exact_rows = 128;
  bool coarse_level = true;
};

struct Options {
  Method method = Method::automatic;
  Preconditioner preconditioner = Preconditioner::none;
  /// A solve has converged once `‖b - A x‖ <= max(rtol ‖b‖, atol)`.
  double rtol = 1e-8;
  double atol = 0;
  Index max_iterations = 100'000;
  /// The iterations after which GMRES restarts.
  Index restart = 30;
  bool keep_history = false;
  ChebyshevOptions chebyshev{};
  SchwarzOptions schwarz{};
};

/// Why a solve ended.
enum class Reason {
  converged,
  max_iterations,
  stagnated,  ///< The true residual no longer falls.
  indefinite, ///< CG found that the matrix or the preconditioner is not definite.
  breakdown,  ///< The method would have divided by zero.
  diverged,
  not_finite ///< There is a NaN or an infinity in the problem, or something overflowed.
};

struct Report {
  /// Only if the true residual agrees.
  bool converged = false;
  Reason reason = Reason::max_iterations;
  Index iterations = 0;
  /// `‖b - A x‖ / ‖b‖`, computed afresh from the `x` that is returned. Zero if `b` is.
  double residual = 0;
  /// With `keep_history`, the method's own relative residual: at the start and after each
  /// iteration.
  std::vector<double> history{};
};

struct Progress {
  Index iterations = 0;
  double residual = 1; ///< The method's own, relative to `b`.
};

/// The enumerator's name.
std::string to_string(Method method);
std::string to_string(Preconditioner preconditioner);
std::string to_string(Reason reason);
std::ostream& operator<<(std::ostream& out, Reason reason);

/// A sentence on what happened, and what to try.
std::string explain(Reason reason);

} // namespace weft::sparse
