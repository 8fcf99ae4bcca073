/// Exponential and hyperbolic functions. They use no table, because gathers are slow in vectors.
#pragma once

#include "compiler/device_library/real.hpp"

namespace weft::detail::device_library {

/// An integer `n`, which is an exponent of up to twice the format's range.
template <class T> class Exponent {
public:
  /// The integer nearest to `x * factor`.
  Exponent(T x, T factor) : shifted_(mad(x, factor, shift)) {}

  T value() const { return shifted_ - shift; }

  /// `x * 2^(n + more)`. Two factors reach both ends of the range, and round a denormal only once.
  T scale(T x, int more = 0) const {
    const Bits<T> both = bits_of(shifted_) + static_cast<Bits<T>>(more);
    const Bits<T> first = both >> 1;
    return x * from_bits<T>(first << fraction_bits<T>) *
           from_bits<T>((both - first) << fraction_bits<T>);
  }

  /// `2^(n + more)`, which must be a normal number.
  T power(int more = 0) const {
    return from_bits<T>((bits_of(shifted_) + static_cast<Bits<T>>(more - bias<T>))
                        << fraction_bits<T>);
  }

private:
  static constexpr T shift = rounder<T> + 2 * bias<T>;
  T shifted_;
};

/// Past this power of two, in either direction, every result is zero or infinite.
template <class T> constexpr T exponent_limit = bias<T> + fraction_bits<T> + 4;
template <class T> constexpr T exp_limit = exponent_limit<T> * T(0.6932);

template <class T> T saturate(T result, T x, T limit) {
  result = x > limit ? infinity<T> : result;
  return x < -limit ? 0 : result;
}

/// `x - n log 2`.
template <class T> T exp_remainder(T x, Exponent<T> n) {
  return mad(n.value(), -Constants<T>::ln2[1], mad(n.value(), -Constants<T>::ln2[0], x));
}

/// `e^r - 1` for `|r| <= log(2) / 2`.
template <class T> T small_expm1(T r) { return mad(r * r, polynomial(r, Constants<T>::exp), r); }

template <class T> T small_exp(T r) {
  return mad(mad(polynomial(r, Constants<T>::exp), r, T(1)), r, T(1));
}

/// `e^x * 2^more`, for `|x| <= exp_limit`.
template <class T> T unchecked_exp(T x, int more = 0) {
  const Exponent<T> n(x, Constants<T>::log2_e[0]);
  return n.scale(small_exp(exp_remainder(x, n)), more);
}

/// `e^x * factor`, from the hardware's estimate. `near` is the nearest number to `x.high` whose
/// result is a normal number, and gives the power of two. The estimate makes up the rest.
inline float estimated_exp(Wide<float> x, float near, float factor) {
  constexpr auto& log2_e = Constants<float>::log2_e;
  constexpr float shift = rounder<float> + bias<float>;
  const float shifted = mad(near, log2_e[0], shift);
  const float rest = mad(x.high, log2_e[1], mad(x.high, log2_e[0], shift - shifted));
  return weft_lib_estimate_exp2(mad(x.low, log2_e[0], rest)) * factor *
         from_bits<float>(bits_of(shifted) << fraction_bits<float>);
}

template <class T> T exp(T x) {
  if constexpr (is_float<T>) {
    if (weft_lib_has_estimates())
      return estimated_exp({x, -0.0F}, __builtin_fminf(__builtin_fmaxf(x, -87), 88), 1);
  }
  // To clamp it from below too would underflow, which some processors are slow at.
  const T result = unchecked_exp(at_most(x, exp_limit<T>));
  return x < -exp_limit<T> ? 0 : result;
}

/// `e^x * factor`, for `|x| <= exp_limit`. With a factor of 1, a result that the format can hold
/// comes out exactly.
template <class T> T unchecked_exp(Wide<T> x, T factor) {
  const Exponent<T> n(x.high, Constants<T>::log2_e[0]);
  const T high = mad(n.value(), -Constants<T>::ln2[0], x.high);
  const T low = mad(n.value(), -Constants<T>::ln2[1], x.low);
  const T r = high + low;
  const Wide<T> linear = ordered_sum(T(1), high);
  const T rest = mad(r * r, polynomial(r, Constants<T>::exp), linear.low + low);
  return n.scale((linear.high + rest) * factor);
}

template <class T> T exp(Wide<T> x, T factor = 1) {
  return saturate(unchecked_exp(x, factor), x.high, exp_limit<T>);
}

template <class T> T exp2(T x) {
  const Exponent<T> n(x, 1);
  const T fraction = x - n.value();
  const T r = mad(fraction, Constants<T>::ln2[0], fraction * Constants<T>::ln2[1]);
  return saturate(n.scale(1 + small_expm1(r)), x, exponent_limit<T>);
}

template <class T> T exp10(T x) {
  const Wide<T> product = exact_product(x, Constants<T>::ln10[0]);
  return exp(Wide<T>{product.high, mad(x, Constants<T>::ln10[1], product.low)});
}

template <class T> T expm1(T x) {
  constexpr T overflow = (bias<T> + T(1.25)) * T(0.693147);
  const T clamped = at_most(at_least(x, T(-40)), overflow);
  const Exponent<T> n(clamped, Constants<T>::log2_e[0]);
  // Half of 2^n is finite whenever the result is.
  const T half = n.power(-1);
  const T result = 2 * mad(half, small_expm1(exp_remainder(clamped, n)), half - T(0.5));
  return abs(x) < epsilon<T> / 4 ? x : result;
}

template <class T> T half_exp(T x) { return unchecked_exp(at_most(x, exp_limit<T>), -1); }

template <class T> T cosh(T x) {
  const T half = half_exp(abs(x));
  return half + T(0.25) / half;
}

template <class T> T sinh(T x) {
  const T size = abs(x);
  const T half = half_exp(size);
  const T large = half - T(0.25) / half;
  const T square = x * x;
  const T small = mad(size * square, polynomial(square, Constants<T>::sinh), size);
  return copysign(size < 1 ? small : large, x);
}

template <class T> T tanh(T x) {
  const T twice = 2 * at_most(abs(x), T(20));
  const Exponent<T> n(twice, Constants<T>::log2_e[0]);
  const T grown = mad(n.power(), small_expm1(exp_remainder(twice, n)), n.power() - 1);
  return copysign(grown / (grown + 2), x);
}

} // namespace weft::detail::device_library
