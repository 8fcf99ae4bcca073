/// Where a matrix's entries are, and how its product is shared out.
#pragma once

#include <weft/sparse/csr.hpp>

#include <span>

namespace weft::sparse::detail {

inline constexpr int tile_rows = 256;
inline constexpr int tile_entries = 2048;

/// One group's share of a product, which ends where the next starts: whole rows within the limits
/// above, or one longer row. That is cut into pieces, which are added up beforehand.
struct alignas(16) Tile {
  std::int32_t row;
  std::int32_t entry;
  std::int32_t piece;
};

struct Piece {
  std::int32_t first;
  std::int32_t last;
};

struct Pattern {
  Index cols;
  Array<const std::int32_t> offsets;
  Array<const std::int32_t> columns;
  Array<const Tile> tiles; ///< With one more to end the last.
  Array<const Piece> pieces;
  Array<const std::int32_t> never_stopped;
};

/// Waits, so that any stream may use the result.
std::shared_ptr<const Pattern> make_pattern(std::span<const std::int32_t> host_offsets,
                                            const Array<const std::int32_t>& offsets,
                                            const Array<const std::int32_t>& columns, Index cols);

/// The first of the integers that is not below `limit`, or is negative. Their count if none is.
Index first_out_of_range(const Indices& indices, Index limit);

} // namespace weft::sparse::detail
