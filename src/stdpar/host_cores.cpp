/// Threads for what no device can run. The CPU device's own are for kernels, which never block.
#include <weft/device.hpp>
#include <weft/stdpar/runtime.hpp>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

namespace weft::detail::stdpar {
namespace {

thread_local bool is_in_part = false;

Index cores() {
  static const Index count = device("cpu").info().compute_units;
  return count;
}

class Sharing {
public:
  Sharing(Index parts, const std::function<void(Index)>& work) : parts_(parts), work_(work) {}

  /// Threads start each other as a tree, and only while parts are left, so a short loop starts few.
  void help(Index number, Index threads) {
    std::jthread helpers[2];
    for (Index child = 2 * number + 1; std::jthread& helper : helpers) {
      try {
        if (child < threads && next_ + 1 < parts_)
          helper = std::jthread([=, this] { help(child, threads); });
      } catch (const std::system_error&) {
        break; // The threads that there are do it all.
      }
      ++child;
    }
    const bool was_in_part = std::exchange(is_in_part, true);
    for (Index part = next_++; part < parts_; part = next_++) {
      try {
        work_(part);
      } catch (...) {
        if (!has_failed_.exchange(true)) failure_ = std::current_exception();
        next_ = parts_;
      }
    }
    is_in_part = was_in_part;
  }

  void raise_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

private:
  Index parts_;
  const std::function<void(Index)>& work_;
  std::atomic<Index> next_{0};
  std::atomic<bool> has_failed_{false};
  std::exception_ptr failure_;
};

} // namespace

Index parts_for_host(Index count) {
  constexpr Index parts_per_core = 4;
  return cores() == 1 ? 1 : std::clamp<Index>(count, 1, parts_per_core * cores());
}

void share_among_cores(Index parts, const std::function<void(Index)>& work) {
  Sharing sharing(parts, work);
  sharing.help(0, cores());
  sharing.raise_failure();
}

bool is_sharing() { return is_in_part; }

} // namespace weft::detail::stdpar
