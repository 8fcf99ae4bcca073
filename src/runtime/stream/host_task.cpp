#include "runtime/stream/host_task.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/core/runtime_threads.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/stream/ordering.hpp"
#include "runtime/stream/waiting.hpp"

namespace weft::detail {

StreamState& HostTask::redirect(StreamState& named) {
  if (&named != point_.stream && (&named != alias_ || &named.device() != &point_.stream->device()))
    return named;
  if (!stand_in_) stand_in_.emplace(Device(named.device()));
  return stand_in_->state();
}

void HostTask::check_wait(Point awaited) const {
  if (awaited.stream == point_.stream && awaited.ticket >= point_.ticket)
    throw UsageError("weft: a host function waits for an event that comes after it on its own "
                     "stream, which would never end. Record the event before enqueue().");
}

void HostTask::finish() {
  if (stand_in_) note_queued(detail::finish(stand_in_->state()));
  for (const Dependency& queued : queued_) {
    // Work that joined a stream which is waiting for this task has to run after it.
    const Point end{queued.stream, std::min(queued.ticket, last_visible(*queued.stream))};
    end.stream->wait_until_done(end.ticket);
    if (!Outcomes::has_failure(end)) continue;
    // This is not the program's wait, so a failure upstream must stay there to be found.
    const bool is_private =
        (stand_in_ && end.stream == &stand_in_->state()) || this_thread().owns(*end.stream);
    const GlobalLock lock(global_lock);
    if (is_private)
      point_.stream->outcomes.take_over(point_.ticket, end);
    else
      point_.stream->outcomes.add_source(point_.ticket, end);
  }
}

void issue_host_task(StreamState& stream, std::span<const Access> accesses,
                     std::function<void()> work, StreamState* alias) {
  const ThreadState& thread = this_thread();
  if (thread.host_task == nullptr || thread.recorder != nullptr) {
    issue(stream, accesses, command::Call{std::move(work), alias});
    return;
  }
  finish(resolve(thread, stream));
  for (const Access& access : accesses) await_conflicts(access, Failures::leave);
  try {
    work();
  } catch (...) {
    issue_failure(stream, accesses, std::current_exception());
  }
}

void issue_native(StreamState& stream, std::span<const Access> accesses,
                  std::function<void(void*)> work) {
  if (this_thread().recorder != nullptr) {
    issue(stream, accesses, command::Native{std::move(work)});
    return;
  }
  stream.device().expose();
  // It may run on the thread that drains the stream, while this one waits.
  std::exception_ptr error;
  const auto guarded = [&](void* native) {
    const auto signals = with_programs_signals();
    this_thread().in_native = true;
    try {
      work(native);
    } catch (...) {
      error = std::current_exception();
    }
    this_thread().in_native = false;
  };
  const Point point = issue(stream, accesses, command::Native{guarded});
  point.stream->wait_until_submitted(point.ticket);
  if (error) std::rethrow_exception(error);
}

void issue_failure(StreamState& stream, std::span<const Access> accesses,
                   std::exception_ptr error) {
  issue(stream, accesses, command::Nothing{}, {.failure = std::move(error)});
}

} // namespace weft::detail
