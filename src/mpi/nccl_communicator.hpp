/// One of NCCL's communicators, from its opening by all ranks until it is aborted.
#pragma once

#include "mpi/nccl_api.hpp"
#include "sparse/team.hpp"

#include <weft/scalar.hpp>

#include <atomic>
#include <mutex>

namespace weft::mpi::detail::nccl {

class Communicator : public std::enable_shared_from_this<Communicator> {
public:
  /// Every rank calls it. If any cannot open one, all throw the same `UsageError`.
  static std::shared_ptr<Communicator> open(sparse::detail::Team& team, Device device);

  Communicator(const Api& api, Device device);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  const Api& api() const { return api_; }
  Device device() const { return lane_.device(); }
  /// For work that overlaps its caller's stream.
  const Stream& lane() const { return lane_; }
  /// All of its work writes this, and so reaches NCCL in the order that it was issued.
  const Scalar<int>& turn() const { return turn_; }

  /// Makes the calls in `calls` as one group. Throws `RankFailed` if NCCL refuses, or was aborted.
  void call(const std::function<Status(Handle)>& calls);
  /// Runs `calls` on memory of that size, and waits for the device. NCCL connects ranks only at
  /// their first call, and waits there for the others.
  void rehearse(Index bytes,
                const std::function<Status(Handle, std::byte* memory, void* stream)>& calls);

  // Only the engine calls these, and none of them waits.
  /// What has gone wrong on the network, or nothing.
  std::string failure() const;
  /// Ends its kernels, whose results are then garbage.
  void abort();
  /// Whether the work that was issued before the first such question is done.
  bool has_drained();

private:
  void join(const UniqueId& id, int ranks, int rank);
  /// Under `NCCL_COMM_BLOCKING=0`, a call returns before it has ended.
  Status settled(Status status) const;

  const Api& api_;
  Stream lane_;
  Scalar<int> turn_;
  std::atomic<Handle> handle_{nullptr}; ///< Null once aborted.
  /// Held during calls. The thread that aborts shares it.
  std::shared_ptr<std::timed_mutex> calling_ = std::make_shared<std::timed_mutex>();
  bool is_draining_ = false;
  std::atomic<bool> has_drained_{false};
  std::atomic<bool> is_lost_{false};
};

/// The communicators that are left stay open, since the process is about to end.
void finalize();

} // namespace weft::mpi::detail::nccl
