#include "stdpar/shared_heap.hpp"

#include <weft/error.hpp>
#include <weft/stdpar/runtime.hpp>

#include <cstdlib>
#include <utility>

namespace weft::detail::stdpar {
namespace {

enum class Use : std::uint8_t { unknown, shared, usual };

constinit std::atomic<Use> uses[2]{};
/// The device has failed to give any memory.
constinit std::atomic<bool> is_unavailable{false};

bool free_is_ours() {
  std::free(probe.for_free = std::malloc(1));
  return std::exchange(probe.for_free, nullptr) == nullptr;
}

bool has_no_own_operators() {
  const auto reaches_ours = [](auto allocate, auto free) {
    probe.for_delete = allocate();
    // Only the program's own `operator new` would have called the program's `malloc`.
    const bool is_librarys = heap_block_bytes(probe.for_delete) == 0;
    free(probe.for_delete);
    return std::exchange(probe.for_delete, nullptr) == nullptr && is_librarys;
  };
  constexpr std::align_val_t wide{64};
  return reaches_ours([] { return operator new(1); }, [](void* it) { operator delete(it, 1); }) &&
         reaches_ours([] { return operator new[](1); }, [](void* it) { operator delete[](it); }) &&
         reaches_ours([] { return operator new(1, wide); },
                      [](void* it) { operator delete(it, wide); });
}

/// A block may be ours only if every way to free it leads to us.
[[gnu::noinline]] Use decide(Family family) noexcept {
  const bool is_ours = free_is_ours() && (family == Family::malloc || has_no_own_operators());
  return uses[static_cast<int>(family)] = is_ours ? Use::shared : Use::usual;
}

bool is_shared(Family family) {
  const Use use = uses[static_cast<int>(family)].load(std::memory_order_relaxed);
  return (use != Use::unknown ? use : decide(family)) == Use::shared;
}

} // namespace

void* allocate_shared(Family family, std::size_t bytes, std::size_t alignment) noexcept {
  if (!is_shared(family)) return nullptr;
  try {
    return heap_allocate(bytes, alignment, nullptr, Memory::shared);
  } catch (const OutOfMemory&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  } catch (const std::exception&) {
    is_unavailable = true;
    for (std::atomic<Use>& use : uses) use = Use::usual;
    return nullptr;
  }
}

void require_shared_heap() {
  if (is_shared(Family::malloc)) return;
  if (is_unavailable) deallocate(weft::allocate(1)); // It throws the cause again.
  throw UsageError("the heap is not shared memory, because another library has replaced `free`, "
                   "or the main program was not linked with -fweft-stdpar");
}

} // namespace weft::detail::stdpar
