/// Replays a recording: as one of the driver's graphs where it can, and otherwise node by node.
#include "runtime/device/device_state.hpp"
#include "runtime/graph/native_graph.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"
#include "support/concat.hpp"

#include <weft/graph.hpp>

namespace weft {

namespace detail {
class GraphState {
public:
  explicit GraphState(Recording recording)
      : device_(recording.lanes[0].device()), outside_events_(std::move(recording.outside_events)),
        nodes_(std::move(recording.nodes)), owners_(std::move(recording.owners)) {
    for (const Stream& lane : recording.lanes)
      lanes_.push_back({&lane.state(), lane.device(), lane.options()});
    if (suits_the_driver()) native_ = NativeGraph::make(nodes_, lanes_.size(), device_.state());
  }

  Device device() const { return device_; }
  bool is_native() const { return native_ != nullptr; }

  void launch(const Stream& stream) const {
    if (stream.device() != device_)
      throw UsageError(concat("weft: this graph was captured on ", device_.id(),
                              ", and cannot be launched on a stream on ", stream.device().id(),
                              "."));
    GraphRecorder* outer = this_thread().recorder;
    for (const Point event : outside_events_) {
      if (outer != nullptr)
        outer->wait_for_outside(event);
      else
        issue(stream.state(), {}, command::Nothing{}, {.after = event});
    }
    // The driver's graph would hide each node's time.
    if (native_ == nullptr || outer != nullptr ||
        std::ranges::any_of(Observers::active(), &Observer::times_commands))
      replay_nodes(stream);
    else
      native_->launch(stream.state());
  }

private:
  /// It holds no handle, so that an adopted stream can be let go.
  struct Lane {
    StreamState* captured;
    Device device;
    StreamOptions options;
  };

  /// A kernel that can report needs a new place for that at each launch.
  bool suits_the_driver() const {
    const auto suits = [&](const Recording::Node& node) {
      const auto* launch = std::get_if<PreparedLaunch>(&node.command);
      return lanes_[node.lane].device == device_ &&
             (launch == nullptr || !launch->variant->await().reports) &&
             !std::holds_alternative<command::Call>(node.command) &&
             !std::holds_alternative<command::Native>(node.command);
    };
    return !nodes_.empty() && std::ranges::all_of(nodes_, suits);
  }

  /// The nodes' own order is kept by events, since `stream` may leave ordering to its caller.
  void replay_nodes(const Stream& stream) const {
    std::vector<Stream> streams{stream};
    for (const Lane& lane : std::span(lanes_).subspan(1)) {
      const Ordering ordering = std::max(lane.options.ordering, stream.options().ordering);
      streams.emplace_back(lane.device, StreamOptions{ordering, lane.options.priority})
          .join({stream});
    }
    std::map<std::size_t, Event> events;
    for (std::size_t number = 0; const Recording::Node& node : nodes_) {
      const Stream& lane = streams[node.lane];
      for (const std::size_t earlier : node.after) lane.wait(events.at(earlier));
      replay_node(lane.state(), node);
      if (node.awaited) events[number] = lane.record();
      ++number;
    }
    streams.erase(streams.begin());
    stream.join(streams);
  }

  void replay_node(StreamState& stream, const Recording::Node& node) const {
    if (std::holds_alternative<command::Nothing>(node.command)) return;
    if (const auto* call = std::get_if<command::Call>(&node.command))
      return issue_host_task(stream, node.accesses, call->work,
                             call->alias != nullptr ? call->alias : lanes_[node.lane].captured);
    if (const auto* native = std::get_if<command::Native>(&node.command))
      return issue_native(stream, node.accesses, native->work);
    Command command = at_its_best(node.command);
    if (std::holds_alternative<command::External>(command))
      return issue_external(stream, node.accesses, std::move(command));
    // Submitting writes to the arguments, and other threads may be replaying too.
    if (auto* launch = std::get_if<PreparedLaunch>(&command)) {
      std::vector<std::byte>& own = this_thread().arguments;
      own.assign(launch->arguments.begin(), launch->arguments.end());
      launch->arguments = own;
    }
    issue(stream, node.accesses, std::move(command));
  }

  Device device_;
  std::vector<Lane> lanes_;
  std::vector<Point> outside_events_;
  std::deque<Recording::Node> nodes_;
  std::map<Allocation*, Owner> owners_;
  std::unique_ptr<NativeGraph> native_;
};

} // namespace detail

void Graph::launch(const Stream& stream) const {
  if (state_ != nullptr) state_->launch(stream);
}

void Graph::launch() const {
  if (state_ != nullptr) state_->launch(default_stream(state_->device()));
}

bool Graph::is_native() const { return state_ != nullptr && state_->is_native(); }

Graph capture(const Stream& stream, const std::function<void()>& work) {
  if (!work) throw UsageError("weft: capture was given an empty function.");
  const auto record = [&] {
    detail::GraphRecorder recorder(stream);
    work();
    return recorder.take();
  };
  detail::Recording recording = record();
  detail::mark_temporaries(recording);
  Graph graph;
  graph.state_ = std::make_shared<detail::GraphState>(std::move(recording));
  return graph;
}

} // namespace weft
