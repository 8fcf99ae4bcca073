#include "runtime/stream/process.hpp"

#include "platform/process_limits.hpp"
#include "runtime/core/global_lock.hpp"
#include "runtime/core/runtime_threads.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/deadline.hpp"
#include "runtime/jit/refinement.hpp"
#include "runtime/memory/heap.hpp"
#include "runtime/stream/waiting.hpp"
#include "support/concat.hpp"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <unistd.h>

namespace weft::detail {
namespace {

void tell_unraised(const std::exception_ptr& failure) {
  const auto tell = [](const char* what) {
    print_now(stderr, concat("weft: the program ended before a wait raised this:\n", what, "\n"));
  };
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    tell(error.what());
  } catch (...) {
    tell("an exception from a host function");
  }
}

/// Calls `use` with the end of each stream, once it is done.
template <class Use> void finish_each_stream(const Use& use) noexcept {
  for (const DeviceState& device : known_devices()) {
    try {
      for (StreamState& stream : device.streams()) use(finish(stream));
    } catch (const std::exception&) {
      continue; // A lost device has nothing more to run.
    }
  }
}

/// The CPU's driver takes locks before a fork, so its work is awaited apart, just before that.
template <bool OnCpu> void submit_held_work() {
  if (Loading::is_here()) return;
  for (const DeviceState& device : known_devices())
    if ((device.info().kind == DeviceKind::cpu) == OnCpu)
      for (StreamState& stream : device.streams()) stream.wait_for_unblocked();
}

void before_fork() {
  pause_background();
  global_lock.lock();
  Heap::lock_arenas();
}

void in_parent() {
  Heap::unlock_arenas();
  global_lock.unlock();
  resume_background();
}

void in_child() {
  Heap::unlock_arenas();
  forget_runtime_threads();
  forget_deadline_thread();
  for (DeviceState& device : known_devices()) device.recover_from_fork();
  global_lock.unlock();
  reset_background();
}

[[gnu::constructor]] void watch_for_fork() { pthread_atfork(before_fork, in_parent, in_child); }

} // namespace

void watch_over(DeviceState& device) {
  if (!device.note_first_use()) return;
  // Both kinds of handler run backwards, so these go before any that the driver has added.
  pthread_atfork(device.info().kind == DeviceKind::cpu ? submit_held_work<true>
                                                       : submit_held_work<false>,
                 nullptr, nullptr);
  static_cast<void>(std::atexit([] {
    finish_each_stream([](Point end) {
      while (const std::exception_ptr failure = Outcomes::take_failure(end)) tell_unraised(failure);
    });
    stop_background();
    Refinement::save_all();
    for (Observer* observer : Observers::active()) observer->on_exit();
  }));
}

void finish_work_before_globals_go() {
  if (gettid() != getpid()) return;
  // `exit` destroys the calling thread's objects first.
  static thread_local const struct Finisher {
    ~Finisher() {
      finish_each_stream([](Point /*end*/) {});
      stop_background(); // A vendor's compiler has globals too.
    }
  } finisher;
}

} // namespace weft::detail
