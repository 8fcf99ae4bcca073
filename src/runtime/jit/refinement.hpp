#pragma once

#include "runtime/core/command.hpp"
#include "runtime/jit/autotuner.hpp"
#include "runtime/jit/run_time_meter.hpp"
#include "runtime/jit/variant.hpp"
#include "support/try_lock.hpp"

namespace weft::detail {

using Extents3 = std::array<Index, 3>;

/// By axis: of a loop's box, or of a grid in items.
inline Extents3 extents_of(const contract::LaunchHeader& header,
                           const std::optional<driver::GroupShape>& group) {
  Extents3 extents{};
  for (int axis = 0; axis < 3; ++axis)
    extents[axis] = (header.end[axis] - header.begin[axis]) * (group ? group->size[axis] : 1);
  return extents;
}

inline Extents3 extents_of(const PreparedLaunch& launch) {
  contract::LaunchHeader header;
  std::memcpy(&header, launch.arguments.data(), sizeof header);
  return extents_of(header, launch.group);
}

/// The time of less work says more of the launch than of the code.
inline constexpr double timed_work = 1 << 20;

/// What adapting knows of one launch.
struct LaunchFacts {
  VariantTable& table;
  const contract::Specialisation& specialisation; ///< All that is true of it.
  Variant& base;                                  ///< It may claim less.
  const KernelCall& call;
  const contract::LaunchHeader& header;
  const std::optional<driver::GroupShape>& group;
  double work; ///< See `work_of`.

  Extents3 extents() const { return extents_of(header, group); }
};

/// What a refinement needs to know of each launch.
struct Occasion {
  Extents3 extents;
  bool may_time;
  bool may_load; ///< Whether the calling thread may load code from disk.
};

/// The code for a launch, and the trial to give it, if any.
struct Choice {
  Variant* variant;
  std::shared_ptr<Trial> trial{};
};

/// The search for the best code for hot launches that have one layout, one set of values, and about
/// one size. It is never destroyed.
///
/// Each further variant is compiled in the background, once the kernel has run for long enough to
/// pay for it. That time, and the autotuner's scores, add up over the runs of a program.
class Refinement {
public:
  /// `launches` have come before it. It takes what the cache holds.
  Refinement(const LaunchFacts& launch, std::vector<contract::FixedScalar> values,
             std::uint64_t launches, bool may_tune);

  // Any thread may call these, and none waits for another.
  /// The next launch's code, or null if that launch is to be given to `choose`.
  Variant* choose_quickly() {
    const std::int64_t skips = skips_.load(std::memory_order_relaxed);
    if (skips == 0) return nullptr;
    // Threads may lose each other's counts, which only delays the next look.
    if (skips > 0) skips_.store(skips - 1, std::memory_order_relaxed);
    return chosen_.load(std::memory_order_acquire);
  }
  Choice choose(const Occasion& launch);
  /// Gives `launch` the choice. The flags are as in `Occasion`.
  void choose_for(PreparedLaunch& launch, bool may_time, bool may_load);

  /// An earlier launch on `queue` that the next should wait for before its code is chosen, or null.
  /// A program can queue a thousand long launches at once, and none would then get better code.
  std::shared_ptr<Trial> pace(const driver::Queue& queue) {
    return is_paced_.load(std::memory_order_relaxed) ? find_pacer(queue) : nullptr;
  }

  /// The best that is known, compiled or not.
  const contract::Specialisation& aim() const {
    return is_settled_ ? chosen_.load()->specialisation : first_;
  }

  /// Stores what has been learnt, for the next process.
  static void save_all() noexcept;

private:
  /// A cache entry.
  struct Progress {
    double seconds = 0;
    std::uint64_t launches = 0;
    Autotuner::Scores scores;
    std::string winner; ///< An encoded specialisation, or empty.

    auto fields() { return std::tie(seconds, launches, scores, winner); }
  };

  /// A launch that has a trial.
  struct Marker {
    std::shared_ptr<Trial> trial;
    std::uint64_t launch = 0;
  };

  Choice advance(const Occasion& launch);
  bool has_code(std::size_t candidate, const Occasion& launch);
  void list_candidates();
  Choice keep_waiting(const Occasion& launch);
  void mark(Choice& choice);
  std::shared_ptr<Trial> find_pacer(const driver::Queue& queue);
  bool take_winner();
  void settle();
  void save() noexcept;

  static inline constinit GrowingList<Refinement*> every_one;

  VariantTable& table_;
  Variant& base_;
  std::string name_;
  contract::Specialisation facts_;
  contract::Specialisation first_; ///< The launch's facts with its steady values.
  std::atomic<Variant*> chosen_;
  std::atomic<std::int64_t> skips_{0}; ///< The launches until the next look, or -1 for never.
  std::atomic<bool> is_settled_{false};
  std::atomic<bool> is_paced_{false};
  TryLock busy_;

  // Guarded by `busy_`.
  Extents3 extents_;
  bool may_tune_;
  bool is_large_;
  std::string question_; ///< Under which progress is stored.
  Progress earlier_;     ///< That of other processes.
  std::uint64_t launches_;
  double seconds_ = 0;
  double price_ = 0; ///< The run time that pays for one compilation.
  bool has_news_ = false;
  RunTimeMeter meter_;
  std::vector<contract::Specialisation> candidates_;
  std::vector<Variant*> variants_;  ///< Of the first candidates.
  bool has_looked_on_disk_ = false; ///< For the next of those.
  bool has_listed_ = false;
  bool lacks_a_candidate_ = false; ///< Its scores then mean nothing to another process.
  std::array<Marker, 2> markers_;  ///< The older comes first.
  std::optional<Autotuner> autotuner_;
  std::size_t forced_ = 0; ///< The launches that have taken the candidates in turn.
};

} // namespace weft::detail
