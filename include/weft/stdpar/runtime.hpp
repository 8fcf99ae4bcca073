/// What the algorithms need of `libweft-stdpar`.
#pragma once

#include <weft/index.hpp>

#include <functional>
#include <string_view>

namespace weft::detail::stdpar {

/// Throws `UsageError`, with the reason, if the program's heap is not the default device's.
void require_shared_heap();

/// Writes one line to the standard error. `why` may be the message of one of Weft's errors.
void warn_of_host(const char* algorithm, std::string_view why);

/// How many parts the host's cores should share `count` items in.
Index parts_for_host(Index count);

/// Calls `work` for each part, side by side, and then raises the first exception.
void share_among_cores(Index parts, const std::function<void(Index)>& work);

/// Whether this thread is in such a call.
bool is_sharing();

} // namespace weft::detail::stdpar
