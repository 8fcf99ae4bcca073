#include "runtime/launch/prefetch.hpp"

#include "platform/page_faults.hpp"
#include "runtime/core/global_lock.hpp"
#include "runtime/device/device_state.hpp"

namespace weft::detail {
namespace {

/// Less comes with one fault.
constexpr std::size_t least_prefetched = 64 << 10;

/// A region's blocks are mostly the host's own.
bool is_worth_prefetching(const Access& access) {
  return access.allocation->memory == Memory::shared && access.range.size() >= least_prefetched &&
         HeapMap::at(access.range.begin).slab == nullptr;
}

/// The host takes a page back only by a fault. So while this thread has had none, what was sent is
/// likely there. Other threads are not counted, because the driver's own have faults all the time.
bool claim(const Access& access, std::uint64_t host_faults) {
  const GlobalLock lock(global_lock);
  auto& sent = access.allocation->prefetched;
  const bool is_there = !sent.range.empty() && sent.host_faults == host_faults;
  if (is_there && sent.range.covers(access.range)) return false;
  sent = {is_there ? sent.range.hull(access.range) : access.range, host_faults};
  return true;
}

} // namespace

void prefetch(const ThreadState& thread, StreamState& stream, std::span<const Access> accesses) {
  // A prefetch would spoil a capture, and an adopted stream's owner may be making one.
  if (!stream.driver().migrates_shared_memory() || thread.recorder != nullptr ||
      stream.kind() == StreamState::Kind::adopted ||
      std::ranges::none_of(accesses, is_worth_prefetching))
    return;
  const std::uint64_t host_faults = page_faults();
  for (const Access& access : accesses)
    if (is_worth_prefetching(access) && claim(access, host_faults))
      stream.queue().prefetch(access.allocation->place_of(access.range.begin), access.range.size());
}

} // namespace weft::detail
