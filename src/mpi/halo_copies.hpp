/// Moves a field's faces, edges and corners. A GPU moves all of them in one kernel.
#pragma once

#include <weft/array.hpp>

#include <span>

namespace weft::mpi::detail {

inline constexpr int field_rank = 4;

/// A field as bytes. Its dimensions are made up to four, with last ones of one cell and no ghosts.
struct Field {
  Array<std::byte, field_rank + 1> bytes;
  Shape<field_rank> count; ///< Without the ghosts.
  Shape<field_rank> ghosts;
};

/// A direction has a digit in base 3 for each dimension, of which 1 is for no step.
inline constexpr int direction_count = 81;

struct Side {
  int direction;
  Index place = 0; ///< In a buffer, in bytes.
};

/// The cells, or the ghost cells, in one direction.
Index cells_towards(const Field& field, int direction);

/// From the cells that lie towards each side.
void pack_cells(const Stream& stream, const Field& field, std::span<const Side> sides,
                const Array<std::byte>& buffer);
/// Into the ghost cells at each side.
void unpack_ghosts(const Stream& stream, const Field& field, std::span<const Side> sides,
                   const Array<std::byte>& buffer);
/// Fills the ghost cells at each side from the opposite cells, for a rank that is its own
/// neighbour.
void wrap_round(const Stream& stream, const Field& field, std::span<const Side> sides);

} // namespace weft::mpi::detail
