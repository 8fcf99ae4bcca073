/// The standard's algorithms that count, find, compare, and look for the least or greatest.
#pragma once

#include <weft/stdpar/element_wise.hpp>

namespace weft::detail::stdpar {

template <RandomAccess It, class Holds> DistanceOf<It> count_if(It first, It last, Holds holds) {
  Index none = 0;
  std::plus<> add;
  return static_cast<DistanceOf<It>>(stdpar::offload_reduce<is_const_on<Holds, It>>(
      "count", stdpar::length_of(first, last), none, add,
      [first, &holds](Index i) -> Index { return holds(*stdpar::at(first, i)) ? 1 : 0; }));
}

template <RandomAccess It, class T> DistanceOf<It> count(It first, It last, const T& value) {
  return stdpar::count_if(first, last, stdpar::equal_to(value));
}

/// The first index below `count` that `holds` for, or `count`. It looks in ever longer stretches,
/// so an early answer is cheap.
template <bool IsConst, class Holds>
Index first_where(const char* algorithm, Index count, const Holds& holds) {
  constexpr Index first_stretch = 1 << 16;
  constexpr Index growth = 8;
  Min least;
  return stdpar::offload<IsConst>(algorithm, [&](const auto& where) {
    Index found = count;
    for (Index start = 0, length = 0; start < count && found == count; start += length) {
      length = lesser(count - start, greater(first_stretch, growth * start));
      found = where.template reduce<Index>(length, count, least, [holds, start, count](Index i) {
        return holds(start + i) ? start + i : count;
      });
    }
    return found;
  });
}

template <RandomAccess It, class Holds> It find_if(It first, It last, Holds holds) {
  return stdpar::at(first,
                    stdpar::first_where<is_const_on<Holds, It>>(
                        "find", stdpar::length_of(first, last), [first, &holds](Index i) -> bool {
                          return static_cast<bool>(holds(*stdpar::at(first, i)));
                        }));
}

template <class Holds> struct Negation {
  Holds& holds;

  template <class A> bool operator()(A&& element) const { return !holds(std::forward<A>(element)); }
};
template <class Holds, class It>
inline constexpr bool is_const_on<Negation<Holds>, It> = is_const_on<Holds, It>;

template <class Holds> Negation<Holds> negation_of(Holds& holds) { return {holds}; }

template <RandomAccess It, class Holds> It find_if_not(It first, It last, Holds holds) {
  return stdpar::find_if(first, last, stdpar::negation_of(holds));
}

template <RandomAccess It, class T> It find(It first, It last, const T& value) {
  return stdpar::find_if(first, last, stdpar::equal_to(value));
}

template <RandomAccess It, class Holds> bool none_of(It first, It last, Holds holds) {
  return stdpar::find_if(first, last, std::move(holds)) == last;
}

template <RandomAccess It, class Holds> bool any_of(It first, It last, Holds holds) {
  return !stdpar::none_of(first, last, std::move(holds));
}

template <RandomAccess It, class Holds> bool all_of(It first, It last, Holds holds) {
  return stdpar::none_of(first, last, stdpar::negation_of(holds));
}

template <RandomAccess It, class Holds> bool is_partitioned(It first, It last, Holds holds) {
  return stdpar::none_of(stdpar::find_if(first, last, stdpar::negation_of(holds)), last, holds);
}

template <RandomAccess It, class Match = std::equal_to<>>
It adjacent_find(It first, It last, Match match = {}) {
  const Index pairs = stdpar::length_of(first, last) - 1;
  const Index found = stdpar::first_where<is_const_on<Match, It, It>>(
      "adjacent_find", pairs, [first, &match](Index i) {
        return static_cast<bool>(match(*stdpar::at(first, i), *stdpar::at(first, i + 1)));
      });
  return found == pairs ? last : stdpar::at(first, found);
}

template <RandomAccess It, class Less = std::less<>>
It is_sorted_until(It first, It last, Less less = {}) {
  return stdpar::at(first,
                    stdpar::first_where<is_const_on<Less, It, It>>(
                        "is_sorted", stdpar::length_of(first, last), [first, &less](Index i) {
                          return i > 0 && less(*stdpar::at(first, i), *stdpar::at(first, i - 1));
                        }));
}

template <RandomAccess It, class Less = std::less<>>
bool is_sorted(It first, It last, Less less = {}) {
  return stdpar::is_sorted_until(first, last, std::move(less)) == last;
}

template <RandomAccess It, RandomAccess Other, class Match = std::equal_to<>>
  requires(!std::same_as<Match, Other>)
std::pair<It, Other> mismatch(It first, It last, Other other, Match match = {}) {
  const Index found = stdpar::first_where<is_const_on<Match, It, Other>>(
      "mismatch", stdpar::length_of(first, last), [first, other, &match](Index i) {
        return !match(*stdpar::at(first, i), *stdpar::at(other, i));
      });
  return {stdpar::at(first, found), stdpar::at(other, found)};
}

template <RandomAccess It, RandomAccess Other, class Match = std::equal_to<>>
std::pair<It, Other> mismatch(It first, It last, Other other, Other other_last, Match match = {}) {
  const Index count = lesser(stdpar::length_of(first, last), stdpar::length_of(other, other_last));
  return stdpar::mismatch(first, stdpar::at(first, count), other, std::move(match));
}

template <RandomAccess It, RandomAccess Other, class Match = std::equal_to<>>
  requires(!std::same_as<Match, Other>)
bool equal(It first, It last, Other other, Match match = {}) {
  return stdpar::mismatch(first, last, other, std::move(match)).first == last;
}

template <RandomAccess It, RandomAccess Other, class Match = std::equal_to<>>
bool equal(It first, It last, Other other, Other other_last, Match match = {}) {
  return stdpar::length_of(first, last) == stdpar::length_of(other, other_last) &&
         stdpar::equal(first, last, other, std::move(match));
}

/// An element in the running. A copy goes with it where that is cheap.
template <class It> struct Candidate {
  static constexpr bool has_copy = Plain<ValueOf<It>> && sizeof(ValueOf<It>) <= 16;

  Index index;
  [[no_unique_address]] std::conditional_t<has_copy, Bits<ValueOf<It>>, std::tuple<>> copy{};

  static Candidate of(It first, Index i) {
    if constexpr (has_copy)
      return {i, Bits<ValueOf<It>>(*stdpar::at(first, i))};
    else
      return {i};
  }

  template <class Less> bool is_below(const Candidate& other, It first, Less& less) const {
    if constexpr (has_copy)
      return less(*copy, *other.copy);
    else
      return less(*stdpar::at(first, index), *stdpar::at(first, other.index));
  }
};

enum class Extreme : std::uint8_t { first_least, first_greatest, last_greatest };

template <Extreme Wanted, class It, class Less>
It extreme_element(const char* algorithm, It first, It last, Less& less) {
  if (first == last) return last;
  using C = Candidate<It>;
  auto pick = [first, &less](const C& a, const C& b) {
    const C early = a.index < b.index ? a : b;
    const C late = a.index < b.index ? b : a;
    if constexpr (Wanted == Extreme::first_least)
      return late.is_below(early, first, less) ? late : early;
    else if constexpr (Wanted == Extreme::first_greatest)
      return early.is_below(late, first, less) ? late : early;
    else
      return late.is_below(early, first, less) ? early : late;
  };
  C init = C::of(first, 0);
  return stdpar::at(first, stdpar::offload_reduce<is_const_on<Less, It, It>>(
                               algorithm, stdpar::length_of(first, last), init, pick,
                               [first](Index i) { return C::of(first, i); })
                               .index);
}

template <RandomAccess It, class Less = std::less<>>
It min_element(It first, It last, Less less = {}) {
  return stdpar::extreme_element<Extreme::first_least>("min_element", first, last, less);
}

template <RandomAccess It, class Less = std::less<>>
It max_element(It first, It last, Less less = {}) {
  return stdpar::extreme_element<Extreme::first_greatest>("max_element", first, last, less);
}

template <RandomAccess It, class Less = std::less<>>
std::pair<It, It> minmax_element(It first, It last, Less less = {}) {
  return {stdpar::extreme_element<Extreme::first_least>("minmax_element", first, last, less),
          stdpar::extreme_element<Extreme::last_greatest>("minmax_element", first, last, less)};
}

} // namespace weft::detail::stdpar
