/// What a launch may read on the host, for its kernel.
#pragma once

#include "platform/readable_pages.hpp"
#include "runtime/jit/bound_kernel.hpp"

#include <optional>

namespace weft::detail {

bool is_on_a_device(const std::byte* address);

/// Whether a kernel may write what is there, so that a copy could be stale. `may_be_in_array` is
/// false for an object of a type that no Array holds.
bool is_kernels_to_write(const std::byte* address, bool may_be_in_array);

/// Likewise for any queued work, and for the host before it launches a graph again.
bool may_change_before_kernel(const std::byte* address, bool may_be_in_array);

/// Walks routes through one launch's captures.
class RouteWalker {
public:
  RouteWalker(const BoundKernel& bound, const void* closure, ReadablePages& pages)
      : bound_(bound), closure_(static_cast<const std::byte*>(closure)), pages_(pages) {}

  contract::Pin pin_at(const contract::Route& route);
  /// Whether the pin still holds.
  bool confirms(const contract::Pin& pin);
  /// Null if the route meets a null pointer, or one that cannot be followed.
  const std::byte* end_of(const contract::Route& route) { return walk(route).value_or(nullptr); }

private:
  /// Both give nothing if a kernel may change the answer.
  std::optional<const std::byte*> walk(const contract::Route& route);
  std::optional<std::uint64_t> read(const std::byte* address, std::size_t bytes);

  const BoundKernel& bound_;
  const std::byte* closure_;
  ReadablePages& pages_;
};

} // namespace weft::detail
