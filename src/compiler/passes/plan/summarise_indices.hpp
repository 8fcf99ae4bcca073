#pragma once

#include "contract/plan.hpp"

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Takes out `weft_traversal`, and notes where it points. Without that, `weft_visit` goes too.
void find_traversal(llvm::Function& body, contract::Plan& plan);

/// Gives each of the plan's uses its footprint, where all of its accesses have one cell. It changes
/// no code.
void summarise_indices(llvm::Function& body, const contract::Description& description,
                       contract::Plan& plan);

/// Makes each `weft_visit` its index, which is always legal.
void lower_visits(llvm::Function& body);

} // namespace weft::detail::compiler
