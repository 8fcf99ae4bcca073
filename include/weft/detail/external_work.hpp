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
  explicit ExternalWork(std::shared_ptr<const Alarm> watched) : alarm(std::move(watched)) {}
  virtual ~ExternalWork() = default;

  /// Comes before each submission, of a graph too, and may wait. `upstream` is the failure of work
  /// whose results it would use. The device is waited for only if some such work can fail.
  virtual void prepare(const std::exception_ptr& upstream) = 0;
  /// Queues it on the driver's `stream`, which may be recording a graph.
  virtual void queue(void* stream) = 0;
  /// Whether its caller is a thread that is there to wait, and may do both of those itself.
  virtual bool may_hold_caller() const { return false; }

  /// Once that has rung, the waits that reach this work raise its error.
  const std::shared_ptr<const Alarm> alarm;
};

void queue_external(const Stream& stream, const Reads& read, const Writes& written,
                    std::shared_ptr<ExternalWork> work);

/// Whether the calling thread is in `weft::capture`.
bool is_capturing();

/// Calls `work` with the vendor's context for `device` current. No stream waits for it.
void with_context(Device device, const std::function<void()>& work);

} // namespace weft::detail
