#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Compares addresses as integers wherever one is in the entry's argument block, as in the test for
/// self-assignment from a capture. LLVM's back end crashes on such a comparison of pointers.
void compare_arguments_as_integers(llvm::Function& entry);

} // namespace weft::detail::compiler
