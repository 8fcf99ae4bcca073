#pragma once

#include <chrono>
#include <cstdint>

namespace weft::detail {

/// The processes of one machine share this clock.
inline std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace weft::detail
