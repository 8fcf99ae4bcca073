#include "mpi/channel.hpp"
#include "sparse/matrix.hpp"

#include <weft/mpi/csr.hpp>

#include <numeric>

namespace weft::mpi {

namespace detail {
namespace {

template <class Offsets, class Columns, class Values>
sparse::detail::GlobalRows rows_from(const Offsets& offsets, const Columns& columns,
                                     const Values& values) {
  return {{offsets.begin(), offsets.end()},
          {columns.begin(), columns.end()},
          {values.begin(), values.end()}};
}

Index total_of(const Comm& comm, Index mine) {
  const std::vector<Index> all =
      sparse::detail::all_gather(comm.channel().get(), std::vector{mine});
  return std::reduce(all.begin(), all.end());
}

} // namespace
} // namespace detail

template <sparse::Real T> Csr<T>::Csr(const Comm& comm, const sparse::Csr<T>& my_rows) {
  detail::Engine::get().note(my_rows.device());
  const auto rows = sparse::detail::fail_together(comm.channel().get(), [&] {
    return detail::rows_from(my_rows.offsets().to_host(), my_rows.columns().to_host(),
                             my_rows.values().to_host());
  });
  matrix_ = sparse::detail::distribute<T>(comm.channel(), rows, my_rows.device());
  nnz_ = detail::total_of(comm, my_rows.nnz());
}

template <sparse::Real T>
Csr<T>::Csr(const Comm& comm, std::span<const Index> offsets, std::span<const Index> columns,
            std::span<const T> values, Device device) {
  detail::Engine::get().note(device);
  matrix_ = sparse::detail::distribute<T>(comm.channel(),
                                          detail::rows_from(offsets, columns, values), device);
  nnz_ = detail::total_of(comm, std::ssize(values));
}

template <sparse::Real T> Index Csr<T>::rows() const { return matrix_->halo.starts.back(); }
template <sparse::Real T> Index Csr<T>::first_row() const { return matrix_->halo.first_row; }
template <sparse::Real T> Index Csr<T>::local_rows() const { return matrix_->own.rows(); }
template <sparse::Real T> Device Csr<T>::device() const { return matrix_->own.device(); }

template <sparse::Real T>
void multiply(const Stream& stream, const Csr<T>& a, const std::type_identity_t<Array<const T>>& x,
              const Array<T>& y) {
  sparse::detail::multiply_distributed(stream, a.distributed(), x, y);
}

template class Csr<float>;
template class Csr<double>;
template void multiply<float>(const Stream&, const Csr<float>&, const Array<const float>&,
                              const Array<float>&);
template void multiply<double>(const Stream&, const Csr<double>&, const Array<const double>&,
                               const Array<double>&);

} // namespace weft::mpi
