/// Fills arrays with random numbers.
#pragma once

#include "dynamic/array.hpp"

namespace weft::detail::dynamic {

enum class Distribution : std::uint8_t {
  uniform,  ///< `float32` or `float64`, in [0, 1).
  normal,   ///< Likewise, with variance 1.
  gamma,    ///< Likewise. It takes its shape, in the same type.
  integer,  ///< `uint64`. It takes the greatest, in the same type.
  poisson,  ///< `int64`. It takes a mean below 2^62, in `float64`.
  binomial, ///< `int64`. It takes the trials in the same type, and the chance in `float64`.
};
inline constexpr std::array distribution_names{"uniform", "normal",  "gamma",
                                               "integer", "poisson", "binomial"};

/// Draws `out[i]` from `Random(seed, first + i)`. The parameters are vectors as long as `out`.
void draw(const Stream& stream, Distribution distribution, std::uint64_t seed, std::uint64_t first,
          std::span<const Array> parameters, const Array& out);

} // namespace weft::detail::dynamic
