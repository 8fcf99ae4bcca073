#pragma once

#include "runtime/memory/hazards.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/timeline/stream_state.hpp"
#include "support/growing_list.hpp"

namespace weft::detail {

/// A driver's device, with its memory and its streams. It is never destroyed.
class DeviceState {
public:
  DeviceState(driver::Device& driver, std::string id, std::size_t number);

  driver::Device& driver() const { return driver_; }
  const DeviceInfo& info() const { return driver_.info(); }
  const std::string& id() const { return id_; }
  /// Counts the process's devices from 0, as they are first named.
  std::size_t number() const { return number_; }
  Hazards& hazards() { return hazards_; }
  Pool& pool() { return pool_; }
  Heap& heap(Memory memory) { return heaps_[static_cast<std::size_t>(memory)]; }
  const GrowingList<StreamState>& streams() const { return streams_; }

  /// True for one call only.
  bool note_first_use() { return !is_used_.exchange(true); }

  /// Says that other code has a native queue of this device, or can wait for it by other means.
  /// From then on no work is held back from the driver, unless it is blocked.
  void expose();
  bool is_exposed() const { return is_exposed_.load(std::memory_order_relaxed); }
  /// Whether other code could be waiting for work with these accesses, unseen by Weft.
  bool is_exposed(std::span<const Access> accesses) const;
  /// Whether there are signs of such code by now.
  bool has_other_users() const;
  /// Whether such work may be kept from the driver for a while. If not, it may `expose`.
  bool may_hold_back(std::span<const Access> accesses);

  /// An idle stream, recycled if there is one. The caller gets its one handle.
  StreamState& acquire_stream(StreamOptions options);
  /// The stream over `native`. The caller gets a handle.
  StreamState& adopt_stream(void* native, Ordering ordering);

  /// Frees the room for prints that dropped streams hold, but for the first `kept` of those.
  /// It may wait for the device.
  void release_print_buffers(std::size_t kept);

  /// In the child of a `fork`, gives up the work that other threads were to submit.
  void recover_from_fork();
  /// Whether only the process that this one was forked from can use it.
  bool is_parents() const { return is_parents_; }

private:
  StreamState& add_stream(std::unique_ptr<driver::Queue> queue, StreamState::Kind kind);

  driver::Device& driver_;
  std::string id_;
  std::size_t number_;
  Hazards hazards_;
  Pool pool_;
  std::array<Heap, 3> heaps_{{{pool_, hazards_, Memory::device},
                              {pool_, hazards_, Memory::pinned},
                              {pool_, hazards_, Memory::shared}}};
  GrowingList<StreamState> streams_;
  std::mutex adoption_;
  std::atomic<bool> is_used_{false};
  std::atomic<bool> is_exposed_{false};
  bool is_parents_ = false;
};

/// The devices that the program has named so far.
const GrowingList<DeviceState>& known_devices();

/// The one state of `device`, which is called `id` if it is new.
DeviceState& state_of(driver::Device& device, std::string_view id);

/// The most that a `Pool` can do to get memory back. The streams set it as the library is loaded.
inline constinit void (*reclaim_memory)() = nullptr;

/// The first of `devices()`, found without opening the back ends that come after it.
Device best_device();

} // namespace weft::detail
