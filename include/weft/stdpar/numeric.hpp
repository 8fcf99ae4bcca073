/// The standard's reductions and scans.
#pragma once

#include <weft/stdpar/offload.hpp>

#include <limits>

namespace weft::detail::stdpar {

/// Whether `Op` could tell a `Value` from the same converted to `T`, beyond rounding.
template <class Value, class T, class Op> consteval bool loses() {
  if constexpr (!std::is_arithmetic_v<Value> || !std::is_arithmetic_v<T>) {
    return false;
  } else if constexpr (std::is_integral_v<T> &&
                       (std::is_floating_point_v<Value> || std::is_same_v<T, bool>)) {
    return !std::is_same_v<Value, T>;
  } else {
    using From = std::numeric_limits<Value>;
    using To = std::numeric_limits<T>;
    return (To::digits < From::digits || (From::is_signed && !To::is_signed)) &&
           !is_one_of<Op, T, std::plus, std::multiplies, std::bit_and, std::bit_or, std::bit_xor>;
  }
}

/// Kernels convert each value to `T` before `Op` sees it. The standard does not, so where that
/// would matter the call is left to the library.
template <class T, class Op, class F, class... It>
concept Gives =
    std::convertible_to<std::invoke_result_t<F&, std::iter_reference_t<It>...>, T> &&
    !loses<std::remove_cvref_t<std::invoke_result_t<F&, std::iter_reference_t<It>...>>, T, Op>();

template <RandomAccess It, class T, class Op, class F>
  requires Gives<T, Op, F, It>
T transform_reduce(It first, It last, T init, Op op, F f) {
  return stdpar::offload_reduce<(is_const_on<F, It> && is_const_on<Op, T*, T*>)>(
      "reduce", stdpar::length_of(first, last), init, op,
      [first, &f](Index i) -> T { return f(*stdpar::at(first, i)); });
}

template <RandomAccess It, RandomAccess Other, class T, class Op = std::plus<>,
          class F = std::multiplies<>>
  requires Gives<T, Op, F, It, Other>
T transform_reduce(It first, It last, Other other, T init, Op op = {}, F f = {}) {
  return stdpar::offload_reduce<(is_const_on<F, It, Other> && is_const_on<Op, T*, T*>)>(
      "transform_reduce", stdpar::length_of(first, last), init, op,
      [first, other, &f](Index i) -> T { return f(*stdpar::at(first, i), *stdpar::at(other, i)); });
}

template <RandomAccess It, class T = ValueOf<It>, class Op = std::plus<>>
  requires Gives<T, Op, std::identity, It>
T reduce(It first, It last, T init = {}, Op op = {}) {
  return stdpar::transform_reduce(first, last, std::move(init), std::move(op), std::identity{});
}

template <Scanning Kind, class T, class It, class Out, class Op, class F>
Out scan(It first, It last, Out out, const std::optional<T>& init, Op& op, F& f) {
  const Index count = stdpar::length_of(first, last);
  const auto value_at = [first, &f](Index i) -> T { return f(*stdpar::at(first, i)); };
  return stdpar::offload<(is_const_on<F, It> && is_const_on<Op, T*, T*>)>(
      Kind == Scanning::inclusive ? "inclusive_scan" : "exclusive_scan", [&](const auto& where) {
        where.template scan<Kind, T>(count, init, op, value_at, out);
        return stdpar::at(out, count);
      });
}

template <RandomAccess It, RandomAccess Out, class Op, class F>
Out transform_inclusive_scan(It first, It last, Out out, Op op, F f) {
  using T = std::decay_t<std::invoke_result_t<F&, std::iter_reference_t<It>>>;
  return stdpar::scan<Scanning::inclusive, T>(first, last, out, std::nullopt, op, f);
}

template <RandomAccess It, RandomAccess Out, class Op, class F, class T>
  requires Gives<T, Op, F, It>
Out transform_inclusive_scan(It first, It last, Out out, Op op, F f, T init) {
  return stdpar::scan<Scanning::inclusive, T>(first, last, out, std::move(init), op, f);
}

template <RandomAccess It, RandomAccess Out, class T, class Op, class F>
  requires Gives<T, Op, F, It>
Out transform_exclusive_scan(It first, It last, Out out, T init, Op op, F f) {
  return stdpar::scan<Scanning::exclusive, T>(first, last, out, std::move(init), op, f);
}

template <RandomAccess It, RandomAccess Out, class Op = std::plus<>>
Out inclusive_scan(It first, It last, Out out, Op op = {}) {
  std::identity same;
  return stdpar::scan<Scanning::inclusive, ValueOf<It>>(first, last, out, std::nullopt, op, same);
}

template <RandomAccess It, RandomAccess Out, class Op, class T>
  requires Gives<T, Op, std::identity, It>
Out inclusive_scan(It first, It last, Out out, Op op, T init) {
  return stdpar::transform_inclusive_scan(first, last, out, std::move(op), std::identity{},
                                          std::move(init));
}

template <RandomAccess It, RandomAccess Out, class T, class Op = std::plus<>>
  requires Gives<T, Op, std::identity, It>
Out exclusive_scan(It first, It last, Out out, T init, Op op = {}) {
  return stdpar::transform_exclusive_scan(first, last, out, std::move(init), std::move(op),
                                          std::identity{});
}

} // namespace weft::detail::stdpar
