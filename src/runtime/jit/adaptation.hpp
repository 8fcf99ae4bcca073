/// Notices that a kernel is launched again and again, and which of its captures stay the same.
#pragma once

#include "runtime/jit/refinement.hpp"

namespace weft::detail {

contract::FixedScalar value_in(const void* closure, const contract::Scalar& scalar);

/// A guess at the size of a launch: its indices, or many times that if each has a loop.
inline double work_of(const contract::Plan& plan, Index indices) {
  constexpr double loop_weight = 4096;
  return static_cast<double>(indices) * (plan.has_loops ? loop_weight : 1);
}

/// Most of a short kernel's time goes to starting it, which programmatic dependent launch does
/// ahead. That code does without the read-only cache, so a long kernel could lose more than it
/// gained.
inline bool is_short(const contract::Plan& plan, const Extents3& extents) {
  return extents[0] * extents[1] * extents[2] <= (plan.has_loops ? 1 << 16 : 1 << 20);
}

/// What is known of the launches that have one layout. Any thread may use it, and none waits for
/// another.
class Adaptation {
public:
  /// Null until such launches are hot.
  Refinement* refinement_for(const LaunchFacts& launch);

private:
  struct Hot {
    int size_class;
    std::vector<contract::FixedScalar> values;
    Refinement* refinement;
  };
  struct Seen {
    std::uint64_t bits = 0;
    std::uint32_t streak = 0;  ///< The launches that have had this value.
    std::uint32_t changes = 0; ///< After it had been taken for steady.
    bool is_fixed = false;
  };

  /// Returns whether it is time to refine.
  bool observe(const LaunchFacts& launch);
  Refinement& refine(const LaunchFacts& launch);

  GrowingList<Hot> hot_;
  std::atomic<int> refinements_{0};
  TryLock busy_;
  // Guarded by `busy_`.
  std::vector<Seen> seen_; ///< For each of the plan's scalars.
  Extents3 extents_{};
  std::uint32_t alike_ = 0;    ///< The latest launches that have had those extents.
  std::uint32_t launches_ = 0; ///< Since the last refinement.
};

} // namespace weft::detail
