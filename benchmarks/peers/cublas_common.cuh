/// cuBLAS on a module's stream. It is column-major, so it makes a product's transpose from the
/// transposes. Its default mode keeps floats off the tensor cores.
#pragma once

#include "cuda_common.cuh"

#include <cublas_v2.h>

namespace weft::detail::bench {

static void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS says: ") + cublasGetStatusString(status));
}

static cublasHandle_t blas() {
  static const cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made));
    check(cublasSetStream(made, stream));
    // Like Weft, it keeps partial sums in float.
    check(cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return made;
  }();
  return handle;
}

} // namespace weft::detail::bench
