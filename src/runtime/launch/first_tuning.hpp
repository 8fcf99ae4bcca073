#pragma once

#include "contract/request.hpp"
#include "runtime/closure/alias_classes.hpp"

#include <weft/device.hpp>

namespace weft::detail {

/// What `Tuning::tally_bits` should be for a loop of so many indices. `reaches` are its pointers'.
std::uint8_t tally_bits_for(const DeviceInfo& device, const contract::Plan& plan,
                            std::span<const Reach> reaches, Index indices);

/// The tuning that a loop starts with. `threads` is the group size that it asks for, or 0.
inline contract::Tuning first_tuning(const DeviceInfo& device, const contract::Plan& plan,
                                     std::span<const Reach> reaches, std::uint32_t threads,
                                     Index indices) {
  // Where a GPU has a thread for every index, to give one several would only make it wait longer.
  // Along a single axis they would share wide accesses, which is worth more.
  constexpr Index threads_per_unit = 2048;
  const bool is_short = device.kind == DeviceKind::gpu && plan.axes > 1 && threads == 0 &&
                        !plan.has_loops && indices <= device.compute_units * threads_per_unit;
  using Share = contract::Tuning::Share;
  contract::Tuning tuning{.share = is_short ? Share::least : Share::usual};
  if (plan.is_ordered && threads == 0) [[unlikely]]
    tuning.tally_bits = tally_bits_for(device, plan, reaches, indices);
  return tuning;
}

} // namespace weft::detail
