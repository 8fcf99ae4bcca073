/// Operations on arrays: pack, post, wait and unpack, each in its turn on a stream.
#include "mpi/channel.hpp"

#include <limits>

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

void check_payload(const Stream& stream, const Payload& payload) {
  if (payload.bytes > std::numeric_limits<int>::max())
    refuse("a message has ", payload.bytes, " bytes, but MPI takes less than 2 GiB. Send slices.");
  if (payload.move && payload.bytes != 0 && payload.device != stream.device())
    refuse("an array on ", payload.device.id(), " cannot be sent or received by a stream on ",
           stream.device().id(), ". Use a stream on its device.");
}

Index padded(Index bytes) { return (bytes + 63) / 64 * 64; }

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

std::shared_ptr<Operation> Channel::make_operation(Sequence::Kind kind, int peer, int tag) const {
  Engine::get();
  auto operation = std::make_shared<Operation>();
  operation->group = group_;
  operation->sequence = {comm_, kind, peer, tag};
  return operation;
}

Request Channel::queue(const Stream& stream, const std::shared_ptr<Operation>& operation,
                       const std::shared_ptr<Buffer>& buffer, const Parts& packed, Parts unpacked) {
  Engine& engine = Engine::started();
  engine.note(stream.device());
  operation->memory = buffer;
  for (const auto& [payload, part] : packed) payload.move(stream, part);
  const Event ready = stream.record();
  try {
    ready.done();
  } catch (const UsageError&) {
    refuse("MPI's operations cannot be captured in a graph. Queue them between its launches.");
  }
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

  const auto finish = [=, staging = staging_, unpacked = std::move(unpacked)] {
    if (on_host) {
      if (!operation->is_done) Engine::get();
      release_deferred();
      release_after(*operation, true, [&] { ready.synchronize(); });
      Engine::started().wait(*operation);
    } else {
      stream.enqueue(writes(buffer->memory), [=] { Engine::started().wait(*operation); });
    }
    for (const auto& [payload, part] : unpacked) payload.move(stream, part);
    staging->hand_on(*buffer, stream);
  };
  return Request([=](bool may_throw) {
    try {
      finish();
    } catch (...) {
      if (may_throw) throw;
      stream.enqueue([error = std::current_exception()] { std::rethrow_exception(error); });
    }
  });
}

Request Channel::start(const Stream& stream, Sequence::Kind kind, const std::vector<Message>& sends,
                       const std::vector<Message>& receives) {
  if (sends.empty() && receives.empty()) return {};
  const Message& first = (sends.empty() ? receives : sends).front();
  const auto operation = kind == Sequence::Kind::exchange
                             ? make_operation(kind)
                             : make_operation(kind, first.peer, first.tag);
  Index bytes = 0;
  for (const auto* messages : {&receives, &sends})
    for (const Message& message : *messages) {
      check_payload(stream, message.payload);
      bytes += padded(message.payload.bytes);
    }
  const Device device = stream.device();
  const bool is_direct = takes_memory_of(device);
  if (is_direct && device.info().kind != DeviceKind::cpu) Engine::started().share_context(device);
  const auto buffer = staging_->take(stream, bytes, is_direct ? Memory::device : Memory::pinned);

  Parts packed, unpacked;
  Index place = 0;
  for (const auto* messages : {&receives, &sends})
    for (const auto& [peer, tag, payload] : *messages) {
      const bool is_send = messages == &sends;
      operation->transfers.push_back(
          {is_send, peer, tag, buffer->address + place, static_cast<int>(payload.bytes)});
      if (payload.move && payload.bytes != 0)
        (is_send ? packed : unpacked)
            .emplace_back(payload, buffer->memory.slice(Range{place, place + payload.bytes}));
      place += padded(payload.bytes);
    }
  return queue(stream, operation, buffer, packed, std::move(unpacked));
}

void Channel::refuse_exchange(const std::vector<Message>& sends,
                              const std::vector<Message>& receives) {
  const auto operation = make_operation(Sequence::Kind::exchange);
  auto rooms = std::make_shared<std::list<Bytes>>();
  operation->memory = rooms;
  for (const auto& [peer, tag, payload] : receives)
    operation->transfers.push_back({false, peer, tag, rooms->emplace_back(payload.bytes).data(),
                                    static_cast<int>(payload.bytes)});
  for (const auto& [peer, tag, payload] : sends)
    operation->transfers.push_back({true, peer, tag, nullptr, 0});
  Engine::started().issue(operation);
  release_deferred();
  Engine::started().release(*operation, false);
}

Request Channel::start_reduction(const Stream& stream, const Payload& from, const Payload& to,
                                 const Reduction& reduction) {
  const auto operation = make_operation(Sequence::Kind::collective);
  check_payload(stream, from);
  if (from.bytes == 0) return {};
  // Even an MPI that sends from a GPU seldom reduces there without blocking.
  const auto buffer = staging_->take(stream, from.bytes, Memory::pinned);
  void* data = buffer->address;
  const auto count = static_cast<int>(from.bytes / reduction.element_bytes);
  if (const Sum sum = reduction.sum; sum != Sum::none) {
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
  const Array<std::byte> part = buffer->memory.slice(Range{0, from.bytes});
  return queue(stream, operation, buffer, {{from, part}}, {{to, part}});
}

void Channel::run(std::shared_ptr<void> memory, std::function<int(MPI_Comm, MPI_Request*)> post) {
  const auto operation = make_operation(Sequence::Kind::collective);
  operation->memory = std::move(memory);
  operation->collective = std::move(post);
  Engine& engine = Engine::started();
  engine.issue(operation);
  engine.release(*operation, true);
  release_deferred();
  engine.wait(*operation);
}

} // namespace weft::mpi::detail
