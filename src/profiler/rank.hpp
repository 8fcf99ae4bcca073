/// What MPI's launchers and Slurm tell a process about its job.
#pragma once

#include "support/setting.hpp"

#include <charconv>
#include <cstdint>
#include <optional>

namespace weft::detail::profiler {

struct Rank {
  std::int64_t number = 0;
  std::int64_t count = 0;
};

/// Nothing if no launcher started this process.
inline std::optional<Rank> rank_from_environment() {
  const auto read = [](const char* name, std::int64_t& number) {
    const std::string_view text = setting(name);
    return std::from_chars(text.begin(), text.end(), number).ec == std::errc{};
  };
  for (const auto& [number, count] : {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                      {"PMI_RANK", "PMI_SIZE"},
                                      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}})
    if (Rank rank; read(number, rank.number) && read(count, rank.count) && rank.number >= 0 &&
                   rank.number < rank.count)
      return rank;
  return std::nullopt;
}

} // namespace weft::detail::profiler
