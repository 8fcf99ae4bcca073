/// Maps a GPU's threads onto a kernel's indices.
#pragma once

#include "compiler/passes/lower/choose_tile.hpp"

namespace weft::detail::compiler {

/// How a GPU's code finds its place. Ids and sizes are `i32`.
class Threads {
public:
  virtual ~Threads() = default;
  virtual llvm::Value* thread_id(llvm::IRBuilder<>& builder, unsigned axis) const = 0;
  virtual llvm::Value* group_size(llvm::IRBuilder<>& builder, unsigned axis) const = 0;
  virtual llvm::Value* group_id(llvm::IRBuilder<>& builder, unsigned axis) const = 0;
  /// Whether `condition` holds here, or in a thread that shares this one's instructions.
  virtual llvm::Value* any_nearby(llvm::IRBuilder<>& /*builder*/, llvm::Value* condition) const {
    return condition;
  }
};

/// Runs a loop's body once for each index of the header's box, a tile to each thread, which
/// is known as thread coarsening. It finishes the builder's function.
///
/// A tile's copies of the body run in lockstep, one instruction at a time, which puts neighbouring
/// accesses side by side. At the box's edge, a copy that would fall outside repeats another one: it
/// loads and stores the same values at the same moments, so nothing needs a branch.
void cover_box(llvm::IRBuilder<>& builder, const Kernel& kernel, llvm::Value* arguments,
               const Tile& tile, const Threads& threads);

/// The same with `Binary::most_groups`, which is known as a grid-stride loop. The builder stands
/// before an instruction, which all threads reach.
///
/// A short body runs several turns in each iteration. It then returns an instruction that comes
/// before those, and otherwise null.
llvm::Instruction* cover_box_in_turns(llvm::IRBuilder<>& builder, const Kernel& kernel,
                                      llvm::Value* arguments, std::uint32_t most_groups,
                                      const Threads& threads);

/// Runs a group kernel's body in every thread, and finishes the builder's function.
void cover_grid(llvm::IRBuilder<>& builder, const Kernel& kernel, llvm::Value* arguments,
                const Threads& threads);

} // namespace weft::detail::compiler
