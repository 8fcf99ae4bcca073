/// Operators for reductions and scans, beside those of `<functional>`.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

namespace weft {

namespace detail {
/// Unlike `std::is_floating_point`, it takes in `_Float16` and `__bf16`.
template <class T>
concept Floating = !std::is_integral_v<T> && !std::is_enum_v<T> && !std::is_class_v<T> &&
                   !std::is_union_v<T> && std::is_convertible_v<T, double>;

template <class T> constexpr bool is_nan(const T& value) {
  if constexpr (Floating<T>)
    return value != value;
  else
    return false;
}

/// `a < b`, by value even where C++ would make a negative integer unsigned.
template <class A, class B> constexpr bool is_below(const A& a, const B& b) {
  if constexpr (!std::is_integral_v<A> || !std::is_integral_v<B> ||
                std::is_signed_v<A> == std::is_signed_v<B>)
    return a < b;
  else if constexpr (std::is_signed_v<A>)
    return a < 0 || static_cast<std::make_unsigned_t<A>>(a) < b;
  else
    return b > 0 && a < static_cast<std::make_unsigned_t<B>>(b);
}
} // namespace detail

/// The lesser value, or a NaN if either is one.
struct Min {
  template <class T> constexpr T operator()(const T& a, const T& b) const {
    return b < a || detail::is_nan(b) ? b : a;
  }
};

/// The greater value, or a NaN if either is one.
struct Max {
  template <class T> constexpr T operator()(const T& a, const T& b) const {
    return a < b || detail::is_nan(b) ? b : a;
  }
};

/// `a < b`, with every NaN after every number: the order of `sort`.
struct Less {
  template <class A, class B> constexpr bool operator()(const A& a, const B& b) const {
    return detail::is_below(a, b) || (detail::is_nan(b) && !detail::is_nan(a));
  }
};

namespace detail {

/// The base of Weft's own operators that commute.
struct Commutative {};

template <class Op, class T, template <class> class... Family>
inline constexpr bool is_one_of =
    ((std::is_same_v<Op, Family<void>> || std::is_same_v<Op, Family<T>>) || ...);

/// Numbers, and complex numbers. Recognised by shape, to spare every program `<complex>`.
template <class T>
concept Number = std::is_arithmetic_v<T> || requires(const T& z) {
  requires std::is_floating_point_v<typename T::value_type> && sizeof(T) == 2 * sizeof(z.imag());
  { conj(z) } -> std::same_as<T>;
};

/// The type of a number's parts.
template <class T> struct PartOf {
  using type = T;
};
template <Number T>
  requires std::is_class_v<T>
struct PartOf<T> {
  using type = typename T::value_type;
};

/// A `std::array`, `std::pair` or `std::tuple`.
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <class Init, class Value> constexpr bool holds_all() {
  if (Floating<Value> && !Floating<Init>) return false;
  if (std::is_same_v<Init, bool>) return std::is_same_v<Value, bool>;
  // Sizes are often added up in an `Index`, which has room for them.
  const bool loses_top_bit = std::is_integral_v<Init> && std::is_signed_v<Init> &&
                             sizeof(Init) < 8 && std::is_unsigned_v<Value> &&
                             !std::is_same_v<Value, bool>;
  return loses_top_bit ? sizeof(Init) > sizeof(Value) : sizeof(Init) >= sizeof(Value);
}

/// Stops the `0` in `reduce(doubles, 0, op)` from making an `int` of every value.
template <class Init, class Value>
concept WideEnoughFor = !Number<Init> || !Number<Value> ||
                        holds_all<typename PartOf<Init>::type, typename PartOf<Value>::type>();

/// Whether `Op` is known to commute on `T`, so that a reduction may reorder its operands.
template <class Op, class T>
inline constexpr bool commutes =
    std::is_base_of_v<Commutative, Op> ||
    (Number<T> && (std::is_same_v<Op, Min> || std::is_same_v<Op, Max> ||
                   is_one_of<Op, T, std::plus, std::multiplies, std::bit_and, std::bit_or,
                             std::bit_xor, std::logical_and, std::logical_or>));

} // namespace detail

} // namespace weft
