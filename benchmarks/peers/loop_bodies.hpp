/// What the obvious loops of cases/loops.cpp and their peers have in common. Weights are whole
/// numbers, so that results are exact in any order.
#pragma once

#include "body.hpp"

#include <cstdint>

// The peers need a stencil's loops gone before they can keep it in registers, or vectorise it.
#if defined(__CUDACC__)
#define WEFT_UNROLLED _Pragma("unroll")
#elif defined(_OPENMP)
#define WEFT_UNROLLED _Pragma("GCC unroll 4")
#else
#define WEFT_UNROLLED
#endif

namespace weft::detail::bench::loops {

inline constexpr int bins = 64;

// A tally's `run` calls `add(bin, amount)` for one sample, which is below 2^20.

struct Counts {
  using Cell = std::uint32_t;
  template <class Add> WEFT_BODY static void run(std::uint32_t sample, const Add& add) {
    add(sample % bins, 1U);
  }
};

struct Weights {
  using Cell = float;
  template <class Add> WEFT_BODY static void run(std::uint32_t sample, const Add& add) {
    add(sample >> 14, static_cast<float>(sample & 7) - 3.5F);
  }
};

/// A particle's charge goes to the two nearest points of a grid.
struct Deposit {
  using Cell = double;
  template <class Add> WEFT_BODY static void run(std::uint32_t sample, const Add& add) {
    const double place = sample * ((bins - 1.0) / (1 << 20));
    const auto left = static_cast<std::uint32_t>(place);
    add(left, 1 - (place - left));
    add(left + 1, place - left);
  }
};

// A stencil's `of` is given `at(z, y, x)`, for offsets from its centre.

template <int Radius> struct Star {
  static constexpr int radius = Radius;
  template <class At> WEFT_BODY static float of(const At& at) {
    float sum = -6 * at(0, 0, 0);
    WEFT_UNROLLED
    for (int r = 1; r <= Radius; ++r)
      sum += static_cast<float>(r + 1) *
             (at(-r, 0, 0) + at(r, 0, 0) + at(0, -r, 0) + at(0, r, 0) + at(0, 0, -r) + at(0, 0, r));
    return sum;
  }
};

struct Cube {
  static constexpr int radius = 1;
  template <class At> WEFT_BODY static float of(const At& at) {
    float sum = 0;
    WEFT_UNROLLED
    for (int z = -1; z <= 1; ++z) {
      WEFT_UNROLLED
      for (int y = -1; y <= 1; ++y) {
        WEFT_UNROLLED
        for (int x = -1; x <= 1; ++x)
          sum += static_cast<float>(5 - z * z - y * y - x * x) * at(z, y, x);
      }
    }
    return sum;
  }
};

} // namespace weft::detail::bench::loops
