#pragma once

#include "runtime/memory/heap.hpp"

namespace weft::detail {

/// Each thread keeps some free blocks, of the first heap that it uses, so that most calls take no
/// lock.
class BlockCache {
public:
  /// Large blocks up to this size have size classes too. To use a larger one costs far more than
  /// to ask the pool for it.
  static constexpr std::size_t largest_block = 1 << 20;

  static void* take(Heap& heap, unsigned size_class) {
    if (current != nullptr && current->heap_ == &heap)
      if (Bin& bin = current->bins_[size_class]; bin.count != 0) return bin.blocks[--bin.count];
    return take_slowly(heap, size_class);
  }

  static void put(const Slab& slab, void* block) noexcept {
    if (!slab.heap->is_idle(slab)) return slab.heap->give_back_after_work(block);
    if (current != nullptr && current->heap_ == slab.heap)
      if (Bin& bin = current->bins_[slab.size_class]; bin.count != bin.room) {
        bin.blocks[bin.count++] = block;
        return;
      }
    put_slowly(slab, block);
  }

  /// Returns whether it has kept a large block.
  static bool keep(const Allocation& allocation, void* block) noexcept;

private:
  struct Bin {
    std::uint32_t count = 0;
    std::uint32_t room = 0;
    std::array<void*, 127> blocks;
  };

  explicit BlockCache(Heap& heap);
  /// Null if the thread's is another heap's.
  static BlockCache* of(Heap& heap) noexcept;
  static void* take_slowly(Heap& heap, unsigned size_class);
  static void put_slowly(const Slab& slab, void* block) noexcept;
  static void drop(void* cache);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local BlockCache* current =
      nullptr;

  Heap* heap_;
  unsigned arena_;
  std::array<Bin, Heap::class_of(largest_block) + 1> bins_;
};

} // namespace weft::detail
