#pragma once

#include "runtime/graph/fused_nodes.hpp"

namespace weft::detail {

/// `command`, with the best code that it has by now.
Command at_its_best(Command command);

/// A recording as one of the driver's graphs. Any thread may launch it.
///
/// It is built again when the last of its better variants and fused kernels has come. The graphs
/// with and without fusion are then timed on the next launches, and the faster stays.
class NativeGraph {
public:
  /// Null if the driver has no graphs. It points into `nodes`.
  static std::unique_ptr<NativeGraph> make(std::deque<Recording::Node>& nodes, std::size_t lanes,
                                           DeviceState& device);

  NativeGraph(std::deque<Recording::Node>& nodes, std::size_t lanes, DeviceState& device);

  void launch(StreamState& stream);

private:
  enum class Stage : std::uint8_t { first, on_trial, final };

  std::shared_ptr<driver::Graph> build(bool is_fused) const;
  void merge_accesses();
  command::Replay next_replay();
  void upgrade();

  const std::deque<Recording::Node>& nodes_;
  std::size_t lanes_;
  DeviceState& device_;
  std::vector<Access> accesses_;
  std::vector<std::shared_ptr<ExternalWork>> external_;
  std::shared_ptr<driver::Graph> first_;

  std::atomic<Stage> stage_{Stage::first};
  std::shared_ptr<driver::Graph> final_; ///< It is set before that stage.
  TryLock upgrading_;                    ///< Guards the rest.
  std::vector<const Variant*> awaited_;
  std::optional<FusedNodes> fused_nodes_;
  std::array<std::shared_ptr<driver::Graph>, 2> candidates_; ///< The fused one comes first.
  Autotuner autotuner_{2, {}};
};

} // namespace weft::detail
