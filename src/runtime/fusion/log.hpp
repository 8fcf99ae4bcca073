/// `WEFT_LOG=fusion`. A process prints each line once, and none if it has no memory for it.
#pragma once

#include "runtime/fusion/chain.hpp"

namespace weft::detail {

bool logs_fusion();
void log_fusion(const std::function<std::string()>& make_line) noexcept;

/// `obstacle` ends a sentence that starts with the command's name. One with no `Fusible` is left
/// out.
void log_obstacle(Command& command, const char* obstacle);
/// Says why the chain ends, if more of `parts` follow it.
void log_end_of(const Chain& chain, std::span<const Part> parts);

} // namespace weft::detail
