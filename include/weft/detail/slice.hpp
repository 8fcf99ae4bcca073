/// The arithmetic of views. All of it works in kernels too.
#pragma once

#include <weft/detail/intrinsics.hpp>
#include <weft/detail/memory.hpp>

namespace weft::detail {

template <class S>
concept Slicer = Integer<S> || std::same_as<S, All> || std::same_as<S, Range>;

template <class... S> inline constexpr int sliced_rank = (int{!Integer<S>} + ... + 0);

template <int N> constexpr Shape<N> reversed(const Shape<N>& shape) {
  Shape<N> result;
  for (int dim = 0; dim < N; ++dim) result[dim] = shape[N - 1 - dim];
  return result;
}

template <int N> constexpr Shape<N> row_major_strides(const Shape<N>& shape) {
  Shape<N> strides;
  std::uint64_t stride = 1; // Unsigned, as an empty array's other extents may overflow.
  for (int dim = N - 1; dim >= 0; --dim) {
    strides[dim] = static_cast<Index>(stride);
    stride *= static_cast<std::uint64_t>(shape[dim]);
  }
  return strides;
}

/// The index that comes `linear` places after `begin`, in row-major order over the first `Leading`
/// dimensions of `shape`.
template <int Leading, int N>
Shape<N> position_at(const Shape<N>& begin, const Shape<N>& shape, Index linear) {
  Shape<N> position = begin;
  auto rest = static_cast<std::uint64_t>(linear);
  for (int dim = Leading - 1; dim > 0; --dim) {
    const auto extent = static_cast<std::uint64_t>(shape[dim]);
    position[dim] += static_cast<Index>(rest % extent);
    rest /= extent;
  }
  position[0] += static_cast<Index>(rest);
  return position;
}

template <class T, int N>
void check_index(const char* operation, const View<T, N>& view, int dim, Index index) {
  if (index >= 0 && index < view.shape[dim]) return;
  if (in_kernel()) weft_fail("an index of a slice is out of range");
  refuse_index(operation, view.raw(), dim, index);
}

/// How many indices `range` picks from dimension `dim`.
template <class T, int N>
Index checked_length(const View<T, N>& view, int dim, const Range& range) {
  const Index extent = view.shape[dim];
  if (range.step > 0 && 0 <= range.begin && range.begin <= range.end && range.end <= extent)
    return range.begin == range.end ? 0 : (range.end - range.begin - 1) / range.step + 1;
  if (range.step < 0 && -1 <= range.end && range.end <= range.begin && range.begin < extent)
    return range.begin == range.end ? 0 : (range.end - range.begin + 1) / range.step + 1;
  if (in_kernel()) weft_fail("a Range of a slice is out of range");
  refuse_range(view.raw(), dim, range);
}

template <class T, int N, class... S>
View<T, sliced_rank<S...>> slice(const View<T, N>& view, const S&... slicers) {
  View<T, sliced_rank<S...>> result{view.data, view.owner, {}, {}};
  Index offset = 0;
  bool empty = false;
  int from = 0;
  int to = 0;
  const auto apply = [&]<class One>(const One& slicer) {
    Index length = view.shape[from];
    Index stride = view.strides[from];
    if constexpr (Integer<One>) {
      check_index("slice", view, from, static_cast<Index>(slicer));
      offset += static_cast<Index>(slicer) * stride;
    } else {
      if constexpr (std::same_as<One, Range>) {
        length = checked_length(view, from, slicer);
        offset += slicer.begin * stride;
        if (length > 1 || slicer.step == 1) stride *= slicer.step;
      }
      empty = empty || length == 0;
      result.shape[to] = length;
      result.strides[to++] = stride;
    }
    ++from;
  };
  (apply(slicers), ...);
  // An empty slice keeps the old pointer, which is sure to lie in the allocation.
  if (in_kernel() || !empty) result.data += offset;
  return result;
}

/// The view of one element, from the host.
template <class T, int N>
RawView element_at(const char* operation, const View<T, N>& view, const Shape<N>& position) {
  Index offset = 0;
  for (int dim = 0; dim < N; ++dim) {
    check_index(operation, view, dim, position[dim]);
    offset += position[dim] * view.strides[dim];
  }
  return {const_cast<std::remove_const_t<T>*>(view.data + offset),
          view.owner.get(),
          sizeof(T),
          0,
          nullptr,
          nullptr};
}

} // namespace weft::detail
