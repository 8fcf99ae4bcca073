/// Messages that lie together in one dense buffer, and the ways into and out of it.
#pragma once

#include <weft/mpi/message.hpp>

#include <vector>

namespace weft::mpi::detail {

using Move = std::function<void(const Stream&, const Array<std::byte>& buffer)>;

/// A message's part of the buffer.
struct Slot {
  int peer;
  int tag;
  Index bytes;
  Index place = 0;
};

struct Packing {
  std::vector<Slot> sends{};
  std::vector<Slot> receives{};
  Index bytes = 0;
  Move pack{};
  Move unpack{};

  /// Gives the slots their places, so that one peer's lie end to end, in order of tag. Their
  /// order in the lists stays.
  void lay_out();
};

/// A slot's length, with the gap that aligns the next.
inline Index padded(Index bytes) { return (bytes + 63) / 64 * 64; }

/// Throws `UsageError` unless `stream` can send or receive that much from an array on `device`.
void check_message(const Stream& stream, Index bytes, Device device);

/// Each message is moved by its own payload.
Packing packing_of(const Stream& stream, const std::vector<Message>& sends,
                   const std::vector<Message>& receives);

} // namespace weft::mpi::detail
