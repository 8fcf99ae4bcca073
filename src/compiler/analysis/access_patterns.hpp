/// How a loop's body goes through its arrays. It decides which loop transformations would pay.
#pragma once

#include "compiler/analysis/steps.hpp"
#include "compiler/kernel.hpp"
#include "compiler/optimiser.hpp"

namespace weft::detail::compiler {

/// For each value that is computed from the indices, a bit for each of their axes.
using IndexDependence = llvm::DenseMap<const llvm::Value*, unsigned>;

/// It follows operands alone, so it is whole only where no branch depends on those axes.
IndexDependence find_index_dependence(const Kernel& kernel);

/// Accesses that lie further apart than this share no cache line.
inline constexpr double line_bytes = 64;

/// One access of an array.
struct AccessPattern {
  llvm::Instruction* instruction;
  bool writes;
  std::uint64_t bytes;
  std::array<Step, 3> steps; ///< In bytes, by axis.
  unsigned depth;            ///< The body's own loops around it.
  Step loop_step;            ///< From one iteration of the innermost of those to the next.

  bool is_adjacent(unsigned axis) const {
    return steps.at(axis).is_within(contract::wide_access_bytes);
  }
  bool is_strided(unsigned axis) const {
    const Step& step = steps.at(axis);
    return step.kind == Step::Kind::strided ||
           (step.kind == Step::Kind::constant && std::abs(step.size) >= line_bytes);
  }
  /// Whether it crosses memory on axis 0, but follows it on `axis`.
  bool is_transposed(unsigned axis) const {
    return depth == 0 && is_strided(0) && is_adjacent(axis);
  }
  /// Whether neighbours on `axis` load the same in each iteration of an inner loop.
  bool is_shared(unsigned axis) const {
    return !writes && !loop_step.is_none() && steps.at(axis).is_none();
  }
  /// Whether each index has a row of its own, which an inner loop goes along.
  bool walks_row() const {
    return loop_step.is_within(contract::wide_access_bytes) &&
           (is_strided(0) || steps[0].kind == Step::Kind::irregular);
  }
};

using AccessPatterns = std::vector<AccessPattern>;

/// Of a simplified body. Empty if it is so long that no transformation would pay.
AccessPatterns find_access_patterns(const Kernel& kernel, Optimiser& optimiser);

/// Whether one index loads what its neighbour on `axis` loads too, as a stencil does.
bool has_stencil(const Kernel& kernel, const AccessPatterns& patterns, unsigned axis,
                 Optimiser& optimiser);

} // namespace weft::detail::compiler
