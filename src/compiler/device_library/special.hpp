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
template <class T> T gaussian(T x, T factor) {
  const Wide<T> exponent = exact_product(x, -x);
  if constexpr (is_float<T>) {
    if (weft_lib_has_estimates())
      return estimated_exp(exponent, __builtin_fmaxf(exponent.high, -87), factor);
  }
  return unchecked_exp(exponent, factor);
}

template <class T> T erfc(T x) {
  const T size = at_most(abs(x), is_float<T> ? T(10.1) : T(27.3));
  const T excess = polynomial(ordinary_quotient(size - 3, size + 3), Constants<T>::erfc);
  T tail = gaussian(size, ordinary_quotient(1 + excess, mad(T(2), size, T(1))));
  tail = size < epsilon<T> / 8 ? 1 : tail;
  return x < 0 ? 2 - tail : tail;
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
