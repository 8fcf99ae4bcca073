/// Sees that held work reaches its device when no call of the program's releases it.
#pragma once

namespace weft::detail {

/// Call it once a stream's `last_held` is set. False if there is no thread to keep the deadline.
///
/// To wake a thread costs more than a launch, so it looks at the streams from time to time, for as
/// long as they hold work. Work waits for two looks at most, which is 2 ms.
[[nodiscard]] bool keep_deadlines();

/// For the child of a `fork`.
void forget_deadline_thread();

} // namespace weft::detail
