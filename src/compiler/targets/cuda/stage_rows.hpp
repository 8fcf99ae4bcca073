#pragma once

#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// Where each thread walks its own row, has a warp fetch its rows together into shared memory, some
/// iterations ahead. Those loads are coalesced, and each thread then reads its row from there.
///
/// It takes a counted loop of one block, and rows that are never written and of which it reads
/// every byte. So nothing else is fetched. The new loop runs only if all 32 lanes get there
/// together, with one count and with aligned rows. Otherwise the old one does.
///
/// A group must be one warp, and have no other shared memory. Returns whether it changed a loop.
bool stage_rows(llvm::Function& function, Optimiser& optimiser);

} // namespace weft::detail::compiler
