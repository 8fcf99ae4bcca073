#include "dynamic/elementwise/loop.hpp"
#include "dynamic/elementwise/numbers.hpp"
#include "support/concat.hpp"

#include <numbers>

namespace weft::detail::dynamic {
namespace {

constexpr const char* negative_power = "an integer cannot be raised to a negative power";

/// Complex numbers are ordered by their real parts first.
template <class T> bool is_less(T a, T b) {
  if constexpr (ComplexNumber<T>)
    return !holds_nan(a) && !holds_nan(b) &&
           (a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real());
  else
    return a < b;
}

template <class T> bool compare(Binary operation, T a, T b) {
  switch (operation) {
  case Binary::equal: return a == b;
  case Binary::not_equal: return a != b;
  case Binary::less: return is_less(a, b);
  default: return is_less(a, b) || a == b;
  }
}

template <class T> T arithmetic(Binary operation, T a, T b) {
  if constexpr (std::floating_point<T>)
    if (operation == Binary::copysign) return std::copysign(a, b);
  if constexpr (!std::integral<T>)
    if (operation == Binary::divide) return quotient_of(a, b);
  switch (operation) {
  case Binary::add: return sum_of(a, b);
  case Binary::subtract: return difference_of(a, b);
  case Binary::multiply: return product_of(a, b);
  case Binary::minimum: return is_less(a, b) || holds_nan(a) ? a : b;
  default: return is_less(b, a) || holds_nan(a) ? a : b;
  }
}

template <std::integral T> T bitwise(Binary operation, T a, T b) {
  constexpr unsigned last = 8 * sizeof(T) - 1;
  // A negative count, like a large one, shifts everything out.
  const bool is_far = static_cast<std::make_unsigned_t<T>>(b) > last;
  const unsigned count = is_far ? last : static_cast<unsigned>(b);
  switch (operation) {
  case Binary::bitwise_and: return a & b;
  case Binary::bitwise_or: return a | b;
  case Binary::bitwise_xor: return a ^ b;
  case Binary::bitwise_left_shift:
    return static_cast<T>(is_far ? 0 : static_cast<Wrapping<T>>(a) << count);
  default: return static_cast<T>(is_far && std::is_unsigned_v<T> ? 0 : a >> count);
  }
}

template <std::integral T> T divide_down(Binary operation, T a, T b) {
  // A processor may trap on either of these divisors.
  const bool negates = std::cmp_equal(b, -1);
  const T divisor = b == 0 || negates ? 1 : b;
  const auto rest = static_cast<T>(a % divisor);
  const bool overshoots = rest != 0 && std::cmp_less(rest, 0) != std::cmp_less(b, 0);
  if (operation == Binary::remainder) return overshoots ? sum_of(rest, b) : rest;
  return b == 0 ? 0 : negates ? difference_of(T{0}, a) : static_cast<T>(a / divisor - overshoots);
}

template <std::floating_point T> T divide_down(Binary operation, T a, T b) {
  const T rest = std::fmod(a, b);
  const bool overshoots = rest != 0 && (rest < 0) != (b < 0);
  if (operation == Binary::remainder)
    return rest == 0 ? std::copysign(T{0}, b) : overshoots ? rest + b : rest;
  // This is a whole number but for rounding, whereas a / b may round up to the next.
  const T near = (a - rest) / b - (overshoots ? 1 : 0);
  const T below = std::floor(near);
  if (b == 0) return a / b;
  return near == 0 ? std::copysign(T{0}, a / b) : near - below > T{0.5} ? below + 1 : below;
}

template <class T> T next_after(T a, T b) {
  if constexpr (HalfPrecision<T>) {
    const auto from = static_cast<float>(a);
    const auto to = static_cast<float>(b);
    // By the bits, as a device may take a small bfloat16 for zero.
    const auto rank = [](T x) { return x.bits < 0x8000 ? int{x.bits} : 0x8000 - x.bits; };
    if (std::isnan(from) || std::isnan(to)) return T(from + to);
    if (rank(a) == rank(b)) return b;
    const bool grows = (rank(a) < rank(b)) == (rank(a) > 0);
    a.bits = static_cast<std::uint16_t>(rank(a) == 0 ? (b.bits & 0x8000) + 1
                                                     : a.bits + (grows ? 1 : -1));
    return a;
  } else {
    return std::nextafter(a, b);
  }
}

template <std::floating_point T> T transcendental(Binary operation, T a, T b) {
  switch (operation) {
  case Binary::atan2: return std::atan2(a, b);
  case Binary::hypot: return std::hypot(a, b);
  default: // Equal infinities have no difference.
    return a == b ? a + std::numbers::ln2_v<T>
                  : (a > b ? a : b) + std::log1p(std::exp(-std::abs(a - b)));
  }
}

template <class T, class Count> T by_squaring(T base, Count count) {
  T result = (count & 1) != 0 ? base : T{1};
  while ((count >>= 1) != 0) {
    base = product_of(base, base);
    if ((count & 1) != 0) result = product_of(result, base);
  }
  return result;
}

template <std::integral T> T power(T a, T b) {
  if (std::cmp_less(b, 0)) weft_fail(negative_power);
  return by_squaring(a, static_cast<Wrapping<T>>(b));
}

template <std::floating_point T> T power(T a, T b) { return std::pow(a, b); }

template <class T> std::complex<T> power(std::complex<T> a, std::complex<T> b) {
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  if (b == T{0}) return 1;
  if (a == T{0}) return b.real() > 0 ? std::complex<T>{} : std::complex<T>{nan, nan};
  const T size = std::abs(b.real());
  if (b.imag() != 0 || !(size < 100) || size != std::floor(size)) return std::pow(a, b);
  const std::complex<T> whole = by_squaring(a, static_cast<unsigned>(size));
  return b.real() < 0 ? quotient_of(std::complex<T>{1}, whole) : whole;
}

template <class T> void launch(const Loop& loop, Binary operation) {
  using C = Computed<T>;
  const Constant which(operation);
  if (operation <= Binary::copysign)
    return map<T, T, T>(loop, [which](T a, T b) { return T(arithmetic(*which, C(a), C(b))); });
  if (operation >= Binary::equal && operation <= Binary::less_equal)
    return map<bool, T, T>(loop, [which](T a, T b) { return compare(*which, C(a), C(b)); });
  if (operation == Binary::pow)
    return map<T, T, T>(loop, [](T a, T b) { return T(power(C(a), C(b))); });
  if constexpr (!ComplexNumber<T>) {
    if (operation == Binary::floor_divide || operation == Binary::remainder)
      return map<T, T, T>(loop, [which](T a, T b) { return T(divide_down(*which, C(a), C(b))); });
    if constexpr (std::integral<T>)
      map<T, T, T>(loop, [which](T a, T b) { return bitwise(*which, a, b); });
    else
      map<T, T, T>(loop, [which](T a, T b) {
        return *which == Binary::nextafter ? next_after(a, b)
                                           : T(transcendental(*which, C(a), C(b)));
      });
  }
}

/// The operation that does the same to bytes that are 0 or 1.
Binary on_bytes(Binary operation) {
  switch (operation) {
  case Binary::add:
  case Binary::maximum:
  case Binary::logical_or: return Binary::bitwise_or;
  case Binary::multiply:
  case Binary::minimum:
  case Binary::logical_and: return Binary::bitwise_and;
  case Binary::logical_xor: return Binary::bitwise_xor;
  default: return operation;
  }
}

/// Whether swapping the operands keeps every bit of the result, but for a NaN's sign and payload.
bool commutes(Binary operation, Type type) {
  switch (operation) {
  case Binary::add:
  case Binary::bitwise_and:
  case Binary::bitwise_or:
  case Binary::bitwise_xor:
  case Binary::equal:
  case Binary::not_equal: return true;
  // Of a complex product's two terms, one may be fused with the sum.
  case Binary::multiply: return info_of(type).kind != Kind::complex;
  default: return false;
  }
}

bool is_negative_integer(const Value& value) {
  const TypeInfo& info = info_of(value.type);
  return info.kind == Kind::signed_integer && value.bytes.at(info.size - 1) >= std::byte{0x80};
}

template <class T>
void launch_ramp(const Stream& stream, T start, T step, const weft::Array<T>& out) {
  using C = Computed<T>;
  const auto climb = [=](Index i) {
    if constexpr (ComplexNumber<T>)
      out[i] = start + step * static_cast<typename T::value_type>(i);
    else
      out[i] = T(sum_of(C(start), product_of(static_cast<C>(i), C(step))));
  };
  weft::for_each(stream, out.size(), climb, {.name = "ramp"});
}

} // namespace

void apply(const Stream& stream, Binary operation, const Operand& x1, const Operand& x2,
           const Array& out) {
  const OperandChecks checks{name_of(operation), stream};
  const Type type = x1.type();
  if (!takes(operation, type)) checks.refuse(concat("x1 cannot be of ", info_of(type).name));
  checks.has_type("x2", x2.type(), type);
  checks.has_type("out", out.type, result_of(operation, type));
  if (operation == Binary::pow && is_negative_integer(x2.value))
    checks.refuse(concat("x2 is negative, and ", negative_power));

  Loop loop(checks, {"out", out}, {{"x1", x1}, {"x2", x2}});
  if (operation == Binary::greater || operation == Binary::greater_equal) {
    std::swap(loop.inputs[0], loop.inputs[1]);
    operation = operation == Binary::greater ? Binary::less : Binary::less_equal;
  }
  if (type == Type::boolean) operation = on_bytes(operation);
  // Then `2 * x` and `x * 2` are one variant.
  if (commutes(operation, type) && loop.inputs[0].source > loop.inputs[1].source)
    std::swap(loop.inputs[0], loop.inputs[1]);
  with_number(type, [&]<class T>(std::type_identity<T>) { launch<T>(loop, operation); });
}

void ramp(const Stream& stream, const Value& start, const Value& step, const Array& out) {
  const OperandChecks checks{"ramp", stream};
  checks.is_output("out", out);
  checks.has_type("start", start.type, out.type);
  checks.has_type("step", step.type, out.type);
  if (out.rank != 1 || out.type == Type::boolean) checks.refuse("out must be numbers of rank 1");
  if (out.size() == 0) return;
  with_number(out.type, [&]<class T>(std::type_identity<T>) {
    launch_ramp(stream, element_in<T>(start.bytes), element_in<T>(step.bytes), out.as<T>());
  });
}

} // namespace weft::detail::dynamic
