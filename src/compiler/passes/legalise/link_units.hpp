#pragma once

#include "contract/request.hpp"

#include <llvm/IR/Module.h>

#include <optional>

namespace weft::detail::compiler {

/// Brings into a kernel's module what it uses of other files, and marks the variables whose values
/// a launch can take.
void link_units(llvm::Module& kernel, const contract::AnalysisRequest& request);

/// Empty unless `link_units` marked it.
std::optional<contract::SymbolPlace> place_of_variable(const llvm::GlobalValue& global);

/// The function of a pin, which `link_units` has brought in. It lasts until `drop_unused`.
llvm::Function* pinned_function(llvm::Module& module, contract::SymbolPlace place);

/// As its user would write it.
std::string readable_symbol(llvm::StringRef symbol);

} // namespace weft::detail::compiler
