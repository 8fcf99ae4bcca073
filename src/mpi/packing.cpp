#include "mpi/packing.hpp"

#include "mpi/group.hpp"

#include <algorithm>
#include <limits>

namespace weft::mpi::detail {
namespace {

Move move_of(std::vector<Message> messages, std::vector<Slot> slots) {
  return [messages = std::move(messages),
          slots = std::move(slots)](const Stream& stream, const Array<std::byte>& buffer) {
    for (std::size_t number = 0; number < slots.size(); ++number)
      if (const Slot& slot = slots[number]; messages[number].payload.move && slot.bytes != 0)
        messages[number].payload.move(stream,
                                      buffer.slice(Range{slot.place, slot.place + slot.bytes}));
  };
}

} // namespace

void Packing::lay_out() {
  for (std::vector<Slot>* slots : {&receives, &sends}) {
    std::vector<Slot*> order;
    for (Slot& slot : *slots) order.push_back(&slot);
    std::ranges::sort(order, {}, [](const Slot* slot) { return std::pair(slot->peer, slot->tag); });
    for (Slot* slot : order) slot->place = std::exchange(bytes, bytes + padded(slot->bytes));
  }
}

void check_message(const Stream& stream, Index bytes, Device device) {
  if (bytes > std::numeric_limits<int>::max())
    refuse("a message has ", bytes, " bytes, but MPI takes less than 2 GiB. Send slices.");
  if (bytes != 0 && device != stream.device())
    refuse("an array on ", device.id(), " cannot be sent or received by a stream on ",
           stream.device().id(), ". Use a stream on its device.");
}

Packing packing_of(const Stream& stream, const std::vector<Message>& sends,
                   const std::vector<Message>& receives) {
  Packing packing;
  for (const auto* messages : {&receives, &sends})
    for (const auto& [peer, tag, payload] : *messages) {
      check_message(stream, payload.bytes, payload.move ? payload.device : stream.device());
      (messages == &sends ? packing.sends : packing.receives).push_back({peer, tag, payload.bytes});
    }
  packing.lay_out();
  packing.pack = move_of(sends, packing.sends);
  packing.unpack = move_of(receives, packing.receives);
  return packing;
}

} // namespace weft::mpi::detail
