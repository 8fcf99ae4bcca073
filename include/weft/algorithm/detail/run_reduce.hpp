/// What every reduction to a `Scalar` shares.
#pragma once

#include <weft/algorithm/detail/arguments.hpp>
#include <weft/algorithm/detail/element_wise.hpp>
#include <weft/algorithm/detail/fold.hpp>
#include <weft/scalar.hpp>

#include <cstdint>
#include <string_view>

namespace weft {

template <class T> struct ReduceOptions {
  /// The kernel's name in messages.
  std::string_view name{};
  /// Where the result goes. By default, a new `Scalar`.
  Scalar<T> into{};
};

namespace detail {

/// Integers add up in 64 bits.
template <class T>
using SumOf = std::conditional_t<
    std::is_integral_v<T> && sizeof(T) <= 8,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<std::remove_const_t<T>, bool>,
                       std::uint64_t, std::int64_t>,
    std::remove_const_t<T>>;

template <class T> Array<T> as_array(const Scalar<T>& scalar) {
  return Array<T>(View<T, 1>{scalar.data(), scalar.view().owner, 1, 1});
}

/// A reduction that names no stream goes where its result is to, or else where its arrays are.
template <class T, class DeviceOfArrays>
const Stream& stream_for(const Stream* given, const Scalar<T>& into,
                         const DeviceOfArrays& device_of_arrays) {
  if (given != nullptr) return *given;
  return default_stream(into.empty() ? device_of_arrays() : into.device());
}

/// Folds parts of the values, then the parts' results.
template <template <class, class, class> class Route, class Finish, class S, class Op, class T>
void fold_twice(const Stream& stream, const S& values, Index length, const Running<T>& init,
                const Op& op, const Array<Finished<Finish, T>>& result, std::string_view name) {
  using First = Route<S, Op, Finish>;
  const Index part_length = First::part_length_for(length, stream.device().info());
  const Index parts = ceil_div(length, part_length);
  if (parts == 1)
    return First{{values, length, part_length, Bits<Op>(op), {}, init, result}}.run(stream, name);

  const auto partials = Array<T>::uninitialized(stream, parts);
  First{{values, length, part_length, Bits<Op>(op), partials}}.run(stream, name);
  // Of the same type as a sum's first sequence, so that both need only one kernel.
  Visited rest{detail::elements_as<T>(partials)};
  Route<decltype(rest), Op, Finish>{{rest, parts, parts, Bits<Op>(op), {}, init, result}}.run(
      stream, name);
}

/// The result is `Finish` of the total. With no values, that is `init`'s bytes, even if it has not
/// started.
template <class Finish, class T, class D, class Op, class Body, class Result>
Scalar<Result> reduce_box(const char* operation, const Stream* given, const D& indices,
                          const Running<T>& init, const Op& op, const Body& body,
                          const ReduceOptions<Result>& options) {
  const auto box = detail::to_box(indices);
  detail::check_indices_fit<Body>(operation, box);
  const Index length = count_indices(operation, rank_of<D>, box.begin.begin(), box.end.begin());
  const Visited values{detail::sequence_of<T>(indices, body)};
  const std::string_view name = options.name.empty() ? operation : options.name;

  const Stream& stream = detail::stream_for(given, options.into, [&] {
    using Probe = Traversing<ThreadFold<std::remove_const_t<decltype(values)>, Op, Finish>>;
    const Probe probe{{{values, 0, 0, Bits<Op>(op), {}}}, {}};
    return device_of(KernelCall{site_of<Probe, Index>(), &probe, name});
  });
  const Scalar<Result> into =
      options.into.empty() ? Scalar<Result>::uninitialized(stream) : options.into;
  const Array<Result> result = detail::as_array(into);
  check_device(operation, stream, {{"into", result}});
  if (length == 0)
    into.set(stream, Finish{}(*init.value));
  else if (uses_groups(stream))
    detail::fold_twice<GroupFold, Finish>(stream, values, length, init, op, result, name);
  else
    detail::fold_twice<ThreadFold, Finish>(stream, values, length, init, op, result, name);
  return into;
}

/// The same over any indices, with any of a user's operators.
template <class Finish = KeepTotal, class T, Domain D, class Op, class Body, class Result>
Scalar<Result> run_reduce(const char* operation, const Stream* given, const D& indices,
                          const Running<T>& init, const Op& op, const Body& body,
                          const ReduceOptions<Result>& options) {
  static_assert(HoldsEach<T, Op, ResultOf<Body, rank_of<D>>>,
                "an element of init is narrower than its values, and the result has its type");
  const auto run = [&](const auto& box, const auto& values) {
    return detail::reduce_box<Finish>(operation, given, box, init, detail::operator_on<T>(op),
                                      values, options);
  };
  if constexpr (std::is_same_v<D, Range>)
    return detail::with_steps(operation, indices, body, run);
  else
    return run(indices, body);
}

template <class T, class E, int N, class Op>
Scalar<T> reduce_array(const char* operation, const Stream& stream, const Array<E, N>& array,
                       const Running<T>& init, const Op& op, const ReduceOptions<T>& options) {
  check_device(operation, stream, {{"the array", array}});
  return detail::with_elements(array, [&](const auto& indices, const auto& body) {
    return detail::run_reduce(operation, &stream, indices, init, op, body, options);
  });
}

/// For CPUs: folds what `value_of(first, count)` gives for each of a few parts of `length` places.
template <class Finish, class Op, class ValueOf, class Result>
Scalar<Result> reduce_parts(const char* operation, const Stream& stream, Index length, const Op& op,
                            const ValueOf& value_of, const ReduceOptions<Result>& options) {
  using T = std::invoke_result_t<ValueOf, Index, Index>;
  const Index part_length = thread_part_length(length);
  const auto partials = Array<T>::uninitialized(stream, ceil_div(length, part_length));
  const auto kernel = [=](Index part) {
    const Index first = part * part_length;
    store(partials[part], value_of(first, lesser(part_length, length - first)));
  };
  weft::for_each(stream, partials.size(), kernel,
                 {.name = options.name.empty() ? operation : options.name});
  return detail::run_reduce<Finish>(operation, &stream, partials.size(), Running<T>{}, op,
                                    Elements<T, 1>{partials}, options);
}

/// Folds `f` of each element.
template <class Finish = KeepTotal, class T, class E, int N, class Op, class F, class Result>
Scalar<Result> reduce_mapped(const char* operation, const Stream& stream, const Array<E, N>& array,
                             const Running<T>& init, const Op& op, const F& f,
                             const ReduceOptions<Result>& options) {
  check_device(operation, stream, {{"the array", array}});
  return detail::with_elements(array, [&](const auto& indices, const auto& body) {
    return detail::run_reduce<Finish>(operation, &stream, indices, init, op,
                                      detail::mapped(body, f), options);
  });
}

} // namespace detail

} // namespace weft
