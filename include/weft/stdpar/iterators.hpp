#pragma once

#include <weft/index.hpp>

#include <iterator>
#include <vector>

namespace weft::detail::stdpar {

/// By the old rules or the new: `views::iota` meets only the new, and many users' only the old.
/// The elements of a `vector<bool>` share words, so they cannot be written side by side.
template <class It>
concept RandomAccess = (std::random_access_iterator<It> ||
                        std::derived_from<typename std::iterator_traits<It>::iterator_category,
                                          std::random_access_iterator_tag>) &&
                       !std::same_as<std::iter_reference_t<It>, std::vector<bool>::reference>;

template <class It> using ValueOf = std::remove_cv_t<typename std::iterator_traits<It>::value_type>;
template <class It> using DistanceOf = typename std::iterator_traits<It>::difference_type;

/// What `*at(first, i)` gives lasts only for that expression, since an iterator may hold it.
template <class It> It at(It first, Index place) {
  return first + static_cast<DistanceOf<It>>(place);
}

template <class It> Index length_of(It first, It last) { return static_cast<Index>(last - first); }

/// Its bytes are all there is to it.
template <class T>
concept Plain = std::is_trivially_destructible_v<T> && std::is_trivially_copy_constructible_v<T>;

} // namespace weft::detail::stdpar
