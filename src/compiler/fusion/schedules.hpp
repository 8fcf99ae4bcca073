#pragma once

#include "compiler/fusion/parts.hpp"

namespace weft::detail::compiler {

/// Builds `contract::body_symbol`, which runs the parts as the recipe says, and inlines them.
llvm::Function& build_schedule(llvm::Module& module, const Parts& parts,
                               const contract::Recipe& recipe);

} // namespace weft::detail::compiler
