#include "drivers/cuda_like/graph.hpp"

#include <algorithm>

namespace weft::detail::driver::cuda_like {

namespace {

class Builder final : public GraphBuilder {
public:
  Builder(QueueEnvironment& environment, std::size_t lanes)
      : environment_(environment), context_(environment.context), scope_(context_) {
    for (std::size_t lane = 0; lane < lanes; ++lane)
      lanes_.push_back(std::make_unique<StreamQueue>(environment, StreamQueue::Recording{}));
    // Relaxed, so that this thread and others may allocate meanwhile.
    context_.check(context_.api().capture_begin(stream_of(0), CaptureMode::relaxed),
                   "begin a graph");
    const std::size_t start = mark(0);
    for (std::size_t lane = 1; lane < lanes; ++lane) wait(lane, start);
  }

  ~Builder() override {
    GraphHandle graph = nullptr;
    if (!lanes_.empty()) context_.api().capture_end(stream_of(0), &graph);
    if (graph != nullptr) context_.api().graph_destroy(graph);
  }

  void note_nodes() { lanes_[0]->note_nodes_in(nodes_); }

  Queue& lane(std::size_t number) override { return *lanes_[number]; }

  std::size_t mark(std::size_t lane) override {
    marks_.push_back(make_event(context_, Timing::off));
    context_.check(context_.api().event_record(marks_.back().get(), stream_of(lane)),
                   "build a graph");
    return marks_.size() - 1;
  }

  void wait(std::size_t lane, std::size_t mark) override {
    lanes_[lane]->follow(marks_[mark].get());
  }

  std::unique_ptr<Graph> finish() override {
    for (std::size_t lane = 1; lane < lanes_.size(); ++lane) wait(0, mark(lane));
    GraphHandle graph = nullptr;
    const Status status = context_.api().capture_end(stream_of(0), &graph);
    OwnedGraph owned(graph, context_.api().graph_destroy);
    ExecutableGraph::Lanes lanes = std::exchange(lanes_, {});
    context_.check(status, "end a graph");
    return std::make_unique<ExecutableGraph>(environment_, std::move(owned), std::move(lanes),
                                             std::move(nodes_));
  }

private:
  StreamHandle stream_of(std::size_t lane) const {
    return static_cast<StreamHandle>(lanes_[lane]->native_handle());
  }

  QueueEnvironment& environment_;
  Context& context_;
  Context::Scope scope_;
  std::vector<NodeHandle> nodes_;
  ExecutableGraph::Lanes lanes_;
  std::vector<SharedEvent> marks_;
};

} // namespace

ExecutableGraph::ExecutableGraph(QueueEnvironment& environment, OwnedGraph graph, Lanes lanes,
                                 std::vector<NodeHandle> nodes)
    : environment_(environment), context_(environment.context), lanes_(std::move(lanes)),
      nodes_(std::move(nodes)) {
  std::erase_if(lanes_, [](const auto& lane) { return !lane->has_staged(); });
  if (!lanes_.empty()) last_launch_ = make_event(context_, Timing::off);
  context_.check(context_.api().graph_instantiate(&executable_, graph.get(), 0), "make a graph");
  if (!nodes_.empty()) graph_ = graph.release();
}

ExecutableGraph::~ExecutableGraph() {
  context_.clean_up([&](const Api& api) {
    if (last_launch_ != nullptr) api.event_synchronize(last_launch_.get());
    api.executable_destroy(executable_); // The vendor lets a launch finish first.
    if (graph_ != nullptr) api.graph_destroy(graph_);
  });
}

bool ExecutableGraph::change_launch(std::size_t number, const driver::Kernel& kernel,
                                    Arguments arguments, const GroupShape* group) {
  const auto& code = static_cast<const Kernel&>(kernel);
  const Geometry geometry = environment_.geometry_of(code, arguments, group);
  if (number >= nodes_.size() || !environment_.is_one_node(geometry, arguments)) return false;
  const Context::Scope scope(context_);
  const auto& [groups, block] = std::tie(geometry.groups, geometry.block);
  void* parameter = const_cast<std::byte*>(arguments.data());
  const KernelNode node{code.function(),
                        {unsigned(groups[0]), unsigned(groups[1]), unsigned(groups[2])},
                        {block[0], block[1], block[2]},
                        code.prepare_shared_memory(group != nullptr ? group->local_bytes : 0),
                        &parameter};
  return context_.api().executable_set(executable_, nodes_[number], &node) == Status::success;
}

void ExecutableGraph::launch(StreamHandle stream) {
  const std::scoped_lock lock(mutex_);
  context_.check(context_.api().graph_launch(executable_, stream), "launch a graph");
  // Launches of one graph run in turn, so the last stands for them all.
  if (last_launch_ != nullptr)
    context_.check(context_.api().event_record(last_launch_.get(), stream), "launch a graph");
}

std::unique_ptr<GraphBuilder> begin_graph(QueueEnvironment& environment, std::size_t lanes) {
  return std::make_unique<Builder>(environment, lanes);
}

std::unique_ptr<GraphBuilder> begin_changeable_graph(QueueEnvironment& environment) {
  auto builder = std::make_unique<Builder>(environment, 1);
  builder->note_nodes();
  return builder;
}

} // namespace weft::detail::driver::cuda_like
