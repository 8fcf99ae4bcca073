/// Matrix Market files. A file that cannot be used is a `UsageError` that gives its name and line.
#pragma once

#include <weft/sparse/csr.hpp>

#include <string>

namespace weft::sparse {

/// Reads any real, integer or pattern matrix, gzipped or not. Symmetry is expanded, and each row
/// comes out in order, with its duplicates added up.
template <Real T>
Csr<T> read_matrix_market(const std::string& path, Device device = default_device());

/// Reads a matrix that has one column, or one row.
template <Real T>
Array<T> read_matrix_market_vector(const std::string& path, Device device = default_device());

/// Waits, and writes values that read back exactly. A failure leaves an older file whole.
template <Real T> void write_matrix_market(const std::string& path, const Csr<T>& matrix);

/// The same for a vector, as one column.
void write_matrix_market(const std::string& path, const Array<const float>& vector);
void write_matrix_market(const std::string& path, const Array<const double>& vector);

} // namespace weft::sparse
