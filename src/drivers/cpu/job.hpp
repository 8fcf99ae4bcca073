/// One launch, copy or fill, and how it is divided among threads.
#pragma once

#include "contract/request.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::detail::driver::cpu {

inline constexpr unsigned max_lanes = 1024;
inline constexpr unsigned max_chunks = 32;

/// When a job ran, in nanoseconds of `steady_clock`. Each is 0 until then.
struct JobTimes {
  std::atomic<std::int64_t> start{0};
  std::atomic<std::int64_t> end{0};

  /// Every thread that takes part calls it, and the first counts.
  void note_start();
  /// Its owner may destroy it from then on.
  void note_end();
};

struct Job {
  contract::CpuKernel* function = nullptr;
  std::int64_t count = 1;         ///< Of indices.
  std::int64_t row_length = 1;    ///< The extent of the contiguous axis.
  std::int64_t row_begin = 0;     ///< Its first index.
  std::uint64_t index_cost = 0;   ///< As in `contract::Binary`.
  std::uint64_t grain = 1;        ///< A power of two. Chunks hold whole grains where they can.
  std::uint64_t least_chunk = 1;  ///< As in `contract::Binary`.
  std::byte* workspace = nullptr; ///< Lane 0's.
  std::size_t workspace_stride = 0;
  JobTimes* times = nullptr;
};

/// A job has a partition for each lane that takes part, and each partition has as many chunks.
/// Jobs over the same indices get the same partitions, so each core meets the data it last had.
struct Division {
  unsigned partitions = 1;
  unsigned chunks = 1;
};

/// Whether one thread would finish `job` in about the time that it takes to hand it to others.
bool is_tiny(const Job& job);

Division divide(const Job& job, unsigned lanes);

/// The first index of a chunk, counting chunks through all partitions. One past the last chunk
/// gives `job.count`. Chunks may be empty.
std::int64_t chunk_edge(const Job& job, Division division, unsigned chunk);

} // namespace weft::detail::driver::cpu
