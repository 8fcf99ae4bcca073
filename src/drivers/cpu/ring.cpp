#include "drivers/cpu/ring.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace weft::detail::driver::cpu {

namespace {

/// Which job a slot holds.
struct Label {
  std::uint64_t sequence : 52;
  std::uint64_t partitions : 11;
  std::uint64_t dependent : 1;
};
static_assert(max_lanes < 1U << 11U);

/// The unclaimed chunks of a partition. With an earlier job's sequence it means all of them, so
/// nobody has to reset it.
struct Cursor {
  std::uint64_t sequence : 52;
  std::uint64_t front : 6;
  std::uint64_t back : 6;
};
static_assert(max_chunks < 1U << 6U);

/// How often a lane finds nothing of its own before it steals: a few microseconds. Even a look at
/// another's cursor slows its owner, and an even job is over by then.
constexpr unsigned polls_before_stealing = Backoff::burst;

/// A claim takes this fraction of what is left: few claims in all, and small ones at the end.
constexpr unsigned claim_divisor = 4;

} // namespace

bool Ring::Counter::reaches(unsigned amount, unsigned total) {
  if (amount == total) return true;
  if (value.fetch_add(amount, std::memory_order_acq_rel) + amount != total) return false;
  value.store(0, std::memory_order_relaxed);
  return true;
}

Ring::Ring(unsigned lanes, Bell& workers)
    : workers_(workers), lanes_(lanes),
      team_size_(std::max(4U, static_cast<unsigned>(std::sqrt(lanes)))),
      team_chunks_((lanes + team_size_ - 1) / team_size_) {}

Sequence Ring::push(const Job& job, const Payload& payload, Dependency after) {
  const Sequence sequence = submitted() + 1;
  const Division division = divide(job, lanes_.size());
  Slot& next = slots_[sequence % capacity];
  next.arguments = next.block.assign(payload);
  next.job = job;
  next.chunks.store(division.chunks, std::memory_order_release);
  if (after.ring != nullptr) {
    next.after_ring.store(after.ring, std::memory_order_release);
    next.after_sequence.store(after.sequence, std::memory_order_release);
    Sequence awaited = after.ring->awaited_.load();
    while (awaited < after.sequence &&
           !after.ring->awaited_.compare_exchange_weak(awaited, after.sequence)) {
    }
  }
  submitted_.store(sequence);
  next.label.store(
      std::bit_cast<std::uint64_t>(Label{sequence, division.partitions, after.ring != nullptr}));
  return sequence;
}

Sequence Ring::run_now(const Job& job, const Payload& payload) {
  if (job.times != nullptr) job.times->note_start();
  job.function(immediate_.assign(payload), 0, job.count, job.workspace);
  if (job.times != nullptr) job.times->note_end();
  const Sequence sequence = submitted() + 1;
  submitted_.store(sequence, std::memory_order_release);
  completed_.store(sequence, std::memory_order_release);
  return sequence;
}

void Ring::shrink() {
  immediate_.shrink();
  for (Slot& each : slots_) each.block.shrink();
}

bool Ring::work(unsigned lane, Sequence limit, const std::atomic<bool>& others_wait) {
  const Sequence sequence = completed() + 1;
  if (sequence > limit) return false;
  const Head head = ready_head(sequence);
  if (head.division.partitions == 0) return false;

  Lane& self = lanes_[lane];
  const bool is_new = self.seen != sequence;
  if (is_new) {
    __builtin_prefetch(&slot(sequence).job);
    slot(sequence).block.prefetch();
    self.seen = sequence;
    self.polls = 0;
  }
  if (self.polls == 0 && run_own(head, lane, others_wait)) return true;
  if (self.polls == polls_before_stealing) return steal(head, lane);
  ++self.polls;
  return is_new;
}

void Ring::cover_first_lane(unsigned lane) {
  const Sequence sequence = lanes_[lane].seen;
  if (std::bit_cast<Label>(slot(sequence + 1).label.load()).sequence != sequence + 1) return;
  const Head head = ready_head(sequence);
  if (head.division.partitions == 0) return;
  // A long job is shared by stealing, as usual.
  if (const Claim claimed = head.division.chunks == 1 ? claim(head, 0, false) : Claim{};
      claimed.count != 0) {
    run(head, claimed, lane);
    account(head, 0, claimed.count);
  }
}

Dependency Ring::blocker(Sequence limit) const {
  const Sequence sequence = completed() + 1;
  const Slot& head = slot(sequence);
  const auto label = std::bit_cast<Label>(head.label.load());
  if (sequence > limit || label.sequence != sequence || label.dependent == 0) return {};
  const Dependency after{head.after_ring.load(), head.after_sequence.load()};
  const bool maybe_reused = completed() >= sequence;
  return maybe_reused || after.ring->completed() >= after.sequence ? Dependency{} : after;
}

unsigned Ring::unclaimed() const {
  const Head head = ready_head(completed() + 1);
  unsigned chunks = 0;
  for (unsigned partition = 0; partition < head.division.partitions; ++partition) {
    const auto cursor = std::bit_cast<Cursor>(lanes_[partition].cursor.load());
    chunks += cursor.sequence < head.sequence ? head.division.chunks : cursor.back - cursor.front;
  }
  return chunks;
}

void Ring::abandon() {
  completed_ = submitted();
  teams_.value = 0;
  for (Counter& counter : team_chunks_) counter.value = 0;
}

Ring::Head Ring::ready_head(Sequence sequence) const {
  const Slot& head = slot(sequence);
  const auto label = std::bit_cast<Label>(head.label.load());
  if (label.sequence != sequence) return {};
  if (label.dependent != 0 && blocker(sequence).ring != nullptr) return {};
  return {sequence, {static_cast<unsigned>(label.partitions), head.chunks.load()}};
}

/// It succeeds only while the job is incomplete, which shows that `head` was read from that job.
Ring::Claim Ring::claim(const Head& head, unsigned partition, bool from_front) {
  std::atomic<std::uint64_t>& word = lanes_[partition].cursor;
  std::uint64_t seen = word.load();
  for (;;) {
    auto cursor = std::bit_cast<Cursor>(seen);
    if (cursor.sequence < head.sequence) cursor = {head.sequence, 0, head.division.chunks};
    if (cursor.sequence != head.sequence || cursor.front == cursor.back) return {};
    const unsigned count = std::max(1U, unsigned(cursor.back - cursor.front) / claim_divisor);
    const unsigned first = from_front ? unsigned(cursor.front) : unsigned(cursor.back) - count;
    if (from_front) {
      cursor.front += count;
    } else {
      cursor.back -= count;
    }
    if (word.compare_exchange_weak(seen, std::bit_cast<std::uint64_t>(cursor)))
      return {partition * head.division.chunks + first, count};
  }
}

bool Ring::run_own(const Head& head, unsigned lane, const std::atomic<bool>& others_wait) {
  if (lane >= head.division.partitions) return false;
  unsigned chunks = 0;
  do {
    const Claim claimed = claim(head, lane, true);
    if (claimed.count == 0) break;
    run(head, claimed, lane);
    chunks += claimed.count;
  } while (!others_wait.load(std::memory_order_relaxed));
  if (chunks == 0) return false;

  // The next job then arrives while this one is being counted.
  if (const Slot& next = slot(head.sequence + 1);
      std::bit_cast<Label>(next.label.load()).sequence == head.sequence + 1) {
    __builtin_prefetch(&next.job);
    next.block.prefetch();
  }
  account(head, lane, chunks);
  return true;
}

bool Ring::steal(const Head& head, unsigned lane) {
  for (unsigned step = 1; step <= head.division.partitions; ++step) {
    const unsigned victim = (lane + step) % head.division.partitions;
    const Claim claimed = claim(head, victim, false);
    if (claimed.count == 0) continue;
    run(head, claimed, lane);
    account(head, victim, claimed.count);
    return true;
  }
  return false;
}

void Ring::run(const Head& head, Claim claimed, unsigned lane) const {
  const Slot& current = slot(head.sequence);
  const Job& job = current.job;
  const std::int64_t first = chunk_edge(job, head.division, claimed.first);
  const std::int64_t last = chunk_edge(job, head.division, claimed.first + claimed.count);
  if (job.times != nullptr) job.times->note_start();
  if (first < last)
    job.function(current.arguments, first, last, job.workspace + lane * job.workspace_stride);
}

void Ring::account(const Head& head, unsigned partition, unsigned chunks) {
  const unsigned partitions = head.division.partitions;
  const unsigned team = partition / team_size_;
  const unsigned members = std::min(team_size_, partitions - team * team_size_);
  if (!team_chunks_[team].reaches(chunks, members * head.division.chunks)) return;
  if (!teams_.reaches(1, (partitions + team_size_ - 1) / team_size_)) return;

  if (JobTimes* times = slot(head.sequence).job.times) times->note_end();
  completed_.store(head.sequence);
  progress_.ring();
  if (workers_.has_sleepers() && (submitted() > head.sequence || awaited_.load() >= head.sequence))
    workers_.ring();
}

} // namespace weft::detail::driver::cpu
