#pragma once

#include "drivers/cuda_like/context.hpp"

namespace weft::detail::driver::cuda_like {

using SharedEvent = std::shared_ptr<OpaqueEvent>;

enum class Timing : bool { off, on };

/// The context is current.
SharedEvent make_event(Context& context, Timing timing);

/// `event` has timing, and has been recorded.
std::shared_ptr<Stamp> stamp_of(Context& context, SharedEvent event);

/// The events of one device's timers. It reuses them, and reads them all on one clock.
class Stopwatch {
public:
  /// The context is current.
  SharedEvent record(Context& context, StreamHandle stream);
  std::unique_ptr<Timer> timer(Context& context, SharedEvent start, SharedEvent end);

private:
  class EventTimer;

  std::mutex mutex_;
  std::vector<SharedEvent> spares_;
  /// The vendor gives a difference in a `float`, so each is taken from the last event that was
  /// read.
  SharedEvent last_;
  double last_nanoseconds_ = 0;
};

} // namespace weft::detail::driver::cuda_like
