/// How CMake has Weft's clang stand in for a project's own compiler, one target at a time.
#pragma once

#include "process.hpp"

namespace weft::detail::tool {

/// The command for `weft c++-launcher OPTION... -- COMPILER ARGUMENT...`. Options that it does not
/// know go to clang.
///
///     --weft-clang=PATH     the clang++ to run
///     --weft-through=WORD   a word of a launcher, such as ccache, to run it with
///     --weft-skip=COUNT     COMPILER has this many more words
///     --weft-gcc=VERSION    COMPILER is GCC, which is also to link the object
Command launcher_command(const Arguments& words);

} // namespace weft::detail::tool
