#include "runtime/memory/heap_map.hpp"

#include <cstdlib>

namespace weft::detail {

std::atomic<std::uint64_t>& HeapMap::entry_of(std::uintptr_t address) {
  std::atomic<Leaf*>& place = root[address % space / span_of_leaf];
  Leaf* leaf = place.load(std::memory_order_acquire);
  if (leaf == nullptr) {
    // Only the pages that are written take memory.
    auto* made = static_cast<Leaf*>(std::calloc(1, sizeof(Leaf)));
    if (made == nullptr) throw std::bad_alloc();
    if (place.compare_exchange_strong(leaf, made))
      leaf = made;
    else
      std::free(made);
  }
  return (*leaf)[address % span_of_leaf / granule];
}

void HeapMap::set(std::uintptr_t address, std::uint64_t entry) {
  has_entries.store(true, std::memory_order_relaxed);
  if (std::uint64_t none = 0; !entry_of(address).compare_exchange_strong(none, entry))
    throw Error("weft: allocate got an address that another device's memory has too, so a pointer "
                "could not tell them apart. Use Arrays on these devices.");
}

void HeapMap::add(Slab& slab) {
  for (std::size_t offset = 0; offset < Slab::bytes; offset += granule)
    set(slab.begin + offset, address_of(&slab));
}

void HeapMap::add_large(std::uintptr_t address, Allocation* allocation) {
  set(address, tag_of(address) * space + address_of(allocation));
}

void note_late_writer() {
  if (!has_late_writers.load(std::memory_order_relaxed) && !has_late_writers.exchange(true))
    ++slabs_ever_written;
}

void note_written(std::uintptr_t address) {
  for (const std::uintptr_t inside : {address, address - 1})
    if (Slab* slab = HeapMap::at(inside).slab;
        slab != nullptr && !slab->is_written.load(std::memory_order_relaxed)) {
      slab->is_written = true;
      ++slabs_ever_written;
    }
}

} // namespace weft::detail
