#pragma once

#include "contract/request.hpp"
#include "runtime/closure/alias_classes.hpp"

#include <weft/device.hpp>

namespace weft::detail {

/// Gives `tuning` the private tallies that suit a loop of so many indices. `reaches` are its
/// pointers'.
void choose_tallies(const DeviceInfo& device, const contract::Plan& plan,
                    std::span<const Reach> reaches, Index indices, contract::Tuning& tuning);

/// The tuning that a loop starts with. `threads` is the group size that it asks for, or 0.
inline contract::Tuning first_tuning(const DeviceInfo& device, const contract::Plan& plan,
                                     std::span<const Reach> reaches, std::uint32_t threads,
                                     Index indices) {
  // Where a GPU has a thread for every index, to give one several would only make it wait longer.
  // Along a single axis they would share wide accesses, which is worth more.
  constexpr Index threads_per_unit = 2048;
  const bool is_one_wave = device.kind == DeviceKind::gpu && plan.axes > 1 && threads == 0 &&
                           !plan.has_loops && indices <= device.compute_units * threads_per_unit;
  using Share = contract::Tuning::Share;
  contract::Tuning tuning{.share = is_one_wave ? Share::least : Share::usual};
  if (plan.is_ordered && threads == 0) [[unlikely]]
    choose_tallies(device, plan, reaches, indices, tuning);
  return tuning;
}

} // namespace weft::detail
