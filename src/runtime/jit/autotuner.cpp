#include "runtime/jit/autotuner.hpp"

#include "runtime/jit/settings.hpp"

#include <algorithm>

namespace weft::detail {

Autotuner::Autotuner(std::size_t candidates, Scores earlier) : scores_(std::move(earlier)) {
  if (scores_.best_seconds.size() != candidates) scores_ = {std::vector(candidates, HUGE_VAL)};
}

std::optional<Autotuner::Entry> Autotuner::next() {
  const std::size_t given = scores_.trials + running_.size();
  const std::size_t candidates = scores_.best_seconds.size();
  if (given >= rounds * candidates) return std::nullopt;
  return running_.emplace_back(Entry{given % candidates, std::make_shared<Trial>()});
}

std::optional<std::size_t> Autotuner::winner() {
  for (; !running_.empty(); running_.pop_front(), ++scores_.trials) {
    const std::optional<double> seconds = Trial::seconds(running_.front().trial);
    if (!seconds) return std::nullopt;
    double& best = scores_.best_seconds[running_.front().candidate];
    best = std::min(best, *seconds);
  }
  if (scores_.trials < rounds * scores_.best_seconds.size()) return std::nullopt;
  std::vector<double> best = scores_.best_seconds;
  constexpr double clearly = 0.985;
  best.front() *= clearly;
  return std::ranges::min_element(best) - best.begin();
}

namespace {

using contract::Tuning;

/// How indices are shared among threads.
std::vector<Tuning> shares_for(const DeviceInfo& device, const LoopFacts& loop) {
  using enum Tuning::Share;
  std::vector<Tuning> tunings{{}};
  if (device.kind == DeviceKind::cpu) {
    tunings.push_back({.share = least});
    // With outer-loop vectorisation by default, this would be the same code.
    if (loop.tile[0] == 1) tunings.push_back({.share = more});
    // Timing cannot see what a later kernel loses, so this is only for results too large to keep.
    if (loop.indices * sizeof(float) > static_cast<double>(device.cache_bytes) &&
        std::ranges::any_of(loop.plan.uses, [](auto& use) { return use.written && !use.read; }))
      tunings.push_back({.stores = contract::Tuning::Stores::streamed});
  }
  if (device.kind != DeviceKind::gpu) return tunings;
  if (loop.tile[0] * loop.tile[1] > 1)
    tunings.insert(tunings.end(), {{.share = least}, {.share = more}});
  else if (loop.plan.has_loops)
    tunings.push_back({.share = more}); // Of its own loops' iterations.
  if (!loop.may_choose_threads) return tunings;
  if (loop.plan.axes == 1)
    tunings.insert(tunings.end(), {{.threads = 128}, {.threads = 512}});
  else
    tunings.insert(tunings.end(), {{.threads = 128, .width = 32}, {.width = 8}, {.width = 256}});
  return tunings;
}

/// Each loop transformation that might pay, and the loop without each that it has.
void add_transformations(const LoopFacts& loop, std::vector<Tuning>& tunings) {
  const auto has = [&](contract::Remark remark) { return (loop.report.remarks & remark) != 0; };
  for (std::uint8_t blocking = 1; blocking <= loop.report.blockings; ++blocking)
    tunings.push_back({.blocking = blocking});
  if (has(contract::interchanged)) tunings.push_back({.order = Tuning::Order::as_written});
  if (has(contract::shared_rows))
    tunings.insert(tunings.end(), {{.lanes = Tuning::Lanes::alone},
                                   {.lanes = Tuning::Lanes::alone, .blocking = 1}});
  else if (loop.report.may_share_rows != 0)
    tunings.push_back({.lanes = Tuning::Lanes::together});
}

} // namespace

std::vector<Tuning> tunings_for(const DeviceInfo& device, const LoopFacts& loop) {
  std::vector<Tuning> tunings = shares_for(device, loop);
  add_transformations(loop, tunings);
  const auto aggregate = [&](std::uint8_t table_bits) {
    tunings.push_back({.tallies = Tuning::Tallies::hashed, .tally_bits = table_bits});
    if (loop.report.may_aggregate_in_lanes != 0)
      tunings.push_back({.tallies = Tuning::Tallies::in_lanes});
  };
  if (loop.launched.tallies == Tuning::Tallies::large) {
    tunings.front() = loop.launched;
    aggregate(loop.launched.tally_bits);
  } else if ((loop.report.remarks & contract::private_tallies) != 0) {
    for (Tuning& tuning : tunings) tuning.tally_bits = loop.launched.tally_bits;
    tunings.emplace_back();
  } else if (adapting() == Adapting::each &&
             std::ranges::any_of(loop.plan.uses, &contract::PointerUse::tally_cell_bytes)) {
    tunings.push_back({.tally_bits = least_tally_bits});
    aggregate(least_tally_bits);
  }
  return tunings;
}

} // namespace weft::detail
