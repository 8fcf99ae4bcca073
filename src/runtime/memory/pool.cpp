#include "runtime/memory/pool.hpp"

#include "drivers/messages.hpp"
#include "runtime/core/global_lock.hpp"
#include "runtime/timeline/stream_state.hpp"
#include "support/concat.hpp"

#include <bit>

namespace weft::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// All the work on a block that has no handle.
Dependencies work_on(const Allocation& block) {
  Dependencies work;
  if (!block.buffer) return work;
  const AddressRange whole{block.buffer->address(), block.buffer->address() + block.buffer->size()};
  const GlobalLock lock(global_lock);
  block.uses->find_conflicts(whole, true, no_horizon, work);
  return work;
}

bool all_done(const Dependencies& work) try {
  return std::ranges::all_of(work,
                             [](const Dependency& use) { return use.stream->done(use.ticket); });
} catch (const DeviceLost&) {
  return true; // Nothing runs there any more.
}

bool is_finished(const Allocation& block) { return all_done(work_on(block)); }

void await_work_on(const Allocation& block) {
  const HostSpan span(HostSpan::Wait{"memory"});
  for (const Dependency& use : work_on(block)) use.stream->wait_until_done(use.ticket);
}

/// Takes a reference, unless the program's last one has gone. The caller holds `global_lock`.
bool revive(Allocation& allocation) {
  if (allocation.is_temporary) return false;
  std::size_t count = allocation.references.load();
  while (count != 0)
    if (allocation.references.compare_exchange_weak(count, count + 1)) return true;
  return false;
}

/// A GPU's driver lays blocks end to end. A raw pointer to the start of one could then be the end
/// of the one before, and a kernel would have to take the two to overlap. A gap prevents that,
/// except at the sizes where the driver would round it up to much of the block.
std::size_t with_gap(std::size_t capacity, const DeviceInfo& device) {
  const bool is_cheap = capacity < mebibyte || capacity >= 8 * mebibyte;
  return device.kind == DeviceKind::gpu && is_cheap
             ? std::min(capacity + driver::buffer_alignment, device.max_allocation)
             : capacity;
}

} // namespace

std::size_t size_class(std::size_t bytes) {
  const std::size_t step =
      std::clamp(std::bit_floor(bytes) / 32, driver::buffer_alignment, 2 * mebibyte);
  return std::max((bytes + step - 1) & ~(step - 1), step);
}

Owner Pool::allocate(std::size_t bytes, std::size_t alignment, const StreamState* stream,
                     Memory memory, Busy surplus) {
  const std::size_t limit = driver_.info().max_allocation;
  const std::size_t padding = alignment > driver::buffer_alignment ? alignment : 0;
  if (bytes > limit || padding > limit - bytes)
    throw OutOfMemory(concat("weft: cannot allocate ", bytes, " bytes (", driver::readable(bytes),
                             ") on ", id_, ", where one array can have at most ", limit, " bytes (",
                             driver::readable(limit), "). Use smaller arrays."));
  const Size size{std::min(size_class(bytes + padding), limit), memory};

  Allocation* block = nullptr;
  // Whoever holds the lock may be reading the spares' logs.
  if (!global_lock.is_held_here()) {
    release_held_back();
    block = take_quiet(size, stream);
    if (block == nullptr) block = take_oldest(size, stream != nullptr);
  }
  if (block == nullptr) block = &take_new(size, surplus);

  // With no references, nobody looks at the block.
  const std::uintptr_t begin = (block->buffer->address() + alignment - 1) & ~(alignment - 1);
  block->range = {begin, begin + bytes};
  block->references.store(1, std::memory_order_release);
  for (Observer* observer : Observers::active()) observer->on_allocation(*block);
  return Owner(block);
}

Allocation* Pool::take_quiet(Size size, const StreamState* stream) {
  constexpr int most_tries = 8;
  const GlobalLock lock(global_lock);
  const auto found = spares_.find(size);
  if (found == spares_.end()) return nullptr;
  Blocks& spares = found->second;
  // The newest is the likeliest to be in a cache.
  auto block = spares.end();
  for (int tries = 0; tries < most_tries && block != spares.begin(); ++tries)
    if ((--block)->uses->quiet_but_for(stream)) return &take(spares, block);
  return nullptr;
}

Allocation* Pool::take_oldest(Size size, bool may_be_busy) {
  Allocation* block = nullptr;
  {
    const GlobalLock lock(global_lock);
    const auto found = spares_.find(size);
    if (found == spares_.end() || found->second.empty()) return nullptr;
    // A host that runs far ahead of another stream would otherwise fill the device.
    const std::size_t count = found->second.size();
    const bool crowded = count >= 4 && count * size.capacity >= 64 * mebibyte;
    block = &take(found->second, found->second.begin());
    if (crowded && may_be_busy) return block;
  }
  if (is_finished(*block)) return block;
  put_back(*block);
  return nullptr;
}

bool Pool::frees_without_waiting() const { return driver_.info().kind == DeviceKind::cpu; }

std::unique_ptr<driver::Buffer> Pool::make_buffer(Size size) const {
  if (size.memory == Memory::device)
    return driver_.allocate(with_gap(size.capacity, driver_.info()));
  if (size.memory == Memory::shared) return driver_.allocate_shared(size.capacity);
  driver::Device* gpu = driver_.info().shares_host_memory ? hooks_.pinning_device() : nullptr;
  return (gpu != nullptr ? *gpu : driver_).allocate_host_visible(size.capacity);
}

Allocation& Pool::take_new(Size size, Busy surplus) {
  const bool may_free = !global_lock.is_held_here();
  // Only a device's own memory runs out cleanly.
  if (may_free && (frees_without_waiting() || size.memory != Memory::device))
    trim(spare_limit(), surplus);
  std::unique_ptr<driver::Buffer> buffer;
  try {
    buffer = make_buffer(size);
  } catch (const OutOfMemory&) {
    if (!may_free) throw;
    hooks_.reclaim();
    trim(0, Busy::await);
    buffer = make_buffer(size);
  }
  Blocks fresh;
  Allocation& block = fresh.emplace_back(home_, this, std::move(buffer));
  block.references = 0;
  block.capacity = size.capacity;
  block.memory = size.memory;
  block.position = fresh.begin();
  const GlobalLock lock(global_lock);
  spares_.try_emplace(size); // So that giving it back allocates nothing.
  blocks_by_address_[block.buffer->address()] = &block;
  block.untraced_before = hazards_.untraced_launches();
  in_use_.splice(in_use_.end(), fresh);
  return block;
}

Allocation& Pool::take(Blocks& spares, Blocks::iterator block) {
  in_use_.splice(in_use_.end(), spares, block);
  spare_bytes_ -= block->capacity;
  block->uses->pass_on();
  block->name.clear();
  block->prefetched = {};
  block->is_temporary.store(false, std::memory_order_relaxed);
  block->untraced_before = hazards_.untraced_launches();
  return *block;
}

void Pool::make_spare(Blocks& from, Allocation& block, bool as_oldest) {
  Blocks& spares = spares_[{block.capacity, block.memory}];
  spares.splice(as_oldest ? spares.begin() : spares.end(), from, block.position);
  spare_bytes_ += block.capacity;
  if (!as_oldest) block.idle_since = ++clock_;
}

void Pool::put_back(Allocation& block) {
  const GlobalLock lock(global_lock);
  make_spare(in_use_, block, true);
}

void Pool::release_held_back() {
  if (!holds_back_.load(std::memory_order_relaxed)) return;
  const GlobalLock lock(global_lock);
  while (!held_back_.empty() && !held_back_.front().uses->has_blocked_use())
    make_spare(held_back_, held_back_.front(), false);
  holds_back_ = !held_back_.empty();
}

void Pool::give_back(Allocation& allocation) noexcept {
  if (!allocation.borrowed) {
    for (Observer* observer : Observers::active()) observer->on_release(allocation);
    {
      const GlobalLock lock(global_lock);
      if (hazards_.release(allocation)) {
        make_spare(in_use_, allocation, false);
      } else {
        held_back_.splice(held_back_.end(), in_use_, allocation.position);
        holds_back_ = true;
      }
    }
    if (frees_without_waiting()) trim_to_limit();
    return;
  }
  const GlobalLock lock(global_lock);
  hazards_.release(allocation);
  auto entry = borrowed_by_address_.lower_bound(allocation.range.begin);
  while (entry->second != &allocation) ++entry;
  borrowed_by_address_.erase(entry);
  returned_.splice(returned_.end(), in_use_, allocation.position);
}

std::size_t Pool::spare_limit() const { return driver_.info().memory_bytes / 8; }

void Pool::trim(std::size_t goal, Busy busy) {
  release_held_back();
  while (spare_bytes_ > goal) {
    Allocation* block = nullptr;
    {
      const GlobalLock lock(global_lock);
      Blocks* oldest = nullptr;
      for (auto& [size, spares] : spares_)
        if (!spares.empty() &&
            (oldest == nullptr || spares.front().idle_since < oldest->front().idle_since))
          oldest = &spares;
      if (oldest == nullptr) return;
      block = &take(*oldest, oldest->begin());
    }
    if (busy == Busy::await) {
      await_work_on(*block);
    } else if (!is_finished(*block)) {
      put_back(*block);
      return;
    }
    Blocks doomed; // Freed after the lock is.
    const GlobalLock lock(global_lock);
    blocks_by_address_.erase(block->buffer->address());
    hazards_.forget(block->own_uses);
    doomed.splice(doomed.end(), in_use_, block->position);
  }
}

Owner Pool::own_allocation_around(const AddressRange& range) {
  const GlobalLock lock(global_lock);
  const auto after = blocks_by_address_.lower_bound(range.end);
  if (after == blocks_by_address_.begin()) return {};
  Allocation& block = *std::prev(after)->second;
  if (block.buffer->address() + block.capacity <= range.begin) return {};
  if (block.references != 0 && block.range.covers(range) && revive(block)) return Owner(&block);
  throw UsageError(concat("weft: borrow was given ", range.size(), " bytes on ", id_,
                          " that reach outside one of Weft's arrays, or into one that is gone. "
                          "Check the shape and strides, and keep that array alive."));
}

Owner Pool::borrow(const AddressRange& range) {
  forget_finished_borrowings();
  std::unique_ptr<driver::Buffer> buffer;
  if (!range.empty()) {
    if (const Owner own = own_allocation_around(range); own.get() != nullptr) return own;
    buffer = driver_.borrow(reinterpret_cast<void*>(range.begin), range.size());
  }
  Blocks fresh;
  Allocation& allocation = fresh.emplace_back(home_, this, std::move(buffer));
  allocation.range = range;
  allocation.borrowed = true;
  allocation.uses = &borrowed_uses_;
  allocation.position = fresh.begin();
  const GlobalLock lock(global_lock);
  borrowed_by_address_.emplace(range.begin, &allocation);
  longest_borrowed_ = std::max(longest_borrowed_, range.size());
  in_use_.splice(in_use_.end(), fresh);
  return Owner(&allocation);
}

void Pool::forget_finished_borrowings() {
  // Two for each new one keeps the list short.
  for (int turn = 0; turn < 2; ++turn) {
    Blocks oldest;
    {
      const GlobalLock lock(global_lock);
      if (returned_.empty()) return;
      oldest.splice(oldest.end(), returned_, returned_.begin());
    }
    Allocation& allocation = oldest.front();
    // Later borrowers keep the shared log busy, so only the work seen the first time counts.
    if (!allocation.last_work) allocation.last_work = work_on(allocation);
    if (all_done(*allocation.last_work)) continue;
    const GlobalLock lock(global_lock);
    returned_.splice(returned_.end(), oldest);
  }
}

void Pool::find(std::uintptr_t address, std::vector<Allocation*>& found) {
  const auto consider = [&](Allocation& allocation) {
    if (allocation.references == 0 || !allocation.range.covers({address, address})) return;
    found.push_back(&allocation);
    if (!revive(allocation)) found.pop_back();
  };
  const GlobalLock lock(global_lock);
  // The start of one block may also be the end of the one before.
  auto block = blocks_by_address_.upper_bound(address);
  for (int back = 0; back < 2 && block != blocks_by_address_.begin(); ++back)
    consider(*(--block)->second);
  for (auto entry =
           borrowed_by_address_.lower_bound(address - std::min(address, longest_borrowed_));
       entry != borrowed_by_address_.end() && entry->first <= address; ++entry)
    consider(*entry->second);
}

} // namespace weft::detail
