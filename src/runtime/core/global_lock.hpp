/// The runtime's one shared lock.
#pragma once

#include "support/spin_lock.hpp"

#include <mutex>

namespace weft::detail {

/// Guards the hazard logs, pools, the outcomes of work and the table of kernels. Its holder
/// never waits, takes any lock but an arena's, runs a user's code, or asks a driver for more than a
/// counter.
inline constinit SpinLock global_lock;

/// A holder may allocate, and a program's `operator new` may come back to Weft for the memory. So a
/// thread may take it again.
class GlobalLock {
public:
  explicit GlobalLock(SpinLock& lock) : taken_(lock.is_held_here() ? nullptr : &lock) {
    if (taken_ != nullptr) taken_->lock();
  }
  GlobalLock(const GlobalLock&) = delete;
  GlobalLock& operator=(const GlobalLock&) = delete;
  ~GlobalLock() {
    if (taken_ != nullptr) taken_->unlock();
  }

private:
  SpinLock* taken_;
};

} // namespace weft::detail
