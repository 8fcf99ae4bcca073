/// Reads a program, with its libraries, without running it.
#pragma once

#include "linking/program.hpp"

namespace weft::detail::tool {

using linking::GroupSize;

enum class MissingLibrary : bool { skip, refuse };

/// `file`, and then the libraries that the system's loader would give it.
linking::Program read_program(const std::filesystem::path& file, MissingLibrary missing);

/// Reads "256" or "16x16", in the order of a shape. Throws `WrongUsage`.
GroupSize parse_group_size(const std::string& text);

} // namespace weft::detail::tool
