#pragma once

#include "compiler/kernel.hpp"

namespace weft::detail::compiler {

/// Whether indices that differ on `axes`, which has a bit for each, can run in lockstep. They can
/// if no branch depends on those axes, nothing is ordered, and no variable is in memory.
bool can_run_in_lockstep(const Kernel& kernel, unsigned axes);

/// By axis.
using TileIndices = std::array<llvm::SmallVector<llvm::Value*>, 3>;

/// Unroll-and-jam. Runs the body for every combination of `indices`, one instruction at a time, so
/// that they share its loops. What does not depend on an axis is done once for all of that axis.
/// The builder stands at the end of a block, and is left at the end of another.
void run_in_lockstep(llvm::IRBuilder<>& builder, const Kernel& kernel, llvm::Value* arguments,
                     const TileIndices& indices);

} // namespace weft::detail::compiler
