/// The libraries that multiply matrices. Each is opened once, when it is first asked for.
#pragma once

#include "runtime/blas/gemm.hpp"

namespace weft::detail {

class Blas {
public:
  /// Null if the device has none, or `WEFT_BLAS=0`.
  static Blas* of(Device device);

  virtual ~Blas() = default;
  virtual bool takes(BlasType factors) const = 0;
  /// On a GPU it is queued on the driver's `stream`, with the device's context current.
  virtual void multiply(const Gemm& product, void* stream) = 0;
};

} // namespace weft::detail
