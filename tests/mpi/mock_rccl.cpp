// A mock of RCCL for the emulated AMD GPU, whose memory is the host's and whose streams do their
// work at once. It passes data through MPI, and every communicator spans MPI_COMM_WORLD.
//
// It is as unkind as the real one may be: it waits for ever for a rank that does not come, and an
// abort ends that wait with garbage and no error. Lengths that differ end the process.
#include "support/setting.hpp"

#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <memory>
#include <thread>
#include <vector>

namespace {

enum Status { success, system_error = 2, invalid_argument = 4 };
enum Type { uint8 = 1, int32, uint32, int64, uint64, float32 = 7, float64 };
enum Operator { sum, max = 2, min };

struct UniqueId {
  char bytes[128];
};

struct Communicator {
  int tag;
  int ranks;
  std::atomic<bool> is_aborted{false};
};

struct Transfer {
  Communicator* communicator;
  void* destination; ///< Null in a send.
  /// A receive has room for one more byte, so that a longer message shows.
  std::vector<char> bytes;
  MPI_Request request = MPI_REQUEST_NULL;
};

/// What this thread's group has started.
thread_local std::list<Transfer> transfers;
thread_local std::vector<std::function<void()>> epilogues;

void start_send(Communicator* communicator, const void* from, std::size_t bytes, int peer) {
  const auto* first = static_cast<const char*>(from);
  Transfer& it = transfers.emplace_back(Transfer{communicator, nullptr, {first, first + bytes}});
  MPI_Issend(it.bytes.data(), static_cast<int>(bytes), MPI_BYTE, peer, communicator->tag,
             MPI_COMM_WORLD, &it.request);
}

void start_receive(Communicator* communicator, void* to, std::size_t bytes, int peer) {
  Transfer& it = transfers.emplace_back(Transfer{communicator, to, std::vector<char>(bytes + 1)});
  MPI_Irecv(it.bytes.data(), static_cast<int>(bytes + 1), MPI_BYTE, peer, communicator->tag,
            MPI_COMM_WORLD, &it.request);
}

/// False if it was aborted first.
bool await(Transfer& transfer) {
  MPI_Status status;
  for (int is_done = 0; is_done == 0; std::this_thread::yield()) {
    if (transfer.communicator->is_aborted) return false;
    MPI_Test(&transfer.request, &is_done, &status);
  }
  if (transfer.destination == nullptr) return true;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes + 1 != std::ssize(transfer.bytes)) {
    std::fputs("weft emulator: RCCL was given lengths that differ\n", stderr);
    std::abort();
  }
  std::memcpy(transfer.destination, transfer.bytes.data(), bytes);
  return true;
}

template <class T>
void all_reduce(Communicator* communicator, const void* from, void* to, std::size_t count,
                Operator op) {
  const auto all = std::make_shared<std::vector<T>>(count * communicator->ranks);
  for (int peer = 0; peer < communicator->ranks; ++peer) {
    start_send(communicator, from, count * sizeof(T), peer);
    start_receive(communicator, &(*all)[peer * count], count * sizeof(T), peer);
  }
  epilogues.emplace_back([=] {
    for (std::size_t i = count; i < all->size(); ++i) {
      T& total = (*all)[i % count];
      const T next = (*all)[i];
      total = op == sum ? total + next : op == min ? std::min(total, next) : std::max(total, next);
    }
    std::memcpy(to, all->data(), count * sizeof(T));
  });
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status ncclGetVersion(int* version) {
  *version = 22'000;
  return success;
}

const char* ncclGetErrorString(Status /*status*/) { return "the mock's error"; }

Status ncclGetUniqueId(UniqueId* id) {
  static std::atomic<int> next_tag{1000};
  const int tag = next_tag++;
  std::memcpy(id->bytes, &tag, sizeof tag);
  return success;
}

Status ncclCommInitRank(Communicator** made, int ranks, UniqueId id, int /*rank*/) {
  if (weft::detail::setting("MOCK_RCCL_FAILS") == "1") return system_error;
  int tag = 0;
  std::memcpy(&tag, id.bytes, sizeof tag);
  *made = new Communicator{tag, ranks};
  return success;
}

Status ncclCommAbort(Communicator* communicator) {
  communicator->is_aborted = true;
  return success;
}

Status ncclCommGetAsyncError(Communicator* /*communicator*/, Status* status) {
  *status = success;
  return success;
}

Status ncclGroupStart() { return success; }

Status ncclGroupEnd() {
  for (auto next = transfers.begin(); next != transfers.end();) {
    const auto transfer = next++;
    if (await(*transfer)) continue;
    if (transfer->destination != nullptr)
      std::memset(transfer->destination, 0x55, transfer->bytes.size() - 1);
    MPI_Cancel(&transfer->request);
    MPI_Request_free(&transfer->request);
    // MPI may yet use its bytes.
    static thread_local auto& abandoned = *new std::list<Transfer>;
    abandoned.splice(abandoned.end(), transfers, transfer);
  }
  for (const std::function<void()>& epilogue : epilogues) epilogue();
  transfers.clear();
  epilogues.clear();
  return success;
}

Status ncclSend(const void* from, std::size_t count, Type type, int peer,
                Communicator* communicator, void* /*stream*/) {
  if (type != uint8) return invalid_argument;
  start_send(communicator, from, count, peer);
  return success;
}

Status ncclRecv(void* to, std::size_t count, Type type, int peer, Communicator* communicator,
                void* /*stream*/) {
  if (type != uint8) return invalid_argument;
  start_receive(communicator, to, count, peer);
  return success;
}

Status ncclAllReduce(const void* from, void* to, std::size_t count, Type type, Operator op,
                     Communicator* communicator, void* /*stream*/) {
  const auto reduce = type == int32     ? all_reduce<std::int32_t>
                      : type == uint32  ? all_reduce<std::uint32_t>
                      : type == int64   ? all_reduce<std::int64_t>
                      : type == uint64  ? all_reduce<std::uint64_t>
                      : type == float32 ? all_reduce<float>
                      : type == float64 ? all_reduce<double>
                                        : nullptr;
  if (reduce == nullptr) return invalid_argument;
  reduce(communicator, from, to, count, op);
  return success;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
