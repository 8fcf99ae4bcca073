/// Kernels that people write, each the obvious way. Weft, CUDA and OpenMP all compile these very
/// bodies: with Arrays and `weft::Index`, or with pointers and `int`.
#pragma once

#include "body.hpp"

#include <cmath>
#include <cstdint>

namespace weft::detail::bench::suite {

/// `a`, `b` and `index` are read, and `c` is written. `k` is a small count, unknown until it runs.
template <class In, class Out, class Indices, class I> struct Data {
  In a, b;
  Out c;
  Indices index;
  I rows, n, k;
};

/// `k` taps.
struct Fir {
  static constexpr int rank = 1;
  template <class D, class I> WEFT_BODY static void run(const D& d, I i) {
    float total = 0;
    for (I tap = 0; tap < d.k; ++tap) total += d.b[tap] * d.a[i + tap];
    d.c[i] = total;
  }
};

/// A `k` by `k` filter, over an image that has a margin for it.
struct Convolution {
  static constexpr int rank = 2;
  template <class D, class I> WEFT_BODY static void run(const D& d, I y, I x) {
    float total = 0;
    for (I dy = 0; dy < d.k; ++dy)
      for (I dx = 0; dx < d.k; ++dx)
        total += d.b[dy * d.k + dx] * d.a[(y + dy) * (d.n + d.k - 1) + x + dx];
    d.c[y * d.n + x] = total;
  }
};

/// Seven points, on the inside of a cube.
struct Stencil {
  static constexpr int rank = 3;
  template <class D, class I> WEFT_BODY static void run(const D& d, I z, I y, I x) {
    const I row = d.n + 2;
    const I plane = row * row;
    const I at = (z + 1) * plane + (y + 1) * row + x + 1;
    d.c[at] = 0.25F * d.a[at] + 0.125F * (d.a[at - 1] + d.a[at + 1] + d.a[at - row] +
                                          d.a[at + row] + d.a[at - plane] + d.a[at + plane]);
  }
};

struct Transpose {
  static constexpr int rank = 2;
  template <class D, class I> WEFT_BODY static void run(const D& d, I y, I x) {
    d.c[x * d.rows + y] = d.a[y * d.n + x];
  }
};

/// Each body has three coordinates and a mass.
struct NBody {
  static constexpr int rank = 1;
  template <class D, class I> WEFT_BODY static void run(const D& d, I i) {
    float pull[3] = {};
    for (I j = 0; j < d.n; ++j) {
      const float dx = d.a[4 * j] - d.a[4 * i];
      const float dy = d.a[4 * j + 1] - d.a[4 * i + 1];
      const float dz = d.a[4 * j + 2] - d.a[4 * i + 2];
      const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.5F);
      const float strength = d.a[4 * j + 3] * inverse * inverse * inverse;
      pull[0] += dx * strength;
      pull[1] += dy * strength;
      pull[2] += dz * strength;
    }
    for (I axis = 0; axis < 3; ++axis) d.c[3 * i + axis] = pull[axis];
  }
};

inline constexpr float interest = 0.02F;
inline constexpr float volatility = 0.3F;

/// The price of a call struck at 1.5, from the share's price and the years to go.
struct BlackScholes {
  static constexpr int rank = 1;
  template <class D, class I> WEFT_BODY static void run(const D& d, I i) {
    const float price = d.a[i];
    const float years = d.b[i];
    const float spread = volatility * std::sqrt(years);
    const float upper =
        (std::log(price / 1.5F) + (interest + volatility * volatility / 2) * years) / spread;
    d.c[i] =
        0.5F * (price * std::erfc(-0.70710678F * upper) -
                1.5F * std::exp(-interest * years) * std::erfc(-0.70710678F * (upper - spread)));
  }
};

/// `index` holds the rows' offsets, and then the columns.
struct CsrProduct {
  static constexpr int rank = 1;
  template <class D, class I> WEFT_BODY static void run(const D& d, I row) {
    float total = 0;
    for (I at = d.index[row]; at < d.index[row + 1]; ++at)
      total += d.a[at] * d.b[d.index[d.n + 1 + at]];
    d.c[row] = total;
  }
};

/// Rows of `k`.
struct Softmax {
  static constexpr int rank = 1;
  template <class D, class I> WEFT_BODY static void run(const D& d, I row) {
    float most = d.a[row * d.k];
    for (I j = 1; j < d.k; ++j) most = std::fmax(most, d.a[row * d.k + j]);
    float total = 0;
    for (I j = 0; j < d.k; ++j) total += std::exp(d.a[row * d.k + j] - most);
    for (I j = 0; j < d.k; ++j) d.c[row * d.k + j] = std::exp(d.a[row * d.k + j] - most) / total;
  }
};

/// One path of a share's price, in `k` steps, and the payoff of an option on its mean.
struct MonteCarlo {
  static constexpr int rank = 1;

  WEFT_BODY static float uniform(std::uint32_t& state) {
    state = state * 747796405U + 2891336453U;
    const std::uint32_t word = (state >> ((state >> 28) + 4) ^ state) * 277803737U;
    return static_cast<float>(static_cast<int>((word >> 22 ^ word) >> 8) + 1) * 0x1p-24F;
  }

  template <class D, class I> WEFT_BODY static void run(const D& d, I path) {
    auto state = static_cast<std::uint32_t>(path);
    const float years = 1 / static_cast<float>(d.k);
    float price = 2;
    float total = 0;
    for (I step = 0; step < d.k; ++step) {
      const float radius = std::sqrt(-2 * years * std::log(uniform(state)));
      price *= std::exp((interest - volatility * volatility / 2) * years +
                        volatility * radius * std::cos(6.2831853F * uniform(state)));
      total += price;
    }
    d.c[path] = std::fmax(total * years - 1.5F, 0.0F);
  }
};

/// D2Q9 on a periodic grid: each cell pulls from its neighbours, and relaxes.
struct LatticeBoltzmann {
  static constexpr int rank = 2;
  template <class D, class I> WEFT_BODY static void run(const D& d, I y, I x) {
    float f[9];
    float density = 0;
    float u = 0;
    float v = 0;
    for (int q = 0; q < 9; ++q) {
      const int cx = q % 3 - 1;
      const int cy = q / 3 - 1;
      f[q] = d.a[(q * d.rows + (y - cy + d.rows) % d.rows) * d.n + (x - cx + d.n) % d.n];
      density += f[q];
      u += static_cast<float>(cx) * f[q];
      v += static_cast<float>(cy) * f[q];
    }
    u /= density;
    v /= density;
    for (int q = 0; q < 9; ++q) {
      const int cx = q % 3 - 1;
      const int cy = q / 3 - 1;
      const float weight = (cx == 0 ? 2.0F / 3 : 1.0F / 6) * (cy == 0 ? 2.0F / 3 : 1.0F / 6);
      const float along = 3 * (static_cast<float>(cx) * u + static_cast<float>(cy) * v);
      const float settled =
          weight * density * (1 + along + along * along / 2 - 1.5F * (u * u + v * v));
      d.c[(q * d.rows + y) * d.n + x] = f[q] + 1.25F * (settled - f[q]);
    }
  }
};

} // namespace weft::detail::bench::suite
