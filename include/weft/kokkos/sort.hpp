/// Sends `Kokkos::sort` and `sort_by_key` to Weft's own.
#pragma once

#include <weft/algorithm/sort.hpp>
#include <weft/kokkos/memory_space.hpp>

#include <Kokkos_View.hpp>

namespace weft::detail::kokkos {

template <class View> auto array_of(const Kokkos::Weft& space, const View& view) {
  return Array<typename View::value_type>::borrow(view.data(), view.extent(0), view.stride(0),
                                                  space.stream().device());
}

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <class Less, class Data, class... Properties>
void sort_device_view_with_comparator(const Weft& space, const View<Data, Properties...>& keys,
                                      const Less& less) {
  weft::sort(space.stream(), weft::detail::kokkos::array_of(space, keys), less);
}

template <class Data, class... Properties>
void sort_device_view_without_comparator(const Weft& space, const View<Data, Properties...>& keys) {
  sort_device_view_with_comparator(space, keys, weft::Less{});
}

template <class Less, class Keys, class... KeysProperties, class Values, class... ValuesProperties>
void sort_by_key_device_view_with_comparator(const Weft& space,
                                             const View<Keys, KeysProperties...>& keys,
                                             const View<Values, ValuesProperties...>& values,
                                             const Less& less) {
  using weft::detail::kokkos::array_of;
  weft::sort_by_key(space.stream(), array_of(space, keys), array_of(space, values), less);
}

template <class Keys, class... KeysProperties, class Values, class... ValuesProperties>
void sort_by_key_device_view_without_comparator(const Weft& space,
                                                const View<Keys, KeysProperties...>& keys,
                                                const View<Values, ValuesProperties...>& values) {
  sort_by_key_device_view_with_comparator(space, keys, values, weft::Less{});
}

} // namespace Kokkos::Impl
