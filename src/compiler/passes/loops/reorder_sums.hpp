#pragma once

#include <llvm/IR/Function.h>

namespace weft::detail::compiler {

/// Allows reassociation of each floating-point sum that a loop of `body` accumulates and does not
/// look at. Returns whether there was one. Other arithmetic keeps its order, so a compensated sum
/// stays as it is. It is legal only for a launch that asks for `.reassociate`.
bool reorder_sums(llvm::Function& body);

/// Whether `reorder_sums` would allow something new.
bool has_ordered_sum(llvm::Function& body);

} // namespace weft::detail::compiler
