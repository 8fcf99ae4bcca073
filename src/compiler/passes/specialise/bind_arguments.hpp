#pragma once

#include "compiler/kernel.hpp"

namespace weft::detail::compiler {

/// Gives `body`, which it consumes, the form of a `Kernel`. The closure becomes the gathered bytes,
/// and the intrinsics that ask about the launch become constants, parameters or the header's
/// members.
Kernel bind_arguments(llvm::Function& body, const contract::CompileRequest& request,
                      unsigned global_address_space);

/// Where the closure's byte at `offset` is gathered to.
std::int64_t gathered_offset(const contract::Plan& plan, std::int64_t offset);

} // namespace weft::detail::compiler
