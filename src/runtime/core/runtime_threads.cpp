#include "runtime/core/runtime_threads.hpp"

#include "platform/affinity.hpp"
#include "support/own_allocations.hpp"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <system_error>
#include <thread>
#include <vector>

namespace weft::detail {
namespace {

/// On a runtime thread, the signals that the program had blocked where the thread was started.
constinit thread_local const sigset_t* programs_mask = nullptr;

class Threads {
public:
  bool start(std::function<void()> job) {
    if (std::unique_lock lock(mutex_); idle_ > jobs_.size()) {
      jobs_.push_back(std::move(job));
      lock.unlock();
      wake_.notify_one();
      return true;
    }
    try {
      const Unbound everywhere;
      const SignalMask inherited(program_signals());
      std::thread(&Threads::serve, this, std::move(job),
                  programs_mask != nullptr ? *programs_mask : inherited.before())
          .detach();
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

private:
  void serve(std::function<void()> job, const sigset_t& mask) {
    constexpr std::chrono::seconds idle_life{2};
    pthread_setname_np(pthread_self(), "weft-stream");
    programs_mask = &mask;
    for (;;) {
      job();
      std::unique_lock lock(mutex_);
      ++idle_;
      const bool wanted = wake_.wait_for(lock, idle_life, [&] { return !jobs_.empty(); });
      --idle_;
      if (!wanted) return;
      job = std::move(jobs_.back());
      jobs_.pop_back();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::function<void()>> jobs_; ///< Never more than there are idle threads.
  std::size_t idle_ = 0;
};

Threads& threads() {
  static auto& all = *new Threads;
  return all;
}

/// Made before there is a second thread, so that no `fork` finds it half made.
[[gnu::constructor]] void make_threads() {
  const OwnAllocations own;
  threads();
}

} // namespace

bool start_on_runtime_thread(std::function<void()> job) { return threads().start(std::move(job)); }

bool is_runtime_thread() { return programs_mask != nullptr; }

std::optional<SignalMask> with_programs_signals() {
  if (programs_mask == nullptr) return std::nullopt;
  return std::optional<SignalMask>(std::in_place, *programs_mask);
}

void forget_runtime_threads() { std::construct_at(&threads()); }

} // namespace weft::detail
