#include "runtime/launch/choose_code.hpp"

#include "platform/process_limits.hpp"
#include "profiler/other_tools.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/stream/host_task.hpp"

namespace weft::detail {
namespace {

/// Tools want a launch's code as it is issued, and a process's limits are best met by one compiler
/// at a time, whose error the launch raises.
bool process_allows_deferring() {
  return Observers::active().empty() && profiler::wanted_symbols() == contract::Symbols::name &&
         !dumps() && !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA) &&
         !is_limited(RLIMIT_FSIZE);
}

bool may_defer(Variant& variant, const VariantTable& table, DeviceState& device,
               std::span<const Access> accesses, std::size_t dynamic_local_bytes) {
  // A driver may find no room for larger variables.
  constexpr std::uint64_t most_private_bytes = 16 << 10;
  if (variant.kernel.plan().private_bytes > most_private_bytes || variant.has_failed() ||
      this_thread().recorder != nullptr || device.is_exposed(accesses))
    return false;
  // What a device refuses does not depend on the arrays' layout, so a sibling vouches for it.
  const Variant::Code* sibling = table.code_like(variant.specialisation);
  if (sibling == nullptr && !device.driver().takes_every_kernel()) return false;
  if (!variant.is_requested(Urgency::needed) &&
      !(process_allows_deferring() && device.may_hold_back(accesses)))
    return false;
  const std::optional<std::uint64_t> fixed =
      sibling != nullptr ? sibling->local_bytes + contract::local_overhead_bytes
                         : variant.most_local_bytes();
  return fixed && *fixed + dynamic_local_bytes <= device.info().local_memory_bytes;
}

bool chooses_later(Refinement& refinement, const Variant& base, StreamState& stream,
                   std::span<const Access> accesses) {
  if (adapts_eagerly() || !Observers::active().empty()) return false;
  return base.code() == nullptr || !stream.is_submitted(stream.last_unblocked) ||
         (!stream.device().is_exposed() && refinement.pace(stream.queue()) != nullptr &&
          stream.device().may_hold_back(accesses));
}

} // namespace

const Variant::Code* provide_code(Variant& variant, const VariantTable& table, DeviceState& device,
                                  std::span<const Access> accesses,
                                  std::size_t dynamic_local_bytes) {
  if (!variant.load_stored() && may_defer(variant, table, device, accesses, dynamic_local_bytes) &&
      variant.request(Urgency::needed))
    return nullptr;
  return &variant.build();
}

void consult(PreparedLaunch& launch, Refinement& refinement, double work, StreamState& stream,
             std::span<const Access> accesses) {
  const ThreadState& thread = this_thread();
  // The caller may be capturing a stream of its own, which a wait for a stamp would spoil.
  const bool may_time = thread.recorder == nullptr && !thread.in_native &&
                        (work >= timed_work || !stream.device().is_exposed());
  if (may_time && chooses_later(refinement, *launch.variant, resolve(thread, stream), accesses))
    launch.chooser = &refinement;
  else
    refinement.choose_for(launch, may_time, true);
}

const Variant* upgrade_for_graph(const LaunchFacts& launch, const Refinement* refinement,
                                 const Variant& current) {
  contract::Specialisation wanted =
      refinement != nullptr ? refinement->aim() : launch.specialisation;
  wanted.dependent_launch = current.device.driver->target().has(contract::dependent_launches) &&
                            !current.await().reports &&
                            is_short(current.kernel.plan(), launch.extents());
  if (wanted == current.specialisation) return nullptr;
  Variant* upgrade = launch.table.add_optional(wanted, Variant::Purpose::graph, launch.call.name);
  if (upgrade == nullptr || upgrade->load_stored() || upgrade->is_given_up()) return upgrade;
  if (adapts_eagerly())
    upgrade->build();
  else
    upgrade->request(Urgency::optional);
  return upgrade;
}

} // namespace weft::detail
