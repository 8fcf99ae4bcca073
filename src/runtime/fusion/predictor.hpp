/// Learns when it pays to hold work back, as a processor learns its branches.
#pragma once

#include "runtime/core/confidence.hpp"

namespace weft::detail {

/// A hash of a sequence of kernels or variants. The empty one's is 0.
inline std::uint64_t extend_context(std::uint64_t context, std::uintptr_t next) {
  return ((context >> 29 ^ context) + next) * 0x9e37'79b9'7f4a'7c15;
}

/// A `Confidence` for each context. Those that collide share one, which costs only speed.
class Predictor {
public:
  Confidence& operator[](std::uint64_t context) { return table_[context >> (64 - bits)]; }

private:
  static constexpr int bits = 12;
  std::array<Confidence, 1 << bits> table_{};
};

} // namespace weft::detail
