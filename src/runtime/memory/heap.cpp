#include "runtime/memory/heap.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/timeline/stream_state.hpp"
#include "support/own_allocations.hpp"

#include <cstdlib>
#include <optional>

namespace weft::detail {
namespace {

constexpr std::size_t slabs_in_region = 31;

/// Its holder takes no other lock. It allocates only in another library's handler for a `fork`.
struct alignas(64) ArenaLock : SpinLock {};
constinit std::array<ArenaLock, Heap::arenas> arena_locks{};

void push(Slab*& list, Slab& slab) {
  slab.previous = nullptr;
  slab.next = std::exchange(list, &slab);
  if (slab.next != nullptr) slab.next->previous = &slab;
}

void unlink(Slab*& list, const Slab& slab) {
  (slab.previous != nullptr ? slab.previous->next : list) = slab.next;
  if (slab.next != nullptr) slab.next->previous = slab.previous;
}

void format(Slab& slab, unsigned arena, unsigned size_class) {
  slab.arena = arena;
  slab.size_class = size_class;
  slab.block_bytes = Heap::bytes_of(size_class);
  slab.is_written.store(false, std::memory_order_relaxed);
  slab.free_blocks = slab.blocks();
  for (std::uint32_t left = slab.free_blocks; std::uint64_t& word : slab.is_free) {
    word = left >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << left) - 1;
    left -= std::min(left, 64U);
  }
}

void* ordinary_memory(std::size_t bytes, std::size_t alignment) {
  void* block = nullptr;
  if (posix_memalign(&block, std::max(alignment, Slab::smallest_block), bytes) != 0)
    throw std::bad_alloc();
  return block;
}

} // namespace

Heap& Heap::ordinary() {
  static constinit Heap heap;
  return heap;
}

void Heap::lock_arenas() { std::ranges::for_each(arena_locks, &SpinLock::lock); }
void Heap::unlock_arenas() { std::ranges::for_each(arena_locks, &SpinLock::unlock); }

Owner Heap::allocate_from_pool(std::size_t bytes, std::size_t alignment) {
  if (memory_ != Memory::device && !pool_->shares_pointers())
    throw UsageError(
        "weft: allocate cannot share memory with this device, whose kernels have other "
        "addresses than the host. Use an Array, or Memory::device.");
  // The caller may hold a stream's lock, so this cannot wait for a stream.
  return pool_->allocate(bytes, alignment, nullptr, memory_, Pool::Busy::keep);
}

void* Heap::allocate_large(std::size_t bytes, std::size_t alignment) {
  const OwnAllocations own;
  bytes = std::max(bytes, HeapMap::granule);
  if (pool_ == nullptr) {
    void* block = ordinary_memory(bytes, alignment);
    HeapMap::add_large(address_of(block), nullptr);
    return block;
  }
  const Owner owner = allocate_from_pool(bytes, alignment);
  HeapMap::add_large(owner.get()->range.begin, owner.get());
  retain(owner.get());
  if (!hazards_->is_idle(*owner.get()) && !global_lock.is_held_here()) {
    const GlobalLock lock(global_lock);
    hazards_->retire(*owner.get());
  }
  return reinterpret_cast<void*>(owner.get()->range.begin);
}

void Heap::free_large(void* block, Allocation* allocation) noexcept {
  const OwnAllocations own;
  HeapMap::remove_large(address_of(block));
  if (allocation == nullptr)
    std::free(block);
  else
    release(allocation);
}

void Heap::add_region() {
  constexpr std::size_t bytes = slabs_in_region * Slab::bytes;
  const Owner region = pool_ != nullptr ? allocate_from_pool(bytes, Slab::bytes) : Owner();
  const std::uintptr_t begin = pool_ != nullptr ? region.get()->range.begin
                                                : address_of(ordinary_memory(bytes, Slab::bytes));
  // Not by `new`, which may be what has led here.
  auto* slabs = static_cast<Slab*>(ordinary_memory(slabs_in_region * sizeof(Slab), alignof(Slab)));
  retain(region.get());
  for (std::size_t number = slabs_in_region; number-- > 0;) {
    Slab& slab = *new (&slabs[number]) Slab{this, region.get(), begin + number * Slab::bytes};
    HeapMap::add(slab);
    const GlobalLock lock(global_lock);
    push(empty_, slab);
  }
}

Slab* Heap::take_empty() {
  const GlobalLock lock(global_lock);
  Slab* slab = empty_;
  if (slab != nullptr) unlink(empty_, *slab);
  return slab;
}

std::size_t Heap::take_listed(unsigned arena, unsigned size_class, std::span<void*> blocks) {
  std::optional<GlobalLock> lock(std::in_place, arena_locks.at(arena));
  Slab*& partial = partial_[arena].at(size_class);
  if (partial == nullptr) {
    lock.reset();
    Slab* fresh = take_empty();
    if (fresh == nullptr) return 0;
    format(*fresh, arena, size_class);
    lock.emplace(arena_locks[arena]);
    push(partial, *fresh);
  }
  Slab& slab = *partial;
  const std::size_t count = std::min<std::size_t>(blocks.size(), slab.free_blocks);
  for (std::size_t word = 0, left = count; left > 0; ++word)
    for (std::uint64_t& bits = slab.is_free[word]; bits != 0 && left > 0; bits &= bits - 1)
      blocks[--left] = reinterpret_cast<void*>(slab.begin + (64 * word + std::countr_zero(bits)) *
                                                                slab.block_bytes);
  slab.free_blocks -= count;
  if (slab.free_blocks == 0) unlink(partial, slab);
  return count;
}

std::size_t Heap::take(unsigned arena, unsigned size_class, std::span<void*> blocks) {
  for (;;) {
    if (const std::size_t count = take_listed(arena, size_class, blocks)) return count;
    const OwnAllocations own;
    if (pool_ != nullptr && !global_lock.is_held_here()) collect(Asking::drivers);
    if (const std::size_t count = take_listed(arena, size_class, blocks)) return count;
    add_region();
  }
}

void Heap::give_back(std::span<void* const> blocks) noexcept {
  std::optional<GlobalLock> held;
  for (void* block : blocks) {
    Slab& slab = *HeapMap::at(address_of(block)).slab;
    if (!arena_locks[slab.arena].is_held_here()) held.emplace(arena_locks[slab.arena]);
    const auto number =
        static_cast<std::uint32_t>(address_of(block) - slab.begin) / slab.block_bytes;
    slab.is_free[number / 64] |= std::uint64_t{1} << number % 64;
    Slab*& partial = partial_[slab.arena][slab.size_class];
    if (slab.free_blocks++ == 0) push(partial, slab);
    if ((slab.free_blocks + 1) * slab.block_bytes <= Slab::bytes) continue;
    unlink(partial, slab);
    held.reset();
    const GlobalLock lock(global_lock);
    push(empty_, slab);
  }
}

void Heap::give_back_after_work(void* block) noexcept try {
  const OwnAllocations own;
  const bool is_nested = global_lock.is_held_here();
  {
    const GlobalLock lock(global_lock);
    if (arrivals_ == nullptr) arrivals_ = new std::vector<void*>;
    arrivals_->push_back(block);
  }
  if (!is_nested) collect(Asking::counters);
} catch (const std::exception&) {
  // With no room to note it, or no device, the block is never used again.
}

/// Gives back the waiting blocks if their work is done, and then has the arrivals wait.
void Heap::collect(Asking asking) {
  for (int generation = 0; generation < 2; ++generation) {
    std::unique_ptr<Quarantine> taken;
    {
      const GlobalLock lock(global_lock);
      if (waiting_ == nullptr && (arrivals_ == nullptr || arrivals_->empty())) return;
      if (waiting_ == nullptr) {
        auto next = std::make_unique<Quarantine>();
        for (void* block : *arrivals_) {
          Allocation* region = HeapMap::at(address_of(block)).slab->region;
          hazards_->find_conflicts({region, region->range, true}, no_horizon, next->work);
        }
        next->blocks.swap(*arrivals_);
        waiting_ = next.release();
      }
      if (std::ranges::all_of(waiting_->work, [](const Dependency& use) {
            return use.stream->known_done(use.ticket);
          })) {
        taken.reset(std::exchange(waiting_, nullptr));
        for (void* block : taken->blocks)
          hazards_->retire(*HeapMap::at(address_of(block)).slab->region);
        give_back(taken->blocks);
        continue;
      }
      if (asking == Asking::counters) return;
      taken = std::make_unique<Quarantine>(Quarantine{.work = waiting_->work});
    }
    // To ask moves the counters on.
    for (const Dependency& use : taken->work) static_cast<void>(use.stream->done(use.ticket));
  }
}

} // namespace weft::detail
