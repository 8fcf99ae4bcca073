#pragma once

namespace weft::detail {

/// While one exists, what this thread asks `weft::allocate` for is Weft's own, and comes from the
/// host's ordinary memory. It marks code that the heap could not be entered from, through a
/// program's `operator new`.
class OwnAllocations {
public:
  OwnAllocations() { ++depth; }
  OwnAllocations(const OwnAllocations&) = delete;
  OwnAllocations& operator=(const OwnAllocations&) = delete;
  ~OwnAllocations() { --depth; }

  static bool are_here() { return depth != 0; }

private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local int depth = 0;
};

} // namespace weft::detail
