#pragma once

#include "contract/plan.hpp"

#include <llvm/IR/Instructions.h>

namespace weft::detail::compiler {

/// Metadata on each update of a tally. It holds the tally's place in `Plan::uses`.
inline constexpr llvm::StringLiteral tally_mark = "weft.tally";

/// What joins two partial results of `update`. `BAD_BINOP` if its order matters.
llvm::AtomicRMWInst::BinOp joining_operation(const llvm::AtomicRMWInst& update);

/// Finds a loop's *tallies*: the pointers through which it only makes relaxed atomic updates, of
/// one type and one commutative operation, and never uses the old value. No index can tell when
/// such an update is made, unless the kernel has a fence, a stronger order or an untraced pointer.
/// It then has no tallies.
void find_tallies(llvm::Function& body, const contract::Description& description,
                  contract::Plan& plan);

} // namespace weft::detail::compiler
