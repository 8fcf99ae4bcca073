/// Timing one operation in Weft and in its peers.
#pragma once

#include "session.hpp"

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail::bench {

/// Looks at the result of one call, and says what is wrong with it. Nothing, if it is right.
using Check = std::function<std::string()>;

/// One of the peer's kernels, to compare Weft with.
struct Rival {
  std::string name;
  std::string kernel;
  std::vector<Operands> operands; ///< Successive calls go round these.
  std::optional<Target> target{}; ///< The first rival's applies to the strongest.
  /// For a rival that does other work than Weft does.
  std::optional<double> bytes_moved{};
  Check check{};
  /// Runs before the check, for a rival that keeps its result in memory of its own.
  std::function<void(const Peer&)> fetch_result{};
};

struct Race {
  std::string name;
  Index elements;
  double bytes_moved = 0; ///< By one call. With none, costs are compared instead of bandwidths.
  bool waits_after_each_call = false;
  Index settling_calls = 64; ///< In which Weft may specialise and tune.
  /// If calls use up their inputs: how many there are. `reset` then runs, untimed, before each
  /// batch.
  std::optional<Index> inputs{};
  std::function<void()> reset;          ///< Queues the writing of the inputs.
  std::function<void(Index call)> weft; ///< Queues one call on the default stream.
  Check check;
  std::vector<Rival> rivals;
  /// Not another way to do the job, but a limit to hold it against. It gets a figure of its own.
  std::optional<Rival> yardstick{};
};

/// The same kernel, written the plain way for the session's device: OpenMP, OpenCL C or CUDA.
Rival plain_rival(const Session& session, const std::string& kernel,
                  const std::vector<Operands>& operands);

/// The same algorithm from the session's library: CUB, or libstdc++'s parallel ones, which Weft
/// must always match.
Rival library_rival(const Session& session, const std::string& kernel,
                    const std::vector<Operands>& operands, std::optional<double> against_cub);

/// Times Weft and every build of the rivals in turns, checks each one's result, and reports a
/// figure against the strongest.
void run_race(const Session& session, const Race& race);

/// A rival that is Weft too: on another device, or with the job written another way.
struct OwnRival {
  std::string name;
  Device device;
  Race race;
  std::optional<Target> target;
};

void run_race(const Session& session, const Race& race, const OwnRival& rival);

template <class Work> double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace weft::detail::bench
