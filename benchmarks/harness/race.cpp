#include "race.hpp"

#include "process_state.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

namespace weft::detail::bench {
namespace {

/// Weft or a rival, and what has been measured of it.
class Entrant {
public:
  Entrant(Device device, const Race& race)
      : race_(&race), device_(device), queue_(race.weft),
        wait_([stream = default_stream(device)] { stream.synchronize(); }), check_(race.check),
        measurement_{.bytes_moved = race.bytes_moved} {}

  Entrant(const Peer& peer, Device device, const Race& race, const Rival& rival)
      : race_(&race), device_(device), peer_(&peer), rival_(&rival),
        queue_([queue = peer.kernel(rival.kernel).queue, &operands = rival.operands](Index call) {
          queue(operands[static_cast<std::size_t>(call) % operands.size()]);
        }),
        wait_([&peer] { peer.wait(); }), check_(rival.check ? rival.check : race.check),
        measurement_{.bytes_moved = rival.bytes_moved.value_or(race.bytes_moved)} {}

  /// Adds one sample, of enough calls to last about `seconds`.
  void take_turn(double seconds) {
    wait_for_other_threads_to_sleep();
    // The first call compiles, and the next ones find the pace.
    if (measurement_.samples.empty()) {
      time_calls(1);
      if (peer_ == nullptr) settle();
      while (time_calls(calls_lasting(seconds / 2)) < seconds / 8 && !race_->inputs) {
      }
    }
    // The last entrant has left this one's threads asleep and its caches cold.
    if (fastest_call_ < seconds) time_calls(calls_lasting(seconds / 2));
    const Index calls = calls_lasting(seconds);
    measurement_.samples.push_back(time_calls(calls) / static_cast<double>(calls));
  }

  /// What is wrong with one more call, on fresh inputs.
  std::string check() {
    race_->reset();
    device_.synchronize();
    time_calls(1);
    if (rival_ != nullptr && rival_->fetch_result) rival_->fetch_result(*peer_);
    return check_();
  }

  const Measurement& measurement() const { return measurement_; }
  /// Of a rival.
  Contender contender() const { return {rival_->name, peer_->build(), measurement_}; }

private:
  /// Lets Weft specialise and tune, as it would early in a long run.
  void settle() {
    const Index enough_calls = race_->settling_calls;
    const double enough_seconds = 0.1 * static_cast<double>(enough_calls);
    double seconds = 0;
    for (Index calls = 0; calls < enough_calls && seconds < enough_seconds;) {
      const Index more = std::min<Index>(8, calls_lasting(enough_seconds / 5));
      seconds += time_calls(more);
      calls += more;
    }
  }

  Index calls_lasting(double seconds) const {
    return std::clamp<Index>(std::llround(seconds / fastest_call_), 1,
                             race_->inputs.value_or(std::numeric_limits<Index>::max()));
  }

  double time_calls(Index calls) {
    if (race_->inputs) {
      race_->reset();
      device_.synchronize();
      if (peer_ != nullptr) wait_for_other_threads_to_sleep();
    }
    std::optional<Peer::Turn> turn;
    if (peer_ != nullptr) turn.emplace(*peer_);
    const double seconds = seconds_for([&] {
      for (Index call = 0; call < calls; ++call) {
        queue_(call);
        if (race_->waits_after_each_call || call == calls - 1) wait_();
      }
    });
    fastest_call_ = std::clamp(seconds / static_cast<double>(calls), 1e-9, fastest_call_);
    return seconds;
  }

  const Race* race_;
  Device device_;
  const Peer* peer_ = nullptr;
  const Rival* rival_ = nullptr;
  std::function<void(Index)> queue_;
  std::function<void()> wait_;
  Check check_;
  Measurement measurement_;
  double fastest_call_ = std::numeric_limits<double>::infinity();
};

std::string blame(const std::string& name, const std::string& problem) {
  return problem.empty() ? "" : name + " is wrong: " + problem;
}

/// Every other round runs backwards, so that a drift in the machine's speed favours no one.
void take_turns(std::vector<Entrant>& entrants, const Settings& settings) {
  for (int round = 0; round < settings.repetitions; ++round)
    for (std::size_t i = 0; i < entrants.size(); ++i)
      entrants[round % 2 == 0 ? i : entrants.size() - 1 - i].take_turn(settings.sample_seconds);
}

} // namespace

Rival plain_rival(const Session& session, const std::string& kernel,
                  const std::vector<Operands>& operands) {
  if (session.on_cpu()) return {"OpenMP", kernel, operands, at_least(0.95)};
  if (!session.on_gpu()) return {"OpenCL C", kernel, operands, at_least(0.9)};
  return {"CUDA", kernel, operands, at_least(0.98)};
}

Rival library_rival(const Session& session, const std::string& kernel,
                    const std::vector<Operands>& operands, std::optional<double> against_cub) {
  if (session.on_cpu()) return {"std::par", kernel, operands, at_least(1)};
  return {"CUB", kernel, operands,
          against_cub ? std::optional(at_least(*against_cub)) : std::nullopt};
}

void run_race(const Session& session, const Race& race) {
  std::vector<Entrant> entrants{Entrant(session.device, race)};
  const auto enter = [&](const Rival& rival) {
    for (const Peer& peer : session.peers) entrants.emplace_back(peer, session.device, race, rival);
  };
  std::ranges::for_each(race.rivals, enter);
  const std::size_t rivals = entrants.size() - 1;
  if (race.yardstick) enter(*race.yardstick);

  race.reset();
  session.device.synchronize();
  take_turns(entrants, session.settings);

  // Checking comes last, so that it sees the code that Weft settled on while it was timed.
  const std::string weft_failure = blame("Weft", entrants[0].check());
  const auto report = [&](const Rival& first, std::span<Entrant> peers) {
    Figure figure{.name = race.name,
                  .elements = race.elements,
                  .weft = entrants[0].measurement(),
                  .peer_name = first.name,
                  .target = first.target,
                  .failure = weft_failure};
    std::vector<Contender> contenders;
    for (Entrant& peer : peers) {
      contenders.push_back(peer.contender());
      if (figure.failure.empty()) figure.failure = blame(contenders.back().title(), peer.check());
    }
    figure.set_contenders(std::move(contenders));
    session.report->add(figure);
  };
  report(race.rivals.front(), std::span(entrants).subspan(1, rivals));
  if (race.yardstick) report(*race.yardstick, std::span(entrants).subspan(1 + rivals));
}

void run_race(const Session& session, const Race& race, const OwnRival& rival) {
  race.reset();
  rival.race.reset();
  std::vector<Entrant> entrants{Entrant(session.device, race), Entrant(rival.device, rival.race)};
  take_turns(entrants, session.settings);
  session.report->add(
      {.name = race.name,
       .elements = race.elements,
       .weft = entrants[0].measurement(),
       .peer_name = rival.name,
       .peer = entrants[1].measurement(),
       .target = rival.target,
       .failure = blame("Weft", entrants[0].check()) + blame(rival.name, entrants[1].check())});
}

} // namespace weft::detail::bench
