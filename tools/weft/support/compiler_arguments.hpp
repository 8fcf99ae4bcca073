/// What Weft adds to a C++ compiler's command line.
#pragma once

#include "installation.hpp"
#include "process.hpp"

#include <stdexcept>

namespace weft::detail::tool {

/// The command line itself is wrong: exit status 2.
class WrongUsage : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// `given`, in order, with Weft's headers and plugin, a standard of at least C++20, and libweft if
/// the command links. Response files are read to tell which of those apply. GCC's options that
/// clang lacks are dropped if they change nothing but speed or diagnostics.
Arguments with_weft_arguments(const Installation& weft, const Arguments& given);

/// The whole command that `weft c++` runs for `given`.
Command compiler_command(const Arguments& given, const std::filesystem::path& clang_given = {});

} // namespace weft::detail::tool
