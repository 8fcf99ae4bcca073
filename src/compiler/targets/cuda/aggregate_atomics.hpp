#pragma once

#include "compiler/kernel.hpp"

namespace weft::detail::compiler {

/// Warp-aggregated atomics. The lanes that reach an update together, with one address, join their
/// values by shuffles, and the first makes the update for all.
///
/// It is legal for `updates_of_lone_tallies`. Returns whether there was one.
bool aggregate_atomics(const Kernel& kernel);

} // namespace weft::detail::compiler
