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

  // Only the engine calls these, and none of them waits.
  /// What has gone wrong on the network, or nothing.
  std::string failure() const;
  /// Ends its kernels, whose results are then garbage.
  void abort();
  /// Whether the work that was issued before the first such question is done.
  bool has_drained();

private:
  const Api& api_;
  Stream lane_;
  Scalar<int> turn_;
  std::atomic<Handle> handle_{nullptr}; ///< Null once aborted.
  /// Held during calls. The thread that aborts shares it.
  std::shared_ptr<std::timed_mutex> calling_ = std::make_shared<std::timed_mutex>();
  bool is_draining_ = false;
  std::atomic<bool> has_drained_{false};
};

/// Gives aborts some seconds to end, since they must not meet the process's exit. Communicators
/// that are left stay open.
void finalize();

} // namespace weft::mpi::detail::nccl
