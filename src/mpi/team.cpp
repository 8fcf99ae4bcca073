/// A channel as the solvers see it.
#include "mpi/channel.hpp"

#include <array>
#include <limits>

namespace weft::mpi::detail {
namespace {

Channel::Finish finish_of(Request request) {
  return [held = std::make_shared<Request>(std::move(request))] { held->finish(); };
}

template <class Byte> Array<Byte> flat(const Array<Byte, 2>& rows) {
  return rows.reshaped(Shape<1>(rows.size()));
}

} // namespace

Channel::Channel(std::shared_ptr<Group> group, std::optional<Device> device)
    : group_(std::move(group)), comm_(group_->root), device_(device) {}

Channel::Channel(std::shared_ptr<Channel> parent, MPI_Comm comm)
    : group_(parent->group_), parent_(std::move(parent)), comm_(comm) {}

Channel::~Channel() {
  Engine::started().update(*group_, [&](Group& group) {
    if (parent_ != nullptr)
      group.spent.push_back(comm_);
    else
      group.leave(works_in_background());
  });
}

void Channel::fail(const std::string& why) noexcept {
  Engine::started().update(*group_, [&](Group& group) { group.fail(why); });
}

std::shared_ptr<sparse::detail::Team> Channel::split(Device device) {
  agree(""); // Every rank is here, so the call that blocks will return.
  MPI_Comm copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(comm_, &copy), "copy a communicator");
  const auto child = std::make_shared<Channel>(shared_from_this(), copy);
  child->for_solvers_ = nccl_for_solver(device);
  return child;
}

void Channel::agree(const std::string& objection) {
  const auto objector = std::make_shared<int>(objection.empty() ? size() : rank());
  run(objector, [=](MPI_Comm comm, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, objector.get(), 1, MPI_INT, MPI_MIN, comm, request);
  });
  if (*objector == size()) return;
  constexpr int longest = 1000;
  const auto text = std::make_shared<std::array<char, longest + 1>>();
  objection.copy(text->data(), longest, objection.starts_with("weft: ") ? 6 : 0);
  run(text, [=](MPI_Comm comm, MPI_Request* request) {
    return MPI_Ibcast(text->data(), longest, MPI_CHAR, *objector, comm, request);
  });
  refuse("on rank ", *objector, ", ", text->data());
}

std::vector<Channel::Bytes> Channel::all_to_all(const std::vector<Bytes>& messages) {
  struct Side {
    std::vector<int> counts, places;
    Bytes bytes;

    void lay_out() {
      Index total = 0;
      for (const int count : counts) {
        places.push_back(static_cast<int>(total));
        total += count;
        if (total > std::numeric_limits<int>::max() || count < 0)
          refuse("a rank cannot exchange 2 GiB or more while it sets up. Use more ranks.");
      }
      bytes.resize(total + 1);
    }
  };
  const auto sides = std::make_shared<std::pair<Side, Side>>();
  Side& out = sides->first;
  Side& in = sides->second;
  for (const Bytes& message : messages)
    out.counts.push_back(message.size() >> 31 == 0 ? static_cast<int>(message.size()) : -1);
  out.lay_out();
  for (int peer = 0; peer < size(); ++peer)
    std::ranges::copy(messages[peer], out.bytes.begin() + out.places[peer]);
  in.counts.resize(size());
  run(sides, [&](MPI_Comm comm, MPI_Request* request) {
    return MPI_Ialltoall(out.counts.data(), 1, MPI_INT, in.counts.data(), 1, MPI_INT, comm,
                         request);
  });
  in.lay_out();
  run(sides, [&](MPI_Comm comm, MPI_Request* request) {
    return MPI_Ialltoallv(out.bytes.data(), out.counts.data(), out.places.data(), MPI_BYTE,
                          in.bytes.data(), in.counts.data(), in.places.data(), MPI_BYTE, comm,
                          request);
  });
  std::vector<Bytes> received(size());
  for (int peer = 0; peer < size(); ++peer)
    received[peer].assign(in.bytes.begin() + in.places[peer],
                          in.bytes.begin() + in.places[peer] + in.counts[peer]);
  return received;
}

template <class T>
Channel::Finish Channel::start_sum_of(const Stream& stream, const Array<T>& values, bool overlaps) {
  constexpr Sum sum = sum_for<T, std::plus<>>();
  if (is_alone() || values.empty()) return [] {};
  if (sums_)
    return sums_->start_reduction(stream, flat(values.template reinterpreted<std::byte>()), sum,
                                  overlaps, shared_from_this());
  return finish_of(start_reduction(stream, packed(values), unpacked(values), {sizeof(T), sum, {}}));
}

Channel::Finish Channel::start_sum(const Stream& stream, const Array<float>& values,
                                   bool overlaps) {
  return start_sum_of(stream, values, overlaps);
}

Channel::Finish Channel::start_sum(const Stream& stream, const Array<double>& values,
                                   bool overlaps) {
  return start_sum_of(stream, values, overlaps);
}

Channel::Finish Channel::start_exchange(const Stream& stream,
                                        std::span<const sparse::detail::Neighbour> neighbours,
                                        const Array<const std::byte, 2>& sent,
                                        const Array<std::byte, 2>& received) {
  check_usable();
  const bool refuses = sent.shape(1) == 0;
  const Index width = received.shape(1);
  std::vector<Link> links;
  Run out, in;
  for (const auto& [peer, sent_rows, received_rows] : neighbours) {
    out = {out.place + out.bytes, sent_rows * width, sent_rows * width};
    in = {in.place + in.bytes, received_rows * width, received_rows * width};
    links.push_back({peer, out, in});
  }
  if (links.empty()) return [] {};
  if (halos_ && !refuses)
    return halos_->start_exchange(stream, std::move(links), flat(sent), flat(received),
                                  shared_from_this());

  const auto part = [](const auto& rows, const Run& run) {
    return flat(rows).slice(Range{run.place, run.place + run.bytes});
  };
  std::vector<Message> sends, receives;
  for (const Link& link : links) {
    if (link.sent.bytes != 0)
      sends.push_back({link.peer, 0, refuses ? Payload{} : packed(part(sent, link.sent))});
    if (link.received.bytes != 0)
      receives.push_back({link.peer, 0, unpacked(part(received, link.received))});
  }
  Packing packing = packing_of(stream, sends, receives);
  if (!refuses) return finish_of(start(stream, Sequence::Kind::exchange, std::move(packing)));
  refuse_exchange(packing);
  return [] {};
}

} // namespace weft::mpi::detail
