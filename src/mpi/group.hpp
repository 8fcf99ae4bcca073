/// The ranks of one `Comm`, and how they learn that one of them has failed or left.
///
/// A rank that fails tells all the others. One that leaves enters a barrier, and if all come to
/// that soon, nobody is waiting. Otherwise it bids each farewell, with how many messages and
/// collectives it has taken part in, so a rank that expects more knows that it would wait for ever.
///
/// NCCL's kernels are aborted only once every rank has heard of a failure. An aborted kernel passes
/// garbage on, and a rank that had not heard would take that for a result.
#pragma once

#include "sparse/arguments.hpp"

#include <weft/detail/external_work.hpp>
#include <weft/mpi/comm.hpp>

#include <chrono>
#include <list>
#include <map>
#include <optional>

namespace weft::mpi::detail {

namespace nccl {
class Communicator;
}

using sparse::detail::refuse;
using weft::detail::concat;

/// Tags below these are directions in an exchange, and the callers' come after them.
inline constexpr int greeting_tag = 126;
inline constexpr int notice_tag = 127;

/// Throws `RankFailed` unless `status` is success.
void check(int status, const char* doing);

/// Guarded by the engine's mutex, but for the constants.
class Group {
public:
  explicit Group(MPI_Comm original);

  MPI_Comm root = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  int local_rank = 0;
  /// It rings when this rank learns of a failure.
  const std::shared_ptr<weft::detail::Alarm> alarm = std::make_shared<weft::detail::Alarm>();

  std::vector<std::shared_ptr<nccl::Communicator>> nccl_communicators;

  /// Communicators that were split off, and are no longer wanted.
  std::vector<MPI_Comm> spent;
  Index pending_operations = 0;

  void count_collective() { ++collectives_; }
  void count_send(int peer) { ++tallies_[peer].sent; }
  void count_receive(int peer) { ++tallies_[peer].received; }
  /// Counts work that MPI has no part in: an exchange with `peers`, or with none a reduction.
  void count_unseen(std::span<const int> peers);

  /// Empty while all is well.
  const std::string& failure() const { return failure_; }
  /// Throws that failure. It needs no lock.
  void check_alive() const {
    if (const std::exception_ptr error = alarm->error()) std::rethrow_exception(error);
  }
  void fail(const std::string& why);
  /// Unless `keep_in_touch` is sure to be called again and again, the farewells cannot be put off.
  void leave(bool will_keep_in_touch);

  /// Sends and receives the notices.
  void keep_in_touch();
  bool has_news() const;
  /// Every rank has left, and nothing more will arrive.
  bool is_over() const;
  void free_communicators();

private:
  using Clock = std::chrono::steady_clock;

  /// The steps after `leave`. Once all have left they count the notices, so that none stays unread.
  enum class Parting { finishing_work, awaiting_others, counting_notices, counted };

  struct Tally {
    Index sent = 0;
    Index received = 0;
    Index collectives = 0;
    Index unseen_exchanges = 0;
    Index unseen_reductions = 0;
  };
  struct Notice {
    Tally tally;
    char failure[1000]; ///< Empty in a farewell.
  };
  struct Outgoing {
    Notice notice;
    MPI_Request request;
  };

  void note_failure(const std::string& failure);
  void tell(int peer, const std::string& failure);
  void tell_all(const std::string& failure);
  void listen();
  void part();
  void watch_nccl();
  bool expects_more_of(int peer, const Tally& theirs);

  Index collectives_ = 0;
  Index unseen_reductions_ = 0;
  std::map<int, Tally> tallies_;
  std::map<int, Tally> farewells_;
  std::string failure_;
  std::string unsent_;
  std::list<Outgoing> sent_;

  /// A rank may leave while others have a collective under way on `root`.
  MPI_Comm parting_comm_ = MPI_COMM_NULL;
  MPI_Request parting_request_ = MPI_REQUEST_NULL;
  Parting parting_ = Parting::finishing_work;
  bool is_leaving_ = false;
  std::optional<Clock::time_point> farewells_due_;
  int broadcasts_ = 0; ///< This rank's, and once they are counted, all ranks'.
  int notices_heard_ = 0;

  /// The barrier that each rank enters as it hears of a failure.
  enum class Hearing { nothing, awaiting_others, all_have_heard };
  MPI_Comm hearing_comm_ = MPI_COMM_NULL;
  MPI_Request hearing_request_ = MPI_REQUEST_NULL;
  Hearing hearing_ = Hearing::nothing;
};

} // namespace weft::mpi::detail
