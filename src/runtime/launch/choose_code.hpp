/// When a launch's code is compiled, and by whom.
#pragma once

#include "runtime/device/device_state.hpp"
#include "runtime/jit/variant_table.hpp"

namespace weft::detail {

/// Gets code for a variant that has none. Returns null if the background is building it, and the
/// launch may be queued meanwhile. That is so only where the compiler can have no error to raise
/// but a fault of its own or of the system's, and no other code could miss the launch.
const Variant::Code* provide_code(Variant& variant, const VariantTable& table, DeviceState& device,
                                  std::span<const Access> accesses,
                                  std::size_t dynamic_local_bytes);

/// The slow part of `refine`.
void consult(PreparedLaunch& launch, Refinement& refinement, double work, StreamState& stream,
             std::span<const Access> accesses);

/// Gives `launch`, which has its layout's own variant, the best code that `refinement` has. Behind
/// other work that is held back, and far ahead of the device, it is held back too, and its code is
/// chosen only as it is submitted.
inline void refine(PreparedLaunch& launch, Refinement& refinement, double work, StreamState& stream,
                   std::span<const Access> accesses) {
  if (const Variant* known = refinement.choose_quickly())
    launch.variant = known;
  else
    consult(launch, refinement, work, stream, accesses);
}

/// A better variant than `current` for a launch in a graph, or null. A graph is made to be
/// repeated, so this is compiled in the background without having to earn it. `refinement` may be
/// null.
const Variant* upgrade_for_graph(const LaunchFacts& launch, const Refinement* refinement,
                                 const Variant& current);

} // namespace weft::detail
