#include "mpi/engine.hpp"

#include "mpi/nccl_communicator.hpp"
#include "platform/affinity.hpp"
#include "platform/process_limits.hpp"
#include "support/concat.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdio>

namespace weft::mpi::detail {
namespace {

using namespace std::chrono_literals;

/// Yields at first, since a message is usually microseconds away, and later sleeps.
class Patience {
public:
  explicit Patience(std::chrono::microseconds eagerness) : eager_until_(now() + eagerness) {}

  void pause() const {
    if (now() < eager_until_)
      std::this_thread::yield();
    else
      std::this_thread::sleep_for(50us);
  }

private:
  static std::chrono::steady_clock::time_point now() { return std::chrono::steady_clock::now(); }

  std::chrono::steady_clock::time_point eager_until_;
};

bool is_truncation(int result) {
  int kind = MPI_SUCCESS;
  MPI_Error_class(result, &kind);
  return kind == MPI_ERR_TRUNCATE;
}

/// A message of the wrong length is the caller's error, and leaves the ranks in step.
void note_wrong_length(Operation& operation, const Operation::Transfer& transfer,
                       const std::string& sent) {
  operation.error = std::make_exception_ptr(
      wrong_length(operation.group->rank, transfer.bytes, transfer.peer, sent));
}

/// With one rank, MPICH 5 ends the process for a message that is too long, whatever the error
/// handler. So that rank's receive waits until it sees the length.
bool may_post(Operation& operation) {
  if (!operation.is_ready) return false;
  if (operation.group->size > 1 || operation.sequence.kind != Sequence::Kind::receive) return true;
  const Operation::Transfer& transfer = operation.transfers.front();
  int has_arrived = 0;
  MPI_Status status{};
  MPI_Iprobe(transfer.peer, transfer.tag, operation.sequence.comm, &has_arrived, &status);
  if (has_arrived == 0) return false;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes > transfer.bytes) operation.overflow.resize(bytes);
  return true;
}

void post(Operation& operation) {
  MPI_Comm comm = operation.sequence.comm;
  const auto next = [&] { return &operation.requests.emplace_back(MPI_REQUEST_NULL); };
  for (const Operation::Transfer& transfer : operation.transfers) {
    auto [is_send, peer, tag, data, bytes] = transfer;
    if (!operation.overflow.empty()) {
      data = operation.overflow.data();
      bytes = static_cast<int>(operation.overflow.size());
    }
    const int result = is_send ? MPI_Isend(data, bytes, MPI_BYTE, peer, tag, comm, next())
                               : MPI_Irecv(data, bytes, MPI_BYTE, peer, tag, comm, next());
    // MPICH may say so at once, of a message that has already come.
    if (is_truncation(result)) {
      operation.requests.back() = MPI_REQUEST_NULL;
      note_wrong_length(operation, transfer, "more");
    } else {
      check(result, "start a message");
    }
  }
  if (operation.collective) check(operation.collective(comm, next()), "start a collective");
}

bool has_completed(Operation& operation) {
  bool all = true;
  for (std::size_t number = 0; number < operation.requests.size(); ++number) {
    if (operation.requests[number] == MPI_REQUEST_NULL) continue;
    int is_done = 0;
    MPI_Status status{};
    const int result = MPI_Test(&operation.requests[number], &is_done, &status);
    const bool is_receive = !operation.collective && !operation.transfers[number].is_send;
    const bool is_too_long = is_receive && is_truncation(result);
    if (!is_too_long) check(result, "pass a message");
    all = all && (is_done != 0 || is_too_long);
    if (!is_too_long && (is_done == 0 || !is_receive)) continue;

    operation.requests[number] = MPI_REQUEST_NULL;
    const Operation::Transfer& transfer = operation.transfers[number];
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (is_too_long || bytes != transfer.bytes)
      note_wrong_length(operation, transfer, is_too_long ? "more" : concat(bytes));
  }
  return all;
}

void abandon(Operation& operation) {
  operation.error = std::make_exception_ptr(RankFailed(operation.group->failure()));
  if (operation.collective) return;
  for (MPI_Request& request : operation.requests)
    if (request != MPI_REQUEST_NULL && MPI_Cancel(&request) == MPI_SUCCESS)
      MPI_Request_free(&request);
}

} // namespace

std::shared_ptr<Operation> make_operation(std::shared_ptr<Group> group, const Sequence& sequence) {
  Engine::get();
  auto operation = std::make_shared<Operation>();
  operation->group = std::move(group);
  operation->sequence = sequence;
  return operation;
}

UsageError wrong_length(int rank, Index expected_bytes, int peer, const std::string& sent) {
  return UsageError(concat("weft: rank ", rank, " expected ", expected_bytes, " bytes from rank ",
                           peer, ", which sent ", sent,
                           ". Check the arrays' sizes and types there."));
}

Engine& Engine::started() {
  static Engine& engine = *new Engine;
  return engine;
}

Engine& Engine::get() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  // Once MPICH 3.4 has ended, it denies that it started.
  if (has_started == 0 && has_ended == 0)
    refuse("a Comm was made before MPI_Init. Call that first.");
  if (has_ended != 0 || started().is_finalized_) refuse("a Comm was used after MPI_Finalize.");
  if (!started().may_call_mpi())
    refuse("a Comm was used on a thread other than the one that started MPI. That takes "
           "MPI_Init_thread with MPI_THREAD_MULTIPLE.");
  return started();
}

Engine::Engine() {
  MPI_Query_thread(&level_);
  // MPI_Finalize deletes this communicator's attributes before all else.
  const auto hook = [](MPI_Comm, int, void* engine, void*) {
    static_cast<Engine*>(engine)->finalize();
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, hook, &key, nullptr), "make an attribute");
  check(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "set an attribute");
  const weft::detail::Unbound everywhere;
  if (has_thread()) thread_ = std::thread(&Engine::serve, this);
}

bool Engine::may_call_mpi() const {
  int is_main = 0;
  return level_ >= MPI_THREAD_SERIALIZED ||
         (MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main != 0);
}

void Engine::add(const std::shared_ptr<Group>& group) {
  const std::scoped_lock lock(mutex_);
  groups_.push_back(group);
}

void Engine::note(Device device) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(devices_, device) == 0) devices_.push_back(device);
}

void Engine::share_context(Device device) {
  const std::scoped_lock lock(mutex_);
  if (!context_ || context_->device() != device) context_.emplace(device);
}

void Engine::issue(const std::shared_ptr<Operation>& operation) {
  const std::scoped_lock lock(mutex_);
  Group& group = *operation->group;
  group.check_alive();
  unposted_[operation->sequence].push_back(operation);
  ++group.pending_operations;
  if (operation->collective) group.count_collective();
  for (const Operation::Transfer& transfer : operation->transfers)
    transfer.is_send ? group.count_send(transfer.peer) : group.count_receive(transfer.peer);
}

void Engine::count(Group& group, std::span<const int> peers) {
  const std::scoped_lock lock(mutex_);
  group.check_alive();
  group.count_unseen(peers);
}

void Engine::release(Operation& operation, bool will_wait) {
  {
    const std::scoped_lock lock(mutex_);
    operation.is_ready = true;
    if (will_wait) return;
    is_wanted_ = true;
  }
  progress();
  wake_.notify_one();
}

void Engine::wait(const Operation& operation) {
  for (const Patience patience(20ms); !operation.is_done;) {
    progress();
    if (!operation.is_done) patience.pause();
  }
  if (operation.error) std::rethrow_exception(operation.error);
}

void Engine::update(Group& group, const std::function<void(Group&)>& change) noexcept {
  if (is_finalized_) return;
  try {
    {
      const std::scoped_lock lock(mutex_);
      change(group);
      next_contact_ = {};
      is_wanted_ = true;
    }
    if (has_thread())
      wake_.notify_one();
    else if (may_call_mpi())
      progress();
  } catch (const std::exception&) {
    // The next call to MPI sends the news.
  }
}

void Engine::progress() {
  Operations finished; // Their arrays are freed outside the lock.
  const std::scoped_lock lock(mutex_);
  if (is_finalized_) return;
  // The driver can hold a thread up, so it is left out of the mere listening for failures.
  const bool needs_context = context_ && !(posted_.empty() && unposted_.empty());
  if (needs_context && weft::detail::is_capturing()) { // The graph would record the call below.
    is_wanted_ = true;
    return wake_.notify_one();
  }
  if (needs_context)
    context_->native([&](void*) { advance(finished); });
  else
    advance(finished);
  for (const std::shared_ptr<Operation>& operation : finished) {
    --operation->group->pending_operations;
    operation->is_done = true;
  }
}

void Engine::advance(Operations& finished) {
  const auto attempt = [](Operation& operation, const auto& step) {
    try {
      return operation.group->failure().empty() && step();
    } catch (const std::exception& error) {
      operation.group->fail(error.what());
      return false;
    }
  };
  for (auto& [sequence, queue] : unposted_)
    for (; !queue.empty() && may_post(*queue.front()); queue.pop_front())
      attempt(*posted_.emplace_back(queue.front()), [&] { return post(*posted_.back()), true; });
  std::erase_if(posted_, [&](const std::shared_ptr<Operation>& operation) {
    if (!attempt(*operation, [&] { return has_completed(*operation); })) return false;
    if (operation->clean_up) operation->clean_up();
    finished.push_back(operation);
    return true;
  });
  if (Clock::now() >= next_contact_) keep_in_touch(finished);
  std::erase_if(unposted_, [](const auto& entry) { return entry.second.empty(); });
}

void Engine::keep_in_touch(Operations& finished) {
  next_contact_ = Clock::now() + 1ms;
  for (const std::shared_ptr<Group>& group : groups_) group->keep_in_touch();
  const auto has_failed = [&](const std::shared_ptr<Operation>& operation) {
    if (operation->group->failure().empty()) return false;
    abandon(*operation);
    if (!operation->requests.empty()) abandoned_.push_back(operation);
    finished.push_back(operation);
    return true;
  };
  std::erase_if(posted_, has_failed);
  for (auto& [sequence, queue] : unposted_) std::erase_if(queue, has_failed);
  std::erase_if(groups_, [](const std::shared_ptr<Group>& group) {
    return group->is_over() && (group->free_communicators(), true);
  });
}

void Engine::serve() {
  pthread_setname_np(pthread_self(), "weft-mpi");
  const auto has_work = [&] {
    const std::scoped_lock lock(mutex_);
    return !is_stopping_ && (!posted_.empty() || std::ranges::any_of(groups_, &Group::has_news));
  };
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      const auto is_called = [&] { return is_wanted_ || is_stopping_; };
      // NCCL's kernels wait for other ranks unseen, so somebody must listen for failures.
      if (std::ranges::any_of(groups_,
                              [](const auto& it) { return !it->nccl_communicators.empty(); }))
        wake_.wait_for(lock, 10ms, is_called);
      else
        wake_.wait(lock, is_called);
      if (is_stopping_) return;
      is_wanted_ = false;
    }
    try {
      progress();
      for (const Patience patience(100us); has_work(); patience.pause()) progress();
    } catch (const Error&) {
      // The device is lost, which those who wait will find for themselves.
    }
  }
}

void Engine::finalize() {
  const auto tell_of_failure = [](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      weft::detail::print_now(stderr, concat("weft: MPI_Finalize came before a wait raised this:\n",
                                             error.what(), "\n"));
    }
  };
  tell_of_failure(release_deferred);
  std::unique_lock lock(mutex_);
  const std::vector<Device> devices = devices_;
  lock.unlock();
  for (const Device device : devices) tell_of_failure([&] { device.synchronize(); });

  lock.lock();
  is_stopping_ = true;
  for (const std::shared_ptr<Group>& group : groups_) group->leave(true);
  lock.unlock();
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
  tell_of_failure([&] {
    for (const Patience patience(1ms); !groups_.empty(); patience.pause()) progress();
  });
  is_finalized_ = true;
  nccl::finalize();
}

} // namespace weft::mpi::detail
