#pragma once

#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// Makes the addresses in a block that differ by constants into offsets from one of them, however
/// they were worked out. The back end can then merge neighbours, and a tile's indices find that
/// they load the same. Each address keeps its value, so it is always legal.
void share_addresses(llvm::Function& function, Optimiser& optimiser);

} // namespace weft::detail::compiler
