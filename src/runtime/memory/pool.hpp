#pragma once

#include "runtime/memory/hazards.hpp"

#include <map>

namespace weft::detail {

/// The bytes set aside for a request: at most 1/32 more, so that blocks fit later requests.
std::size_t size_class(std::size_t bytes);

/// One device's memory. Every call is safe from any thread.
///
/// A block comes back when its last handle goes, often with work still queued on it. It keeps its
/// uses, so whatever touches it next is ordered after that work, and nobody waits.
class Pool {
public:
  /// What it needs of the rest of the runtime.
  struct Hooks {
    /// Waits for queued work to give back the memory that it holds.
    void (*reclaim)();
    /// The GPU whose driver can pin the CPU's memory, or null.
    driver::Device* (*pinning_device)();
  };

  Pool(DeviceState& home, driver::Device& driver, const std::string& id, Hazards& hazards,
       Hooks hooks)
      : home_(home), driver_(driver), id_(id), hazards_(hazards), hooks_(hooks) {}

  /// What to do about a spare block that still has work, when there are too many spares.
  enum class Busy : bool { keep, await };

  /// Prefers a block that adds no wait to `stream`. With no stream, the block has no work left on
  /// it at all. Frees all spare blocks before it gives up with `OutOfMemory`.
  Owner allocate(std::size_t bytes, std::size_t alignment, const StreamState* stream,
                 Memory memory = Memory::device, Busy surplus = Busy::await);

  /// The allocation for memory that the caller supplies: the pool's own, if it lies in one.
  Owner borrow(const AddressRange& range);

  /// Null if there is none.
  Owner own_allocation_around(const AddressRange& range);

  /// For an allocation whose last reference has gone.
  void give_back(Allocation& allocation) noexcept;

  /// Adds to `found` the living allocations that `address` is in, or is just past the end of. The
  /// caller gets a reference to each.
  void find(std::uintptr_t address, std::vector<Allocation*>& found);

  bool shares_pointers() const { return driver_.info().shares_pointers; }

  /// Frees all spare blocks, once their work is done.
  void release_spares() { trim(0, Busy::await); }
  /// Frees those beyond the limit that have no work. On a GPU that waits for the whole device.
  void trim_to_limit() { trim(spare_limit(), Busy::keep); }

private:
  using Blocks = std::list<Allocation>;
  struct Size {
    std::size_t capacity;
    Memory memory;

    auto operator<=>(const Size&) const = default;
  };

  Allocation* take_quiet(Size size, const StreamState* stream);
  Allocation* take_oldest(Size size, bool may_be_busy);
  Allocation& take_new(Size size, Busy surplus);
  std::unique_ptr<driver::Buffer> make_buffer(Size size) const;
  bool frees_without_waiting() const;
  Allocation& take(Blocks& spares, Blocks::iterator block);
  /// Makes spares of the blocks in `held_back_` that need be held no longer.
  void release_held_back();
  /// Moves a block out of `from`. The caller holds `global_lock`.
  void make_spare(Blocks& from, Allocation& block, bool as_oldest);
  /// Undoes `take`, of the oldest spare.
  void put_back(Allocation& block);
  /// Frees spare blocks, oldest first, until no more than `goal` bytes of them are left.
  void trim(std::size_t goal, Busy busy);
  std::size_t spare_limit() const;
  void forget_finished_borrowings();

  DeviceState& home_;
  driver::Device& driver_;
  const std::string& id_;
  Hazards& hazards_;
  Hooks hooks_;

  /// All the rest is guarded by `global_lock`.
  Blocks in_use_;
  /// Blocks with no handle that a blocked kernel may touch. A host task could get there first.
  Blocks held_back_;
  std::atomic<bool> holds_back_{false};
  std::map<Size, Blocks> spares_; ///< Oldest first.
  std::atomic<std::size_t> spare_bytes_{0};
  std::uint64_t clock_ = 0;
  std::map<std::uintptr_t, Allocation*> blocks_by_address_;

  HazardLog borrowed_uses_;
  std::multimap<std::uintptr_t, Allocation*> borrowed_by_address_;
  std::size_t longest_borrowed_ = 0;
  Blocks returned_; ///< Borrowed memory with no handle, whose work may not be done.
};

} // namespace weft::detail
