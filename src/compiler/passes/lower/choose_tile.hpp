#pragma once

#include "compiler/analysis/access_patterns.hpp"

namespace weft::detail::compiler {

/// The indices of a loop that one GPU thread runs. Each count is a power of two.
struct Tile {
  std::uint32_t lanes = 1;     ///< Neighbours on axis 0, which share one wide access.
  std::uint32_t repeats = 1;   ///< Runs of lanes on axis 0, a group's width apart.
  std::uint32_t rows = 1;      ///< Neighbours on axis 1, which share a stencil's loads.
  std::uint32_t planes = 1;    ///< The same on axis 2.
  std::uint32_t threads = 256; ///< In a group, unless the user chooses.
  std::uint32_t width = 0;     ///< As in `Tuning`.
  std::uint32_t unrolling = 0; ///< Of the body's own loops, or 0 to let LLVM choose.
  /// Whether a group that lies wholly inside the box skips its threads' tests. It is for a driver
  /// that would otherwise mask each of its vectors.
  bool tests_groups = false;
  contract::LoopReport report{};

  std::uint32_t size() const { return lanes * repeats * rows * planes; }
};

/// Chooses how far to coarsen threads.
///
/// By default a thread gets more than one index only for a short body with no branch that streams
/// through its arrays, transposes them, or is a stencil. Such a body is bound by memory, and needs
/// more bytes in flight than one index gives it. `Tuning::blocking` asks for a tile whose indices
/// share loads.
Tile choose_tile(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser);

} // namespace weft::detail::compiler
