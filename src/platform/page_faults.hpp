#pragma once

#include <sys/resource.h>

#include <cstdint>

namespace weft::detail {

/// All that this thread has had so far.
inline std::uint64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
}

} // namespace weft::detail
