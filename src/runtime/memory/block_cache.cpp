#include "runtime/memory/block_cache.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

namespace weft::detail {
namespace {

constinit std::atomic<unsigned> caches_made{0};

} // namespace

BlockCache::BlockCache(Heap& heap) : heap_(&heap), arena_(caches_made++ % Heap::arenas) {
  for (unsigned size_class = 0; Bin& bin : bins_)
    bin.room = std::clamp<std::size_t>(2 * Slab::bytes / Heap::bytes_of(size_class++), 2,
                                       bin.blocks.size());
}

BlockCache* BlockCache::of(Heap& heap) noexcept {
  if (current != nullptr) return current->heap_ == &heap ? current : nullptr;
  if (&heap == &Heap::ordinary()) return nullptr;
  // A key's destructor runs after those of `thread_local` objects, and not at all during `exit`.
  static constinit pthread_key_t key{};
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { pthread_key_create(&key, drop); });
  // Not by `new`, which may be what has led here.
  if (void* room = std::malloc(sizeof(BlockCache))) current = new (room) BlockCache(heap);
  pthread_setspecific(key, current);
  return current;
}

void BlockCache::drop(void* cache) {
  current = nullptr;
  auto& dropped = *static_cast<BlockCache*>(cache);
  for (unsigned size_class = 0; const Bin& bin : dropped.bins_) {
    const std::span blocks = std::span(bin.blocks).first(bin.count);
    if (size_class++ < Heap::size_classes)
      dropped.heap_->give_back(blocks);
    else
      for (void* block : blocks) Heap::free_large(block, HeapMap::at(address_of(block)).large);
  }
  std::free(cache);
}

void* BlockCache::take_slowly(Heap& heap, unsigned size_class) {
  std::array<void*, 64> blocks{};
  BlockCache* cache = of(heap);
  if (size_class >= Heap::size_classes)
    return heap.allocate_large(Heap::bytes_of(size_class), Slab::smallest_block);
  const std::size_t wanted = cache != nullptr ? (cache->bins_[size_class].room + 1) / 2 : 1;
  const std::size_t count =
      heap.take(cache != nullptr ? cache->arena_ : 0, size_class, std::span(blocks).first(wanted));
  // While the heap grew, this thread may have freed blocks.
  for (void* spare : std::span(blocks).first(count - 1)) {
    Bin& bin = cache->bins_[size_class];
    if (bin.count != bin.room)
      bin.blocks[bin.count++] = spare;
    else
      heap.give_back({&spare, 1});
  }
  return blocks[count - 1];
}

bool BlockCache::keep(const Allocation& allocation, void* block) noexcept {
  const std::size_t bytes = allocation.range.size();
  if (current == nullptr || bytes <= Heap::largest_small_block || bytes > largest_block ||
      Heap::bytes_of(Heap::class_of(bytes)) != bytes || !current->heap_->is_idle(allocation))
    return false;
  Bin& bin = current->bins_[Heap::class_of(bytes)];
  if (bin.count == bin.room) return false;
  bin.blocks[bin.count++] = block;
  return true;
}

void BlockCache::put_slowly(const Slab& slab, void* block) noexcept {
  BlockCache* cache = of(*slab.heap);
  if (cache == nullptr) return slab.heap->give_back({&block, 1});
  Bin& bin = cache->bins_[slab.size_class];
  const std::span older = std::span(bin.blocks).first(bin.count / 2);
  slab.heap->give_back(older);
  std::shift_left(bin.blocks.begin(), bin.blocks.begin() + bin.count, std::ssize(older));
  bin.count -= older.size();
  bin.blocks[bin.count++] = block;
}

} // namespace weft::detail
