#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace weft::detail::compiler {

/// Rewrites each `neg`, `abs` and `sub` of 16 bits to work in 32, and then keep the lower half.
/// That is always legal. It works on PTX, since instruction selection would narrow them again.
///
/// NVIDIA's assembler 13.0 negates -32768 to 32768, and lets later instructions see all of that. It
/// makes a negation of a difference too, if it finds the first operand to be zero.
std::string widen_negations(llvm::StringRef ptx);

} // namespace weft::detail::compiler
