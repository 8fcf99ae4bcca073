/// Makes all of Weft's calls to MPI once a `Comm` exists: on a thread of its own where MPI allows
/// that, and always on any thread that waits.
#pragma once

#include "mpi/group.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

namespace weft::mpi::detail {

/// Operations that MPI matches by their order. They are posted in the order that they were issued.
struct Sequence {
  enum class Kind { collective, exchange, send, receive };

  MPI_Comm comm;
  Kind kind;
  int peer = 0;
  int tag = 0;

  auto operator<=>(const Sequence&) const = default;
};

struct Operation {
  /// A send or a receive.
  struct Transfer {
    bool is_send;
    int peer;
    int tag;
    void* data;
    int bytes;
  };

  std::shared_ptr<Group> group;
  Sequence sequence;
  std::vector<Transfer> transfers{};
  std::function<int(MPI_Comm, MPI_Request*)> collective{};
  std::function<void()> clean_up{}; ///< Once MPI has finished with it.
  std::shared_ptr<void> memory{};   ///< What MPI reads and writes.

  /// Guarded by the engine's mutex, until it is done.
  bool is_ready = false;
  std::vector<MPI_Request> requests{};
  std::vector<std::byte> overflow{}; ///< Takes a message that is known to be too long.
  std::exception_ptr error{};
  std::atomic<bool> is_done{false};
};

/// Throws unless MPI is running, and this thread may call it.
std::shared_ptr<Operation> make_operation(std::shared_ptr<Group> group, const Sequence& sequence);

/// For a message that is not as long as its receiver's array. `sent` is a number or "more".
UsageError wrong_length(int rank, Index expected_bytes, int peer, const std::string& sent);

class Engine {
public:
  /// Throws unless MPI is running, and this thread may call it.
  static Engine& get();
  /// For one who has called `get` before. It checks nothing.
  static Engine& started();

  bool has_thread() const { return level_ == MPI_THREAD_MULTIPLE; }

  void add(const std::shared_ptr<Group>& group);
  /// `MPI_Finalize` will wait for this device's work, which may call MPI.
  void note(Device device);
  /// MPI will be given this device's memory, so its context must be current in every call.
  void share_context(Device device);

  /// Takes the operation's place in its sequence. Throws if the group has failed.
  void issue(const std::shared_ptr<Operation>& operation);
  /// Notes work that only NCCL does, or throws likewise. See `Group::count_unseen`.
  void count(Group& group, std::span<const int> peers);
  /// Says that its memory is ready. Unless the caller is about to wait, the thread takes it on.
  void release(Operation& operation, bool will_wait);
  /// Throws what went wrong with it.
  void wait(const Operation& operation);

  /// Changes a group, and tells the other ranks if this thread may.
  void update(Group& group, const std::function<void(Group&)>& change) noexcept;

private:
  using Clock = std::chrono::steady_clock;
  using Operations = std::vector<std::shared_ptr<Operation>>;

  Engine();
  bool may_call_mpi() const;
  void progress();
  void advance(Operations& finished);
  void keep_in_touch(Operations& finished);
  void serve();
  void finalize();

  int level_ = MPI_THREAD_SINGLE;
  std::atomic<bool> is_finalized_{false};
  std::mutex mutex_;
  std::vector<std::shared_ptr<Group>> groups_;
  std::map<Sequence, std::deque<std::shared_ptr<Operation>>> unposted_;
  Operations posted_;
  Operations abandoned_; ///< MPI may yet write to their memory.
  Clock::time_point next_contact_;
  std::vector<Device> devices_;
  std::optional<Stream> context_;

  std::condition_variable wake_;
  bool is_wanted_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

/// Has each of this thread's operations that was left for its next wait posted.
void release_deferred();

} // namespace weft::mpi::detail
