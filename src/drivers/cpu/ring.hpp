/// A queue's jobs, and the lock-free protocol by which threads share them.
#pragma once

#include "drivers/cpu/argument_block.hpp"
#include "drivers/cpu/job.hpp"
#include "drivers/cpu/waiting.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace weft::detail::driver::cpu {

/// Numbers a ring's jobs from 1.
using Sequence = std::uint64_t;

class Ring;

/// A job of some ring, or none.
struct Dependency {
  Ring* ring = nullptr;
  Sequence sequence = 0;
};

/// A bounded list of jobs, of which only the oldest, the *head*, runs.
///
/// A thread works in a *lane*, which it has to itself. It claims chunks from the front of its
/// lane's partition, and when others are late, from the back of theirs. Whoever finishes the last
/// chunk completes the job. No thread is ever waited for unless it holds a chunk, and a thread
/// looks at a job only while it holds one, so a slot can be reused as soon as its job is complete.
class Ring {
public:
  static constexpr Sequence capacity = 256;

  /// `workers` is rung when a job becomes ready.
  Ring(unsigned lanes, Bell& workers);

  Sequence submitted() const { return submitted_.load(); }
  Sequence completed() const { return completed_.load(); }
  bool idle() const { return completed() == submitted(); }
  /// Rung whenever a job completes.
  Bell& progress() { return progress_; }

  // For the one thread that submits.

  /// Adds a job, for which there must be room. It does not start before `after` is complete.
  Sequence push(const Job& job, const Payload& payload, Dependency after);
  /// Runs a job on this thread. The ring must be idle.
  Sequence run_now(const Job& job, const Payload& payload);
  /// Frees what large arguments took. The ring must be idle.
  void shrink();

  // For the threads that work. They poll.

  /// Runs some of the head, unless it comes after `limit`, and returns early if `others_wait`.
  /// Returns whether anything has happened since this lane's last call.
  bool work(unsigned lane, Sequence limit, const std::atomic<bool>& others_wait);
  /// Runs lane 0's share of the short job that `lane` has just worked on, if more jobs wait behind
  /// it. The thread that is queueing those would not come for it soon.
  void cover_first_lane(unsigned lane);
  /// What holds the head back, unless it comes after `limit`.
  Dependency blocker(Sequence limit) const;
  /// The chunks of the head that could be claimed now.
  unsigned unclaimed() const;

  /// Forgets the jobs that other threads were in the middle of when the process forked.
  void abandon();

private:
  struct alignas(separation) Slot {
    /// A `Label`. Storing it publishes the slot.
    std::atomic<std::uint64_t> label{0};
    // These are read before a claim, when the slot may already hold a later job.
    std::atomic<unsigned> chunks{0};
    std::atomic<Ring*> after_ring{nullptr};
    std::atomic<Sequence> after_sequence{0};

    alignas(64) Job job;
    const std::byte* arguments = nullptr;
    ArgumentBlock block;
  };

  /// The head, if it is ready.
  struct Head {
    Sequence sequence = 0;
    Division division{0, 0};
  };

  struct Claim {
    unsigned first = 0;
    unsigned count = 0;
  };

  struct Lane {
    /// A `Cursor` over this lane's partition.
    alignas(separation) std::atomic<std::uint64_t> cursor{0};
    // Private to the lane's thread.
    alignas(separation) Sequence seen = 0;
    unsigned polls = 0;
  };

  struct alignas(separation) Counter {
    std::atomic<unsigned> value{0};

    /// Returns true, and starts again, when the additions reach `total`.
    bool reaches(unsigned amount, unsigned total);
  };

  const Slot& slot(Sequence sequence) const { return slots_[sequence % capacity]; }
  Head ready_head(Sequence sequence) const;
  Claim claim(const Head& head, unsigned partition, bool from_front);
  bool run_own(const Head& head, unsigned lane, const std::atomic<bool>& others_wait);
  bool steal(const Head& head, unsigned lane);
  void run(const Head& head, Claim claimed, unsigned lane) const;
  void account(const Head& head, unsigned partition, unsigned chunks);

  Bell& workers_;
  std::vector<Lane> lanes_;
  /// Finished chunks are counted by teams of partitions, and then teams are, since additions to one
  /// cache line take turns.
  unsigned team_size_;
  std::vector<Counter> team_chunks_;
  Counter teams_;

  alignas(separation) std::atomic<Sequence> submitted_{0};
  alignas(separation) std::atomic<Sequence> completed_{0};
  /// The latest job that another ring depends on.
  alignas(separation) std::atomic<Sequence> awaited_{0};
  Bell progress_;
  ArgumentBlock immediate_;
  std::array<Slot, capacity> slots_;
};

} // namespace weft::detail::driver::cpu
