#pragma once

#include "compiler/kernel.hpp"

namespace weft::detail::compiler {

/// Drops a row's barriers and shuffles if it is one item. Otherwise it makes them the subgroup's,
/// unless the target lowers them itself.
void bind_rows(const Kernel& kernel, bool target_has_rows);

} // namespace weft::detail::compiler
