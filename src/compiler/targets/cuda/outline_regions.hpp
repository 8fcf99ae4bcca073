#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Moves the code of a very long kernel into functions of a few thousand instructions (outlining).
/// NVIDIA's assembler takes time that is quadratic in a function's length.
///
/// It is legal for any region with one entry, and changes no instruction. It leaves barriers and
/// subgroup operations where they are.
void outline_regions(llvm::Function& function);

} // namespace weft::detail::compiler
