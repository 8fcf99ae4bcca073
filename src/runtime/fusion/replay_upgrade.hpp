#pragma once

#include "runtime/jit/trial.hpp"
#include "runtime/jit/variant.hpp"

namespace weft::detail {

/// Moves a replayed graph to code for programmatic dependent launch, once that would pay. Such code
/// starts sooner, but may run longer, so the graph is timed before and after.
class ReplayUpgrade {
public:
  using Code = std::vector<const Variant*>; ///< For each of the graph's launches.

  /// For the graph's next launch, or null.
  Trial* next_trial();
  /// After each launch: the code that the graph should have from now on, if that changes.
  std::optional<Code> advance(const Code& current);

private:
  enum class Stage : std::uint8_t { earning, compiling, timing_plain, timing_dependent, settled };

  bool is_earned(const Code& current) const;
  bool is_compiled(const Code& current);
  std::optional<Code> judge();

  Stage stage_ = Stage::earning;
  std::uint64_t launches_ = 0;
  Code other_; ///< That which the graph does not have.
  std::vector<std::shared_ptr<Trial>> trials_;
};

} // namespace weft::detail
