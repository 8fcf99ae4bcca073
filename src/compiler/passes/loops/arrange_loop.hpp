#pragma once

#include "compiler/analysis/access_patterns.hpp"

namespace weft::detail::compiler {

/// The loop transformations that every target starts with, on a simplified body: it reorders the
/// sums that it may, and interchanges the axes. It notes both in `binary`.
AccessPatterns arrange_loop(Kernel& kernel, Optimiser& optimiser, contract::Binary& binary);

/// Adds to `binary`'s remarks what still holds the loop back, given those that it has.
void remark_on_obstacles(const Kernel& kernel, const AccessPatterns& patterns, bool has_lanes,
                         contract::Binary& binary);

} // namespace weft::detail::compiler
