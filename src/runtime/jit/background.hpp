/// Compiling off the caller's path, and getting it through `fork` and `exit`.
#pragma once

#include "platform/condition.hpp"

#include <cstdint>
#include <functional>
#include <mutex>

namespace weft::detail {

/// Guards the tables of kernels and variants, and the jobs. Its holder never compiles, loads code,
/// or takes another lock.
inline constinit std::mutex jit_mutex;
/// Notified when a compilation or a `Busy` ends.
Condition& jit_changed();

enum class Urgency : std::uint8_t {
  needed,  ///< A stream waits for it. Such jobs run side by side, on all of the process's cores.
  optional ///< It runs at a low priority, and an exit drops it.
};

/// Queues `job`, which must not throw. False if no thread can run it, or the process is ending.
[[nodiscard]] bool run_in_background(Urgency urgency, std::function<void()> job);

/// How many compilations can run side by side.
unsigned compiler_cores();

/// What a compilation of so many seconds costs the program. It takes one of several cores.
double cost_of_compiling(double seconds);

/// Changes in the child of a `fork`, which has none of its parent's jobs. It is never 0.
unsigned background_generation();

/// Marks a scope in which the calling thread must not be cut off.
class [[nodiscard]] Busy {
public:
  enum class In : std::uint8_t {
    compiler, ///< A `fork` waits for it.
    system    ///< A vendor's library, the loader or the disk cache. An exit waits for it too.
  };

  explicit Busy(In place);
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy();

private:
  In place_;
};

/// Marks a scope in which a driver loads code. It may `fork` to start a compiler of its own. That
/// child uses nothing of Weft's, so the `fork` waits for no work, which could be waiting for it.
class [[nodiscard]] Loading {
public:
  Loading() { is_loading = true; }
  Loading(const Loading&) = delete;
  Loading& operator=(const Loading&) = delete;
  ~Loading() { is_loading = false; }

  /// Whether the calling thread is in one.
  static bool is_here() { return is_loading; }

private:
  static inline constinit thread_local bool is_loading = false;
};

/// Once this is true, optional work must not enter the system. Ask under a `Busy`.
bool is_exiting();
/// Takes a step of optional work in the system. Throws if the process is ending.
void unless_exiting(const std::function<void()>& step);
/// To run out of memory stops the compiler for good, so this throws well before a limit.
void require_optional_room();
/// Starts no more jobs, and waits for the threads that are in the system.
void stop_background() noexcept;

/// For `pthread_atfork`. The first leaves `jit_mutex` locked.
void pause_background();
void resume_background();
void reset_background();

} // namespace weft::detail
