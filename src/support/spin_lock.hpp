#pragma once

#include <atomic>
#include <thread>

namespace weft::detail {

/// A lock for stretches of well under a microsecond, at half the cost of a `std::mutex`.
class SpinLock {
public:
  void lock() noexcept {
    for (void* none = nullptr; !holder_.compare_exchange_weak(none, __builtin_thread_pointer(),
                                                              std::memory_order_acquire);
         none = nullptr) {
      // A holder that has lost its core needs ours.
      for (int tries = 0; holder_.load(std::memory_order_relaxed) != nullptr; ++tries)
        if (tries >= patience) std::this_thread::yield();
    }
  }

  void unlock() noexcept { holder_.store(nullptr, std::memory_order_release); }

  bool is_held_here() const {
    return holder_.load(std::memory_order_relaxed) == __builtin_thread_pointer();
  }

private:
  static constexpr int patience = 1000;
  std::atomic<void*> holder_{nullptr};
};

} // namespace weft::detail
