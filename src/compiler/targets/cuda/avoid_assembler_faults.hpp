#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace weft::detail::compiler {

/// Works round two faults of NVIDIA's assembler 13.0, in ways that are always legal. It works on
/// PTX, since instruction selection would undo them.
///
/// - It negates a 16-bit -32768 to 32768, and lets later instructions see all of that. It makes a
///   negation of a difference too, if it finds the first operand to be zero. So each `neg`, `abs`
///   and `sub` of 16 bits works in 32, and then keeps the lower half.
/// - It joins two minima or maxima of 32 bits into one of three operands, and then drops an
///   operand's negation. So each result passes through an identity that it does not know.
std::string avoid_assembler_faults(llvm::StringRef ptx);

} // namespace weft::detail::compiler
