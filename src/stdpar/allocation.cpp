/// The linker's `--wrap` sends the program's own allocations here. Other libraries' stay as they
/// are.
#include "stdpar/shared_heap.hpp"

#include <malloc.h>

#include <bit>
#include <cstdlib>
#include <cstring>

namespace {

using weft::detail::stdpar::allocate_shared;
using weft::detail::stdpar::Family;

constexpr std::size_t usual_alignment = alignof(std::max_align_t);

void* aligned_block(std::size_t alignment, std::size_t bytes) {
  return std::has_single_bit(alignment) ? allocate_shared(Family::malloc, bytes, alignment)
                                        : nullptr;
}

void* new_block(std::size_t bytes, std::align_val_t alignment = std::align_val_t{usual_alignment}) {
  return allocate_shared(Family::operator_new, bytes, static_cast<std::size_t>(alignment));
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

void* __wrap_malloc(std::size_t bytes) {
  void* block = allocate_shared(Family::malloc, bytes, usual_alignment);
  return block != nullptr ? block : std::malloc(bytes);
}

void* __wrap_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  void* block = __builtin_mul_overflow(count, size, &bytes)
                    ? nullptr
                    : allocate_shared(Family::malloc, bytes, usual_alignment);
  return block != nullptr ? std::memset(block, 0, bytes) : std::calloc(count, size);
}

void* __wrap_realloc(void* block, std::size_t bytes) {
  return block == nullptr ? __wrap_malloc(bytes) : std::realloc(block, bytes);
}

void* __wrap_aligned_alloc(std::size_t alignment, std::size_t bytes) {
  void* block = aligned_block(alignment, bytes);
  return block != nullptr ? block : std::aligned_alloc(alignment, bytes);
}

void* __wrap_memalign(std::size_t alignment, std::size_t bytes) {
  void* block = aligned_block(alignment, bytes);
  return block != nullptr ? block : memalign(alignment, bytes);
}

int __wrap_posix_memalign(void** result, std::size_t alignment, std::size_t bytes) {
  void* block = alignment >= sizeof(void*) ? aligned_block(alignment, bytes) : nullptr;
  if (block == nullptr) return posix_memalign(result, alignment, bytes);
  *result = block;
  return 0;
}

#define WEFT_WRAP_NEW(symbol, usual)                                                               \
  void* __wrap_##symbol(std::size_t bytes) {                                                       \
    void* block = new_block(bytes);                                                                \
    return block != nullptr ? block : usual(bytes);                                                \
  }                                                                                                \
  void* __wrap_##symbol##RKSt9nothrow_t(std::size_t bytes, const std::nothrow_t& tag) {            \
    void* block = new_block(bytes);                                                                \
    return block != nullptr ? block : usual(bytes, tag);                                           \
  }                                                                                                \
  void* __wrap_##symbol##St11align_val_t(std::size_t bytes, std::align_val_t alignment) {          \
    void* block = new_block(bytes, alignment);                                                     \
    return block != nullptr ? block : usual(bytes, alignment);                                     \
  }                                                                                                \
  void* __wrap_##symbol##St11align_val_tRKSt9nothrow_t(                                            \
      std::size_t bytes, std::align_val_t alignment, const std::nothrow_t& tag) {                  \
    void* block = new_block(bytes, alignment);                                                     \
    return block != nullptr ? block : usual(bytes, alignment, tag);                                \
  }
WEFT_WRAP_NEW(_Znwm, operator new)
WEFT_WRAP_NEW(_Znam, operator new[])
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
