/// How several kernels, its *parts*, become one. The runtime has found that this is legal.
///
/// The fused closure starts with a `FusedHeader`, and the parts' closures follow.
#pragma once

#include "contract/request.hpp"

namespace weft::detail::contract {

inline constexpr std::size_t most_parts = 8;
/// A longer kernel gains little, and is not summarised.
inline constexpr std::uint32_t most_part_instructions = 8'000;
inline constexpr std::uint32_t row_group_size = 256;
inline constexpr std::uint32_t lone_group_size = 512;

/// By axis.
struct IndexBox {
  std::array<std::int64_t, 3> begin{0, 0, 0};
  std::array<std::int64_t, 3> end{1, 1, 1};

  std::int64_t extent(int axis) const { return end[axis] - begin[axis]; }
  bool operator==(const IndexBox&) const = default;
};

struct FusedHeader {
  std::int64_t rows_per_group;
  std::int64_t unused;
  std::array<IndexBox, most_parts> boxes;
};

enum class Schedule : std::uint8_t {
  elements,      ///< A loop, each of whose indices runs all parts.
  visits,        ///< The last part is a reduction, which runs the others wherever it visits.
  one_group,     ///< One group runs each part over its whole box, with a barrier after it.
  rows_in_loop,  ///< A loop over rows, each of which runs all parts along that row.
  rows_in_groups ///< A grid. A group runs each part on its rows, with a barrier after it.
};

/// Where the parts keep a cell that they share.
enum class Keeping : std::uint8_t {
  in_memory,
  forwarded, ///< In a variable, which is stored once all parts have run.
  dropped    ///< In a variable alone.
};

/// What becomes of one `PointerUse`. Those of all parts are numbered in a row.
struct Tie {
  /// The use whose cell is the same for every index, and which stands for it. It may be itself.
  std::uint8_t leader = 0;
  Keeping keeping = Keeping::in_memory;

  bool operator==(const Tie&) const = default;
};

struct Recipe {
  Schedule schedule = Schedule::elements;
  std::uint8_t guarded = 0; ///< A bit for each part whose box is smaller than the whole.
  std::vector<Tie> ties;

  bool operator==(const Recipe&) const = default;
  auto fields() { return std::tie(schedule, guarded, ties); }
};

struct CompositionRequest {
  /// One with no bitcode is a fill or a copy. Its first use gets the element of its second, or else
  /// the bytes that follow its view.
  std::vector<Analysis> parts;
  Recipe recipe;
  std::string dump_folder{}; ///< As in `AnalysisRequest`.

  auto fields() { return std::tie(parts, recipe, dump_folder); }
};

/// Where a part's closure starts, if what comes before it ends at `end`.
inline std::uint32_t place_part(std::uint32_t end, const Description& part) {
  const std::uint32_t alignment = std::max(part.closure_alignment, wide_access_bytes);
  return (end + alignment - 1) / alignment * alignment;
}

} // namespace weft::detail::contract
