/// Names for the phases of a program, in profiles.
#pragma once

#include <string_view>

namespace weft {

namespace detail {
struct RegionState;
}

/// Marks a range of the calling thread's time, and the work that the thread queues in it, for
/// `weft profile`, Nsight and rocprof. It never waits, and with none of those it does nothing.
///
/// Regions nest. Each ends on the thread that began it, and the innermost first.
class Region {
public:
  [[nodiscard]] explicit Region(std::string_view name);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

private:
  detail::RegionState* state_ = nullptr;
};

} // namespace weft
