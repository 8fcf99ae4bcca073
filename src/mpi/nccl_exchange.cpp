#include "mpi/nccl_work.hpp"

namespace weft::mpi::detail {
namespace {

using nccl::Status;

/// What a rank tells a neighbour before an exchange.
struct Greeting {
  struct Length {
    Index bytes;
    Index used_bytes;

    bool operator==(const Length&) const = default;
  };

  Length sent;
  Length expected;
  Index is_recorded;
};

struct Greetings {
  std::vector<Greeting> mine;
  std::vector<Greeting> theirs = mine;
};

std::shared_ptr<Operation> swap_greetings(const std::shared_ptr<Group>& group, MPI_Comm comm,
                                          const std::vector<int>& peers,
                                          const std::shared_ptr<Greetings>& greetings) {
  auto operation = make_operation(group, {comm, Sequence::Kind::exchange});
  operation->memory = greetings;
  for (std::size_t link = 0; link < peers.size(); ++link)
    for (const bool is_send : {false, true})
      operation->transfers.push_back({is_send, peers[link], greeting_tag,
                                      &(is_send ? greetings->mine : greetings->theirs)[link],
                                      sizeof(Greeting)});
  return operation;
}

} // namespace

class NcclRoute::Exchange final : public Work {
public:
  Exchange(const NcclRoute& route, std::vector<Link> links, const Array<const std::byte>& sent,
           const Array<std::byte>& received)
      : Work(route, sent.size() + received.size()), links_(std::move(links)), sent_(sent.data()),
        received_(received.data()), received_bytes_(received.size()) {
    for (const auto& [peer, out, in] : links_)
      greetings_->mine.push_back(
          {{out.bytes, out.used_bytes}, {in.bytes, in.used_bytes}, is_recorded_});
    // Where nobody greets, the others are taken to agree.
    for (const Greeting& mine : greetings_->mine)
      greetings_->theirs.push_back({mine.expected, mine.sent, mine.is_recorded});
  }

private:
  std::vector<int> peers() const override {
    std::vector<int> peers;
    peers.reserve(links_.size());
    for (const Link& link : links_) peers.push_back(link.peer);
    return peers;
  }

  std::shared_ptr<Operation> make_greeting() override {
    return swap_greetings(route_.group_, route_.greetings_, peers(), greetings_);
  }

  Status call(nccl::Handle handle, std::byte* scratch, void* stream) const override {
    std::byte* received = scratch != nullptr ? scratch : received_;
    const std::byte* sent = scratch != nullptr ? scratch + received_bytes_ : sent_;
    const nccl::Api& api = route_.communicator_->api();
    Status status = Status::success;
    for (std::size_t link = 0; link < links_.size() && status == Status::success; ++link) {
      const auto& [peer, out, in] = links_[link];
      const Greeting& mine = greetings_->mine[link];
      const Greeting& theirs = greetings_->theirs[link];
      if (mine.is_recorded != theirs.is_recorded) continue;
      if (out.bytes != 0 && mine.sent == theirs.expected)
        status = api.send(sent + out.place, out.bytes, nccl::Type::uint8, peer, handle, stream);
      if (status == Status::success && in.bytes != 0 && mine.expected == theirs.sent)
        status =
            api.receive(received + in.place, in.bytes, nccl::Type::uint8, peer, handle, stream);
    }
    return status;
  }

  void check_greeting() const override {
    for (std::size_t link = 0; link < links_.size(); ++link) {
      const Greeting& mine = greetings_->mine[link];
      const Greeting& theirs = greetings_->theirs[link];
      if (mine.expected != theirs.sent)
        throw wrong_length(route_.group_->rank, mine.expected.used_bytes, links_[link].peer,
                           concat(theirs.sent.used_bytes));
      if (mine.is_recorded != theirs.is_recorded) refuse_mixed_capture();
    }
  }

  std::vector<Link> links_;
  const std::byte* sent_;
  std::byte* received_;
  Index received_bytes_;
  std::shared_ptr<Greetings> greetings_ = std::make_shared<Greetings>();
};

NcclRoute::Finish NcclRoute::start_exchange(const Stream& stream, std::vector<Link> links,
                                            const Array<const std::byte>& sent,
                                            const Array<std::byte>& received,
                                            const std::shared_ptr<const void>& owner) const {
  const Stream& lane = communicator_->lane();
  const bool is_foreign = stream.device() != lane.device();
  const Array<const std::byte> from = is_foreign ? sent.to(lane, lane.device()) : sent;
  const auto to = is_foreign ? Array<std::byte>::uninitialized(lane, received.size()) : received;
  const auto work = std::make_shared<Exchange>(*this, std::move(links), from, to);
  work->enlist(owner);
  weft::detail::queue_external(lane, reads(from), writes(to, communicator_->turn()), work);
  if (is_foreign) weft::copy(lane, to, received);
  return finish_of(stream, lane, work, received);
}

void NcclRoute::refuse_exchange(const std::vector<int>& peers) const {
  constexpr Greeting refusal{.sent = {0, 0}, .expected = {-1, -1}, .is_recorded = 0};
  const auto greetings = std::make_shared<Greetings>(std::vector(peers.size(), refusal));
  const auto operation = swap_greetings(group_, greetings_, peers, greetings);
  Engine::started().issue(operation);
  Engine::started().release(*operation, false);
}

} // namespace weft::mpi::detail
