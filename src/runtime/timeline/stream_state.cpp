#include "runtime/timeline/stream_state.hpp"

#include "runtime/core/runtime_threads.hpp"
#include "runtime/jit/variant.hpp"

#include <thread>

namespace weft::detail {

StreamState::StreamState(DeviceState& device, driver::Device& driver,
                         std::unique_ptr<driver::Queue> queue, Kind kind)
    : device_(device), driver_(driver), queue_(std::move(queue)), kind_(kind) {}

void StreamState::drop_handle() noexcept {
  if (--handles != 0 || kind_ != Kind::adopted) return;
  const std::lock_guard lock(submission);
  let_go_if_unused();
}

void StreamState::let_go_if_unused() noexcept {
  if (kind_ != Kind::adopted || has_let_go_ || handles != 0 || !deferred.empty()) return;
  queue_->let_go();
  has_let_go_ = true;
}

void StreamState::take_over(void* native) {
  queue_->take_over(native);
  adopter_ = std::this_thread::get_id();
  has_let_go_ = false;
}

driver::Ticket StreamState::driver_ticket(Ticket ticket) const {
  if (ticket == 0) return 0;
  // A forgotten ticket, or a slot that is reused meanwhile, gives a later one, which covers it.
  const Ticket latest = submitted_.load(std::memory_order_acquire);
  if (ticket + remembered <= latest) ticket = latest - remembered + 1;
  return driver_tickets_[ticket % remembered].load(std::memory_order_acquire);
}

void StreamState::note_awaited(Ticket ticket) {
  // A thread that is about to hold it looks at this afterwards.
  for (Ticket known = last_awaited;
       known < ticket && !last_awaited.compare_exchange_weak(known, ticket);) {
  }
}

bool StreamState::try_to_release(Holder::Cause cause) {
  const std::unique_lock lock(submission, std::try_to_lock);
  if (lock && is_held(last_held)) holder->release(cause);
  return lock.owns_lock();
}

void StreamState::wait_until_submitted(Ticket ticket) {
  note_awaited(ticket);
  while (is_held(ticket))
    if (!try_to_release(Holder::Cause::demand)) std::this_thread::yield();
  if (is_submitted(ticket)) return;
  const HostSpan span(HostSpan::Wait{"stream"});
  // Threads that drain two streams may take turns, and to wake one takes longer than a turn.
  if (is_runtime_thread())
    for (const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
         std::chrono::steady_clock::now() < end; std::this_thread::yield())
      if (is_submitted(ticket)) return;
  std::unique_lock lock(sleep_mutex_);
  ++sleepers_;
  constexpr std::chrono::milliseconds patience{20};
  while (!wake_.wait_for(lock, patience, [&] { return is_submitted(ticket); })) {
    lock.unlock();
    Variant::install_overdue();
    lock.lock();
  }
  --sleepers_;
}

bool StreamState::poll(Ticket ticket) {
  if (is_held(ticket)) {
    note_awaited(ticket);
    try_to_release(Holder::Cause::demand);
  }
  if (!is_submitted(ticket)) Variant::install_overdue();
  return done(ticket);
}

void StreamState::wait_until_done(Ticket ticket) {
  wait_until_submitted(ticket);
  queue_->wait(driver_ticket(ticket));
}

bool StreamState::wait_while_moving(Ticket ticket, std::chrono::milliseconds patience) {
  // It polls, since waking for every ticket would slow the thread that it waits for.
  constexpr std::chrono::microseconds pause{200};
  const HostSpan span(HostSpan::Wait{"queue"});
  Ticket seen = submitted_;
  for (auto quiet = 0 * pause; seen < ticket && quiet < patience; quiet += pause) {
    std::this_thread::sleep_for(pause);
    const Ticket now = submitted_;
    if (now != seen) quiet = {};
    seen = now;
  }
  return seen >= ticket;
}

void StreamState::publish(Ticket ticket) {
  for (Ticket next = submitted_.load(std::memory_order_relaxed) + 1; next <= ticket; ++next)
    driver_tickets_[next % remembered].store(queue_->submitted(), std::memory_order_release);
  submitted_.store(ticket);
  if (sleepers_.load() == 0) return;
  const std::lock_guard lock(sleep_mutex_);
  wake_.notify_all();
}

void StreamState::recover_from_fork() {
  // Threads that no longer exist may have been changing these, so they are left as they lie.
  std::construct_at(&submission);
  std::construct_at(&deferred);
  std::construct_at(&holder);
  std::construct_at(&sleep_mutex_);
  sleepers_ = 0;
  releasing = 0;
  // A GPU's report buffers are not mapped in the child.
  if (driver_.info().kind != DeviceKind::cpu) std::construct_at(&outcomes);

  const Ticket first_lost = submitted_ + 1;
  if (first_lost > issued_) return;
  outcomes.add_failure(
      first_lost, std::make_exception_ptr(UsageError(
                      "weft: this process was forked while a stream's work was waiting for another "
                      "thread, so that work did not run here. Synchronize before fork().")));
  publish(issued_);
}

} // namespace weft::detail
