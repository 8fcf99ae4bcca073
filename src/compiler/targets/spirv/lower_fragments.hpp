#pragma once

#include "compiler/kernel.hpp"

namespace weft::detail::compiler::spirv {

/// Lowers fragments to the calls that stand for cooperative matrices. The driver decides which lane
/// has which element, so the kernel starts by loading a matrix of the elements' own numbers.
///
/// Call it while local memory is still an intrinsic. Returns whether the kernel has any.
bool lower_fragments(const Kernel& kernel);

} // namespace weft::detail::compiler::spirv
