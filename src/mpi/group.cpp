#include "mpi/group.hpp"

#include "mpi/nccl_communicator.hpp"

#include <algorithm>
#include <cstddef>

namespace weft::mpi::detail {
namespace {

bool has_ended(MPI_Request& request) {
  int is_done = 0;
  return MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done != 0;
}

} // namespace

void check(int status, const char* doing) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw RankFailed(concat("weft: MPI failed to ", doing, ": ", text, "."));
}

Group::Group(MPI_Comm original) {
  check(MPI_Comm_dup(original, &root), "copy a communicator");
  MPI_Comm_set_errhandler(root, MPI_ERRORS_RETURN);
  check(MPI_Comm_dup(root, &parting_comm_), "copy a communicator");
  check(MPI_Comm_dup(root, &hearing_comm_), "copy a communicator");
  MPI_Comm_rank(root, &rank);
  MPI_Comm_size(root, &size);
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(root, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node),
        "find this node's ranks");
  MPI_Comm_rank(node, &local_rank);
  MPI_Comm_free(&node);
}

void Group::count_unseen(std::span<const int> peers) {
  if (peers.empty()) ++unseen_reductions_;
  for (const int peer : peers) ++tallies_[peer].unseen_exchanges;
}

void Group::note_failure(const std::string& failure) {
  failure_ = failure;
  alarm->ring(std::make_exception_ptr(RankFailed(failure)));
}

void Group::fail(const std::string& why) {
  if (!failure_.empty()) return;
  unsent_ = concat("weft: rank ", rank, " failed: ", why.substr(why.starts_with("weft: ") ? 6 : 0));
  note_failure(unsent_);
}

void Group::leave(bool will_keep_in_touch) {
  constexpr std::chrono::seconds grace{1};
  if (std::exchange(is_leaving_, true)) return;
  farewells_due_ = will_keep_in_touch ? Clock::now() + grace : Clock::now();
}

void Group::tell(int peer, const std::string& failure) {
  Outgoing& out = sent_.emplace_back();
  out.notice.tally = tallies_[peer];
  out.notice.tally.collectives = collectives_;
  out.notice.tally.unseen_reductions = unseen_reductions_;
  const std::size_t length = failure.copy(out.notice.failure, sizeof out.notice.failure - 1);
  if (MPI_Isend(&out.notice, static_cast<int>(offsetof(Notice, failure) + length), MPI_BYTE, peer,
                notice_tag, root, &out.request) != MPI_SUCCESS)
    sent_.pop_back();
}

void Group::tell_all(const std::string& failure) {
  if (parting_ > Parting::awaiting_others) return;
  ++broadcasts_;
  for (int peer = 0; peer < size; ++peer) tell(peer, failure);
}

void Group::listen() {
  for (;;) {
    int has_arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, notice_tag, root, &has_arrived, &status);
    if (has_arrived == 0) return;
    Notice notice{};
    MPI_Recv(&notice, sizeof notice, MPI_BYTE, status.MPI_SOURCE, notice_tag, root,
             MPI_STATUS_IGNORE);
    ++notices_heard_;
    if (notice.failure[0] == '\0') {
      farewells_[status.MPI_SOURCE] = notice.tally;
      continue;
    }
    if (failure_.empty()) note_failure(notice.failure);
    if (hearing_ == Hearing::nothing) {
      MPI_Ibarrier(hearing_comm_, &hearing_request_);
      hearing_ = Hearing::awaiting_others;
    }
  }
}

bool Group::expects_more_of(int peer, const Tally& theirs) {
  const Tally& mine = tallies_[peer];
  if (unseen_reductions_ > theirs.unseen_reductions ||
      mine.unseen_exchanges > theirs.unseen_exchanges)
    return true;
  return pending_operations != 0 && (collectives_ > theirs.collectives ||
                                     mine.received > theirs.sent || mine.sent > theirs.received);
}

void Group::watch_nccl() {
  if (hearing_ == Hearing::awaiting_others && has_ended(hearing_request_))
    hearing_ = Hearing::all_have_heard;
  for (const std::shared_ptr<nccl::Communicator>& communicator : nccl_communicators)
    if (hearing_ == Hearing::all_have_heard)
      communicator->abort();
    else if (const std::string why = communicator->failure();
             !why.empty() && parting_ <= Parting::awaiting_others)
      fail(why);
}

void Group::part() {
  if (parting_ == Parting::finishing_work && pending_operations == 0 &&
      std::ranges::all_of(nccl_communicators, &nccl::Communicator::has_drained)) {
    MPI_Ibarrier(parting_comm_, &parting_request_);
    parting_ = Parting::awaiting_others;
  }
  if (parting_ == Parting::awaiting_others && has_ended(parting_request_)) {
    MPI_Iallreduce(MPI_IN_PLACE, &broadcasts_, 1, MPI_INT, MPI_SUM, parting_comm_,
                   &parting_request_);
    parting_ = Parting::counting_notices;
  }
  if (parting_ == Parting::counting_notices && has_ended(parting_request_))
    parting_ = Parting::counted;
  if (farewells_due_ && Clock::now() >= *farewells_due_) {
    farewells_due_.reset();
    // All hear of a failure from the rank that found it.
    if (failure_.empty()) tell_all("");
  }
}

void Group::keep_in_touch() {
  listen();
  watch_nccl();
  for (const auto& [peer, theirs] : farewells_)
    if (failure_.empty() && expects_more_of(peer, theirs)) {
      unsent_ =
          concat("weft: rank ", peer, " has dropped its Comm or called MPI_Finalize, while rank ",
                 rank, " still waits for it. Look for an error on rank ", peer, ".");
      note_failure(unsent_);
    }
  if (const std::string news = std::exchange(unsent_, ""); !news.empty()) tell_all(news);
  if (is_leaving_) part();
  std::erase_if(sent_, [](Outgoing& out) { return has_ended(out.request); });
  if (pending_operations == 0 && failure_.empty())
    for (MPI_Comm& comm : std::exchange(spent, {})) MPI_Comm_free(&comm);
}

bool Group::has_news() const { return !unsent_.empty() || farewells_due_ || !sent_.empty(); }

bool Group::is_over() const {
  return parting_ == Parting::counted && notices_heard_ == broadcasts_ && sent_.empty() &&
         hearing_ != Hearing::awaiting_others;
}

/// After a failure `root` may have collectives under way, which cannot be cancelled.
void Group::free_communicators() {
  MPI_Comm_free(&parting_comm_);
  MPI_Comm_free(&hearing_comm_);
  nccl_communicators.clear();
  if (failure_.empty()) MPI_Comm_free(&root);
}

} // namespace weft::mpi::detail
