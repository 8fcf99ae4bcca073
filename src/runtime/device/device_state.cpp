#include "runtime/device/device_state.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/jit/settings.hpp"

namespace weft::detail {
namespace {

using Kind = StreamState::Kind;

constinit GrowingList<DeviceState> all_devices;

/// Beyond this many dropped streams that are still busy, a new stream waits for one of them.
constexpr int most_busy_streams = 256;
/// Likewise for those whose work is held back, which each have a thread.
constexpr int most_held_streams = 32;

struct Dropped {
  int busy = 0;
  int held = 0;
};

/// A new owner must not queue behind the old one's work, nor get its errors.
bool is_reusable(StreamState& stream, Dropped& dropped) {
  const Ticket last = stream.issued();
  if (!stream.is_submitted(last)) {
    if (last > stream.last_sure() || ++dropped.held <= most_held_streams) return false;
    stream.wait_until_submitted(last);
  }
  if (!stream.idle()) {
    if (++dropped.busy <= most_busy_streams) return false;
    stream.queue().finish();
  }
  return !Outcomes::has_failure({&stream, last});
}

driver::Device* pinning_device() {
  driver::Device& best = best_device().state().driver();
  return best.info().kind == DeviceKind::gpu && best.pins_in_place() ? &best : nullptr;
}

} // namespace

DeviceState::DeviceState(driver::Device& driver, std::string id, std::size_t number)
    : driver_(driver), id_(std::move(id)), number_(number), hazards_(*this),
      pool_(*this, driver_, id_, hazards_, {[] { reclaim_memory(); }, pinning_device}) {}

StreamState& DeviceState::acquire_stream(StreamOptions options) {
  const bool urgent = options.priority == Priority::high;
  const Kind kind = urgent ? Kind::urgent : Kind::normal;
  const auto find = [&]() -> StreamState& {
    Dropped dropped;
    for (StreamState& stream : streams_) {
      std::size_t none = 0;
      if (stream.kind() != kind || stream.handles != 0 ||
          !stream.handles.compare_exchange_strong(none, 1))
        continue;
      if (is_reusable(stream, dropped)) return stream;
      --stream.handles;
    }
    return add_stream(urgent ? driver_.make_urgent_queue() : driver_.make_queue(), kind);
  };
  StreamState& stream = find();
  stream.set_ordering(options.ordering);
  return stream;
}

StreamState& DeviceState::adopt_stream(void* native, Ordering ordering) {
  const std::lock_guard adopting(adoption_);
  const auto take = [&](StreamState& stream) -> StreamState& {
    if (stream.has_let_go()) stream.take_over(native);
    if (++stream.handles == 1) stream.set_ordering(ordering);
    return stream;
  };
  // A stream that Weft knows keeps its state, so that a wait finds its failures.
  for (StreamState& stream : streams_) {
    if (stream.queue().native_handle() != native) continue;
    const std::lock_guard lock(stream.submission);
    if (!stream.is_bound_to_thread() || stream.was_adopted_by_this_thread()) return take(stream);
  }
  for (Dropped dropped; StreamState& stream : streams_) {
    if (stream.kind() != Kind::adopted) continue;
    const std::lock_guard lock(stream.submission);
    if (stream.has_let_go() && is_reusable(stream, dropped)) return take(stream);
  }
  StreamState& stream = add_stream(driver_.adopt_queue(native), Kind::adopted);
  stream.set_ordering(ordering);
  return stream;
}

void DeviceState::expose() {
  if (is_exposed()) return;
  is_exposed_ = driver_.has_native_queues();
  for (StreamState& stream : streams_) stream.wait_for_unblocked();
}

bool DeviceState::has_other_users() const { return !is_exclusive() && driver_.has_other_users(); }

bool DeviceState::may_hold_back(std::span<const Access> accesses) {
  if (is_parents_ || is_exposed(accesses)) return false;
  if (has_other_users()) expose();
  return !is_exposed();
}

bool DeviceState::is_exposed(std::span<const Access> accesses) const {
  const auto is_visible = [](const Access& access) {
    return access.allocation->borrowed || access.allocation->memory != Memory::device;
  };
  return is_exposed_ || (std::ranges::any_of(accesses, is_visible) && driver_.has_native_queues());
}

void DeviceState::release_print_buffers(std::size_t kept) {
  std::size_t dropped = 0;
  for (StreamState& stream : streams_) {
    if (stream.handles != 0 || ++dropped <= kept) continue;
    std::vector<std::unique_ptr<ReportBuffer>> idle; // It goes after the lock.
    const GlobalLock lock(global_lock);
    idle = stream.outcomes.take_idle_print_buffers();
  }
}

void DeviceState::recover_from_fork() {
  is_parents_ = info().kind != DeviceKind::cpu;
  for (StreamState& stream : streams_) stream.recover_from_fork();
}

StreamState& DeviceState::add_stream(std::unique_ptr<driver::Queue> queue, Kind kind) {
  return streams_.add(*this, driver_, std::move(queue), kind);
}

const GrowingList<DeviceState>& known_devices() { return all_devices; }

DeviceState& state_of(driver::Device& device, std::string_view id) {
  const GlobalLock lock(global_lock);
  std::size_t count = 0;
  for (DeviceState& known : all_devices) {
    if (&known.driver() == &device) return known;
    ++count;
  }
  return all_devices.add(device, std::string(id), count);
}

} // namespace weft::detail
