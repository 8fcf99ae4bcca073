#pragma once

#include "contract/plan.hpp"

#include <llvm/IR/InstrTypes.h>

namespace weft::detail::compiler {

/// Whether this calls `printf`, `puts` or `putchar`, or `fprintf`, `fputs` or `fputc`.
bool is_print(const llvm::CallBase& call);

/// Why a device cannot make this print. Empty if it can.
std::string print_problem(const llvm::CallBase& call);

/// Makes each print write its arguments to the report buffer, and adds its format to `sites`.
void lower_prints(llvm::Function& body, std::vector<contract::ReportSite>& sites);

} // namespace weft::detail::compiler
