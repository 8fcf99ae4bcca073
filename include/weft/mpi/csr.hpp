/// A square sparse matrix whose rows are shared among the ranks.
#pragma once

#include <weft/mpi/comm.hpp>
#include <weft/sparse/solver.hpp>

#include <span>

namespace weft::mpi {

/// A cheap, copyable handle. Each rank has a stretch of the rows, in order of rank, and the same
/// stretch of every vector. Every rank calls the constructors, which wait and copy the entries.
template <sparse::Real T> class Csr {
public:
  using value_type = T;

  /// From this rank's rows, with global column numbers. It lies on their device.
  Csr(const Comm& comm, const sparse::Csr<T>& my_rows);
  /// The same from the host, with no limit on the rows of all the ranks together.
  Csr(const Comm& comm, std::span<const Index> offsets, std::span<const Index> columns,
      std::span<const T> values, Device device);

  /// Of all the ranks.
  Index rows() const;
  Index cols() const { return rows(); }
  Index nnz() const { return nnz_; }

  Index first_row() const;
  Index local_rows() const;
  Device device() const;

  const sparse::detail::Matrix<T>& distributed() const { return *matrix_; }

private:
  std::shared_ptr<const sparse::detail::Matrix<T>> matrix_;
  Index nnz_;
};

/// Queues `y = a x` on this rank's stretches. The other ranks' elements travel meanwhile.
template <sparse::Real T>
void multiply(const Stream& stream, const Csr<T>& a, const std::type_identity_t<Array<const T>>& x,
              const Array<T>& y);

template <sparse::Real T>
void multiply(const Csr<T>& a, const std::type_identity_t<Array<const T>>& x, const Array<T>& y) {
  mpi::multiply(default_stream(a.device()), a, x, y);
}

} // namespace weft::mpi

namespace weft::sparse {
using mpi::multiply; // NOLINT(misc-unused-using-decls): one name serves both kinds of matrix.
}
