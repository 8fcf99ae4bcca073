#include "runtime/memory/hazards.hpp"

namespace weft::detail {

Hazards::Hazards(DeviceState& device) : anywhere_(device, nullptr, nullptr) {
  anywhere_.range = every_address;
}

void Hazards::find_untraced_conflicts(const Access& access, Order horizon, Dependencies& found,
                                      Conflicts wanted) {
  if (access.allocation != &anywhere_)
    return anywhere_.uses->find_conflicts(every_address, access.written, horizon, found, wanted);
  std::erase_if(busy_, [&](HazardLog* uses) {
    if (unlist_if_quiet(*uses)) return true;
    uses->find_conflicts(every_address, access.written, horizon, found, wanted);
    return false;
  });
  if (wanted == Conflicts::all)
    for (const Dependency& write : finished_writes_) merge(found, write);
}

/// The caller takes it out of `busy_`.
bool Hazards::unlist_if_quiet(HazardLog& uses) {
  if (!uses.quiet_but_for(nullptr)) return false;
  uses.find_conflicts(every_address, false, no_horizon, finished_writes_);
  uses.is_listed.store(false, std::memory_order_relaxed);
  return true;
}

void Hazards::retire(Allocation& memory) {
  if (memory.uses->is_listed && unlist_if_quiet(*memory.uses)) busy_.erase(memory.uses);
  if (anywhere_.uses->quiet_but_for(nullptr)) anywhere_.uses->is_listed = false;
}

void Hazards::list(Allocation& memory) {
  if (&memory == &anywhere_)
    ++untraced_launches_;
  else
    busy_.insert(memory.uses);
  memory.uses->is_listed.store(true, std::memory_order_relaxed);
}

bool Hazards::release(Allocation& memory) {
  if (memory.untraced_before == untraced_launches_) return true;
  const bool none_blocked = !anywhere_.uses->has_blocked_use();
  memory.uses->add_unfinished(*anywhere_.uses);
  list(memory);
  return none_blocked;
}

} // namespace weft::detail
