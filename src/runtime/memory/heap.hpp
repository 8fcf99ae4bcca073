#pragma once

#include "runtime/memory/heap_map.hpp"
#include "runtime/memory/pool.hpp"

#include <bit>

namespace weft::detail {

/// Hands out one kind of one device's memory by pointer, as `malloc` does. Any thread may call it,
/// at any time in the process's life, and it is never destroyed.
///
/// It is a segregated-fit allocator. A large block is one of the pool's allocations. Small ones
/// share slabs, which share *regions* from the pool, so hazard tracking takes a region for one
/// array. A block that is freed is not handed out again until the work on its region by then is
/// done. Slabs in use are divided among *arenas*, so that threads seldom share a lock or a line.
class Heap {
public:
  static constexpr std::size_t largest_small_block = HeapMap::granule;
  /// Multiples of 16 bytes up to 128, and then four to each doubling.
  static constexpr unsigned size_classes = 36;
  static constexpr unsigned arenas = 32;

  static constexpr unsigned class_of(std::size_t bytes) {
    if (bytes <= 128) return bytes == 0 ? 0 : (bytes - 1) / 16;
    const auto top = static_cast<unsigned>(std::bit_width(bytes - 1));
    return 4 * (top - 7) + ((bytes - 1) >> (top - 3));
  }
  static constexpr std::size_t bytes_of(unsigned size_class) {
    return size_class < 8 ? 16 * (size_class + 1)
                          : std::size_t{size_class % 4 + 5} << (size_class / 4 + 3);
  }

  Heap(Pool& pool, Hazards& hazards, Memory memory)
      : pool_(&pool), hazards_(&hazards), memory_(memory) {}
  /// In the host's ordinary memory, for Weft's own allocations.
  static Heap& ordinary();

  /// For every heap, around a `fork`.
  static void lock_arenas();
  static void unlock_arenas();

  /// Whether the host may copy what is in `slab` for a kernel, in place of the kernel's reading it.
  bool may_copy_from(const Slab& slab) const {
    return slab.region == nullptr ||
           (memory_ != Memory::device && !slab.is_written && !hazards_->has_untraced_writes);
  }

  /// These throw as `Pool::allocate` does, and `UsageError` if the host and kernels would need
  /// different pointers.
  void* allocate_large(std::size_t bytes, std::size_t alignment);
  /// Puts at least one small block in `blocks`, and returns how many. The lowest comes last.
  std::size_t take(unsigned arena, unsigned size_class, std::span<void*> blocks);

  static void free_large(void* block, Allocation* allocation) noexcept;
  /// Whether a block of `slab` may be given back, since no work can be using it.
  bool is_idle(const Slab& slab) const {
    return slab.region == nullptr || hazards_->is_idle(*slab.region);
  }
  /// Likewise for a large block, which must also be this heap's, and in no Array.
  bool is_idle(const Allocation& block) const {
    return block.pool == pool_ && block.memory == memory_ && block.references == 1 &&
           hazards_->is_idle(block);
  }
  void give_back(std::span<void* const> blocks) noexcept;
  void give_back_after_work(void* block) noexcept;

private:
  /// Blocks that were freed while their regions had work.
  struct Quarantine {
    std::vector<void*> blocks;
    Dependencies work;
  };
  enum class Asking : bool { counters, drivers };

  constexpr Heap() = default;
  Owner allocate_from_pool(std::size_t bytes, std::size_t alignment);
  std::size_t take_listed(unsigned arena, unsigned size_class, std::span<void*> blocks);
  Slab* take_empty();
  void add_region();
  void collect(Asking asking);

  Pool* pool_ = nullptr;
  Hazards* hazards_ = nullptr;
  Memory memory_ = Memory::device;

  /// Lists of the slabs with some free blocks. Each arena's lock guards its own.
  std::array<std::array<Slab*, size_classes>, arenas> partial_{};

  // Guarded by `global_lock`.
  Slab* empty_ = nullptr;
  Quarantine* waiting_ = nullptr; ///< Its work is known.
  std::vector<void*>* arrivals_ = nullptr;
};

} // namespace weft::detail
