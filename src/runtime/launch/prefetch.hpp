/// Sends shared memory to a GPU ahead of the kernel that uses it, which is several times faster
/// than the kernel's faulting it in.
#pragma once

#include "runtime/memory/allocation.hpp"
#include "runtime/stream/thread_state.hpp"

namespace weft::detail {

void prefetch(const ThreadState& thread, StreamState& stream, std::span<const Access> accesses);

inline void prefetch_shared(const ThreadState& thread, StreamState& stream,
                            std::span<const Access> accesses) {
  for (const Access& access : accesses)
    if (access.allocation->memory == Memory::shared) return prefetch(thread, stream, accesses);
}

} // namespace weft::detail
