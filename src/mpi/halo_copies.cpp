#include "mpi/halo_copies.hpp"

#include "mpi/words.hpp"

#include <weft/copy.hpp>
#include <weft/for_each.hpp>

#include <algorithm>
#include <array>

namespace weft::mpi::detail {
namespace {

constexpr int rank = field_rank;
using Position = Shape<rank + 1>; // The last is a word of the element.

enum class Way { pack, unpack, wrap };

/// One dimension of a side.
struct Extent {
  Index length;
  Index cells;    ///< Where those that are sent begin.
  Index ghosts;   ///< Where those that are filled begin.
  Index opposite; ///< Where those begin that a neighbour on this side sends.
};

int digit_of(int direction, int dim) { return direction / std::array{1, 3, 9, 27}[dim] % 3; }

Extent extent_of(Index count, Index ghosts, int digit) {
  if (digit == 1) return {count, ghosts, ghosts, ghosts};
  if (digit == 0) return {ghosts, ghosts, 0, count};
  return {ghosts, count, count + ghosts, ghosts};
}

Array<std::byte, rank + 1> part_of(const Field& field, int direction, Index Extent::* begin) {
  const auto range = [&](int dim) {
    const Extent extent = extent_of(field.count[dim], field.ghosts[dim], digit_of(direction, dim));
    return Range{extent.*begin, extent.*begin + extent.length};
  };
  return field.bytes.slice(range(0), range(1), range(2), range(3), all);
}

/// A CPU launches cheaply, and copies whole rows faster than it finds each cell.
void move_each(const Stream& stream, const Field& field, std::span<const Side> sides,
               const Array<std::byte>& buffer, Way way) {
  for (const auto& [direction, place] : sides) {
    const auto part =
        part_of(field, direction, way == Way::pack ? &Extent::cells : &Extent::ghosts);
    const auto other = way == Way::wrap
                           ? part_of(field, direction, &Extent::opposite)
                           : buffer.slice(Range{place, place + part.size()}).reshaped(part.shape());
    way == Way::pack ? weft::copy(stream, part, other) : weft::copy(stream, other, part);
  }
}

/// As many as a grid of three dimensions has.
constexpr Index sides_in_a_launch = 26;

template <class Word, Way way>
void move_together(const Stream& stream, const Field& field, std::span<const Side> some,
                   const Array<std::byte>& bytes) {
  const Array<Word, rank + 1> words = as_words<Word>(field.bytes);
  const Array<Word> buffer = as_words<Word>(bytes);
  std::array<Side, sides_in_a_launch> sides{};
  std::ranges::copy(some, sides.begin());
  Index longest = 0;
  for (const Side& side : some) longest = std::max(longest, cells_towards(field, side.direction));
  const auto move = [=, count = field.count, ghosts = field.ghosts](Index side, Index i) {
    // A message is under 2 GiB, and a GPU divides 32 bits much faster.
    auto rest = static_cast<std::uint32_t>(i);
    const auto take = [&](Index length) {
      const auto divisor = static_cast<std::uint32_t>(length);
      return std::exchange(rest, rest / divisor) % divisor;
    };
    Position at, other;
    at[rank] = other[rank] = take(words.shape(rank));
    for (int dim = rank - 1; dim >= 0; --dim) {
      const Extent extent =
          extent_of(count[dim], ghosts[dim], digit_of(sides[side].direction, dim));
      const Index step = take(extent.length);
      at[dim] = step + (way == Way::pack ? extent.cells : extent.ghosts);
      other[dim] = step + extent.opposite;
    }
    if (rest != 0) return;
    const Index packed = sides[side].place / Index{sizeof(Word)} + i;
    if constexpr (way == Way::pack) buffer[packed] = words(at);
    if constexpr (way == Way::unpack) words(at) = buffer[packed];
    if constexpr (way == Way::wrap) words(at) = words(other);
  };
  weft::for_each(stream, Shape<2>{std::ssize(some), longest * words.shape(rank)}, move,
                 {.name = "mpi: halo"});
}

template <Way way>
void move_sides(const Stream& stream, const Field& field, std::span<const Side> sides,
                const Array<std::byte>& buffer) {
  if (stream.device().info().kind == DeviceKind::cpu)
    return move_each(stream, field, sides, buffer, way);
  // Strides are multiples of the element's size.
  const auto bits = reinterpret_cast<std::uintptr_t>(field.bytes.data()) | field.bytes.shape(rank);
  const auto move = bits % 8 == 0   ? move_together<std::uint64_t, way>
                    : bits % 4 == 0 ? move_together<std::uint32_t, way>
                                    : move_together<std::uint8_t, way>;
  for (Index first = 0; first < std::ssize(sides); first += sides_in_a_launch)
    move(stream, field,
         sides.subspan(first, std::min(sides_in_a_launch, std::ssize(sides) - first)), buffer);
}

} // namespace

Index cells_towards(const Field& field, int direction) {
  Index cells = 1;
  for (int dim = 0; dim < rank; ++dim)
    cells *= extent_of(field.count[dim], field.ghosts[dim], digit_of(direction, dim)).length;
  return cells;
}

void pack_cells(const Stream& stream, const Field& field, std::span<const Side> sides,
                const Array<std::byte>& buffer) {
  move_sides<Way::pack>(stream, field, sides, buffer);
}

void unpack_ghosts(const Stream& stream, const Field& field, std::span<const Side> sides,
                   const Array<std::byte>& buffer) {
  move_sides<Way::unpack>(stream, field, sides, buffer);
}

void wrap_round(const Stream& stream, const Field& field, std::span<const Side> sides) {
  move_sides<Way::wrap>(stream, field, sides, {});
}

} // namespace weft::mpi::detail
