/// Hands commands to a driver.
#pragma once

#include "runtime/core/observer.hpp"

namespace weft::detail {

/// Gives `queue` a command that needs no report buffer.
void submit_to(driver::Queue& queue, const Command& command);

/// Gives the work at `point` to its driver, behind `dependencies`. Waits on the host for those that
/// the driver cannot wait for. Only the stream's one submitter may call it. `note` is null unless a
/// tool is watching.
void submit(Point point, const Dependencies& dependencies, const Command& command,
            const WorkNote* note);

/// For work with no dependencies, whose caller has gone. It keeps any error for a wait.
void submit_and_publish(Point point, const Command& command, const WorkNote* note);

/// The first step of `submit`, alone.
void submit_waits(Point point, const Dependencies& dependencies, const Command& command);

/// Keeps `error` for the wait that reaches `point`, which must not be submitted yet.
void fail(Point point, std::exception_ptr error);

} // namespace weft::detail
