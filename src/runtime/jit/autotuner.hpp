#pragma once

#include "contract/request.hpp"
#include "runtime/jit/trial.hpp"

#include <deque>
#include <optional>

namespace weft::detail {

/// Finds the fastest of a kernel's variants, by timing launches that the program makes anyway. It
/// never waits for one. Its owner lets one thread in at a time.
class Autotuner {
public:
  /// What the finished trials have shown. A later process can go on from it.
  struct Scores {
    std::vector<double> best_seconds; ///< For each candidate.
    std::uint64_t trials = 0;

    auto fields() { return std::tie(best_seconds, trials); }
  };

  /// Scores for another number of candidates are dropped.
  Autotuner(std::size_t candidates, Scores earlier);

  struct Entry {
    std::size_t candidate;
    std::shared_ptr<Trial> trial; ///< For the launch.
  };
  /// Nothing once every trial has been given out.
  std::optional<Entry> next();

  /// Nothing until the last trial is done. The first candidate wins unless another is clearly
  /// faster.
  std::optional<std::size_t> winner();
  const Scores& scores() const { return scores_; }

private:
  /// Caches and other work only ever add time, so each candidate's best trial counts.
  static constexpr std::size_t rounds = 3;

  Scores scores_;
  std::deque<Entry> running_;
};

inline constexpr std::uint8_t least_tally_bits = 8;

/// What decides the tunings that are worth trying for a loop.
struct LoopFacts {
  const contract::Plan& plan;
  double indices;
  std::array<std::uint32_t, 3> tile; ///< What it was given by default.
  contract::LoopReport report;       ///< Likewise.
  contract::Tuning launched;         ///< What its launch asked for.
  bool may_choose_threads;
};

std::vector<contract::Tuning> tunings_for(const DeviceInfo& device, const LoopFacts& loop);

} // namespace weft::detail
