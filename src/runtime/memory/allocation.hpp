#pragma once

#include "drivers/driver.hpp"
#include "runtime/memory/hazard_log.hpp"

#include <list>
#include <optional>

namespace weft::detail {

class Pool;

/// The memory behind arrays. A pooled one serves many arrays in turn, and keeps its log.
class Allocation {
public:
  Allocation(DeviceState& home, Pool* lender, std::unique_ptr<driver::Buffer> memory)
      : device(home), pool(lender), buffer(std::move(memory)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() { destroyed.fetch_add(1, std::memory_order_relaxed); }

  /// While this count stays the same, no allocation has taken another's address.
  static inline constinit std::atomic<std::uint64_t> destroyed{0};

  driver::Place place_of(std::uintptr_t address) const {
    return {buffer.get(), address - buffer->address()};
  }

  // What every launch touches comes first.
  std::atomic<std::size_t> references{1};
  DeviceState& device;
  Memory memory = Memory::device;
  bool borrowed = false;
  /// A graph alone has it, and may leave its stores out. The pool no longer finds it.
  std::atomic<bool> is_temporary{false};
  /// Borrowed memory may overlap, so it shares its device's log.
  HazardLog* uses = &own_uses;
  HazardLog own_uses; ///< Guarded by `global_lock`.

  Pool* pool;                             ///< Where it goes after its last reference.
  std::unique_ptr<driver::Buffer> buffer; ///< Null if nothing was borrowed.
  AddressRange range;                     ///< The part that arrays may use.
  std::size_t capacity = 0;

  /// These are guarded by `global_lock` too.
  std::string name;
  std::list<Allocation>::iterator position; ///< In one of its pool's lists.
  std::uint64_t idle_since = 0;
  std::uint64_t untraced_before = 0; ///< `Hazards::untraced_launches` when it got its array.
  struct {
    AddressRange range;
    std::uint64_t host_faults = 0;       ///< The launching thread's count by then.
  } prefetched;                          ///< What has been sent to the device, of shared memory.
  std::optional<Dependencies> last_work; ///< On borrowed memory, after its last handle.
};

/// Another reference to `allocation`, which may be null.
inline Owner share(Allocation* allocation) {
  if (allocation != nullptr) retain(allocation);
  return Owner(allocation);
}

/// For messages: `the array "pressure"`, or `the array`.
std::string describe(const Allocation* allocation);

} // namespace weft::detail
