/// How checked processes tell `weft check` what they did: by lines at the end of a temporary file.
#pragma once

#include <string_view>

namespace weft::detail::contract::tally {

inline constexpr const char* file_variable = "WEFT_CHECK_TALLY";

/// Each starts with the format's version.
inline constexpr std::string_view finding = "1 finding";
inline constexpr std::string_view ran_on_cpu = "1 cpu";
inline constexpr std::string_view ran_elsewhere = "1 other";

} // namespace weft::detail::contract::tally
