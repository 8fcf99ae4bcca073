#pragma once

#include <llvm/IR/Module.h>

namespace weft::detail::compiler {

/// Lowers `weft_multiply_panels` to `wgmma`, and the store of a `weft_in_transit` to `cp.async`.
/// That reads later than the program does, so it stands only for a run that has just been loaded
/// from memory which is never written. Call it while local memory is still an intrinsic.
void lower_panels(llvm::Module& module);

/// Whether it still has a `wgmma`.
bool multiplies_panels(llvm::Module& module);

} // namespace weft::detail::compiler
