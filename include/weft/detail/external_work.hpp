/// Work that another library queues on the driver's own stream, which is how libweft-mpi uses NCCL.
#pragma once

#include <weft/stream.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <memory>

namespace weft::detail {

/// Says that work may have been cut short on the device.
class Alarm {
public:
  /// It is called once, and before the work is stopped.
  void ring(std::exception_ptr error) {
    error_ = std::move(error);
    has_rung_.store(true, std::memory_order_release);
  }
  std::exception_ptr error() const {
    return has_rung_.load(std::memory_order_acquire) ? error_ : nullptr;
  }

private:
  std::exception_ptr error_;
  std::atomic<bool> has_rung_{false};
};

/// Unlike `Stream::native`'s work, it runs on a runtime thread, and a driver's graph can hold it.
/// What its functions throw goes to the waits that reach it. They must not queue work through Weft.
class ExternalWork {
public:
  struct Traits {
    std::shared_ptr<const Alarm> alarm;
    /// Once the alarm has rung, the waits that reach this work raise its error.
    bool answers_to_alarm = false;
    /// `prepare` is told of failures upstream, other than the alarm's. For that the device is
    /// waited for, if any work there can fail.
    bool checks_inputs = false;
    /// The caller may prepare and queue it, since that is quick or the caller is there to wait.
    bool may_hold_caller = false;
  };

  explicit ExternalWork(Traits chosen) : traits(std::move(chosen)) {}
  virtual ~ExternalWork() = default;

  /// Comes before each submission, of a graph too, and may wait.
  virtual void prepare(const std::exception_ptr& upstream) = 0;
  /// Queues it on the driver's `stream`, which may be recording a graph.
  virtual void queue(void* stream) = 0;

  const Traits traits;
};

/// It waits for all work that conflicts with it, even on a stream with manual ordering.
void queue_external(const Stream& stream, const Reads& read, const Writes& written,
                    std::shared_ptr<ExternalWork> work);

/// Whether the calling thread is in `weft::capture`.
bool is_capturing();

/// Calls `work` with a queue of the driver's that no stream knows of, and waits for that queue.
void with_private_queue(Device device, const Stream::NativeWork& work);

} // namespace weft::detail
