#pragma once

#include <weft/detail/blas.hpp>

#include <optional>

namespace weft::detail {

/// A stack of products, as a BLAS takes it: column-major, and with sizes that fit an `int`.
struct Gemm {
  struct Matrix {
    void* data;
    bool is_transposed;
    int leading;      ///< From one column to the next, as it is stored.
    long long stride; ///< From one matrix of the stack to the next.
  };

  BlasType factors;
  BlasType result;
  int count;
  int m; ///< The rows of `c`.
  int n;
  int k;
  Matrix a;
  Matrix b;
  Matrix c; ///< It is not transposed.

  /// For stacks of rank 3 whose result has contiguous rows. Nothing if the layouts do not suit.
  static std::optional<Gemm> of(BlasType factors, BlasType result, const RawView& a,
                                const RawView& b, const RawView& c);

  /// The numbers 1 and 0, in the type that sums are made in.
  const void* one() const;
  static const void* zero();
};

} // namespace weft::detail
