/// Finds which heap an address is from, with no lock, and without touching the memory there.
#pragma once

#include "runtime/memory/allocation.hpp"

#include <array>

namespace weft::detail {

class Heap;

/// A run of small blocks of one size. Its record is apart from it, since the host may be unable to
/// reach it, or slow to. It is never destroyed.
struct Slab {
  static constexpr std::size_t bytes = 64 << 10;
  static constexpr std::size_t smallest_block = 16;

  Heap* heap;
  Allocation* region; ///< What it is a part of. Null in the host's ordinary memory.
  std::uintptr_t begin;
  // These change only while it is empty.
  std::uint32_t size_class = 0;
  std::uint32_t block_bytes = 0;
  std::uint32_t arena = 0;
  /// A kernel may have written to it since it was last empty.
  std::atomic<bool> is_written{false};

  // Guarded by its arena's lock, or while it is empty by `global_lock`.
  std::uint32_t free_blocks = 0;
  Slab* previous = nullptr;
  Slab* next = nullptr;
  std::array<std::uint64_t, bytes / smallest_block / 64> is_free{};

  std::uint32_t blocks() const { return bytes / block_bytes; }
};

/// A radix tree over the address space, by granules. A slab fills several, and no two large blocks
/// start in one.
class HeapMap {
public:
  static constexpr std::size_t granule = 16 << 10;

  /// At most one is set.
  struct Found {
    Slab* slab = nullptr;
    bool starts_large = false;
    Allocation* large = nullptr; ///< With `starts_large`. Null in the host's ordinary memory.
  };

  static Found at(std::uintptr_t address) {
    const Leaf* leaf = root[address % space / span_of_leaf].load(std::memory_order_acquire);
    if (leaf == nullptr) return {};
    const std::uint64_t entry =
        (*leaf)[address % span_of_leaf / granule].load(std::memory_order_acquire);
    if (entry < space) {
      auto* slab = reinterpret_cast<Slab*>(entry);
      return {.slab = slab != nullptr && address - slab->begin < Slab::bytes ? slab : nullptr};
    }
    if (entry / space != tag_of(address)) return {};
    return {.starts_large = true, .large = reinterpret_cast<Allocation*>(entry % space)};
  }

  static bool is_empty() { return !has_entries.load(std::memory_order_relaxed); }

  /// These throw `std::bad_alloc`, or `Error` if another device's memory has that address.
  static void add(Slab& slab);
  static void add_large(std::uintptr_t address, Allocation* allocation);
  static void remove_large(std::uintptr_t address) { entry_of(address) = 0; }

private:
  static constexpr std::uint64_t space = std::uint64_t{1} << 48;
  static constexpr std::uint64_t span_of_leaf = std::uint64_t{1} << 32;
  using Leaf = std::array<std::atomic<std::uint64_t>, span_of_leaf / granule>;

  static std::uint64_t tag_of(std::uintptr_t address) { return 1 + address % granule; }
  static std::atomic<std::uint64_t>& entry_of(std::uintptr_t address);
  static void set(std::uintptr_t address, std::uint64_t entry);

  static inline constinit std::array<std::atomic<Leaf*>, space / span_of_leaf> root{};
  static inline constinit std::atomic<bool> has_entries{false};
};

/// It grows whenever the host must stop copying from some slab.
inline constinit std::atomic<std::uint64_t> slabs_ever_written{0};

/// Set for good once the program has a way to write shared memory between a launch and its kernel:
/// a host function, native work or streams, or a graph.
inline constinit std::atomic<bool> has_late_writers{false};
void note_late_writer();

/// Notes that a kernel may write through a pointer to `address`, or just past what it writes.
void note_written(std::uintptr_t address);

} // namespace weft::detail
