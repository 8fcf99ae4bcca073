/// Decides whether the program's allocations come from the default device's shared memory.
#pragma once

#include <weft/allocate.hpp>

#include <atomic>

namespace weft::detail::stdpar {

/// The ways to allocate, each of which a program or another library may have replaced.
enum class Family : std::uint8_t { malloc, operator_new };

/// Null if the family's usual allocator must serve.
void* allocate_shared(Family family, std::size_t bytes, std::size_t alignment) noexcept;

/// A block that this thread is freeing, to learn whose functions the process calls. Ours clear it.
struct Probe {
  void* for_free = nullptr;
  void* for_delete = nullptr;
};
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Probe probe;

} // namespace weft::detail::stdpar
