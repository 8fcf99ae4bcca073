#include "runtime/stream/draining.hpp"

#include "runtime/core/runtime_threads.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/window.hpp"
#include "runtime/jit/refinement.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/waiting.hpp"
#include "runtime/timeline/submit.hpp"

#include <thread>

namespace weft::detail {
namespace {

void run_host_task(Point point, Order order, command::Call& call) {
  const auto signals = with_programs_signals();
  HostTask task(point, order, call.alias);
  try {
    // Its captures go before any wait returns.
    std::exchange(call.work, nullptr)();
  } catch (...) {
    fail(point, std::current_exception());
  }
  task.finish();
}

void choose_code(PreparedLaunch& launch, const driver::Queue& queue) {
  launch.variant->await();
  if (const std::shared_ptr<Trial> earlier = launch.chooser->pace(queue)) earlier->wait();
  // To load code could wait for a thread that holds the loader's lock, and waits for this one.
  launch.chooser->choose_for(launch, true, false);
}

/// Returns whether the window has taken it, and so publishes it.
bool run(StreamState& stream, DeferredWork& work, bool has_follower) {
  const Point point{&stream, work.ticket};
  Window& window = Window::of(stream);
  try {
    auto* launch = std::get_if<PreparedLaunch>(&work.command);
    if (work.is_blocked || (launch != nullptr && launch->variant->code() == nullptr))
      window.release(Holder::Cause::demand);
    if (launch != nullptr && launch->chooser != nullptr) choose_code(*launch, stream.queue());
    if (!work.is_blocked &&
        window.take({work.ticket, work.command, work.note, work.dependencies, std::nullopt})) {
      if (!has_follower) window.release(Holder::Cause::demand);
      return true;
    }
    submit(point, work.dependencies, work.command, work.note.get());
    if (auto* call = std::get_if<command::Call>(&work.command)) {
      const HostSpan span(HostSpan::HostFunction{point, work.note.get()});
      run_host_task(point, work.order, *call);
    }
  } catch (...) {
    window.release(Holder::Cause::demand);
    fail(point, std::current_exception());
  }
  return false;
}

void drain(StreamState& stream) {
  const HostSpan span(HostSpan::Draining{});
  std::unique_lock lock(stream.submission);
  for (bool more = true; more;) {
    DeferredWork& work = stream.deferred.front();
    const bool has_follower = stream.deferred.size() > 1;
    lock.unlock();
    const bool is_taken = run(stream, work, has_follower);

    std::list<DeferredWork> finished;
    lock.lock();
    ++stream.releasing;
    if (!is_taken) stream.publish(work.ticket);
    finished.splice(finished.end(), stream.deferred, stream.deferred.begin());
    more = !stream.deferred.empty();
    stream.let_go_if_unused();
    lock.unlock();
    finished.clear(); // Giving memory back may call the driver.
    --stream.releasing;
    if (more) lock.lock();
  }
}

} // namespace

void start_draining(StreamState& stream) {
  if (stream.is_bound_to_thread() || !start_on_runtime_thread([&stream] { drain(stream); }))
    drain(stream);
}

void await_releases() {
  for (const DeviceState& device : known_devices())
    for (const StreamState& stream : device.streams())
      while (stream.releasing != 0) std::this_thread::yield();
}

namespace {

/// It gives up on work that stands still for some seconds.
void await_deferred_memory() {
  constexpr std::chrono::seconds patience{5};
  const HostSpan span(HostSpan::Wait{"memory"});
  for (const DeviceState& device : known_devices())
    for (StreamState& stream : device.streams()) {
      stream.wait_for_unblocked();
      stream.wait_while_moving(last_visible(stream), patience);
    }
  await_releases();
}

[[gnu::constructor]] void offer_to_reclaim() { reclaim_memory = await_deferred_memory; }

} // namespace

} // namespace weft::detail
