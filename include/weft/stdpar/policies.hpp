/// The standard's execution policies. The library's own overloads do not take these.
#pragma once

#include <type_traits>

// NOLINTBEGIN(bugprone-std-namespace-modification, readability-identifier-naming): the standard's.
namespace std {

namespace execution {
inline namespace weft_policies {
class sequenced_policy {};
class unsequenced_policy {};
class parallel_policy {};
class parallel_unsequenced_policy {};

inline constexpr sequenced_policy seq{};
inline constexpr unsequenced_policy unseq{};
inline constexpr parallel_policy par{};
inline constexpr parallel_unsequenced_policy par_unseq{};
} // namespace weft_policies
} // namespace execution

template <class T>
inline constexpr bool is_execution_policy_v =
    is_same_v<T, execution::sequenced_policy> || is_same_v<T, execution::unsequenced_policy> ||
    is_same_v<T, execution::parallel_policy> ||
    is_same_v<T, execution::parallel_unsequenced_policy>;

template <class T> struct is_execution_policy : bool_constant<is_execution_policy_v<T>> {};

} // namespace std
// NOLINTEND(bugprone-std-namespace-modification, readability-identifier-naming)

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#ifndef __cpp_lib_execution
#define __cpp_lib_execution 201902L
#endif
#ifndef __cpp_lib_parallel_algorithm
#define __cpp_lib_parallel_algorithm 201603L
#endif
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft::detail::stdpar {

template <class P>
concept Policy = std::is_execution_policy_v<std::remove_cvref_t<P>>;

template <class P>
concept Parallel =
    std::is_same_v<std::remove_cvref_t<P>, std::execution::parallel_policy> ||
    std::is_same_v<std::remove_cvref_t<P>, std::execution::parallel_unsequenced_policy>;

} // namespace weft::detail::stdpar
