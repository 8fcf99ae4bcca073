#pragma once

#include <weft/array.hpp>
#include <weft/detail/intrinsics.hpp>
#include <weft/kernel/subgroup.hpp>

#include <type_traits>

namespace weft {

/// One item of a grid: its place, and its means of working with the rest of its group.
///
/// Dimensions are ordered as in a shape: neighbours in the last one are neighbours in a subgroup.
/// Every item of a group must reach the same barriers and collectives.
template <int N> class Item {
  static_assert(N >= 1 && N <= 3, "a grid has one to three dimensions");

public:
  Index local_id(int dim) const { return weft_local_id(axis(dim)); }
  Index group_id(int dim) const { return weft_group_id(axis(dim)); }
  Index group_size(int dim) const { return weft_group_size(axis(dim)); }
  Index group_count(int dim) const { return weft_group_count(axis(dim)); }
  Index global_id(int dim) const { return group_id(dim) * group_size(dim) + local_id(dim); }
  Index global_size(int dim) const { return group_count(dim) * group_size(dim); }

  // Without a dimension, these count in row-major order over all of them.
  Index local_id() const { return detail::item_in_group(); }
  Index group_size() const { return detail::items_in_group(); }
  Index group_id() const {
    if constexpr (N == 1) return weft_group_id(0);
    return (weft_group_id(2) * weft_group_count(1) + weft_group_id(1)) * weft_group_count(0) +
           weft_group_id(0);
  }
  Index group_count() const {
    if constexpr (N == 1) return weft_group_count(0);
    return weft_group_count(0) * weft_group_count(1) * weft_group_count(2);
  }
  Index global_size() const { return group_count() * group_size(); }
  Index global_id() const
    requires(N == 1)
  {
    return global_id(0);
  }

  /// `Count` uninitialised elements that the group shares. Each call site has its own.
  template <class T, Index Count> T* local() const {
    static_assert(Count > 0 && std::is_trivially_destructible_v<T>);
    return static_cast<T*>(weft_local_memory(Count * sizeof(T), alignof(T)));
  }

  /// The group's `Grid::local_bytes` of uninitialised memory.
  template <class T> T* dynamic_local() const {
    return static_cast<T*>(weft_dynamic_local_memory());
  }

  /// The same two as row-major Arrays, which last as long as the group.
  template <class T, Index... Extents> Array<T, sizeof...(Extents)> local_array() const {
    return view_of(local<T, (Extents * ...)>(), Shape{Extents...});
  }
  template <class T, int Rank>
  Array<T, Rank> dynamic_local_array(const Shape<Rank>& shape, std::size_t byte_offset = 0) const {
    return view_of(reinterpret_cast<T*>(dynamic_local<std::byte>() + byte_offset), shape);
  }

  /// Waits for the group's items, and makes their writes visible to each other.
  void barrier() const { weft_barrier(); }

  Subgroup subgroup() const { return {}; }

  /// Combines the items' values in item order, and returns the result to all of them.
  template <class T, class Op> T group_reduce(const T& value, const Op& op) const {
    return *group_reduce_first(detail::items_in_group(), detail::Bits<T>(value), op);
  }

  /// The same over the first `items` items. The others' bytes never reach `op`.
  template <class T, class Op>
  detail::Bits<T> group_reduce_first(int items, const detail::Bits<T>& value, const Op& op) const {
    const Subgroup sub = subgroup();
    const int width = weft_subgroup_size();
    const int lanes = items - sub.id() * width;
    const detail::Bits<T> partial = sub.reduce_first(lanes < width ? lanes : width, value, op);
    detail::Bits<T>* partials = local_for_each_subgroup<T>();
    if (sub.lane() == 0) partials[sub.id()] = partial;
    barrier();
    detail::Bits<T> total = partials[0];
    for (int next = 1; next < sub.count(); ++next)
      if (next * width < items) total = detail::Bits<T>(op(*total, *partials[next]));
    barrier(); // A loop may come round and write the partials again.
    return total;
  }

  /// Combines the values of the items up to and including this one, in item order.
  template <class T, class Op> T group_inclusive_scan(const T& value, const Op& op) const {
    return *scan(value, op).inclusive;
  }

  /// The same, and sets `total` to the combination of all the values.
  template <class T, class Op>
  T group_inclusive_scan(const T& value, const Op& op, T& total) const {
    const Scan<T> result = scan(value, op);
    total = *result.total;
    return *result.inclusive;
  }

  /// Combines `init` and the values of the items before this one, in item order.
  template <class T, class Op, class Init = T, class Result = std::common_type_t<T, Init>>
  Result group_exclusive_scan(const T& value, const Init& init, const Op& op) const {
    return exclusive<Result>(scan<Result>(value, op), init, op);
  }

  /// The same, and sets `total` to the combination of all the values, without `init`.
  template <class T, class Op, class Init = T>
  std::common_type_t<T, Init> group_exclusive_scan(const T& value, const Init& init, const Op& op,
                                                   std::common_type_t<T, Init>& total) const {
    using Result = std::common_type_t<T, Init>;
    const Scan<Result> result = scan<Result>(value, op);
    total = *result.total;
    return exclusive<Result>(result, init, op);
  }

  /// The `value` of the item whose `local_id()` is `source`, which must be the same for all items.
  template <class T> T group_broadcast(const T& value, Index source) const {
    if (source < 0 || source >= group_size()) weft_fail("group_broadcast's source is not an item");
    auto* cell = local<detail::Bits<T>, 1>();
    if (local_id() == source) *cell = detail::Bits<T>(value);
    barrier();
    const detail::Bits<T> result = *cell;
    barrier();
    return *result;
  }

  /// Calls `body(j)` once for each `j` below `count`, sharing the calls among the items. It does
  /// not wait for the other items, and `body` may not wait for the group.
  template <class Body> void for_each(Index count, const Body& body) const {
    detail::share_loop({local_id(), group_size()}, 0, count, body);
  }

  /// Combines `init` and `body(j)` for each `j` below `count`, in order, sharing the calls
  /// likewise.
  template <class T, class Op, class Body>
  T transform_reduce(Index count, const T& init, const Op& op, const Body& body) const {
    return detail::share_fold({local_id(), group_size()}, count, init, op, body,
                              [&](int items, const detail::Bits<T>& value) {
                                return group_reduce_first(items, value, op);
                              });
  }

private:
  template <class T> struct Scan {
    detail::Bits<T> inclusive;
    detail::Bits<T> earlier_subgroups; ///< Meaningless in the first.
    detail::Bits<T> total;
  };

  template <class T, class Op> Scan<T> scan(const T& value, const Op& op) const {
    using Bits = detail::Bits<T>;
    const Subgroup sub = subgroup();
    const Bits within(sub.inclusive_scan(value, op));
    Bits* partials = local_for_each_subgroup<T>();
    if (sub.lane() == sub.size() - 1) partials[sub.id()] = within;
    barrier();
    Bits total = partials[0];
    Bits earlier = total;
    for (int next = 1; next < sub.count(); ++next) {
      if (next == sub.id()) earlier = total;
      total = Bits(op(*total, *partials[next]));
    }
    barrier(); // A loop may come round and write the partials again.
    return {sub.id() == 0 ? within : Bits(op(*earlier, *within)), earlier, total};
  }

  template <class T, class Op> T exclusive(const Scan<T>& scan, const T& init, const Op& op) const {
    const Subgroup sub = subgroup();
    const detail::Bits<T> below = sub.shuffle_up(scan.inclusive, 1);
    const detail::Bits<T> before = sub.lane() == 0 ? scan.earlier_subgroups : below;
    return local_id() == 0 ? init : static_cast<T>(op(init, *before));
  }

  template <class T> detail::Bits<T>* local_for_each_subgroup() const {
    return static_cast<detail::Bits<T>*>(
        weft_local_memory(subgroup().count() * sizeof(T), alignof(T)));
  }

  template <class T, int Rank> static Array<T, Rank> view_of(T* data, const Shape<Rank>& shape) {
    return Array<T, Rank>(detail::View<T, Rank>{data, {}, shape, detail::row_major_strides(shape)});
  }

  static int axis(int dim) { return N - 1 - dim; }
};

} // namespace weft
