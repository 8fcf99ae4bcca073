/// What the compiler did to a loop, and what held it back. Raw profiles store these bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace weft::detail::contract {

enum Remark : std::uint16_t {
  interchanged = 1U << 0,
  tiled = 1U << 1,
  private_tallies = 1U << 2,
  register_blocks = 1U << 3,
  cache_blocks = 1U << 4,
  whole_lines = 1U << 5,
  shared_rows = 1U << 6,
  reordered_sums = 1U << 7,
  aggregated_atomics = 1U << 13,
  staged_rows = 1U << 14,
  permuted_dimensions = 1U << 15,

  uncoalesced_reads = 1U << 8,
  uncoalesced_writes = 1U << 9,
  indirect_accesses = 1U << 10,
  atomics_in_memory = 1U << 11,
  ordered_sum = 1U << 12,
};

struct RemarkName {
  Remark remark;
  std::string_view name;
};

inline constexpr auto transformation_names =
    std::to_array<RemarkName>({{interchanged, "loop interchange"},
                               {tiled, "tiling"},
                               {private_tallies, "private tallies"},
                               {register_blocks, "register blocking"},
                               {cache_blocks, "cache blocking"},
                               {whole_lines, "rows read by whole lines"},
                               {shared_rows, "rows shared by lanes"},
                               {reordered_sums, "reordered sums"},
                               {aggregated_atomics, "aggregated atomics"},
                               {staged_rows, "rows staged in local memory"},
                               {permuted_dimensions, "permuted dimensions"}});

inline constexpr auto obstacle_names =
    std::to_array<RemarkName>({{uncoalesced_reads, "uncoalesced reads"},
                               {uncoalesced_writes, "uncoalesced writes"},
                               {indirect_accesses, "indirect accesses"},
                               {atomics_in_memory, "atomics that are not private"},
                               {ordered_sum, "a sum that keeps its order"}});

inline std::vector<std::string_view> names_in(std::uint16_t remarks,
                                              std::span<const RemarkName> known) {
  std::vector<std::string_view> names;
  for (const auto& [remark, name] : known)
    if ((remarks & remark) != 0) names.push_back(name);
  return names;
}

} // namespace weft::detail::contract
