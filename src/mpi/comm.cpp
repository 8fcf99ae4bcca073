#include "mpi/channel.hpp"

namespace weft::mpi {

namespace detail {
namespace {

/// The message, with its tag moved past Weft's own.
Message addressed(const char* operation, const Comm& comm, Message message) {
  if (message.peer < 0 || message.peer >= comm.size())
    refuse(operation, " was given rank ", message.peer, ", but the ranks are from 0 to ",
           comm.size() - 1, ".");
  if (message.tag < 0 || message.tag > max_tag)
    refuse(operation, " was given the tag ", message.tag, ", but tags are from 0 to ", max_tag,
           ".");
  message.tag += notice_tag + 1;
  return message;
}

std::shared_ptr<Channel> open_channel(MPI_Comm comm, std::optional<Device> device) {
  Engine& engine = Engine::get();
  if (comm == MPI_COMM_NULL) refuse("Comm was given MPI_COMM_NULL.");
  int joins_two_groups = 0;
  MPI_Comm_test_inter(comm, &joins_two_groups);
  if (joins_two_groups != 0)
    refuse("Comm was given an intercommunicator. Merge it with MPI_Intercomm_merge.");
  const auto group = std::make_shared<Group>(comm);
  auto channel = std::make_shared<Channel>(group, device);
  engine.add(group);
  try {
    channel->choose_transport();
  } catch (const RankFailed&) {
    // A quicker rank has already used it and failed. Every operation will say so.
  }
  return channel;
}

} // namespace
} // namespace detail

Comm::Comm(MPI_Comm comm) : channel_(detail::open_channel(comm, std::nullopt)) {}
Comm::Comm(MPI_Comm comm, Device device) : channel_(detail::open_channel(comm, device)) {}

int Comm::rank() const { return channel_->rank(); }
int Comm::size() const { return channel_->size(); }
int Comm::local_rank() const { return channel_->group().local_rank; }
bool Comm::works_in_background() const { return channel_->works_in_background(); }
bool Comm::passes_device_memory(Device device) const { return detail::takes_memory_of(device); }
void Comm::fail(const std::string& why) const noexcept { channel_->fail(why); }
Device Comm::local_device() const { return channel_->local_device(); }
std::string_view Comm::transport() const { return channel_->transport(); }

void Comm::send(const Stream& stream, const detail::Message& message) const {
  channel_
      ->start(stream, detail::Sequence::Kind::send,
              detail::packing_of(stream, {detail::addressed("send", *this, message)}, {}))
      .finish();
}

Request Comm::start_receive(const Stream& stream, const detail::Message& message) const {
  return channel_->start(
      stream, detail::Sequence::Kind::receive,
      detail::packing_of(stream, {}, {detail::addressed("receive", *this, message)}));
}

Request Comm::start_all_reduce(const Stream& stream, const detail::Payload& from,
                               const detail::Payload& to,
                               const detail::Reduction& reduction) const {
  return channel_->start_reduction(stream, from, to, reduction);
}

} // namespace weft::mpi
