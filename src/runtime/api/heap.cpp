/// The public heap.
#include "runtime/core/global_lock.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/memory/block_cache.hpp"
#include "runtime/stream/thread_state.hpp"
#include "support/own_allocations.hpp"

#include <weft/allocate.hpp>

namespace weft::detail {
namespace {

Heap& heap_for(const Device* device, Memory memory) {
  if (OwnAllocations::are_here()) return Heap::ordinary();
  if (device != nullptr) return device->state().heap(memory);
  static constinit std::atomic<DeviceState*> usual{nullptr};
  DeviceState* known = usual.load(std::memory_order_acquire);
  if (known == nullptr) {
    if (global_lock.is_held_here()) return Heap::ordinary();
    usual = known = &default_device().state();
  }
  return known->heap(memory);
}

} // namespace

void* heap_allocate(std::size_t bytes, std::size_t alignment, const Device* device, Memory memory) {
  Heap& heap = heap_for(device, memory);
  if (std::max(bytes, alignment) >
      (alignment > Slab::smallest_block ? Heap::largest_small_block : BlockCache::largest_block))
    return heap.allocate_large(bytes, alignment);
  // A block whose size is a power of two is aligned to that.
  if (alignment > Slab::smallest_block) bytes = std::bit_ceil(std::max(bytes, alignment));
  return BlockCache::take(heap, Heap::class_of(bytes));
}

std::size_t heap_block_bytes(const void* pointer) noexcept {
  const HeapMap::Found found = HeapMap::at(address_of(pointer));
  if (found.slab != nullptr) return found.slab->block_bytes;
  return found.large != nullptr ? found.large->range.size() : 0;
}

bool heap_free(void* pointer) noexcept {
  const HeapMap::Found found = HeapMap::at(address_of(pointer));
  if (found.slab != nullptr)
    BlockCache::put(*found.slab, pointer);
  else if (found.starts_large &&
           (found.large == nullptr || !BlockCache::keep(*found.large, pointer)))
    Heap::free_large(pointer, found.large);
  return found.slab != nullptr || found.starts_large;
}

bool is_devices(const void* pointer, Device device) {
  const std::uintptr_t address = address_of(pointer);
  return device.state().pool().own_allocation_around({address, address + 1}).get() != nullptr;
}

StrictPointers::StrictPointers()
    : were_strict_(std::exchange(this_thread().refuses_strays, true)) {}
StrictPointers::~StrictPointers() { this_thread().refuses_strays = were_strict_; }

} // namespace weft::detail

void weft::deallocate(void* pointer) {
  using namespace detail;
  const Slab* slab = HeapMap::at(address_of(pointer)).slab;
  const bool is_inside =
      slab != nullptr &&
      (slab->block_bytes == 0 || (address_of(pointer) - slab->begin) % slab->block_bytes != 0);
  if (pointer != nullptr && (is_inside || !heap_free(pointer)))
    throw UsageError("weft: deallocate was given a pointer that allocate did not give, or that has "
                     "been freed. Give it the start of a block, once.");
}
