/// A `Domain`'s exchange: which cells go to which rank.
#include "mpi/braced.hpp"
#include "mpi/channel.hpp"
#include "mpi/halo_copies.hpp"

#include <weft/mpi/domain.hpp>

namespace weft::mpi::detail {
namespace {

using weft::detail::RawView;

static_assert(max_domain_rank <= field_rank);

Field field_of(const RawView& view, std::span<const Axis> axes, Index ghosts) {
  const auto size = static_cast<Index>(view.element_size);
  weft::detail::retain(view.allocation);
  weft::detail::View<std::byte, field_rank + 1> bytes{
      static_cast<std::byte*>(view.data), weft::detail::Owner(view.allocation), {}, {}};
  Field field;
  for (int dim = 0; dim < field_rank; ++dim) {
    const bool is_real = dim < view.rank;
    bytes.shape[dim] = is_real ? view.shape[dim] : 1;
    bytes.strides[dim] = is_real ? view.strides[dim] * size : size;
    field.count[dim] = is_real ? axes[dim].count : 1;
    field.ghosts[dim] = is_real ? ghosts : 0;
  }
  bytes.shape[field_rank] = size;
  bytes.strides[field_rank] = 1;
  field.bytes = Array<std::byte, field_rank + 1>(bytes);
  return field;
}

/// The rank in a direction, if an exchange reaches one.
std::optional<int> neighbour_towards(std::span<const Axis> axes, int direction, bool corners) {
  Index rank = 0;
  int turns = 0;
  for (const Axis& axis : axes) {
    const Index step = std::exchange(direction, direction / 3) % 3 - 1;
    if (!axis.has_neighbour(step)) return {};
    rank = rank * axis.ranks + (axis.position + step + axis.ranks) % axis.ranks;
    turns += step != 0 ? 1 : 0;
  }
  if (turns == 0 || (turns > 1 && !corners)) return {};
  return static_cast<int>(rank);
}

std::vector<Side> placed(std::vector<Side> sides, const std::vector<Slot>& slots) {
  for (std::size_t number = 0; number < sides.size(); ++number)
    sides[number].place = slots[number].place;
  return sides;
}

void check_shape(const Comm& comm, const Packing& packing, std::span<const Index> shape,
                 std::span<const Index> wanted_shape) {
  if (std::ranges::equal(shape, wanted_shape)) return;
  comm.channel()->refuse_exchange(packing);
  refuse("start_exchange was given a field of shape ", braced(shape), ", but on rank ", comm.rank(),
         " local_shape() is ", braced(wanted_shape), ".");
}

} // namespace

Request start_exchange(const Comm& comm, const Stream& stream, const RawView& view,
                       std::span<const Axis> axes, Index ghosts, bool corners) {
  Channel& channel = *comm.channel();
  const Field field = field_of(view, axes, ghosts);
  const int directions = std::array{1, 3, 9, 27, 81}[axes.size()];
  const int no_further_steps = (direction_count - directions) / 2;
  // One rank has NCCL only if it was told to, so that it can be tried on one GPU.
  const bool sends_to_itself = comm.size() == 1 && !channel.is_alone();

  Packing packing;
  std::vector<Side> sent, wrapped;
  Index longest = 0;
  for (int tag = 0; tag < directions && ghosts != 0; ++tag) {
    const std::optional<int> peer = neighbour_towards(axes, tag, corners);
    if (!peer) continue;
    const Side side{tag + no_further_steps};
    const Index bytes = cells_towards(field, side.direction) * field.bytes.shape(field_rank);
    longest = std::max(longest, bytes);
    if (*peer == comm.rank() && !sends_to_itself) {
      wrapped.push_back(side);
      continue;
    }
    sent.push_back(side);
    packing.sends.push_back({*peer, tag, bytes});
    packing.receives.push_back({*peer, directions - 1 - tag, bytes});
  }
  std::vector<Index> wanted_shape;
  for (const Axis& axis : axes) wanted_shape.push_back(axis.count + 2 * ghosts);
  check_shape(comm, packing, {view.shape, axes.size()}, wanted_shape);
  check_message(stream, longest, field.bytes.device());

  packing.lay_out();
  packing.pack = [field, sides = placed(sent, packing.sends)](const auto& on, const auto& buffer) {
    pack_cells(on, field, sides, buffer);
  };
  packing.unpack = [field, sides = placed(sent, packing.receives)](const auto& on,
                                                                   const auto& buffer) {
    unpack_ghosts(on, field, sides, buffer);
  };
  Request request = channel.start(stream, Sequence::Kind::exchange, std::move(packing));
  wrap_round(stream, field, wrapped);
  return request;
}

/// What programs that were built with Weft 0.1's headers call.
// NOLINTNEXTLINE(misc-use-internal-linkage)
Request start_exchange(const Comm& comm, const Stream& stream, const std::vector<Message>& sends,
                       const std::vector<Message>& receives, std::span<const Index> shape,
                       std::span<const Index> wanted_shape) {
  Packing packing = packing_of(stream, sends, receives);
  check_shape(comm, packing, shape, wanted_shape);
  return comm.channel()->start(stream, Sequence::Kind::exchange, std::move(packing));
}

} // namespace weft::mpi::detail
