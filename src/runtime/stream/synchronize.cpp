/// Waits for whole devices.
#include "runtime/device/device_state.hpp"
#include "runtime/stream/draining.hpp"
#include "runtime/stream/waiting.hpp"

#include <weft/allocate.hpp>

namespace weft {
namespace {

/// For a device that has just been waited for, since to free its memory can wait too.
void trim(detail::DeviceState& device) {
  constexpr std::size_t streams_kept_ready = 8;
  device.pool().trim_to_limit();
  device.release_print_buffers(streams_kept_ready);
}

} // namespace

void Device::synchronize() const {
  detail::synchronize(*state_);
  trim(*state_);
}

void Device::release_memory() const {
  detail::check_may_wait();
  for (detail::StreamState& stream : state_->streams())
    stream.wait_until_submitted(stream.last_held);
  detail::await_releases();
  state_->pool().release_spares();
  state_->release_print_buffers(0);
}

void detail::await_all_work() {
  check_may_wait();
  const HostSpan span(HostSpan::Wait{"device"});
  for (DeviceState& device : known_devices())
    if (!device.is_parents())
      for (StreamState& stream : device.streams()) finish(stream);
}

void synchronize() {
  detail::check_may_wait();
  const detail::HostSpan span(detail::HostSpan::Wait{"device"});
  // All work ends, and all prints come out, before anything is raised.
  std::vector<detail::Point> failed;
  std::exception_ptr lost;
  for (detail::DeviceState& device : detail::known_devices()) {
    if (device.is_parents()) continue;
    try {
      for (detail::StreamState& stream : device.streams())
        if (const detail::Point end = detail::finish(stream); detail::Outcomes::has_failure(end))
          failed.push_back(end);
      trim(device);
    } catch (const Error&) {
      if (!lost) lost = std::current_exception();
    }
  }
  for (const detail::Point end : failed)
    if (const std::exception_ptr error = detail::Outcomes::take_failure(end))
      std::rethrow_exception(error);
  if (lost) std::rethrow_exception(lost);
}

} // namespace weft
