#pragma once

#include "compiler/kernel.hpp"

#include <functional>
#include <optional>

namespace weft::detail::compiler {

/// What one iteration of the innermost loop has to work with.
struct LoopIteration {
  llvm::Value* arguments;
  std::array<llvm::Value*, 3> indices; ///< By axis.
  llvm::Value* workspace;
};

/// A loop along part of a row.
struct RowLoop {
  std::function<void(llvm::IRBuilder<>&, const LoopIteration&)> iteration;
  /// If this is not null, iterations that make only that group's accesses may run at once.
  llvm::MDNode* accesses = nullptr;
  unsigned interleaving = 0; ///< The vectors that run side by side, or 0 to let LLVM choose.
  // Powers of two.
  std::int64_t step = 1;      ///< The indices that an iteration covers.
  std::int64_t alignment = 1; ///< Of its first index.
};

/// Cache blocking, by strip-mining one axis: all of a strip is run before the next.
struct Strips {
  unsigned axis = 0;
  std::int64_t width = 0; ///< 0 for none.
  /// Loop peeling: this many indices at each end of a row run apart from its middle. The order
  /// stays, so it is always legal.
  std::int64_t peeled = 0;
};

/// Builds a `contract::CpuKernel` that runs its indices a row at a time. `preferred` takes as much
/// of each row as its step and alignment allow, and `plain` takes the rest. It has one `ret`, at
/// the end of its last block.
llvm::Function& build_loops(const Kernel& kernel, const RowLoop& plain,
                            const std::optional<RowLoop>& preferred, const Strips& strips);

} // namespace weft::detail::compiler
