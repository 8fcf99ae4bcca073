#pragma once

#include <weft/detail/bits.hpp>
#include <weft/detail/intrinsics.hpp>
#include <weft/index.hpp>
#include <weft/kernel/shared_loop.hpp>

#include <cstdint>
#include <type_traits>

namespace weft {

namespace detail {

inline int items_in_group() {
  return static_cast<int>(weft_group_size(0) * weft_group_size(1) * weft_group_size(2));
}

/// This item's place in its group, in row-major order.
inline int item_in_group() {
  return static_cast<int>((weft_local_id(2) * weft_group_size(1) + weft_local_id(1)) *
                              weft_group_size(0) +
                          weft_local_id(0));
}

/// The value that `exchange` makes of each 32 bits of `value`.
template <class T, class Exchange> T word_by_word(const T& value, const Exchange& exchange) {
  constexpr int count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count] = {};
  __builtin_memcpy(words, static_cast<const void*>(&value), sizeof(T));
  for (std::uint32_t& word : words) word = exchange(word);
  Bits<T> result;
  __builtin_memcpy(static_cast<void*>(&result), words, sizeof(T));
  return *result;
}

} // namespace detail

/// Neighbouring items of a group that can exchange values directly: a warp, on NVIDIA.
///
/// Every item of the subgroup must make the same calls. Values may be structs, and results reach
/// every item.
class Subgroup {
public:
  /// The items in this subgroup: `DeviceInfo::subgroup_size`, or fewer in a group's last one.
  int size() const {
    const int left_over = detail::items_in_group() % width();
    return left_over != 0 && id() == count() - 1 ? left_over : width();
  }
  int lane() const { return detail::item_in_group() % width(); }
  /// This subgroup's place in its group.
  int id() const { return detail::item_in_group() / width(); }
  /// The subgroups in a group.
  int count() const { return (detail::items_in_group() + width() - 1) / width(); }

  /// Waits for the subgroup's items, and makes their writes visible to each other.
  void barrier() const { weft_subgroup_barrier(); }

  /// The `value` of lane `source`, or this item's own if there is no such lane.
  template <class T> T shuffle(const T& value, Index source) const {
    const int from = source >= 0 && source < size() ? static_cast<int>(source) : lane();
    return detail::word_by_word(value,
                                [from](std::uint32_t word) { return weft_shuffle(word, from); });
  }
  template <class T> T shuffle_xor(const T& value, int mask) const {
    return shuffle(value, lane() ^ mask);
  }
  /// The `value` of the lane `distance` below this one.
  template <class T> T shuffle_up(const T& value, int distance) const {
    return shuffle(value, lane() - distance);
  }
  /// The `value` of the lane `distance` above this one.
  template <class T> T shuffle_down(const T& value, int distance) const {
    return shuffle(value, lane() + distance);
  }

  /// A bit for each lane whose `predicate` holds.
  std::uint64_t ballot(bool predicate) const { return weft_ballot(predicate); }
  bool any(bool predicate) const { return ballot(predicate) != 0; }
  bool all(bool predicate) const { return ballot(!predicate) == 0; }

  /// A bit for each lane whose `value` equals this one's in its low `Width` bits.
  template <int Width = 32> std::uint64_t match(std::uint32_t value) const {
    static_assert(Width >= 1 && Width <= 32);
    return weft_match(value, Width);
  }

  /// Combines the lanes' values in lane order.
  template <class T, class Op> T reduce(const T& value, const Op& op) const {
    return *reduce_first(size(), detail::Bits<T>(value), op);
  }

  /// The same over the first `lanes` lanes. The others' bytes never reach `op`.
  template <class T, class Op>
  detail::Bits<T> reduce_first(int lanes, detail::Bits<T> value, const Op& op) const {
    for (int distance = 1; distance < width(); distance *= 2) {
      const detail::Bits<T> above = shuffle_down(value, distance);
      if (lane() + distance < lanes) value = detail::Bits<T>(op(*value, *above));
    }
    return shuffle(value, 0);
  }

  /// Combines the values of the lanes up to and including this one, in lane order.
  template <class T, class Op> T inclusive_scan(const T& value, const Op& op) const {
    detail::Bits<T> total(value);
    for (int distance = 1; distance < width(); distance *= 2) {
      const detail::Bits<T> below = shuffle_up(total, distance);
      if (lane() >= distance) total = detail::Bits<T>(op(*below, *total));
    }
    return *total;
  }

  /// Combines `init` and the values of the lanes below this one, in lane order.
  template <class T, class Op, class Init = T, class Result = std::common_type_t<T, Init>>
  Result exclusive_scan(const T& value, const Init& init, const Op& op) const {
    const Result below = shuffle_up(inclusive_scan<Result>(value, op), 1);
    const Result& first = init;
    return lane() == 0 ? first : static_cast<Result>(op(first, below));
  }

  /// Calls `body(j)` once for each `j` below `count`, sharing the calls among the lanes. It does
  /// not wait for the other lanes, and `body` must not either.
  template <class Body> void for_each(Index count, const Body& body) const {
    detail::share_loop({lane(), size()}, 0, count, body);
  }

  /// Combines `init` and `body(j)` for each `j` below `count`, in order, sharing the calls
  /// likewise.
  template <class T, class Op, class Body>
  T transform_reduce(Index count, const T& init, const Op& op, const Body& body) const {
    return detail::share_fold(
        {lane(), size()}, count, init, op, body,
        [&](int lanes, const detail::Bits<T>& value) { return reduce_first(lanes, value, op); });
  }

private:
  static int width() { return weft_subgroup_size(); }
};

} // namespace weft
