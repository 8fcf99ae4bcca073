/// Fusion within a recording, where the whole sequence is known.
#pragma once

#include "runtime/fusion/fusion.hpp"
#include "runtime/stream/graph_recorder.hpp"

namespace weft::detail {

/// Marks the first and last uses of each array that only the recording can see, if one lane has
/// them all. A store to it that is read only within a chain need never be made, so no pointer
/// leads there any more.
void mark_temporaries(Recording& recording);

/// The chains among a recording's nodes. Their code is built without having to earn it.
class FusedNodes {
public:
  /// It points into `nodes`.
  FusedNodes(std::deque<Recording::Node>& nodes, DeviceState& device);

  bool empty() const { return chains_.empty(); }
  /// Whether each chain has its code, or never will.
  bool is_settled() const;

  struct Replacement {
    std::size_t nodes;
    PreparedLaunch launch;
  };
  /// For the chain that starts at this node, if it has code. It points into `scratch`.
  std::optional<Replacement> replacement_at(std::size_t node, Fusion::Scratch& scratch) const;

private:
  struct Found {
    Chain chain;
    std::vector<Part> parts;
    Fusion* fusion;
  };

  void add_chains(std::size_t first_node, std::span<const Part> parts);

  DeviceState& device_;
  std::map<std::size_t, Found> chains_; ///< By their first nodes.
};

} // namespace weft::detail
