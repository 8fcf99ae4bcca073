/// Replays a recording: as one of the driver's graphs where it can, and otherwise node by node.
#include "runtime/device/device_state.hpp"
#include "runtime/jit/variant.hpp"
#include "runtime/stream/graph_recorder.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"
#include "runtime/timeline/submit.hpp"
#include "support/concat.hpp"
#include "support/try_lock.hpp"

#include <weft/graph.hpp>

namespace weft {

namespace detail {
namespace {

/// `command`, with the best code that it has by now.
Command at_its_best(Command command) {
  if (auto* launch = std::get_if<PreparedLaunch>(&command); launch && launch->upgrade != nullptr)
    if (const Variant::Code* better = launch->upgrade->code();
        better != nullptr && (!better->reports || launch->variant->await().reports))
      launch->variant = launch->upgrade;
  return command;
}

} // namespace

class GraphState {
public:
  explicit GraphState(Recording recording)
      : device_(recording.lanes[0].device()), outside_events_(std::move(recording.outside_events)),
        nodes_(std::move(recording.nodes)), owners_(std::move(recording.owners)) {
    for (const Stream& lane : recording.lanes)
      lanes_.push_back({&lane.state(), lane.device(), lane.options()});
    if (!suits_the_driver()) return;
    for (const Recording::Node& node : nodes_) {
      accesses_.insert(accesses_.end(), node.accesses.begin(), node.accesses.end());
      if (const auto* launch = std::get_if<PreparedLaunch>(&node.command);
          launch != nullptr && launch->upgrade != nullptr && launch->upgrade->code() == nullptr)
        awaited_.push_back(launch->upgrade);
      if (const auto* external = std::get_if<command::External>(&node.command))
        external_.push_back(external->work);
    }
    merge_accesses();
    native_ = build_native();
    // To record external work again could need the other ranks.
    if (native_ != nullptr && !awaited_.empty() && external_.empty()) stage_ = Stage::first;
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
    else if (external_.empty())
      issue(stream.state(), accesses_, command::Replay{{}, latest_native()});
    else
      issue_external(stream.state(), accesses_, command::Replay{external_, native_});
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

  /// Null if the driver has no graphs.
  std::shared_ptr<driver::Graph> build_native() const {
    const auto builder = device_.state().driver().begin_graph(lanes_.size());
    if (builder == nullptr) return nullptr;
    std::vector<std::size_t> marks(nodes_.size());
    for (std::size_t number = 0; const Recording::Node& node : nodes_) {
      for (const std::size_t earlier : node.after) builder->wait(node.lane, marks[earlier]);
      submit_to(builder->lane(node.lane), at_its_best(node.command));
      if (node.awaited) marks[number] = builder->mark(node.lane);
      ++number;
    }
    return builder->finish();
  }

  /// The driver's graph is built once more, when the last of its better variants has come.
  const std::shared_ptr<driver::Graph>& latest_native() const {
    if (stage_ == Stage::first)
      if (const std::unique_lock lock(upgrading_, std::try_to_lock);
          lock && stage_ == Stage::first) {
        while (!awaited_.empty() &&
               (awaited_.back()->code() != nullptr || awaited_.back()->is_given_up()))
          awaited_.pop_back();
        if (awaited_.empty()) upgrade();
      }
    return stage_ == Stage::upgraded ? upgraded_ : native_;
  }

  void upgrade() const {
    try {
      upgraded_ = build_native();
      stage_ = Stage::upgraded;
    } catch (const Error&) {
      stage_ = Stage::final; // The first one still works.
    }
  }

  void merge_accesses() {
    const auto key = [](const Access& access) {
      return std::tuple(access.allocation, access.written, access.range.begin);
    };
    std::ranges::sort(accesses_, {}, key);
    std::vector<Access> merged;
    for (const Access& access : accesses_) {
      Access* last = merged.empty() ? nullptr : &merged.back();
      if (last != nullptr && last->allocation == access.allocation &&
          last->written == access.written && access.range.begin <= last->range.end)
        last->range = last->range.hull(access.range);
      else
        merged.push_back(access);
    }
    accesses_ = std::move(merged);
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
  std::vector<Access> accesses_; ///< Of the native graph.
  std::vector<std::shared_ptr<ExternalWork>> external_;
  std::shared_ptr<driver::Graph> native_;

  enum class Stage : std::uint8_t { first, upgraded, final };
  mutable std::atomic<Stage> stage_{Stage::final};
  mutable TryLock upgrading_; ///< Guards changes to the two below.
  mutable std::vector<const Variant*> awaited_;
  mutable std::shared_ptr<driver::Graph> upgraded_;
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
  Graph graph;
  graph.state_ = std::make_shared<detail::GraphState>(record());
  return graph;
}

} // namespace weft
