/// Lists what extracted code shares with the rest of its program.
#pragma once

#include "contract/code.hpp"
#include "plugin/annotations.hpp"
#include "plugin/extract.hpp"

namespace weft::detail::plugin {

struct LinkedCode {
  contract::Code code;
  std::vector<llvm::Constant*> addresses; ///< In the host's module. See `Symbol::address`.
};

bool may_be_exported(const llvm::GlobalValue& global);

/// Lists its imports and variables. An imported function has an address too: that makes the linker
/// take it from an archive, and shows which library's definition the program uses.
LinkedCode list_kernel_symbols(const Extracted& kernel, const Variables& variables);

/// Lists all that it holds. Of its functions only `callees` have addresses, which would keep others
/// from being dropped as unused, or from being bound late.
LinkedCode list_unit_symbols(const Extracted& unit, llvm::ArrayRef<llvm::GlobalValue*> exports,
                             llvm::ArrayRef<llvm::GlobalValue*> callees,
                             const Variables& variables);

} // namespace weft::detail::plugin
