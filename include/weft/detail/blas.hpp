/// Matrix products by the vendor's library.
#pragma once

#include <weft/stream.hpp>

namespace weft::detail {

enum class BlasType : std::uint8_t { none, half, bfloat16, float32, float64 };

/// Queues `c = a b`, for stacks of matrices that have been checked. `factors` is the type of `a`
/// and `b`. Returns false, and does nothing, if no library takes this product or it is too small to
/// pay.
bool multiply_by_blas(const Stream& stream, BlasType factors, BlasType result, const RawView& a,
                      const RawView& b, const RawView& c);

} // namespace weft::detail
