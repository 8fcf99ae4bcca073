#include "drivers/cpu/job.hpp"

#include "support/clock.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::detail::driver::cpu {

namespace {

// Times are in picoseconds.
constexpr std::uint64_t tiny_time = 4'000'000;
/// Less work than this is not worth moving to another core's cache.
constexpr std::uint64_t chunk_time = 10'000'000;
/// Cheap kernels count alike, or some would run on one core and drag the others' data to it.
constexpr std::uint64_t least_index_cost = 500;

/// So many indices fill whole cache lines, whatever the size of an element.
constexpr std::uint64_t line_indices = 64;

/// Saturates, and takes an unknown cost as endless.
std::uint64_t estimate_time(const Job& job) {
  std::uint64_t time = 0;
  if (job.index_cost == 0 ||
      __builtin_mul_overflow(std::max(job.index_cost, least_index_cost), job.count, &time))
    return std::numeric_limits<std::uint64_t>::max();
  return time;
}

} // namespace

void JobTimes::note_start() {
  if (std::int64_t none = 0; start.load(std::memory_order_relaxed) == 0)
    start.compare_exchange_strong(none, steady_nanoseconds(), std::memory_order_relaxed);
}

void JobTimes::note_end() { end.store(steady_nanoseconds(), std::memory_order_release); }

bool is_tiny(const Job& job) { return estimate_time(job) <= tiny_time; }

Division divide(const Job& job, unsigned lanes) {
  if (is_tiny(job)) return {};
  const auto count = static_cast<std::uint64_t>(job.count);
  const auto partitions = std::min<std::uint64_t>(lanes, count);
  const std::uint64_t chunks =
      std::min(estimate_time(job) / partitions / chunk_time,
               (count + partitions - 1) / partitions / std::max(job.grain, job.least_chunk));
  return {static_cast<unsigned>(partitions),
          static_cast<unsigned>(std::clamp<std::uint64_t>(chunks, 1, max_chunks))};
}

std::int64_t chunk_edge(const Job& job, Division division, unsigned chunk) {
  const std::uint64_t chunks = std::uint64_t{division.partitions} * division.chunks;
  if (chunk == 0) return 0;
  if (chunk == chunks) return job.count;
  const auto count = static_cast<std::uint64_t>(job.count);
  const std::uint64_t even = count / chunks * chunk + count % chunks * chunk / chunks;

  // Step back to a cache line or the start of the row, by no more than a small part of a partition.
  const std::uint64_t share = count / division.partitions;
  const std::uint64_t step = std::bit_floor(std::clamp<std::uint64_t>(
      share / max_chunks, share < job.grain ? 1 : job.grain, line_indices));
  const std::uint64_t column = even % static_cast<std::uint64_t>(job.row_length);
  const std::uint64_t past_line = (static_cast<std::uint64_t>(job.row_begin) + column) & (step - 1);
  return static_cast<std::int64_t>(even - std::min(column, past_line));
}

} // namespace weft::detail::driver::cpu
