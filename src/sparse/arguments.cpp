#include "sparse/arguments.hpp"

#include <cmath>
#include <cstdio>
#include <limits>

namespace weft::sparse::detail {
namespace {

void check_count(const char* name, Index value, Index least, Index most) {
  if (value < least || value > most)
    refuse("Solver was given ", value, " for ", name, ", which takes from ", least, " to ", most,
           ".");
}

void check_number(const char* name, double value, bool is_valid, const char* wanted) {
  if (is_valid && std::isfinite(value)) return;
  char text[32];
  std::snprintf(text, sizeof text, "%g", value);
  refuse("Solver was given ", text, " for ", name, ", which takes a finite number", wanted, ".");
}

} // namespace

void check_size(const char* operation, Index size, const char* of_what) {
  if (size < 0 || size > max_size)
    refuse(operation, " was given ", size, " ", of_what, ", but a matrix has from 0 to ", max_size,
           ".");
}

void check_device(const char* operation, const char* name, Device actual, Device wanted) {
  if (actual != wanted)
    refuse(operation, " was given ", name, " on ", actual.id(), ", but the matrix is on ",
           wanted.id(), ". Put them on one device.");
}

void check_options(const Options& options) {
  check_count("method", static_cast<Index>(options.method), 0, static_cast<Index>(Method::gmres));
  check_count("preconditioner", static_cast<Index>(options.preconditioner), 0,
              static_cast<Index>(Preconditioner::schwarz));
  check_number("rtol", options.rtol, options.rtol >= 0, " that is not negative");
  check_number("atol", options.atol, options.atol >= 0, " that is not negative");
  check_count("max_iterations", options.max_iterations, 0, std::numeric_limits<Index>::max());
  check_count("restart", options.restart, 1, 1000);

  const auto& [degree, largest, ratio] = options.chebyshev;
  check_count("chebyshev.degree", degree, 1, 100);
  check_number("chebyshev.largest_eigenvalue", largest, true, "");
  check_number("chebyshev.eigenvalue_ratio", ratio, ratio > 1, " above 1");

  check_count("schwarz.subdomain_rows", options.schwarz.subdomain_rows, 0, max_size);
  check_count("schwarz.overlap", options.schwarz.overlap, 0, 16);
  check_count("schwarz.exact_rows", options.schwarz.exact_rows, 0, 512);
}

} // namespace weft::sparse::detail
