#pragma once

#include "compiler/analysis/access_patterns.hpp"
#include "compiler/targets/cpu/build_loops.hpp"

namespace weft::detail::compiler {

/// How a CPU's thread keeps neighbouring indices together.
struct Blocks {
  Strips strips{};
  std::uint32_t jammed = 1; ///< The indices of a row that share the body's own loops.
};

/// Chooses strips for a loop that transposes, or for a stencil in three dimensions, peeling for
/// one whose subscripts wrap round, and register blocks for one with inner loops. It says so in
/// `report`.
Blocks choose_blocks(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser,
                     contract::LoopReport& report);

/// A function like the body, which runs `count` indices of a row in lockstep.
llvm::Function& jam_row(const Kernel& kernel, std::uint32_t count);

} // namespace weft::detail::compiler
