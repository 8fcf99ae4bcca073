#include "mpi/nccl_communicator.hpp"

#include "mpi/group.hpp"
#include "platform/affinity.hpp"
#include "platform/thread.hpp"
#include "support/setting.hpp"

#include <weft/detail/backlog.hpp>
#include <weft/detail/external_work.hpp>

#include <unistd.h>

#include <future>
#include <thread>

namespace weft::mpi::detail::nccl {
namespace {

using namespace std::chrono_literals;
using sparse::detail::check_together;
using sparse::detail::Lists;
using sparse::detail::Team;
using sparse::detail::try_together;

constinit std::atomic<int> aborts_under_way{0};
constinit std::atomic<bool> is_finalized{false};

/// For a call that other ranks can hold up for ever.
void run_apart(std::function<void()> call) {
  if (const int error = weft::detail::start_thread("weft-nccl", weft::detail::process_processors(),
                                                   std::move(call)))
    throw std::system_error(error, std::system_category(), "weft: no thread could be started");
}

/// An abort must not meet the driver's exit handlers. One that a live graph holds up does no harm.
void await_aborts() {
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (aborts_under_way != 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

/// NCCL refuses two ranks on one GPU, but only after a second, and not on all of them.
void check_own_gpu(Team& team, Device device) {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  const std::string_view chosen = weft::detail::setting("NCCL_HOSTID");
  const std::string name = concat(chosen.empty() ? host : chosen, " ", device.info().pci_address);
  const Lists<char> names = all_to_all(&team, Lists<char>(team.size(), {name.begin(), name.end()}));
  check_together(&team, [&] {
    for (int other = 0; other < team.rank(); ++other)
      if (names[other] == names[team.rank()])
        refuse(device.id(), " is also rank ", other, "'s GPU.");
  });
}

UniqueId share_id(Team& team, const Api& api) {
  Lists<UniqueId> ids(team.size());
  check_together(&team, [&] {
    if (team.rank() != 0) return;
    UniqueId id{};
    if (const Status status = api.get_unique_id(&id); status != Status::success)
      refuse("ncclGetUniqueId failed: ", api.get_error_string(status), ".");
    ids.assign(team.size(), {id});
  });
  return all_to_all(&team, ids).front().front();
}

} // namespace

std::shared_ptr<Communicator> Communicator::open(Team& team, Device device) {
  std::shared_ptr<Communicator> made;
  try_together(&team, [&] { made = std::make_shared<Communicator>(api_for(device), device); });
  check_own_gpu(team, device);
  const UniqueId id = share_id(team, made->api_);

  const auto join = std::make_shared<std::packaged_task<void()>>(
      [made, id, ranks = team.size(), rank = team.rank()] { made->join(id, ranks, rank); });
  try_together(&team, [&] {
    std::future<void> joined = join->get_future();
    try {
      run_apart([join] { (*join)(); });
      // It never returns if another rank's has failed.
      if (joined.wait_for(2min) != std::future_status::ready)
        refuse(made->api_.name, " did not connect in two minutes.");
      joined.get();
    } catch (...) {
      made->abort();
      throw;
    }
  });
  return made;
}

void Communicator::join(const UniqueId& id, int ranks, int rank) {
  weft::detail::with_private_queue(device(), [&](void* /*stream*/) {
    Handle handle = nullptr;
    Status status = api_.init_rank(&handle, ranks, id, rank);
    if (status == Status::success || status == Status::in_progress) handle_ = handle;
    if (status = settled(status); status != Status::success)
      refuse("ncclCommInitRank failed: ", api_.get_error_string(status),
             ". NCCL_DEBUG=WARN says more.");
  });
  // A network that does not work must show now, while MPI can still take over.
  rehearse(2, [&](Handle handle, std::byte* memory, void* stream) {
    const Status status = api_.send(memory, 1, Type::uint8, (rank + 1) % ranks, handle, stream);
    if (status != Status::success) return status;
    return api_.receive(memory + 1, 1, Type::uint8, (rank + ranks - 1) % ranks, handle, stream);
  });
}

Status Communicator::settled(Status status) const {
  for (; status == Status::in_progress; std::this_thread::yield()) {
    Handle handle = handle_;
    if (handle == nullptr) break;
    api_.get_async_error(handle, &status);
  }
  return status;
}

void Communicator::rehearse(Index bytes,
                            const std::function<Status(Handle, std::byte*, void*)>& calls) {
  // From an idle stream the pool gives memory that no work uses.
  const auto memory = Array<std::byte>::uninitialized(Stream(device()), bytes);
  weft::detail::with_private_queue(device(), [&](void* stream) {
    call([&](Handle handle) { return calls(handle, memory.data(), stream); });
  });
}

Communicator::Communicator(const Api& api, Device device)
    : api_(api), lane_(device, {.priority = Priority::high}),
      turn_(Scalar<int>::uninitialized(lane_)) {}

// ncclCommDestroy would wait for the other ranks. By now all of them are done with it.
Communicator::~Communicator() {
  if (!is_finalized) abort();
}

void Communicator::call(const std::function<Status(Handle)>& calls) {
  const std::scoped_lock lock(*calling_);
  Handle handle = handle_;
  if (handle == nullptr) throw RankFailed("weft: this Comm's work was stopped after a failure.");
  Status status = api_.group_start();
  if (status == Status::success) {
    const Status queued = calls(handle);
    status = settled(api_.group_end());
    if (queued != Status::success) status = queued;
  }
  if (status != Status::success)
    throw RankFailed(concat("weft: ", api_.name, " failed: ", api_.get_error_string(status), "."));
}

std::string Communicator::failure() const {
  if (is_lost_) return "its device is lost.";
  Status status = Status::success;
  if (Handle handle = handle_) api_.get_async_error(handle, &status);
  if (status == Status::success || status == Status::in_progress) return "";
  return concat(api_.name, " failed: ", api_.get_error_string(status), ".");
}

void Communicator::abort() {
  Handle handle = handle_.exchange(nullptr);
  if (handle == nullptr) return;
  [[maybe_unused]] static const int registered = std::atexit(await_aborts);
  ++aborts_under_way;
  try {
    // It ends the kernels at once, but then waits for the device, and for graphs that use it.
    run_apart([end = api_.abort, handle, calling = calling_] {
      // A call that lasts is waiting for a rank that will not come, and only this can end it.
      const std::unique_lock lock(*calling, 1s);
      end(handle);
      --aborts_under_way;
    });
  } catch (const std::system_error&) {
    api_.abort(handle);
    --aborts_under_way;
  }
}

bool Communicator::has_drained() {
  // The driver can hold up a question about its work, and the engine must go on.
  if (!is_draining_)
    run_apart([self = shared_from_this()] {
      try {
        weft::detail::Backlog(self->turn_.view().raw(), true).await();
      } catch (const Error&) {
        self->is_lost_ = true;
      }
      self->has_drained_ = true;
    });
  is_draining_ = true;
  return has_drained_;
}

void finalize() { is_finalized = true; }

} // namespace weft::mpi::detail::nccl
