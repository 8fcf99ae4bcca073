#pragma once

#include "platform/condition.hpp"
#include "runtime/core/command.hpp"
#include "runtime/core/observer.hpp"
#include "runtime/timeline/outcomes.hpp"

#include <weft/stream.hpp>

#include <chrono>
#include <list>
#include <mutex>
#include <thread>

namespace weft::detail {

/// Work that has a ticket, but cannot go to the driver yet.
///
/// It is *blocked* if it waits for a host task or for another back end. Otherwise it is only *held
/// back*, for its code or by `Refinement::pace`. Such work is sure to be submitted, so ordering
/// treats it as if it had been.
struct DeferredWork {
  Ticket ticket = 0;
  Order order = 0;
  Command command;
  Dependencies dependencies;
  std::vector<std::byte> storage;
  /// Keeps blocked work's memory out of the pool, where a host task could take it and get there
  /// first.
  std::vector<Owner> owners;
  std::unique_ptr<WorkNote> note;
  bool is_blocked = true;
};

/// Keeps a stream's latest work from the driver for a moment, to join it with what comes next.
class Holder : public driver::Resource {
public:
  enum class Cause : std::uint8_t { demand, deadline };
  /// Submits it all. The caller has the right to submit.
  virtual void release(Cause cause) = 0;
};

/// A runtime queue in front of a driver's. Work is *issued* when it gets a ticket, *submitted* when
/// the driver has it, and then *done*.
///
/// It is recycled and never destroyed, so a `Point` is valid for ever.
class StreamState {
public:
  enum class Kind { normal, urgent, adopted };

  StreamState(DeviceState& device, driver::Device& driver, std::unique_ptr<driver::Queue> queue,
              Kind kind);

  DeviceState& device() const { return device_; }
  driver::Device& driver() const { return driver_; }
  driver::Queue& queue() const { return *queue_; }
  Kind kind() const { return kind_; }
  Priority priority() const { return kind_ == Kind::urgent ? Priority::high : Priority::normal; }
  Ordering ordering() const { return ordering_.load(std::memory_order_relaxed); }
  /// For whoever has its only handle.
  void set_ordering(Ordering ordering) { ordering_ = ordering; }

  void drop_handle() noexcept;

  // For adopted streams. All but the first need `submission`.
  /// Whether only the thread that adopted it can submit.
  bool is_bound_to_thread() const { return kind_ == Kind::adopted && queue_->is_bound_to_thread(); }
  bool was_adopted_by_this_thread() const { return adopter_ == std::this_thread::get_id(); }
  bool has_let_go() const { return has_let_go_; }
  /// Stops using the caller's stream, if there is no handle and nothing left to submit.
  void let_go_if_unused() noexcept;
  void take_over(void* native);

  Ticket issued() const { return issued_.load(std::memory_order_acquire); }
  Ticket submitted() const { return submitted_.load(); }
  bool is_submitted(Ticket ticket) const { return ticket <= submitted_.load(); }
  /// The driver's ticket that covers a submitted one.
  driver::Ticket driver_ticket(Ticket ticket) const;
  /// Costs a few loads, and may lag behind `done`.
  bool known_done(Ticket ticket) const {
    return is_submitted(ticket) && driver_ticket(ticket) <= queue_->completed();
  }
  bool done(Ticket ticket) const {
    return is_submitted(ticket) && queue_->done(driver_ticket(ticket));
  }
  /// `done`, for a program that may ask again and again in place of waiting.
  bool poll(Ticket ticket);
  /// Whether all is done, work that bypassed Weft included.
  bool idle() const { return is_submitted(issued()) && queue_->idle(); }
  /// These raise no kernel's error and print nothing.
  void wait_until_submitted(Ticket ticket);
  void wait_until_done(Ticket ticket);
  /// Waits until the driver has all the deferred work that is not blocked.
  void wait_for_unblocked() { wait_until_submitted(last_sure()); }
  /// The last work that is sure to be submitted, if it is deferred or held.
  Ticket last_sure() const { return std::max(last_unblocked.load(), last_held.load()); }
  /// Whether `holder` has it, and submits it on demand.
  bool is_held(Ticket ticket) const { return ticket <= last_held && !is_submitted(ticket); }
  void note_awaited(Ticket ticket);
  /// Has `holder` submit, but gives false if another thread is issuing work.
  bool try_to_release(Holder::Cause cause);
  /// Waits for deferred work, but gives up once none has been submitted for `patience`: a host task
  /// may be waiting for the caller. True if `ticket` is submitted.
  bool wait_while_moving(Ticket ticket, std::chrono::milliseconds patience);

  /// The caller holds `submission` and `global_lock`.
  Ticket next_ticket() {
    const Ticket ticket = issued_.load(std::memory_order_relaxed) + 1;
    issued_.store(ticket, std::memory_order_release);
    return ticket;
  }
  /// Says that the work up to `ticket` has reached the driver, or never will.
  void publish(Ticket ticket);

  /// In the child of a `fork`, gives up the work that other threads were to submit.
  void recover_from_fork();

  std::atomic<std::size_t> handles{1};

  /// Guards `deferred`. While that is empty, its holder is the one who may submit. While it is not,
  /// a runtime thread is.
  std::mutex submission;
  std::list<DeferredWork> deferred;
  /// The threads that have submitted deferred work, and not yet given its memory back.
  std::atomic<int> releasing{0};

  /// The last deferred work that is not blocked. Nor is any before it. It changes under
  /// `global_lock`.
  std::atomic<Ticket> last_unblocked{0};

  /// For whoever may submit. It is made with the stream's first work.
  std::unique_ptr<Holder> holder;
  /// The last work that was held while none was deferred.
  std::atomic<Ticket> last_held{0};
  /// The last work that the host or another stream has waited for. None up to it is held.
  std::atomic<Ticket> last_awaited{0};
  /// The last work that another stream has been ordered after.
  std::atomic<Ticket> last_depended_on{0};

  /// Guarded by `global_lock`.
  Dependencies already_after;
  Outcomes outcomes;

private:
  /// More than a driver's queue holds, so that older tickets have nearly always finished.
  static constexpr Ticket remembered = 4096;

  DeviceState& device_;
  driver::Device& driver_;
  std::unique_ptr<driver::Queue> queue_;
  Kind kind_;
  std::atomic<Ordering> ordering_{Ordering::automatic};
  std::thread::id adopter_ = std::this_thread::get_id();
  bool has_let_go_ = false;
  std::atomic<Ticket> issued_{0};
  std::atomic<Ticket> submitted_{0};
  std::atomic<int> sleepers_{0};
  std::mutex sleep_mutex_;
  Condition wake_;
  std::array<std::atomic<driver::Ticket>, remembered> driver_tickets_{};
};

} // namespace weft::detail
