/// Operations on arrays: pack, post, wait and unpack, each in its turn on a stream.
#include "mpi/channel.hpp"

namespace weft::mpi::detail {
namespace {

/// An operation that will be posted at this thread's next wait, so that it can queue work first.
struct Deferred {
  std::weak_ptr<Operation> operation;
  Event packed;
};

thread_local std::deque<Deferred> deferred;

/// If the work that made its data has failed, no other rank may be given that.
void release_after(Operation& operation, bool will_wait, const std::function<void()>& wait) {
  try {
    wait();
  } catch (const std::exception& error) {
    Engine::started().update(*operation.group, [&](Group& group) { group.fail(error.what()); });
    throw;
  }
  Engine::started().release(operation, will_wait);
}

void check_not_capturing(const char* what, bool suits_nccl) {
  if (weft::detail::is_capturing())
    refuse(what,
           " goes through MPI, and so cannot be captured in a graph. Queue it between the "
           "graph's launches",
           suits_nccl ? ", or see with WEFT_MPI_TRANSPORT=nccl why NCCL is not used." : ".");
}

/// `finish`'s failure goes to the stream's next wait, if a destructor calls it.
Request request_for(const Stream& stream, std::function<void()> finish) {
  return Request([stream, finish = std::move(finish)](bool may_throw) {
    try {
      finish();
    } catch (...) {
      if (may_throw) throw;
      stream.enqueue([error = std::current_exception()] { std::rethrow_exception(error); });
    }
  });
}

/// All that goes to one peer is one message for NCCL, which has no tags.
std::vector<Link> links_of(const Packing& packing, Index first_sent) {
  std::map<int, Link> links;
  for (const auto* slots : {&packing.receives, &packing.sends})
    for (const Slot& slot : *slots) {
      Link& link = links.try_emplace(slot.peer, Link{slot.peer}).first->second;
      const bool is_send = slots == &packing.sends;
      Run& run = is_send ? link.sent : link.received;
      const Index place = slot.place - (is_send ? first_sent : 0);
      run.place = run.bytes == 0 ? place : std::min(run.place, place);
      run.bytes += padded(slot.bytes);
      run.used_bytes += slot.bytes;
    }
  std::vector<Link> all;
  all.reserve(links.size());
  for (const auto& [peer, link] : links) all.push_back(link);
  return all;
}

/// MPI's operators have no state, so this one's hangs on its datatype.
class CustomOperator {
public:
  explicit CustomOperator(Reduction reduction) : reduction_(std::move(reduction)) {}

  int post(void* data, int count, MPI_Comm comm, MPI_Request* request) {
    check(MPI_Type_contiguous(static_cast<int>(reduction_.element_bytes), MPI_BYTE, &type_),
          "make a datatype");
    check(MPI_Type_commit(&type_), "make a datatype");
    check(MPI_Type_set_attr(type_, key(), this), "make a datatype");
    check(MPI_Op_create(apply, 0, &op_), "make an operator");
    return MPI_Iallreduce(MPI_IN_PLACE, data, count, type_, op_, comm, request);
  }

  void clean_up(Group& group) {
    MPI_Op_free(&op_);
    MPI_Type_free(&type_);
    if (has_thrown_) group.fail("all_reduce's operator threw an exception.");
  }

private:
  static int key() {
    static const int made = [] {
      int value = MPI_KEYVAL_INVALID;
      MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &value, nullptr);
      return value;
    }();
    return made;
  }

  static void apply(void* left, void* right, int* count, MPI_Datatype* type) {
    CustomOperator* self = nullptr;
    int is_found = 0;
    MPI_Type_get_attr(*type, key(), static_cast<void*>(&self), &is_found);
    try {
      self->reduction_.combine(static_cast<const std::byte*>(left), static_cast<std::byte*>(right),
                               *count);
    } catch (...) {
      self->has_thrown_ = true;
    }
  }

  Reduction reduction_;
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  MPI_Op op_ = MPI_OP_NULL;
  std::atomic<bool> has_thrown_{false};
};

MPI_Datatype type_of(Sum sum) {
  if (sum == Sum::of_floats) return MPI_FLOAT;
  if (sum == Sum::of_doubles) return MPI_DOUBLE;
  return sum == Sum::of_words ? MPI_UINT32_T : MPI_UINT64_T;
}

} // namespace

void release_deferred() {
  while (!deferred.empty()) {
    const Deferred next = deferred.front();
    deferred.pop_front();
    if (const auto operation = next.operation.lock(); operation && !operation->is_done)
      release_after(*operation, true, [&] { next.packed.synchronize(); });
  }
}

void Channel::check_usable() const {
  Engine::get();
  group_->check_alive();
}

Request Channel::queue(const Stream& stream, const std::shared_ptr<Operation>& operation,
                       const std::shared_ptr<Buffer>& buffer, const Move& pack, Move unpack) {
  Engine& engine = Engine::started();
  engine.note(stream.device());
  operation->memory = buffer;
  pack(stream, buffer->memory);
  const Event ready = stream.record();
  engine.issue(operation);

  const bool on_host = waits_on_host();
  const bool is_send = operation->sequence.kind == Sequence::Kind::send;
  if (!on_host) {
    stream.enqueue(reads(buffer->memory),
                   [=] { release_after(*operation, false, [&] { ready.synchronize(); }); });
  } else if (is_send) {
    release_deferred();
    release_after(*operation, false, [&] { ready.synchronize(); });
  } else {
    deferred.push_back({operation, ready});
  }
  if (is_send) return {};

  return request_for(stream, [=, staging = staging_, unpack = std::move(unpack)] {
    if (on_host) {
      if (!operation->is_done) Engine::get();
      release_deferred();
      release_after(*operation, true, [&] { ready.synchronize(); });
      Engine::started().wait(*operation);
    } else {
      stream.enqueue(writes(buffer->memory), [=] { Engine::started().wait(*operation); });
    }
    unpack(stream, buffer->memory);
    staging->hand_on(*buffer, stream);
  });
}

Request Channel::queue_for_nccl(const Stream& stream, Index bytes, const Move& pack, Move unpack,
                                const std::function<Finish(const Array<std::byte>&)>& start) {
  Engine::started().note(stream.device());
  // A graph keeps its buffer for good.
  const auto buffer =
      weft::detail::is_capturing() ? nullptr : staging_->take(stream, bytes, Memory::device, true);
  const Array<std::byte> memory = buffer != nullptr
                                      ? buffer->memory.slice(Range{0, bytes})
                                      : Array<std::byte>::uninitialized(stream, bytes);
  pack(stream, memory);
  return request_for(stream,
                     [=, finish = start(memory), staging = staging_, unpack = std::move(unpack)] {
                       finish();
                       unpack(stream, memory);
                       if (buffer != nullptr) staging->hand_on(*buffer, stream);
                     });
}

Request Channel::start(const Stream& stream, Sequence::Kind kind, Packing packing) {
  check_usable();
  if (packing.sends.empty() && packing.receives.empty()) return {};
  const bool is_exchange = kind == Sequence::Kind::exchange;
  if (is_exchange && halos_)
    return queue_for_nccl(stream, packing.bytes, packing.pack, std::move(packing.unpack),
                          [&](const Array<std::byte>& buffer) {
                            Index first_sent = packing.bytes;
                            for (const Slot& slot : packing.sends)
                              first_sent = std::min(first_sent, slot.place);
                            return halos_->start_exchange(
                                stream, links_of(packing, first_sent),
                                buffer.slice(Range{first_sent, packing.bytes}),
                                buffer.slice(Range{0, first_sent}), shared_from_this());
                          });
  check_not_capturing(is_exchange ? "an exchange" : "a send or a receive", is_exchange);
  const Slot& first = (packing.sends.empty() ? packing.receives : packing.sends).front();
  const auto operation = make_operation(
      group_, is_exchange ? Sequence{comm_, kind} : Sequence{comm_, kind, first.peer, first.tag});
  const Device device = stream.device();
  const bool is_direct = takes_memory_of(device);
  if (is_direct && device.info().kind != DeviceKind::cpu) Engine::started().share_context(device);
  const auto buffer =
      staging_->take(stream, packing.bytes, is_direct ? Memory::device : Memory::pinned);
  for (const auto* slots : {&packing.receives, &packing.sends})
    for (const auto& [peer, tag, bytes, place] : *slots)
      operation->transfers.push_back(
          {slots == &packing.sends, peer, tag, buffer->address + place, static_cast<int>(bytes)});
  return queue(stream, operation, buffer, packing.pack, std::move(packing.unpack));
}

void Channel::refuse_exchange(const Packing& packing) {
  if (halos_) {
    std::vector<int> peers;
    for (const Link& link : links_of(packing, 0)) peers.push_back(link.peer);
    return halos_->refuse_exchange(peers);
  }
  const auto operation = make_operation(group_, {comm_, Sequence::Kind::exchange});
  auto rooms = std::make_shared<std::list<Bytes>>();
  operation->memory = rooms;
  for (const Slot& slot : packing.receives)
    operation->transfers.push_back({false, slot.peer, slot.tag,
                                    rooms->emplace_back(slot.bytes).data(),
                                    static_cast<int>(slot.bytes)});
  for (const Slot& slot : packing.sends)
    operation->transfers.push_back({true, slot.peer, slot.tag, nullptr, 0});
  Engine::started().issue(operation);
  release_deferred();
  Engine::started().release(*operation, false);
}

Request Channel::start_reduction(const Stream& stream, const Payload& from, const Payload& to,
                                 const Reduction& reduction) {
  check_usable();
  check_message(stream, from.bytes, from.device);
  if (from.bytes == 0) return {};
  const auto move_of = [](const Payload& payload) -> Move {
    return [payload](const Stream& where, const Array<std::byte>& buffer) {
      payload.move(where, buffer.slice(Range{0, payload.bytes}));
    };
  };
  if (is_alone()) {
    const auto buffer = Array<std::byte>::uninitialized(stream, from.bytes);
    from.move(stream, buffer);
    to.move(stream, buffer);
    return {};
  }
  const bool is_built_in = reduction.sum != Sum::none;
  if (sums_ && is_built_in)
    return queue_for_nccl(
        stream, from.bytes, move_of(from), move_of(to), [&](const Array<std::byte>& buffer) {
          return sums_->start_reduction(stream, buffer, reduction.sum, true, shared_from_this());
        });
  check_not_capturing(is_built_in ? "a reduction" : "a reduction with that type and operator",
                      is_built_in);
  const auto operation = make_operation(group_, {comm_, Sequence::Kind::collective});
  // Even an MPI that sends from a GPU seldom reduces there without blocking.
  const auto buffer = staging_->take(stream, from.bytes, Memory::pinned);
  void* data = buffer->address;
  const auto count = static_cast<int>(from.bytes / reduction.element_bytes);
  if (const Sum sum = reduction.sum; is_addition(sum)) {
    operation->collective = [=](MPI_Comm comm, MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, data, count, type_of(sum), MPI_SUM, comm, request);
    };
  } else {
    const auto custom = std::make_shared<CustomOperator>(reduction);
    operation->collective = std::bind_front(&CustomOperator::post, custom, data, count);
    operation->clean_up = [custom, self = operation.get()] {
      custom->clean_up(*self->group);
      if (const std::string& failure = self->group->failure(); !failure.empty())
        self->error = std::make_exception_ptr(RankFailed(failure));
    };
  }
  return queue(stream, operation, buffer, move_of(from), move_of(to));
}

void Channel::run(std::shared_ptr<void> memory, std::function<int(MPI_Comm, MPI_Request*)> post) {
  const auto operation = make_operation(group_, {comm_, Sequence::Kind::collective});
  operation->memory = std::move(memory);
  operation->collective = std::move(post);
  Engine& engine = Engine::started();
  engine.issue(operation);
  engine.release(*operation, true);
  release_deferred();
  engine.wait(*operation);
}

} // namespace weft::mpi::detail
