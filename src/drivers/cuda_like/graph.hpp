/// The vendor's graphs, which are built by capturing streams of Weft's own.
#pragma once

#include "drivers/cuda_like/queue.hpp"

namespace weft::detail::driver::cuda_like {

using OwnedGraph = std::unique_ptr<OpaqueGraph, Status (*)(GraphHandle)>;

class ExecutableGraph final : public Graph {
public:
  using Lanes = std::vector<std::unique_ptr<StreamQueue>>;

  /// `lanes` hold the memory that the graph's small writes come from, and `nodes` are
  /// its launches, if they can be changed.
  ExecutableGraph(QueueEnvironment& environment, OwnedGraph graph, Lanes lanes,
                  std::vector<NodeHandle> nodes);
  ~ExecutableGraph() override;

  bool change_launch(std::size_t number, const driver::Kernel& kernel, Arguments arguments,
                     const GroupShape* group) override;

  /// The context is current.
  void launch(StreamHandle stream);

private:
  QueueEnvironment& environment_;
  Context& context_;
  Lanes lanes_;
  std::vector<NodeHandle> nodes_;
  GraphHandle graph_ = nullptr; ///< Kept only for `nodes_`.
  ExecutableHandle executable_ = nullptr;
  std::mutex mutex_;
  SharedEvent last_launch_; ///< Null if the lanes hold nothing that it needs.
};

std::unique_ptr<GraphBuilder> begin_graph(QueueEnvironment& environment, std::size_t lanes);
std::unique_ptr<GraphBuilder> begin_changeable_graph(QueueEnvironment& environment);

} // namespace weft::detail::driver::cuda_like
