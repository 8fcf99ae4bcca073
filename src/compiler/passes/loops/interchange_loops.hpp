#pragma once

#include "compiler/analysis/access_patterns.hpp"

namespace weft::detail::compiler {

/// Loop interchange. Makes axis 0 the one along which most accesses are adjacent. If others are
/// adjacent along another axis, that becomes axis 1, so that the two can be tiled.
///
/// It is always legal, since indices promise no order. It permutes the body's parameters and
/// `patterns`, and notes that in `Kernel::order`.
void interchange_loops(Kernel& kernel, AccessPatterns& patterns);

} // namespace weft::detail::compiler
