#pragma once

#include "runtime/fusion/predictor.hpp"
#include "runtime/fusion/replay_upgrade.hpp"
#include "runtime/timeline/stream_state.hpp"

#include <unordered_map>

namespace weft::detail {

/// Gives a driver a stream's short launches as graphs, where they keep repeating. It belongs to
/// whoever may submit to that stream.
///
/// It cuts the launches into *batches*, at each wait and at fixed lengths, so that a repeating
/// program makes the same few again and again. One that has come often gets a graph. From then on
/// launches that may start it are held, and the graph is given the arguments that have changed.
class Replayer {
public:
  explicit Replayer(StreamState& stream) : stream_(stream) {}

  /// True if it will submit and publish the work. Otherwise it holds none.
  bool take(Ticket ticket, const Command& command);
  bool is_holding() const { return is_holding_; }
  /// Submits what it holds. The next launch starts a first batch.
  void release(Holder::Cause cause);

private:
  struct Batch {
    struct Launch {
      Ticket ticket;
      const Variant* variant;
      std::optional<driver::GroupShape> group;
      std::size_t begin; ///< Of its arguments.
      std::size_t size;
    };

    std::span<std::byte> arguments_of(const Launch& launch) {
      return std::span(bytes).subspan(launch.begin, launch.size);
    }

    std::vector<Launch> launches;
    std::vector<std::byte> bytes;
  };

  struct Replay {
    Batch batch;                      ///< As the graph has it now.
    std::vector<const Variant*> code; ///< What the graph runs for each of those.
    std::unique_ptr<driver::Graph> graph;
    ReplayUpgrade upgrade;
  };

  /// What is known of one sequence of variants.
  struct Sequence {
    unsigned sightings = 0;     ///< As a whole batch.
    bool starts_longer = false; ///< It starts one that has a graph.
    std::unique_ptr<Replay> replay;
  };

  bool make_room(std::size_t bytes);
  bool is_full() const;
  void end_batch(bool has_stalled);
  void submit_apart();
  void count_sighting();
  bool launch(Replay& replay);
  void upgrade(Replay& replay);
  bool build(Replay& replay, std::vector<const Variant*> code);

  StreamState& stream_;
  Batch batch_;
  Ticket batch_start_ = 0; ///< The last before it.
  std::uint64_t context_ = 0;
  std::size_t earlier_batches_ = 0; ///< Since the last release.
  bool is_holding_ = false;
  std::int64_t held_since_ = 0;
  Confidence confidence_;
  std::unordered_map<std::uint64_t, Sequence> sequences_;
  std::size_t graphs_ = 0;
};

} // namespace weft::detail
