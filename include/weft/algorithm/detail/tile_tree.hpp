/// Prefixes of tiles in a single pass. It is Merrill and Garland's decoupled look-back, but over a
/// fixed tree, so that timing cannot change the order of operations.
///
/// A group waits for those that took earlier tiles, so the device must promise that they progress.
#pragma once

#include <weft/algorithm/detail/arithmetic.hpp>
#include <weft/copy.hpp>
#include <weft/kernel/atomic.hpp>
#include <weft/kernel/item.hpp>

#include <cstdint>

namespace weft::detail {

/// Numbers groups in the order in which they start. `tickets` starts at 0.
template <class T> Index take_ticket(Item<1> item, T& tickets) {
  T* ticket = item.local<T, 1>();
  if (item.local_id() == 0) *ticket = atomic_add(tickets, 1);
  item.barrier();
  return static_cast<Index>(*ticket);
}

/// The leaves are the tiles' totals, and a node has as many children as a subgroup has lanes. What
/// comes before a tile is the elder siblings of the nodes on its path. Each level has a subgroup.
template <class T> class TileTree {
public:
  static bool suits(const DeviceInfo& device, int group_size, Index tiles) {
    if (!device.groups_make_progress || device.subgroup_size < 2) return false;
    for (int level = 0; level < group_size / device.subgroup_size; ++level)
      tiles /= device.subgroup_size;
    return tiles == 0;
  }

  TileTree() = default;
  TileTree(const Stream& stream, Index tiles)
      : cells_(Array<std::uint64_t>::uninitialized(stream, header + words * 2 * tiles)) {
    weft::fill(stream, cells_, 0);
  }

  bool empty() const { return cells_.empty(); }
  Index take_tile(Item<1> item) const { return take_ticket(item, cells_[0]); }

  /// Announces this tile's `total`, and returns the fold of `init` and all earlier tiles' totals.
  template <class Op>
  Running<T> prefix(Item<1> item, Index tile, const Running<T>& init, const T& total,
                    const Op& op) const {
    const Subgroup sub = item.subgroup();
    auto* levels = static_cast<Running<T>*>(
        weft_local_memory(sub.count() * sizeof(Running<T>), alignof(Running<T>)));
    Node node{0, static_cast<std::uint64_t>(item.group_count()), static_cast<std::uint64_t>(tile)};
    if (item.local_id() == 0) publish(node, total);
    for (int level = 0; level < sub.id(); ++level) node = node.parent();
    Running<T> elders = fold_elders(sub, node, op);
    if (sub.lane() == 0) levels[sub.id()] = elders;
    // A node's last tile announces it. That must not wait for any level above.
    for (Bits<T> through(total); sub.id() == 0 && node.elders() == sub.size() - 1;) {
      through = Bits<T>(giving<T>(op)(*elders.value, *through));
      node = node.parent();
      if (sub.lane() == 0) publish(node, *through);
      if (node.elders() == sub.size() - 1) elders = fold_elders(sub, node, op);
    }
    item.barrier();
    Running<T> before = init;
    for (int level = sub.count() - 1; level >= 0; --level) before.add(levels[level], op);
    return before;
  }

private:
  /// Each word holds a mark beside 32 bits of the value, so that no fence is needed.
  static constexpr int words = (sizeof(T) + 3) / 4;
  static constexpr std::uint64_t present = std::uint64_t{1} << 32;
  /// Keeps the busy ticket counter in a cache line of its own.
  static constexpr Index header = 16;

  struct Node {
    std::uint64_t level_start = 0;
    std::uint64_t level_size;
    std::uint64_t number;

    int elders() const { return static_cast<int>(number % weft_subgroup_size()); }
    Node parent() const {
      return {level_start + level_size, level_size / weft_subgroup_size(),
              number / weft_subgroup_size()};
    }
    Index cell() const { return header + words * static_cast<Index>(level_start + number); }
  };

  void publish(const Node& node, const T& value) const {
    std::uint32_t halves[words]{};
    __builtin_memcpy(halves, __builtin_addressof(value), sizeof(T));
    for (int word = 0; word < words; ++word)
      atomic_store(cells_[node.cell() + word], present | halves[word]);
  }

  template <class Op> Running<T> fold_elders(Subgroup sub, Node node, const Op& op) const {
    const int elders = node.elders();
    if (elders == 0) return {};
    node.number -= elders - lesser(sub.lane(), elders - 1);
    std::uint32_t halves[words];
    for (bool is_absent = true; sub.ballot(is_absent) != 0;) {
      is_absent = false;
      for (int word = 0; word < words; ++word) {
        const std::uint64_t cell = atomic_load(cells_[node.cell() + word]);
        halves[word] = static_cast<std::uint32_t>(cell);
        is_absent = is_absent || cell < present;
      }
    }
    Bits<T> value;
    __builtin_memcpy(static_cast<void*>(&value), halves, sizeof(T));
    return {sub.reduce_first(elders, value, giving<T>(op)), true};
  }

  Array<std::uint64_t> cells_;
};

} // namespace weft::detail
