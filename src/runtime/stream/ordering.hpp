/// Gives work its place, so that work which touches the same memory runs as it was issued.
#pragma once

#include "runtime/core/access.hpp"
#include "runtime/core/command.hpp"

#include <exception>

namespace weft::detail {

struct IssueOptions {
  Point after{};                ///< An event to wait for.
  std::exception_ptr failure{}; ///< What the work is known to end with.
  bool awaits_all = false;      ///< Whether it is ordered even on a stream with manual ordering.
};

/// Queues `command` on `named`, after all earlier work that conflicts with `accesses`. It goes
/// straight to the driver, unless it must be deferred: for its code, behind deferred work, or for a
/// wait that the driver cannot do. The caller keeps the allocations until this returns.
Point issue(StreamState& named, std::span<const Access> accesses, Command&& command,
            const IssueOptions& options = {});

/// The same for a command with external work.
void issue_external(StreamState& stream, std::span<const Access> accesses, Command&& command);

/// The work that the calling thread must wait for before it makes `access` itself. The answer lasts
/// until the thread's next call to either function.
const Dependencies& conflicts_of(const Access& access);

} // namespace weft::detail
