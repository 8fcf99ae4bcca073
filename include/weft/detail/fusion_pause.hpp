/// For benchmarks and tests that must see each launch alone.
#pragma once

namespace weft::detail {

/// While one exists, the process fuses no launches, and makes no graphs by itself.
class [[nodiscard]] FusionPause {
public:
  FusionPause();
  FusionPause(const FusionPause&) = delete;
  FusionPause& operator=(const FusionPause&) = delete;
  ~FusionPause();
};

} // namespace weft::detail
