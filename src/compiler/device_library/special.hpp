/// The error and gamma functions.
#pragma once

#include "compiler/device_library/exponential.hpp"

namespace weft::detail::device_library {

template <class T> T erf(T x) {
  const T size = at_most(abs(x), T(is_float<T> ? 4 : 6));
  const T small = mad(size, polynomial(size * size, Constants<T>::erf), size);
  const T logarithm = polynomial(size - 1, Constants<T>::log_erfc);
  const Exponent<T> n(logarithm, Constants<T>::log2_e[0]);
  const T large = 1 - mad(n.power(), small_expm1(exp_remainder(logarithm, n)), n.power());
  return copysign(size < 1 ? small : large, x);
}

/// `e^(-x^2) * factor`, for `x^2 <= exp_limit`.
inline float gaussian(float x, float factor) {
  if (weft_lib_has_estimates()) {
    const Wide<float> exponent = exact_product(x, -x);
    return estimated_exp(exponent, __builtin_fmaxf(exponent.high, -87), factor);
  }
  constexpr auto& ln2 = Constants<float>::ln2;
  const Exponent<float> n(x * x, -Constants<float>::log2_e[0]);
  const float r = mad(n.value(), -ln2[1], cancelling_mad(x, -x, n.value() * -ln2[0]));
  // No result is large, so one power of two reaches the denormals.
  constexpr int lift = 64;
  return small_exp(r) * (factor * n.power(lift)) * power_of_two<float>(-lift);
}

inline float positive_erfc(float x) {
  const float size = at_most(x, 10.1F);
  const float decay = ordinary_quotient(2.0F, size + 2);
  const float t = size * decay;
  return gaussian(size, decay * mad(t, horner(t, Constants<float>::erfc), mad(t, -0.5F, 1.0F)));
}

inline double positive_erfc(double x) {
  const double size = at_most(x, 27.3);
  const double excess = polynomial((size - 3) / (size + 3), Constants<double>::erfc);
  const double tail = unchecked_exp(exact_product(size, -size), (1 + excess) / mad(2.0, size, 1.0));
  return size < epsilon<double> / 8 ? 1 : tail;
}

template <class T> T erfc(T x) {
  const T tail = positive_erfc(abs(x));
  return sign_bit(x) ? 2 - tail : tail;
}

/// Steps to within a half of 1 by the recurrence. Every factor is exact and their product is kept
/// wide, so factorials are exact for as long as they fit.
[[gnu::noinline]] inline double tgamma(double x) {
  if (is_nan(x) || x > 172) return x * infinity<double>;
  if (x == 0) return copysign(infinity<double>, x);
  const double whole = rint(x);
  if (x < 0 && x == whole) return not_a_number<double>;
  const double f = x - whole;
  if (x < -190) return copysign(0.0, trunc(whole / 2) == whole / 2 ? f : -f);

  const int n = static_cast<int>(whole);
  const double scale = n > 100 || n < -100 ? 0x1p-300 : 1; // Keeps a long product finite.
  Wide<double> product{scale, 0};
  for (int k = n > 0 ? 1 : n; k < (n > 0 ? n : 1); ++k) {
    const Wide<double> next = exact_product(product.high, f + k);
    product = {next.high, mad(product.low, f + k, next.low)};
  }
  const double reciprocal = mad(f, polynomial(f, Constants<double>::gamma), 1.0);
  const double factors = product.high + product.low;
  return n > 0 ? factors / reciprocal / scale : scale / (factors * reciprocal);
}

inline float tgamma(float x) { return static_cast<float>(tgamma(static_cast<double>(x))); }

/// The sign that `lgamma_r` reports.
template <class T> int gamma_sign_of(T x) {
  const T whole = trunc(x);
  if (x == 0) return sign_bit(x) ? -1 : 1;
  return x < 0 && x != whole && trunc(whole / 2) == whole / 2 ? -1 : 1;
}

} // namespace weft::detail::device_library
