#include "runtime/fusion/deadline.hpp"

#include "runtime/core/runtime_threads.hpp"
#include "runtime/device/device_state.hpp"

#include <map>

namespace weft::detail {
namespace {

/// Each look takes a core from the program for a moment, so they thin out while all is well.
constexpr std::chrono::microseconds shortest_interval{100};
constexpr std::chrono::microseconds longest_interval{1000};
constexpr int quiet_looks_allowed = 50;

constinit std::atomic<bool> is_watching{false};

class Watch {
public:
  void run() {
    for (int quiet_looks = 0;;) {
      std::this_thread::sleep_for(interval_);
      interval_ = std::min(2 * interval_, longest_interval);
      quiet_looks = look() ? 0 : quiet_looks + 1;
      if (quiet_looks < quiet_looks_allowed) continue;
      is_watching = false;
      if (!look() || is_watching.exchange(true)) return;
      quiet_looks = 0;
    }
  }

private:
  struct Sighting {
    Ticket last_held = 0;
    bool was_holding = false;
  };

  /// Returns whether any stream has held work since the last look.
  bool look() {
    bool is_active = false;
    for (const DeviceState& device : known_devices())
      for (StreamState& stream : device.streams()) {
        const Ticket last_held = stream.last_held;
        if (last_held == 0) continue;
        Sighting& last = sightings_[&stream];
        if (last.was_holding && stream.is_held(last.last_held)) {
          stream.try_to_release(Holder::Cause::deadline);
          interval_ = shortest_interval;
        }
        is_active = is_active || last.was_holding || last_held != last.last_held;
        last = {last_held, stream.is_held(last_held)};
      }
    return is_active;
  }

  std::chrono::microseconds interval_ = shortest_interval;
  std::map<const StreamState*, Sighting> sightings_;
};

} // namespace

bool keep_deadlines() {
  if (is_watching || is_watching.exchange(true) || start_on_runtime_thread([] { Watch().run(); }))
    return true;
  is_watching = false;
  return false;
}

void forget_deadline_thread() { is_watching = false; }

} // namespace weft::detail
