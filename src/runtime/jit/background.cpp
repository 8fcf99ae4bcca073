#include "runtime/jit/background.hpp"

#include "platform/affinity.hpp"
#include "platform/machine.hpp"
#include "platform/process_limits.hpp"
#include "platform/thread.hpp"
#include "support/own_allocations.hpp"

#include <weft/error.hpp>

#include <array>
#include <atomic>
#include <deque>

namespace weft::detail {
namespace {

/// A thread that stays in the system for longer may be waiting for the loader's lock, which the
/// caller holds if it is in a library's constructor.
constexpr std::chrono::seconds system_patience{5};

/// Guarded by `jit_mutex`.
struct Background {
  struct Lane {
    std::deque<std::function<void()>> jobs;
    unsigned workers = 0;
  };

  Lane& lane(Urgency urgency) { return lanes.at(static_cast<std::size_t>(urgency)); }
  int& busy(Busy::In place) { return busy_threads.at(static_cast<std::size_t>(place)); }

  Condition changed;
  std::array<Lane, 2> lanes;
  std::array<int, 2> busy_threads{};
  int forks_waiting = 0;
};

constinit std::atomic<unsigned> generation{1};
constinit std::atomic<bool> exiting{false};
constinit thread_local int busy_depth = 0;

Background& background() {
  static auto& only = *new Background;
  return only;
}

/// Made before there is a second thread, so that no `fork` finds it half made.
[[gnu::constructor]] void make_background() {
  const OwnAllocations own;
  background();
}

void work_through(Urgency urgency) {
  if (urgency == Urgency::optional) lower_thread_priority();
  Background::Lane& lane = background().lane(urgency);
  std::unique_lock lock(jit_mutex);
  while (!lane.jobs.empty() && !(exiting && urgency == Urgency::optional)) {
    const std::function<void()> job = std::move(lane.jobs.front());
    lane.jobs.pop_front();
    lock.unlock();
    job();
    lock.lock();
  }
  --lane.workers;
}

void await_system(std::unique_lock<std::mutex>& lock) {
  background().changed.wait_for(lock, system_patience,
                                [] { return background().busy(Busy::In::system) == 0; });
}

} // namespace

Condition& jit_changed() { return background().changed; }

unsigned compiler_cores() {
  constexpr unsigned most = 16; // Each takes some tens of megabytes.
  static constinit std::atomic<unsigned> known{0};
  if (known.load(std::memory_order_relaxed) == 0)
    known = std::min(usable_processors(process_processors()), most);
  return known.load(std::memory_order_relaxed);
}

double cost_of_compiling(double seconds) {
  constexpr unsigned most_cores_counted = 8;
  return seconds / std::min(compiler_cores(), most_cores_counted);
}

bool run_in_background(Urgency urgency, std::function<void()> job) {
  if (exiting) return false;
  const unsigned most_workers =
      urgency == Urgency::needed ? compiler_cores() : (compiler_cores() + 3) / 4;
  const Processors processors = process_processors();
  Background::Lane& lane = background().lane(urgency);
  const std::lock_guard lock(jit_mutex);
  lane.jobs.push_back(std::move(job));
  if (lane.workers < most_workers &&
      start_thread("weft-compile", processors, [urgency] { work_through(urgency); }) == 0)
    ++lane.workers;
  if (lane.workers == 0) lane.jobs.pop_back();
  return lane.workers != 0;
}

unsigned background_generation() { return generation.load(std::memory_order_relaxed); }

Busy::Busy(In place) : place_(place) {
  std::unique_lock lock(jit_mutex);
  if (busy_depth++ == 0)
    background().changed.wait(lock, [] { return background().forks_waiting == 0; });
  ++background().busy(place);
}

Busy::~Busy() {
  const std::lock_guard lock(jit_mutex);
  --busy_depth;
  --background().busy(place_);
  background().changed.notify_all();
}

bool is_exiting() { return exiting; }

void unless_exiting(const std::function<void()>& step) {
  const Busy busy(Busy::In::system);
  if (is_exiting()) throw Error("weft: the process is ending.");
  step();
}

void require_optional_room() {
  if (!has_address_space(std::size_t{1} << 30)) throw std::bad_alloc();
}

void stop_background() noexcept {
  exiting = true;
  // A signal's handler may have called `exit` in the middle of the caller's own work.
  if (busy_depth != 0) return;
  std::unique_lock lock(jit_mutex);
  await_system(lock);
}

void pause_background() {
  std::unique_lock lock(jit_mutex);
  ++background().forks_waiting;
  if (!Loading::is_here()) {
    await_system(lock);
    background().changed.wait(lock, [] { return background().busy(Busy::In::compiler) == 0; });
  }
  lock.release();
}

void resume_background() {
  --background().forks_waiting;
  background().changed.notify_all();
  jit_mutex.unlock();
}

void reset_background() {
  // Threads that no longer exist may have been counted, so the old one is left as it lies.
  std::construct_at(&background());
  ++generation;
  jit_mutex.unlock();
}

} // namespace weft::detail
