/// Checks of what callers pass. Each throws a `UsageError`.
#pragma once

#include "support/concat.hpp"

#include <weft/error.hpp>
#include <weft/sparse/csr.hpp>
#include <weft/sparse/options.hpp>

namespace weft::sparse::detail {

using weft::detail::concat;

template <class... Parts> [[noreturn]] void refuse(const Parts&... parts) {
  throw UsageError(concat("weft: ", parts...));
}

/// That a count of rows, columns or entries is within the limits.
void check_size(const char* operation, Index size, const char* of_what);
void check_device(const char* operation, const char* name, Device actual, Device wanted);
void check_options(const Options& options);

/// That a vector has an element for each of a matrix's rows or columns, and is on its device.
template <class T>
void check_vector(const char* operation, const char* name, const Array<T>& vector, Index size,
                  const char* of_what, Device device) {
  if (vector.size() != size)
    refuse(operation, " was given ", vector.size(), " elements in ", name, ", but the matrix has ",
           size, " ", of_what, ".");
  if (size != 0) check_device(operation, name, vector.device(), device);
  if (!std::is_const_v<T> && size > 1 && vector.stride(0) == 0)
    refuse(operation, " cannot write to ", name, ", whose elements are all in one place.");
}

} // namespace weft::sparse::detail
