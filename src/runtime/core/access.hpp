/// The addresses under a view.
#pragma once

#include <weft/detail/view.hpp>

#include <cstdint>

namespace weft::detail {

struct AddressRange {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool operator==(const AddressRange&) const = default;
  bool empty() const { return begin == end; }
  std::size_t size() const { return end - begin; }
  bool covers(const AddressRange& other) const { return begin <= other.begin && other.end <= end; }
  /// Neither may be empty, unless it is at address 0.
  bool overlaps(const AddressRange& other) const { return begin < other.end && other.begin < end; }
  /// Takes in one more dimension of a view.
  void extend(Index extent, Index stride, std::size_t element_size) {
    const std::uintptr_t reach = static_cast<std::uintptr_t>(extent - 1) *
                                 static_cast<std::uintptr_t>(stride) * element_size;
    begin += stride < 0 ? reach : 0;
    end += stride < 0 ? 0 : reach;
  }
  AddressRange hull(const AddressRange& other) const {
    return {other.begin < begin ? other.begin : begin, other.end > end ? other.end : end};
  }
};

inline constexpr AddressRange every_address{0, UINTPTR_MAX};

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// From a view's lowest byte to past its highest. With no elements, it is empty and at address 0.
inline AddressRange range_of(const RawView& view) {
  if (view.data == nullptr) return {};
  AddressRange range{address_of(view.data), address_of(view.data) + view.element_size};
  for (int dim = 0; dim < view.rank; ++dim) {
    if (view.shape[dim] == 0) return {};
    range.extend(view.shape[dim], view.strides[dim], view.element_size);
  }
  return range;
}

/// Memory that a piece of work touches.
struct Access {
  Allocation* allocation = nullptr;
  AddressRange range; ///< Never empty.
  bool written = false;

  /// Whether it stands for all of a device's memory. See `Hazards`.
  bool is_anywhere() const { return range.covers(every_address); }
};

/// The memory that a kernel may reach through one pointer.
struct Reach {
  AddressRange range; ///< Empty, and at address 0, if there is none.
  bool written = false;
  /// In a graph that alone can see the allocation: no earlier node touches it, or no later one.
  bool is_first_use = false;
  bool is_last_use = false;
  std::uint32_t leader = 0;         ///< Room for `assign_alias_classes`.
  Allocation* allocation = nullptr; ///< Null unless it is sure.
};

// The rules of hazard tracking, for anything that has a `range` and may be `written`.

/// Whether one must wait for the other.
bool conflict(const auto& a, const auto& b) {
  return (a.written || b.written) && a.range.overlaps(b.range);
}

/// Whether all that conflicts with `old` also conflicts with `next`, which is ordered after it.
/// Only a write is ordered after work on other streams.
bool supersedes(const auto& next, const auto& old, bool is_same_stream) {
  return next.range.covers(old.range) && (next.written || (is_same_stream && !old.written));
}

inline Access reading(const RawView& view) { return {view.allocation, range_of(view), false}; }
inline Access writing(const RawView& view) { return {view.allocation, range_of(view), true}; }

} // namespace weft::detail
