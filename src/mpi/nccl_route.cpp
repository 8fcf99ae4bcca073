#include "mpi/nccl_route.hpp"

#include "mpi/ordered_keys.hpp"

#include <weft/detail/backlog.hpp>
#include <weft/detail/external_work.hpp>

namespace weft::mpi::detail {
namespace {

using nccl::Status;
using weft::detail::is_capturing;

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

[[noreturn]] void refuse_mixed_capture() {
  refuse("some ranks recorded an operation in a graph, and others did not. Capture on all.");
}

/// NCCL's own minimum of reals may drop a NaN, so they travel as integers in the same order.
struct NcclReduction {
  nccl::Type type;
  nccl::Operator op;
  Index element_bytes;
  bool uses_keys = false;
};

NcclReduction reduction_for(Sum operation) {
  using enum nccl::Type;
  using nccl::Operator;
  const int number = static_cast<int>(operation);
  if (is_addition(operation)) {
    constexpr std::array types{float32, float64, uint32, uint64};
    const int place = number - static_cast<int>(Sum::of_floats);
    return {types[place], Operator::sum, place % 2 == 0 ? 4 : 8};
  }
  constexpr std::array types{uint32, uint64, uint32, uint64, int32, int64};
  const int place =
      (number - static_cast<int>(Sum::least_of_floats)) % static_cast<int>(types.size());
  return {types[place], operation < Sum::greatest_of_floats ? Operator::min : Operator::max,
          place % 2 == 0 ? 4 : 8, place < 2};
}

} // namespace

/// A caller's operations share a lane, where one stream's wait would take another's failure. So
/// theirs fail nothing there, and a `Receipt` on the caller's stream answers for each.
class NcclRoute::Work : public weft::detail::ExternalWork {
public:
  Work(const NcclRoute& route, Index scratch_bytes)
      : ExternalWork({.alarm = route.group_->alarm,
                      .answers_to_alarm = !route.greets(),
                      .checks_inputs = true,
                      .may_hold_caller = !route.greets()}),
        route_(route), is_recorded_(is_capturing()), scratch_bytes_(scratch_bytes) {}
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work() override {
    if (greeting_ != nullptr) fail("its device could not take an operation.");
  }

  /// Takes its place among the ranks' operations.
  void enlist(const std::shared_ptr<const void>& owner) {
    if (!route_.greets()) return Engine::started().count(*route_.group_, peers());
    const std::shared_ptr<Operation> greeting = make_greeting();
    Engine::started().issue(greeting);
    greeting_ = greeting;
    if (!is_recorded_) return;
    owner_ = owner;
    // Only some ranks may make a driver's graph of it, or get that far, so all connect now.
    weft::detail::Backlog(route_.communicator_->turn().view().raw(), true).await();
    greet();
    tell_others([&] {
      route_.communicator_->rehearse(scratch_bytes_, std::bind_front(&Work::call, this));
    });
    check();
  }

  void prepare(const std::exception_ptr& upstream) override {
    attempt([&] {
      if (upstream) std::rethrow_exception(upstream);
      if (greeting_ != nullptr) greet();
      if (is_recorded_) Engine::get().count(*route_.group_, peers());
      Engine::check_alive(*route_.group_);
    });
  }

  void queue(void* stream) override {
    if (error_) return;
    attempt([&] {
      route_.communicator_->call(
          [&](nccl::Handle handle) { return call(handle, nullptr, stream); });
    });
  }

  /// Throws if its results will not be whole.
  void check() const {
    if (error_) std::rethrow_exception(error_);
    Engine::check_alive(*route_.group_);
    check_greeting();
  }

protected:
  /// Empty for all.
  virtual std::vector<int> peers() const = 0;
  virtual std::shared_ptr<Operation> make_greeting() = 0;
  /// Leaves out what the ranks do not agree on. It uses `scratch`, unless that is null.
  virtual Status call(nccl::Handle handle, std::byte* scratch, void* stream) const = 0;
  /// Throws `UsageError` if this rank lacks anything for that reason.
  virtual void check_greeting() const = 0;

  const NcclRoute route_;
  const bool is_recorded_;

private:
  void greet() {
    const std::shared_ptr<Operation> greeting = std::move(greeting_);
    Engine::started().release(*greeting, true);
    Engine::started().wait(*greeting);
  }

  void fail(const std::string& why) const {
    Engine::started().update(*route_.group_, [&](Group& group) { group.fail(why); });
  }

  /// If `step` throws, it throws the failure that every rank gets.
  void tell_others(const std::function<void()>& step) const {
    try {
      step();
    } catch (const std::exception& error) {
      fail(error.what());
      Engine::check_alive(*route_.group_);
      throw;
    } catch (...) {
      fail("an exception that is not a std::exception");
      throw;
    }
  }

  /// A graph must not be launched after a failure, and a solver has a lane to itself.
  void attempt(const std::function<void()>& step) {
    try {
      tell_others(step);
    } catch (...) {
      if (is_recorded_ || !route_.greets()) throw;
      error_ = std::current_exception();
    }
  }

  Index scratch_bytes_;
  std::shared_ptr<Operation> greeting_; ///< Until it has been posted.
  std::exception_ptr error_;
  std::shared_ptr<const void> owner_;
};

class NcclRoute::Receipt final : public weft::detail::ExternalWork {
public:
  explicit Receipt(std::shared_ptr<const Work> work)
      : ExternalWork(
            {.alarm = work->traits.alarm, .answers_to_alarm = true, .may_hold_caller = true}),
        work_(std::move(work)) {}

  void prepare(const std::exception_ptr& /*upstream*/) override { work_->check(); }
  void queue(void* /*stream*/) override {}

private:
  std::shared_ptr<const Work> work_;
};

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

class NcclRoute::AllReduce final : public Work {
public:
  AllReduce(const NcclRoute& route, const Array<std::byte>& values, Sum operation)
      : Work(route, values.size()), values_(values.data()), reduction_(reduction_for(operation)),
        bytes_(values.size()) {
    const auto number = static_cast<Index>(operation);
    *extremes_ = {bytes_, -bytes_, number, -number, is_recorded_, -Index{is_recorded_}};
  }

private:
  std::vector<int> peers() const override { return {}; }

  std::shared_ptr<Operation> make_greeting() override {
    auto operation = make_operation(route_.group_, {route_.greetings_, Sequence::Kind::collective});
    operation->memory = extremes_;
    operation->collective = [values = extremes_.get()](MPI_Comm comm, MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, values->data(), static_cast<int>(values->size()),
                            MPI_INT64_T, MPI_MAX, comm, request);
    };
    return operation;
  }

  bool is_same_everywhere(std::size_t pair) const {
    return (*extremes_)[2 * pair] == -(*extremes_)[2 * pair + 1];
  }

  Status call(nccl::Handle handle, std::byte* scratch, void* stream) const override {
    if (!is_same_everywhere(0) || !is_same_everywhere(1) || !is_same_everywhere(2))
      return Status::success;
    void* values = scratch != nullptr ? scratch : values_;
    return route_.communicator_->api().all_reduce(values, values, bytes_ / reduction_.element_bytes,
                                                  reduction_.type, reduction_.op, handle, stream);
  }

  void check_greeting() const override {
    if (!is_same_everywhere(0))
      refuse("all_reduce was given ", -(*extremes_)[1], " bytes on one rank, and ", (*extremes_)[0],
             " on another. Check the arrays' sizes and types.");
    if (!is_same_everywhere(1))
      refuse("all_reduce was given different types or operators on different ranks.");
    if (!is_same_everywhere(2)) refuse_mixed_capture();
  }

  void* values_;
  NcclReduction reduction_;
  Index bytes_;
  /// Three numbers that must agree, each with its negation, so that one maximum finds both ends.
  std::shared_ptr<std::array<Index, 6>> extremes_ = std::make_shared<std::array<Index, 6>>();
};

NcclRoute::NcclRoute(std::shared_ptr<Group> group, std::shared_ptr<nccl::Communicator> communicator,
                     MPI_Comm greetings)
    : group_(std::move(group)), communicator_(std::move(communicator)), greetings_(greetings) {}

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

NcclRoute::Finish NcclRoute::start_reduction(const Stream& stream, const Array<std::byte>& values,
                                             Sum operation, bool overlaps,
                                             const std::shared_ptr<const void>& owner) const {
  const bool is_foreign = stream.device() != communicator_->device();
  const Stream& lane = overlaps || is_foreign ? communicator_->lane() : stream;
  const Array<std::byte> near = is_foreign ? values.to(lane, lane.device()) : values;
  const auto [type, op, element_bytes, uses_keys] = reduction_for(operation);
  if (uses_keys) to_ordered_keys(lane, near, element_bytes, op == nccl::Operator::min);
  const auto work = std::make_shared<AllReduce>(*this, near, operation);
  work->enlist(owner);
  weft::detail::queue_external(lane, {}, writes(near, communicator_->turn()), work);
  if (uses_keys) from_ordered_keys(lane, near, element_bytes);
  if (is_foreign) weft::copy(lane, near, values);
  return finish_of(stream, lane, work, values);
}

NcclRoute::Finish NcclRoute::finish_of(const Stream& stream, const Stream& lane,
                                       const std::shared_ptr<const Work>& work,
                                       const Array<std::byte>& result) const {
  const auto receipt = greets() ? std::make_shared<Receipt>(work) : nullptr;
  return [=, end = lane == stream ? Event() : lane.record()] {
    stream.wait(end);
    try {
      if (receipt != nullptr) weft::detail::queue_external(stream, {}, writes(result), receipt);
    } catch (const Error&) {
      // It goes to the next wait, however soon it is known.
      stream.enqueue(writes(result),
                     [error = std::current_exception()] { std::rethrow_exception(error); });
    }
  };
}

void NcclRoute::refuse_exchange(const std::vector<int>& peers) const {
  constexpr Greeting refusal{.sent = {0, 0}, .expected = {-1, -1}, .is_recorded = 0};
  const auto greetings = std::make_shared<Greetings>(std::vector(peers.size(), refusal));
  const auto operation = swap_greetings(group_, greetings_, peers, greetings);
  Engine::started().issue(operation);
  Engine::started().release(*operation, false);
}

} // namespace weft::mpi::detail
