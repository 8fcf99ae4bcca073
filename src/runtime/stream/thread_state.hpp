#pragma once

#include "runtime/closure/closure_reader.hpp"
#include "runtime/closure/host_copies.hpp"
#include "runtime/closure/recent_launches.hpp"
#include "runtime/core/point.hpp"

#include <weft/stream.hpp>

#include <memory>

namespace weft::detail {

class GraphRecorder;
class HostTask;

/// What each thread keeps. It outlasts the thread's `thread_local` objects, and on the main thread
/// the program's globals too, so that their destructors may use Weft.
class ThreadState {
public:
  const Stream& default_stream(DeviceState& device) { return stream_in(defaults_, device); }
  /// For copies that the host waits for at once, which must not queue behind other work.
  const Stream& transfer_stream(DeviceState& device) { return stream_in(transfers_, device); }

  /// Whether `stream` is one of those.
  bool owns(const StreamState& stream) const;

  /// The host task that this thread is running, if any.
  HostTask* host_task = nullptr;
  /// What takes this thread's work during a graph's capture.
  GraphRecorder* recorder = nullptr;
  /// Whether it is in a function given to `Stream::native`, and so holds that stream up.
  bool in_native = false;

  /// Whether a launch is to refuse a stray pointer, although no item need follow it.
  bool refuses_strays = false;

  /// Room that is kept between calls, so that a launch allocates nothing.
  Dependencies dependencies;
  HostCopies host_copies;
  ClosureReader closure;
  std::vector<std::byte> arguments;

  RecentLaunches recent_launches;

private:
  using Streams = std::vector<std::unique_ptr<Stream>>; ///< By `DeviceState::number`.
  static const Stream& stream_in(Streams& streams, DeviceState& device);

  Streams defaults_;
  Streams transfers_;
};

ThreadState& this_thread();

} // namespace weft::detail
