/// New arrays of some of the elements, in row-major order. These wait, to learn the length.
#pragma once

#include <weft/algorithm/detail/select_kernels.hpp>
#include <weft/algorithm/scan.hpp>
#include <weft/error.hpp>

namespace weft {

namespace detail {

template <class Predicate> struct KeepIf {
  static constexpr bool sees_previous = false;
  Bits<Predicate> predicate;

  template <class T> bool operator()(const T& x) const {
    return static_cast<bool>((*predicate)(x));
  }
};

template <class Equal> struct KeepFirstOfRun {
  static constexpr bool sees_previous = true;
  Bits<Equal> equal;

  template <class T> bool operator()(const T& previous, const T& x) const {
    return !(*equal)(previous, x);
  }
};

template <class Route, class Base>
auto select_in_two_passes(const char* operation, const Stream& stream, const Base& selection) {
  Route route{selection};
  const Index parts = ceil_div(selection.length, Route::part_length);
  route.starts = Array<Index>::uninitialized(stream, parts);
  route.run(stream, operation);
  route.starts = weft::offsets(stream, route.starts);
  route.out = decltype(route.out)::uninitialized(stream, route.starts.get(parts));
  if (!route.out.empty()) route.run(stream, operation);
  return route.out;
}

/// The result starts with room for every element, and is moved if it fills little of it.
template <class Route, class Base>
auto select_in_one_pass(const char* operation, const Stream& stream, const Base& selection) {
  Route route{selection};
  route.out = decltype(route.out)::uninitialized(stream, selection.length);
  route.starts = Array<Index>::uninitialized(stream, 1);
  route.chain = TileTree<Index>(stream, ceil_div(selection.length, Route::part_length));
  route.run(stream, operation);
  const Index count = route.starts.get(0);
  return count < selection.length / 4 ? route.out.resized(stream, count)
                                      : route.out.slice(Range{0, count});
}

template <class E, int N, class Keep>
Array<std::remove_const_t<E>> select(const char* operation, const Stream& stream,
                                     const Array<E, N>& array, const Keep& keep) {
  check_device(operation, stream, {{"the array", array}});
  if (array.empty()) return Array<std::remove_const_t<E>>::uninitialized(stream, 0);
  return detail::with_sequence(array, [&]<class S>(const S& values) {
    const Selection<S, Keep> selection{values, array.size(), keep};
    const DeviceInfo& device = stream.device().info();
    if (!device.prefers_groups)
      return detail::select_in_two_passes<ThreadSelect<S, Keep>>(operation, stream, selection);
    try {
      using Route = GroupSelect<S, Keep>;
      if (TileTree<Index>::suits(device, Route::group_size,
                                 ceil_div(array.size(), Route::part_length)))
        return detail::select_in_one_pass<Route>(operation, stream, selection);
    } catch (const OutOfMemory&) {
      // Two passes need room only for what is kept.
    }
    return detail::select_in_two_passes<GroupSelect<S, Keep>>(operation, stream, selection);
  });
}

} // namespace detail

/// The elements for which `predicate` holds. It may be called twice for an element.
template <class E, int N, class Predicate>
Array<std::remove_const_t<E>> copy_if(const Stream& stream, const Array<E, N>& array,
                                      const Predicate& predicate) {
  return detail::select("copy_if", stream, array,
                        detail::KeepIf<Predicate>{detail::Bits<Predicate>(predicate)});
}

template <class E, int N, class Predicate>
Array<std::remove_const_t<E>> copy_if(const Array<E, N>& array, const Predicate& predicate) {
  return weft::copy_if(default_stream(array.device()), array, predicate);
}

/// The first of each run of equal neighbours.
template <class E, int N, class Equal = std::equal_to<>>
Array<std::remove_const_t<E>> unique(const Stream& stream, const Array<E, N>& array,
                                     const Equal& equal = {}) {
  return detail::select("unique", stream, array,
                        detail::KeepFirstOfRun<Equal>{detail::Bits<Equal>(equal)});
}

template <class E, int N, class Equal = std::equal_to<>>
Array<std::remove_const_t<E>> unique(const Array<E, N>& array, const Equal& equal = {}) {
  return weft::unique(default_stream(array.device()), array, equal);
}

} // namespace weft
