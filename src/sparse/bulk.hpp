/// Long lists on the host. First touching their pages would take much of a preconditioner's set-up.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace weft::sparse::detail {

/// Asks for huge pages, and leaves new elements unwritten unless they are given a value.
template <class T> struct BulkAllocator {
  using value_type = T;

  BulkAllocator() = default;
  template <class U> BulkAllocator(const BulkAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment_for(count));
    if (is_long(count)) madvise(memory, count * sizeof(T) / huge_page * huge_page, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment_for(count)); }

  void construct(T* /*place*/) {}
  template <class Value> void construct(T* place, Value&& value) {
    *place = static_cast<T>(std::forward<Value>(value));
  }

  friend bool operator==(BulkAllocator, BulkAllocator) { return true; }

private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  static bool is_long(std::size_t count) { return count * sizeof(T) >= 2 * huge_page; }
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{is_long(count) ? huge_page : alignof(std::max_align_t)};
  }
};

template <class T> using Bulk = std::vector<T, BulkAllocator<T>>;

} // namespace weft::sparse::detail
