#include <weft/sparse/options.hpp>

#include <array>
#include <ostream>

namespace weft::sparse {
namespace {

template <class Enum, std::size_t N>
std::string text_of(Enum value, const std::array<const char*, N>& texts) {
  const auto place = static_cast<std::size_t>(value);
  return place < N ? texts[place] : "unknown";
}

} // namespace

std::string to_string(Method method) {
  return text_of(method, std::array{"automatic", "cg", "pipelined_cg", "bicgstab", "gmres"});
}

std::string to_string(Preconditioner preconditioner) {
  return text_of(preconditioner, std::array{"none", "jacobi", "chebyshev", "schwarz"});
}

std::string to_string(Reason reason) {
  return text_of(reason, std::array{"converged", "max_iterations", "stagnated", "indefinite",
                                    "breakdown", "diverged", "not_finite"});
}

std::ostream& operator<<(std::ostream& out, Reason reason) { return out << to_string(reason); }

std::string explain(Reason reason) {
  return text_of(
      reason,
      std::array{
          "The true residual is within the tolerance.",
          "It reached the limit on iterations. Raise that, or use a stronger preconditioner.",
          "The residual stopped falling. The tolerance may be beyond this precision, the matrix "
          "may be singular, or GMRES may need a stronger preconditioner or a longer restart.",
          "The matrix or the preconditioner is not symmetric and definite, as CG needs. Use gmres.",
          "The method broke down. The matrix may be singular; if not, try another method or "
          "preconditioner.",
          "The residual grew without bound. The matrix may be singular, or not suit the method.",
          "The matrix, b or the first guess holds a NaN or an infinity, or a value overflowed."});
}

} // namespace weft::sparse
