/// Takes the place of the process's functions that are given a block, so that any library may free
/// one of the program's. Other blocks go on to the allocator that would have had them.
#include "stdpar/shared_heap.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace {

using namespace weft::detail;
using stdpar::probe;

/// Null while `dlsym` itself is calling.
template <class Function> Function* next(std::atomic<Function*>& known, const char* name) {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local bool is_looking = false;
  if (known.load(std::memory_order_relaxed) == nullptr && !is_looking) {
    is_looking = true;
    known = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
    is_looking = false;
  }
  return known.load(std::memory_order_relaxed);
}

constinit std::atomic<void (*)(void*)> next_free;
constinit std::atomic<void* (*)(void*, std::size_t)> next_realloc;
constinit std::atomic<std::size_t (*)(void*)> next_usable_size;

/// `dlsym` forgets the last `dlerror`, and takes the loader's lock, so it is best done early.
[[gnu::constructor]] void find_next_allocator() {
  next(next_free, "free");
  next(next_realloc, "realloc");
  next(next_usable_size, "malloc_usable_size");
}

void free_other(void* block) {
  if (block == probe.for_free) probe.for_free = nullptr;
  if (const auto usual = next(next_free, "free")) usual(block);
}

void delete_block(void* block) {
  if (block == probe.for_delete) probe.for_delete = nullptr;
  if (!heap_free(block)) std::free(block);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved.
extern "C" {

void free(void* block) noexcept {
  if (!heap_free(block)) free_other(block);
}

void* realloc(void* block, std::size_t bytes) noexcept {
  const std::size_t room = heap_block_bytes(block);
  if (room == 0) return next(next_realloc, "realloc")(block, bytes);
  if (bytes <= room && bytes > room / 2) return block;
  void* moved = nullptr;
  if (bytes != 0) {
    // A block that grows a little at a time is then copied only now and again.
    const std::size_t wanted = bytes > room ? std::max(bytes, room + room / 4) : bytes;
    moved = allocate_shared(stdpar::Family::malloc, wanted, alignof(std::max_align_t));
    if (moved == nullptr) moved = std::malloc(bytes);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, block, std::min(bytes, room));
  }
  heap_free(block);
  return moved;
}

std::size_t malloc_usable_size(void* block) noexcept {
  const std::size_t room = heap_block_bytes(block);
  return room != 0 ? room : next(next_usable_size, "malloc_usable_size")(block);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// As the standard says, the others call the first two, which a program may replace alone.
// NOLINTBEGIN(misc-new-delete-overloads): the linker wraps `new`.
void operator delete(void* block) noexcept { delete_block(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { delete_block(block); }

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t /*bytes*/) noexcept { operator delete[](block); }

void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
void operator delete[](void* block, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
void operator delete[](void* block, std::size_t /*bytes*/, std::align_val_t alignment) noexcept {
  operator delete[](block, alignment);
}
// NOLINTEND(misc-new-delete-overloads)
