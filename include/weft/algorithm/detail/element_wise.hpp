/// Several reductions in one, on the elements of a `std::array`, `std::pair` or `std::tuple`.
#pragma once

#include <weft/detail/bits.hpp>
#include <weft/operators.hpp>

#include <array>
#include <tuple>
#include <utility>

namespace weft::detail {

template <TupleLike T> using Places = std::make_index_sequence<std::tuple_size_v<T>>;

/// The operator for element `K`, of one for all or a tuple of one for each.
template <std::size_t K, class Op> const auto& operator_at(const Op& op) {
  if constexpr (TupleLike<Op>)
    return std::get<K>(op);
  else
    return op;
}

template <class Op> struct ElementWise {
  Bits<Op> op;

  template <class T> T operator()(const T& a, const T& b) const { return apply(a, b, Places<T>{}); }

  template <class T, std::size_t... K>
  T apply(const T& a, const T& b, std::index_sequence<K...> /*places*/) const {
    return T{static_cast<std::tuple_element_t<K, T>>(
        detail::operator_at<K>(*op)(std::get<K>(a), std::get<K>(b)))...};
  }
};

template <class Op, class T, std::size_t... K>
constexpr bool all_commute(std::index_sequence<K...> /*places*/) {
  return (commutes<std::remove_cvref_t<decltype(detail::operator_at<K>(std::declval<const Op&>()))>,
                   std::tuple_element_t<K, T>> &&
          ...);
}

template <class Op, TupleLike T>
inline constexpr bool commutes<ElementWise<Op>, T> = detail::all_commute<Op, T>(Places<T>{});

/// An operator that takes whole values keeps doing so, as `Min` does a pair.
template <class Op, class T>
concept NeedsLifting = TupleLike<T> && !std::is_invocable_v<const Op&, const T&, const T&>;

template <class T, class Value, std::size_t... K>
constexpr bool holds_each(std::index_sequence<K...> /*places*/) {
  return (WideEnoughFor<std::tuple_element_t<K, T>,
                        std::remove_cvref_t<std::tuple_element_t<K, Value>>> &&
          ...);
}

/// As `WideEnoughFor`, for each element.
template <class T, class Op, class Value>
concept HoldsEach =
    !NeedsLifting<Op, T> || !TupleLike<Value> || detail::holds_each<T, Value>(Places<T>{});

/// `op`, or what applies it to each element of a `T`.
template <class T, class Op> decltype(auto) operator_on(const Op& op) {
  if constexpr (NeedsLifting<Op, T>) {
    if constexpr (TupleLike<Op>)
      static_assert(std::tuple_size_v<Op> == std::tuple_size_v<T>,
                    "give one operator for all the values, or one for each");
    return ElementWise<Op>{Bits<Op>(op)};
  } else {
    return op;
  }
}

} // namespace weft::detail
