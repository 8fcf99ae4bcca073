#include "drivers/cpu/pool.hpp"

#include "platform/process_limits.hpp"
#include "platform/thread.hpp"

#include <weft/error.hpp>

#include <pthread.h>

#include <limits>
#include <system_error>
#include <utility>

namespace weft::detail::driver::cpu {

namespace {

/// Guards the list of pools, and is held across a fork.
std::mutex pools_mutex;
Pool* newest_pool = nullptr;

} // namespace

Pool::Pool(PoolSettings settings) : settings_(std::move(settings)), standby_(roster_, settings_) {}

Pool& Pool::make(PoolSettings settings) {
  [[maybe_unused]] static const int registered =
      pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  auto* pool = new Pool(std::move(settings));
  const std::scoped_lock lock(pools_mutex);
  pool->older_ = std::exchange(newest_pool, pool);
  return *pool;
}

Station& Pool::acquire(bool urgent) {
  Station& station = roster_.acquire(lanes(), workers_);
  station.urgent = urgent;
  if (urgent) has_urgent_ = true;
  return station;
}

void Pool::release(Station& station) {
  wait(station, station.submitted());
  roster_.release(station);
}

Sequence Pool::submit(Station& station, const Job& job, const Payload& payload, Dependency after) {
  if (const Sequence last = station.submitted(); last - station.completed() == Ring::capacity) {
    // A run of tiny jobs that has fallen behind catches up, so that the rest need no queueing.
    // Otherwise the caller works and queues in long spells, and is covered for while it queues.
    wait(station, is_tiny(job) ? last : last - Ring::capacity / 4);
  }
  if (after.ring == nullptr && is_tiny(job) && station.idle() && has_stack_for_kernels()) {
    const DefaultFloatingPoint environment;
    return station.run_now(job, payload);
  }
  if (!started_.load(std::memory_order_acquire)) start_threads();
  const Sequence sequence = station.push(job, payload, after);
  roster_.activate(station);
  // Behind another job, whoever completes that one rings.
  if (workers_.has_sleepers() && station.completed() + 1 == sequence) workers_.ring();
  return sequence;
}

void Pool::start_threads() {
  const std::scoped_lock lock(roster_.mutex());
  if (started_) return;
  if (const int error =
          start_thread("weft-standby", settings_.processors, [this] { standby_.watch(); })) {
    throw Error("weft: cannot start a thread for the cpu device: " +
                std::generic_category().message(error) + ". " + limit_advice(error));
  }
  // If a worker cannot start, the others steal its partitions.
  for (unsigned lane = 1; lane < lanes(); ++lane)
    if (start_thread("weft-worker", settings_.processors, [this, lane] { work(lane); }) != 0) break;
  started_ = true;
}

void Pool::work(unsigned lane) {
  Backoff backoff(settings_.crowded);
  for (;;) {
    bool busy = false;
    roster_.for_each_active([&](Station& station) {
      if (has_urgent_.load(std::memory_order_relaxed)) work_on_urgent(lane);
      if (!station.work(lane, std::numeric_limits<Sequence>::max(), roster_.several_active()))
        return;
      busy = true;
      // Only now, since to look at each poll would slow the thread that queues.
      if (lane == 1 && station.seat_is_free()) station.cover_first_lane(lane);
    });
    if (!busy && backoff.pause()) continue;
    if (!busy) {
      workers_.sleep_unless([&] {
        bool wanted = false;
        roster_.for_each_active([&](const Station& station) { wanted |= station.unclaimed() > 0; });
        return wanted;
      });
    }
    backoff.reset();
  }
}

void Pool::work_on_urgent(unsigned lane) {
  const std::atomic<bool> never{false};
  roster_.for_each_active([&](Station& station) {
    while (station.urgent.load(std::memory_order_relaxed) && station.unclaimed() > 0)
      station.work(lane, std::numeric_limits<Sequence>::max(), never);
  });
}

void Pool::attend(Station& station, Sequence sequence) {
  if (!has_stack_for_kernels()) {
    wait_without_working(station, sequence);
    return;
  }
  const DefaultFloatingPoint environment;
  const std::atomic<bool> never{false};
  station.note_visit();
  bool seated = false;
  Backoff backoff(settings_.crowded);
  for (Sequence seen = station.completed(); seen < sequence; seen = station.completed()) {
    seated = seated || station.take_seat();
    if (seated && station.work(0, sequence, never)) {
      backoff.reset();
    } else if (const Dependency blocker = station.blocker(sequence); blocker.ring != nullptr) {
      wait(static_cast<Station&>(*blocker.ring), blocker.sequence);
    } else if (!backoff.pause()) {
      station.progress().sleep_unless([&] {
        return station.completed() != seen ||
               (seated ? station.unclaimed() > 0 : station.seat_is_free());
      });
    }
  }
  if (seated) station.leave_seat();
}

void Pool::wait_without_working(Station& station, Sequence sequence) {
  standby_.cover(station);
  while (station.completed() < sequence)
    station.progress().sleep_unless([&] { return station.completed() >= sequence; });
}

void Pool::before_fork() {
  pools_mutex.lock();
  for (Pool* pool = newest_pool; pool != nullptr; pool = pool->older_) {
    pool->roster_.for_each_active(
        [&](Station& station) { pool->wait(station, station.submitted()); });
    pool->roster_.mutex().lock();
  }
}

void Pool::after_fork_in_parent() {
  for (Pool* pool = newest_pool; pool != nullptr; pool = pool->older_)
    pool->roster_.mutex().unlock();
  pools_mutex.unlock();
}

void Pool::after_fork_in_child() {
  for (Pool* pool = newest_pool; pool != nullptr; pool = pool->older_) {
    pool->roster_.abandon_all();
    pool->standby_.forget_threads();
    pool->started_ = false;
  }
  after_fork_in_parent();
}

} // namespace weft::detail::driver::cpu
