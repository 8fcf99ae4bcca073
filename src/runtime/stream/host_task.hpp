/// Host tasks: host functions that run in a stream's order, and may queue work and wait for it.
#pragma once

#include "runtime/stream/thread_state.hpp"
#include "runtime/timeline/stream_state.hpp"

namespace weft::detail {

/// Marks the calling thread as running the task at `point`.
///
/// The task's stream is held up behind it, so what the task queues there goes to a stand-in. All
/// that it queues is part of the task, and takes its place in the program's order.
class HostTask {
public:
  HostTask(Point point, Order order, const StreamState* alias)
      : point_(point), order_(order), alias_(alias),
        outer_(std::exchange(this_thread().host_task, this)) {}
  HostTask(const HostTask&) = delete;
  HostTask& operator=(const HostTask&) = delete;
  ~HostTask() { this_thread().host_task = outer_; }

  Order order() const { return order_; }
  StreamState& redirect(StreamState& named);
  /// Throws `UsageError` if `awaited` cannot be reached until the task has returned.
  void check_wait(Point awaited) const;

  void note_queued(Point point) { merge(queued_, {point.stream, point.ticket}); }
  /// Waits for what the task queued, and has a wait for the task find those failures.
  void finish();

private:
  Point point_;
  Order order_;
  const StreamState* alias_;
  HostTask* outer_;
  std::optional<Stream> stand_in_;
  Dependencies queued_;
};

/// The stream that `thread` means by `named`.
inline StreamState& resolve(const ThreadState& thread, StreamState& named) {
  return thread.host_task == nullptr ? named : thread.host_task->redirect(named);
}

inline Order horizon_of(const ThreadState& thread) {
  return thread.host_task == nullptr ? no_horizon : thread.host_task->order();
}

/// Queues `work` as a host task. Within a task it runs at once, when its turn has come.
void issue_host_task(StreamState& stream, std::span<const Access> accesses,
                     std::function<void()> work, StreamState* alias = nullptr);

/// Has the driver call `work` in the stream's order, and passes on what it throws.
void issue_native(StreamState& stream, std::span<const Access> accesses,
                  std::function<void(void*)> work);

/// Keeps `error` for the next wait on `stream`, or on what `accesses` write.
void issue_failure(StreamState& stream, std::span<const Access> accesses, std::exception_ptr error);

} // namespace weft::detail
