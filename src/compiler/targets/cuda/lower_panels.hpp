#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace weft::detail::compiler {

/// Lowers `weft_multiply_panels` to `wgmma`, and the store of a `weft_in_transit` to `cp.async`.
/// That reads later than the program does, so it stands only for a run that has just been loaded
/// from memory which is never written. Call it while local memory is still an intrinsic.
void lower_panels(llvm::Module& module);

/// Makes PTX that has a `wgmma` ask for the one architecture that has that.
std::string aim_at_panels(std::string ptx);

} // namespace weft::detail::compiler
