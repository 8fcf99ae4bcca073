/// What must happen before a driver is given an `ExternalWork`.
#pragma once

#include "runtime/core/command.hpp"

namespace weft::detail {

/// That of an `External` or a `Replay`, and none for the other commands.
std::span<const std::shared_ptr<ExternalWork>> external_work_of(const Command& command);

/// For the command at `point`. If it checks its inputs, the ticket before it has its dependencies.
void prepare_external(Point point, std::span<const std::shared_ptr<ExternalWork>> works);

} // namespace weft::detail
