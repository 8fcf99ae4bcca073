#pragma once

#include <string_view>

namespace weft::detail::contract {

/// Whether a function in a record's line tables is Weft's or the standard library's, and so is of
/// no interest in a debugger.
inline bool is_library_function(std::string_view name) {
  return name.starts_with("weft::") || name.starts_with("std::") || name.starts_with("__gnu_cxx::");
}

} // namespace weft::detail::contract
