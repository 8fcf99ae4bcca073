/// Makes the `Code` of a kernel, or of a file.
#pragma once

#include "plugin/symbols.hpp"

#include <optional>

namespace weft::detail::plugin {

struct PackOptions {
  Variables variables;
  bool restore_unrolling = false; ///< See `extract`.
};

/// `entry` becomes `contract::body_symbol`.
LinkedCode pack_kernel(llvm::Function& entry, const PackOptions& options);

/// The functions and constants that other files can name, or call through a pointer, if there are
/// any.
std::optional<LinkedCode> pack_unit(llvm::Module& host, const PackOptions& options);

} // namespace weft::detail::plugin
