/// A rank's rows of a square matrix, on its device, and the products that solvers take.
#pragma once

#include "sparse/block.hpp"
#include "sparse/sweep.hpp"

namespace weft::sparse::detail {

template <class T> struct Matrix {
  Csr<T> own; ///< The columns of this rank's rows.
  Halo halo{0, {0, own.rows()}};
  Csr<T> coupling{}; ///< The ghosts' columns, for those rows that have any.
  Array<const std::int32_t> coupled_rows{};
  Array<const std::int32_t> sent_rows{};
  std::shared_ptr<Team> team{}; ///< That of a caller's distributed matrix.
};

template <class T> Matrix<T> upload(const Block& block, Device device);
template <class T> Block download(const Matrix<T>& matrix);

/// Makes a product `y = base + sign * A x`, where `base` may be `y`. With no sign, it is `y = A x`.
template <class T> struct Onto {
  Array<const T> base{};
  int sign = 0;
};

template <class T> using Input = std::type_identity_t<Array<const T>>;

template <class T>
void product(const Lane& lane, const Csr<T>& a, const Input<T>& x, const Array<T>& y,
             const Onto<T>& onto = {});
template <class T>
void product(const Lane& lane, const Matrix<T>& a, const Input<T>& x, const Array<T>& y,
             const Onto<T>& onto = {});

/// `y = A x`, and the dot product of `y` and `other` with it.
template <class T>
Partials<T, 1> product_and_dot(const Lane& lane, const Csr<T>& a, const Input<T>& x,
                               const Array<T>& y, const Input<T>& other);

/// For libweft-mpi. Every rank calls them.
template <class T>
std::shared_ptr<const Matrix<T>> distribute(const std::shared_ptr<Team>& team,
                                            const GlobalRows& rows, Device device);
template <class T>
void multiply_distributed(const Stream& stream, const Matrix<T>& a, const Array<const T>& x,
                          const Array<T>& y);

} // namespace weft::sparse::detail
