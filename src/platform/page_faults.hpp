#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace weft::detail {

/// All that the process's threads have had so far.
inline std::uint64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
}

} // namespace weft::detail
