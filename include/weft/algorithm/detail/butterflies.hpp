/// Fourier transforms of a few numbers, in registers.
#pragma once

#include <weft/index.hpp>

#include <array>

namespace weft::detail {

/// A complex number whose product has no second try after a NaN.
template <class T> struct Phasor {
  T re, im;

  constexpr Phasor conjugate() const { return {re, -im}; }
  constexpr Phasor operator+(Phasor b) const { return {re + b.re, im + b.im}; }
  constexpr Phasor operator-(Phasor b) const { return {re - b.re, im - b.im}; }
  constexpr Phasor operator*(T factor) const { return {re * factor, im * factor}; }
  constexpr Phasor operator*(Phasor b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
};

/// exp(-2πik/n), for k in [0, n). The angle is reduced in integers, so it needs no table and no
/// wider type.
template <class T> constexpr Phasor<T> root_of_unity(Index k, Index n) {
  const int quarter = (8 * k >= n) + (8 * k >= 3 * n) + (8 * k >= 5 * n) + (8 * k >= 7 * n);
  const T x = static_cast<T>(4 * k - quarter * n) / static_cast<T>(n) * T(1.5707963267948966);
  T cosine = 1;
  T sine = 1;
  // Taylor's series, for an angle of at most π/4.
#pragma unroll
  for (int term = sizeof(T) == 4 ? 5 : 8; term > 0; --term) {
    cosine = 1 - x * x * cosine * (T{1} / static_cast<T>(2 * term * (2 * term - 1)));
    sine = 1 - x * x * sine * (T{1} / static_cast<T>(2 * term * (2 * term + 1)));
  }
  sine *= x;
  const Phasor<T> turned = quarter % 2 == 0 ? Phasor<T>{cosine, -sine} : Phasor<T>{-sine, -cosine};
  return (quarter & 2) == 0 ? turned : turned * T{-1};
}

template <class T, int Radix>
inline constexpr auto roots_of_unity = [] {
  std::array<Phasor<T>, Radix> roots{};
  for (int k = 0; k < Radix; ++k) roots[k] = root_of_unity<T>(k, Radix);
  return roots;
}();

template <class T, std::size_t Radix>
std::array<Phasor<T>, Radix> butterfly(const std::array<Phasor<T>, Radix>& x) {
  constexpr std::size_t half = Radix / 2;
  constexpr const auto& roots = roots_of_unity<T, Radix>;
  std::array<Phasor<T>, Radix> y = x;
  if constexpr (Radix % 2 == 0) {
    std::array<Phasor<T>, half> even{};
    std::array<Phasor<T>, half> odd{};
#pragma unroll
    for (std::size_t k = 0; k < half; ++k) even[k] = x[2 * k], odd[k] = x[2 * k + 1];
    even = detail::butterfly(even);
    odd = detail::butterfly(odd);
#pragma unroll
    for (std::size_t k = 0; k < half; ++k) {
      const Phasor<T> turned = k == 0           ? odd[k]
                               : 4 * k == Radix ? Phasor<T>{odd[k].im, -odd[k].re}
                                                : odd[k] * roots[k];
      y[k] = even[k] + turned;
      y[k + half] = even[k] - turned;
    }
  } else if constexpr (Radix > 1) {
    // Terms j and Radix - j have conjugate factors, and so do results k and Radix - k.
#pragma unroll
    for (std::size_t k = 1; k <= half; ++k) {
      Phasor<T> cosines = x[0];
      Phasor<T> sines{};
#pragma unroll
      for (std::size_t j = 1; j <= half; ++j) {
        cosines = cosines + (x[j] + x[Radix - j]) * roots[j * k % Radix].re;
        sines = sines + (x[j] - x[Radix - j]) * roots[j * k % Radix].im;
      }
      y[0] = y[0] + (x[k] + x[Radix - k]);
      y[k] = cosines + Phasor<T>{-sines.im, sines.re};
      y[Radix - k] = cosines + Phasor<T>{sines.im, -sines.re};
    }
  }
  return y;
}

} // namespace weft::detail
