/// The stencils of cases/replay.cpp, which Weft and CUDA both compile. Indices stay inside a rim.
#pragma once

#include "body.hpp"

#include <cstdint>

namespace weft::detail::bench::replay {

/// In one call. It is even, so that a swap ends as it began.
inline constexpr int steps = 240;

WEFT_BODY inline float smoothed(const float* u, std::int64_t i) {
  return 0.5F * u[i] + 0.25F * (u[i - 1] + u[i + 1]);
}

/// With a source that depends on the step.
WEFT_BODY inline float heated(const float* u, std::int64_t i, std::int64_t side, int step) {
  return 0.25F * (u[i - 1] + u[i + 1] + u[i - side] + u[i + side]) + (step % 3 == 0 ? 0.5F : 0);
}

WEFT_BODY inline float curl(const float* field, std::int64_t i, std::int64_t distance) {
  return 0.5F * (field[i + distance] - field[i]);
}

} // namespace weft::detail::bench::replay
