/// Every standard algorithm that takes an execution policy.
#pragma once

#include <weft/stdpar/numeric.hpp>
#include <weft/stdpar/policies.hpp>
#include <weft/stdpar/rearranging.hpp>

#define WEFT_ARGUMENTS std::forward<A>(a), std::forward<B>(b), std::forward<Rest>(rest)...

#define WEFT_RUN_SERIALLY(name, why)                                                               \
  if (weft::detail::stdpar::Parallel<P> && !weft::in_kernel()) {                                   \
    struct Site;                                                                                   \
    weft::detail::stdpar::warn_once<Site>(#name, why);                                             \
  }                                                                                                \
  return std::name(WEFT_ARGUMENTS)

#define WEFT_OVERLOAD(name)                                                                        \
  template <weft::detail::stdpar::Policy P, class A, class B, class... Rest>                       \
  auto name(P&& /*policy*/, A&& a, B&& b, Rest&&... rest)

#define WEFT_OFFLOADED(name)                                                                       \
  WEFT_OVERLOAD(name) {                                                                            \
    if constexpr (weft::detail::stdpar::Parallel<P> &&                                             \
                  requires { weft::detail::stdpar::name(WEFT_ARGUMENTS); }) {                      \
      return weft::detail::stdpar::name(WEFT_ARGUMENTS);                                           \
    } else {                                                                                       \
      WEFT_RUN_SERIALLY(name, "one core runs it, as it needs iterators with random access, no "    \
                              "vector<bool>, and values that fit in the result's type");           \
    }                                                                                              \
  }

#define WEFT_SERIAL(name)                                                                          \
  WEFT_OVERLOAD(name) {                                                                            \
    WEFT_RUN_SERIALLY(name, "one core runs it, as Weft has no kernels for it");                    \
  }

// NOLINTBEGIN(bugprone-std-namespace-modification): these are the standard's.
namespace std {
// clang-format off
WEFT_OFFLOADED(adjacent_difference) WEFT_OFFLOADED(adjacent_find) WEFT_OFFLOADED(all_of)
WEFT_OFFLOADED(any_of) WEFT_OFFLOADED(copy) WEFT_OFFLOADED(copy_if) WEFT_OFFLOADED(copy_n)
WEFT_OFFLOADED(count) WEFT_OFFLOADED(count_if) WEFT_OFFLOADED(equal)
WEFT_OFFLOADED(exclusive_scan) WEFT_OFFLOADED(fill) WEFT_OFFLOADED(fill_n) WEFT_OFFLOADED(find)
WEFT_OFFLOADED(find_if) WEFT_OFFLOADED(find_if_not) WEFT_OFFLOADED(for_each)
WEFT_OFFLOADED(for_each_n) WEFT_OFFLOADED(generate) WEFT_OFFLOADED(generate_n)
WEFT_OFFLOADED(inclusive_scan) WEFT_OFFLOADED(is_partitioned) WEFT_OFFLOADED(is_sorted)
WEFT_OFFLOADED(is_sorted_until) WEFT_OFFLOADED(max_element) WEFT_OFFLOADED(min_element)
WEFT_OFFLOADED(minmax_element) WEFT_OFFLOADED(mismatch) WEFT_OFFLOADED(move)
WEFT_OFFLOADED(none_of) WEFT_OFFLOADED(partition) WEFT_OFFLOADED(partition_copy)
WEFT_OFFLOADED(reduce) WEFT_OFFLOADED(remove) WEFT_OFFLOADED(remove_copy)
WEFT_OFFLOADED(remove_copy_if) WEFT_OFFLOADED(remove_if) WEFT_OFFLOADED(replace)
WEFT_OFFLOADED(replace_copy) WEFT_OFFLOADED(replace_copy_if) WEFT_OFFLOADED(replace_if)
WEFT_OFFLOADED(reverse) WEFT_OFFLOADED(reverse_copy) WEFT_OFFLOADED(sort)
WEFT_OFFLOADED(stable_partition) WEFT_OFFLOADED(stable_sort) WEFT_OFFLOADED(swap_ranges)
WEFT_OFFLOADED(transform) WEFT_OFFLOADED(transform_exclusive_scan)
WEFT_OFFLOADED(transform_inclusive_scan) WEFT_OFFLOADED(transform_reduce) WEFT_OFFLOADED(unique)
WEFT_OFFLOADED(unique_copy)

WEFT_SERIAL(destroy) WEFT_SERIAL(destroy_n) WEFT_SERIAL(find_end) WEFT_SERIAL(find_first_of)
WEFT_SERIAL(includes) WEFT_SERIAL(inplace_merge) WEFT_SERIAL(is_heap) WEFT_SERIAL(is_heap_until)
WEFT_SERIAL(lexicographical_compare) WEFT_SERIAL(merge) WEFT_SERIAL(nth_element)
WEFT_SERIAL(partial_sort) WEFT_SERIAL(partial_sort_copy) WEFT_SERIAL(rotate)
WEFT_SERIAL(rotate_copy) WEFT_SERIAL(search) WEFT_SERIAL(search_n) WEFT_SERIAL(set_difference)
WEFT_SERIAL(set_intersection) WEFT_SERIAL(set_symmetric_difference) WEFT_SERIAL(set_union)
WEFT_SERIAL(shift_left) WEFT_SERIAL(shift_right) WEFT_SERIAL(uninitialized_copy)
WEFT_SERIAL(uninitialized_copy_n) WEFT_SERIAL(uninitialized_default_construct)
WEFT_SERIAL(uninitialized_default_construct_n) WEFT_SERIAL(uninitialized_fill)
WEFT_SERIAL(uninitialized_fill_n) WEFT_SERIAL(uninitialized_move)
WEFT_SERIAL(uninitialized_move_n) WEFT_SERIAL(uninitialized_value_construct)
WEFT_SERIAL(uninitialized_value_construct_n)
// clang-format on
} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

#undef WEFT_ARGUMENTS
#undef WEFT_RUN_SERIALLY
#undef WEFT_OVERLOAD
#undef WEFT_OFFLOADED
#undef WEFT_SERIAL
