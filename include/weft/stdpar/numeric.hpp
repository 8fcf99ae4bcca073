/// The standard's reductions and scans.
#pragma once

#include <weft/stdpar/offload.hpp>

namespace weft::detail::stdpar {

/// The standard also allows values that only the operator can take. Those are left to the library.
template <class T, class F, class... It>
concept Gives = std::convertible_to<std::invoke_result_t<F&, std::iter_reference_t<It>...>, T>;

template <RandomAccess It, class T, class Op, class F>
  requires Gives<T, F, It>
T transform_reduce(It first, It last, T init, Op op, F f) {
  return stdpar::offload_reduce("reduce", stdpar::length_of(first, last), init, op,
                                [first, &f](Index i) -> T { return f(*stdpar::at(first, i)); });
}

template <RandomAccess It, RandomAccess Other, class T, class Op = std::plus<>,
          class F = std::multiplies<>>
  requires Gives<T, F, It, Other>
T transform_reduce(It first, It last, Other other, T init, Op op = {}, F f = {}) {
  return stdpar::offload_reduce(
      "transform_reduce", stdpar::length_of(first, last), init, op,
      [first, other, &f](Index i) -> T { return f(*stdpar::at(first, i), *stdpar::at(other, i)); });
}

template <RandomAccess It, class T = ValueOf<It>, class Op = std::plus<>>
  requires Gives<T, std::identity, It>
T reduce(It first, It last, T init = {}, Op op = {}) {
  return stdpar::transform_reduce(first, last, std::move(init), std::move(op), std::identity{});
}

template <Scanning Kind, class T, class It, class Out, class Op, class F>
Out scan(It first, It last, Out out, const std::optional<T>& init, Op& op, F& f) {
  const Index count = stdpar::length_of(first, last);
  const auto value_at = [first, &f](Index i) -> T { return f(*stdpar::at(first, i)); };
  return stdpar::offload(Kind == Scanning::inclusive ? "inclusive_scan" : "exclusive_scan",
                         [&](const auto& where) {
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
  requires Gives<T, F, It>
Out transform_inclusive_scan(It first, It last, Out out, Op op, F f, T init) {
  return stdpar::scan<Scanning::inclusive, T>(first, last, out, std::move(init), op, f);
}

template <RandomAccess It, RandomAccess Out, class T, class Op, class F>
  requires Gives<T, F, It>
Out transform_exclusive_scan(It first, It last, Out out, T init, Op op, F f) {
  return stdpar::scan<Scanning::exclusive, T>(first, last, out, std::move(init), op, f);
}

template <RandomAccess It, RandomAccess Out, class Op = std::plus<>>
Out inclusive_scan(It first, It last, Out out, Op op = {}) {
  std::identity same;
  return stdpar::scan<Scanning::inclusive, ValueOf<It>>(first, last, out, std::nullopt, op, same);
}

template <RandomAccess It, RandomAccess Out, class Op, class T>
  requires Gives<T, std::identity, It>
Out inclusive_scan(It first, It last, Out out, Op op, T init) {
  return stdpar::transform_inclusive_scan(first, last, out, std::move(op), std::identity{},
                                          std::move(init));
}

template <RandomAccess It, RandomAccess Out, class T, class Op = std::plus<>>
  requires Gives<T, std::identity, It>
Out exclusive_scan(It first, It last, Out out, T init, Op op = {}) {
  return stdpar::transform_exclusive_scan(first, last, out, std::move(init), std::move(op),
                                          std::identity{});
}

} // namespace weft::detail::stdpar
