#include "dynamic/elementwise/loop.hpp"
#include "dynamic/elementwise/numbers.hpp"
#include "support/concat.hpp"

#include <numbers>

namespace weft::detail::dynamic {
namespace {

template <std::integral T> T simple(Unary operation, T x) {
  const bool is_negative = std::cmp_less(x, 0);
  switch (operation) {
  case Unary::abs: return is_negative ? difference_of(T{0}, x) : x;
  case Unary::negative: return difference_of(T{0}, x);
  case Unary::sign: return static_cast<T>(is_negative ? -1 : x != 0);
  case Unary::square: return product_of(x, x);
  case Unary::logical_not: return x == 0;
  default: return static_cast<T>(~x);
  }
}

template <std::floating_point T> T simple(Unary operation, T x) {
  switch (operation) {
  case Unary::abs: return std::abs(x);
  case Unary::negative: return -x;
  case Unary::sign: return x == 0 ? T{0} : std::isnan(x) ? x : std::copysign(T{1}, x);
  case Unary::square: return x * x;
  case Unary::ceil: return std::ceil(x);
  case Unary::floor: return std::floor(x);
  case Unary::round: return std::rint(x);
  case Unary::trunc: return std::trunc(x);
  default: return 1 / x;
  }
}

template <class T> std::complex<T> direction_of(std::complex<T> z) {
  const T size = std::hypot(z.real(), z.imag());
  const bool is_wide = std::isinf(z.real());
  const bool is_tall = std::isinf(z.imag());
  if (is_wide != is_tall)
    return {is_wide ? std::copysign(T{1}, z.real()) : 0,
            is_tall ? std::copysign(T{1}, z.imag()) : 0};
  return size == 0 ? std::complex<T>{} : std::complex<T>{z.real() / size, z.imag() / size};
}

template <ComplexNumber T> T simple(Unary operation, T z) {
  switch (operation) {
  case Unary::negative: return -z;
  case Unary::sign: return direction_of(z);
  case Unary::square: return product_of(z, z);
  case Unary::conj: return std::conj(z);
  case Unary::round: return {std::rint(z.real()), std::rint(z.imag())};
  default: return quotient_of(T{1}, z);
  }
}

template <std::floating_point T> bool test(Unary operation, T x) {
  switch (operation) {
  case Unary::isfinite: return std::isfinite(x);
  case Unary::isinf: return std::isinf(x);
  case Unary::isnan: return std::isnan(x);
  default: return std::signbit(x);
  }
}

template <ComplexNumber T> bool test(Unary operation, T z) {
  const bool first = test(operation, z.real());
  const bool second = test(operation, z.imag());
  return operation == Unary::isfinite ? first && second : first || second;
}

// The standard library lacks these for complex numbers.
using std::expm1, std::log1p, std::log2;

template <class T> std::complex<T> expm1(std::complex<T> z) {
  if (std::isinf(z.real()) && !std::isfinite(z.imag()))
    return z.real() < 0 ? std::complex<T>{-1, std::copysign(T{0}, z.imag())}
                        : std::complex<T>{z.real(), std::numeric_limits<T>::quiet_NaN()};
  const T half = std::sin(z.imag() / 2);
  // Adding zero makes it +0 for -0, as the array API standard asks.
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half * half + 0,
          z.imag() == 0 ? z.imag() : std::exp(z.real()) * std::sin(z.imag())};
}

template <class T> std::complex<T> log1p(std::complex<T> z) {
  const T x = z.real();
  const T y = z.imag();
  const bool is_small = std::abs(x) + std::abs(y) < T{0.5};
  return {is_small ? std::log1p(x * (2 + x) + y * y) / 2 : std::log(std::hypot(1 + x, y)),
          std::atan2(y, 1 + x)};
}

template <class T> std::complex<T> log2(std::complex<T> z) {
  return std::log(z) * std::numbers::log2e_v<T>;
}

template <class T> T exponential(Unary operation, T x) {
  switch (operation) {
  case Unary::sqrt: return std::sqrt(x);
  case Unary::exp: return std::exp(x);
  case Unary::expm1: return expm1(x);
  case Unary::log: return std::log(x);
  case Unary::log1p: return log1p(x);
  case Unary::log2: return log2(x);
  default: return std::log10(x);
  }
}

/// These reduce huge angles in `double`, so a device without it refuses their kernel.
template <class T> T periodic(Unary operation, T x) {
  switch (operation) {
  case Unary::sin: return std::sin(x);
  case Unary::cos: return std::cos(x);
  default: return std::tan(x);
  }
}

template <class T> T trigonometric(Unary operation, T x) {
  switch (operation) {
  case Unary::asin: return std::asin(x);
  case Unary::acos: return std::acos(x);
  case Unary::atan: return std::atan(x);
  case Unary::sinh: return std::sinh(x);
  case Unary::cosh: return std::cosh(x);
  case Unary::tanh: return std::tanh(x);
  case Unary::asinh: return std::asinh(x);
  case Unary::acosh: return std::acosh(x);
  default: return std::atanh(x);
  }
}

template <class T> void launch(const Loop& loop, Unary operation) {
  using C = Computed<T>;
  const Constant which(operation);
  if constexpr (ComplexNumber<T>) {
    if (operation == Unary::abs || operation == Unary::imag)
      return map<typename T::value_type, T>(loop, [which](T z) {
        return *which == Unary::abs ? std::hypot(z.real(), z.imag()) : z.imag();
      });
  }
  if constexpr (!std::integral<T>) {
    if (operation >= Unary::asin)
      return map<T, T>(loop, [which](T x) { return T(trigonometric(*which, C(x))); });
    if (operation >= Unary::sin)
      return map<T, T>(loop, [which](T x) { return T(periodic(*which, C(x))); });
    if (operation >= Unary::sqrt)
      return map<T, T>(loop, [which](T x) { return T(exponential(*which, C(x))); });
    if (operation >= Unary::isfinite)
      return map<bool, T>(loop, [which](T x) { return test(*which, C(x)); });
  }
  map<T, T>(loop, [which](T x) { return T(simple(*which, C(x))); });
}

bool changes_nothing(Unary operation, Kind kind) {
  if (operation == Unary::positive) return true;
  if (operation == Unary::conj) return kind != Kind::complex;
  return kind < Kind::real && operation >= Unary::ceil && operation <= Unary::trunc;
}

} // namespace

void apply(const Stream& stream, Unary operation, const Array& x, const Array& out) {
  const OperandChecks checks{name_of(operation), stream};
  const Kind kind = info_of(x.type).kind;
  if (!takes(operation, x.type)) checks.refuse(concat("x cannot be of ", info_of(x.type).name));
  checks.has_type("out", out.type, result_of(operation, x.type));
  const Loop loop(checks, {"out", out}, {{"x", x}});
  if (out.size() == 0) return;

  const bool is_test = operation >= Unary::isfinite && operation <= Unary::signbit;
  if (operation == Unary::real || changes_nothing(operation, kind)) return convert(stream, x, out);
  if (operation == Unary::signbit && kind < Kind::real)
    return apply(stream, Binary::less, x, Value(x.type, nullptr), out);
  if ((is_test && kind < Kind::real) || (operation == Unary::imag && kind != Kind::complex)) {
    const bool yes = true;
    return fill(&stream, out.raw(), operation == Unary::isfinite ? &yes : nullptr);
  }
  if (operation == Unary::bitwise_invert && kind == Kind::boolean) operation = Unary::logical_not;
  with_number(x.type, [&]<class T>(std::type_identity<T>) { launch<T>(loop, operation); });
}

} // namespace weft::detail::dynamic
