#include "runtime/graph/native_graph.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/fusion/log.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/stream/ordering.hpp"
#include "runtime/timeline/submit.hpp"

namespace weft::detail {

Command at_its_best(Command command) {
  if (auto* launch = std::get_if<PreparedLaunch>(&command); launch && launch->upgrade != nullptr)
    if (const Variant::Code* better = launch->upgrade->code();
        better != nullptr && (!better->reports || launch->variant->await().reports))
      launch->variant = launch->upgrade;
  return command;
}

std::unique_ptr<NativeGraph> NativeGraph::make(std::deque<Recording::Node>& nodes,
                                               std::size_t lanes, DeviceState& device) {
  auto graph = std::make_unique<NativeGraph>(nodes, lanes, device);
  return graph->first_ != nullptr ? std::move(graph) : nullptr;
}

NativeGraph::NativeGraph(std::deque<Recording::Node>& nodes, std::size_t lanes, DeviceState& device)
    : nodes_(nodes), lanes_(lanes), device_(device) {
  for (const Recording::Node& node : nodes) {
    accesses_.insert(accesses_.end(), node.accesses.begin(), node.accesses.end());
    if (const auto* launch = std::get_if<PreparedLaunch>(&node.command);
        launch != nullptr && launch->upgrade != nullptr && launch->upgrade->code() == nullptr)
      awaited_.push_back(launch->upgrade);
    if (const auto* external = std::get_if<command::External>(&node.command))
      external_.push_back(external->work);
  }
  merge_accesses();
  final_ = first_ = build(false);
  // To record external work again could need the other ranks.
  if (first_ == nullptr || !external_.empty())
    stage_ = Stage::final;
  else if (fuses() && !is_fusion_paused())
    fused_nodes_.emplace(nodes, device);
}

void NativeGraph::launch(StreamState& stream) {
  if (external_.empty())
    issue(stream, accesses_, next_replay());
  else
    issue_external(stream, accesses_, command::Replay{external_, first_});
}

std::shared_ptr<driver::Graph> NativeGraph::build(bool is_fused) const {
  const auto builder = device_.driver().begin_graph(lanes_);
  if (builder == nullptr) return nullptr;
  std::vector<std::size_t> marks(nodes_.size());
  Fusion::Scratch scratch;
  for (std::size_t first = 0, end = 0; first < nodes_.size(); first = end) {
    const std::size_t lane = nodes_[first].lane;
    const auto fused = is_fused ? fused_nodes_->replacement_at(first, scratch) : std::nullopt;
    end = first + (fused ? fused->nodes : 1);
    for (std::size_t number = first; number < end; ++number)
      for (const std::size_t earlier : nodes_[number].after) builder->wait(lane, marks[earlier]);
    submit_to(builder->lane(lane), fused ? fused->launch : at_its_best(nodes_[first].command));
    for (std::size_t number = first; number < end; ++number)
      if (nodes_[number].awaited) marks[number] = builder->mark(lane);
  }
  return builder->finish();
}

command::Replay NativeGraph::next_replay() {
  if (stage_ == Stage::final) return {{}, final_};
  const std::unique_lock lock(upgrading_, std::try_to_lock);
  if (!lock) return {{}, first_};
  if (stage_ == Stage::first) upgrade();
  if (stage_ != Stage::on_trial) return {{}, final_};
  if (std::optional<Autotuner::Entry> entry = autotuner_.next())
    return {{}, candidates_.at(entry->candidate), std::move(entry->trial)};
  const std::optional<std::size_t> winner = autotuner_.winner();
  if (!winner) return {{}, candidates_[0]};
  if (winner == 1)
    log_fusion([] { return "did not fuse a graph's kernels: it was faster without"; });
  final_ = std::exchange(candidates_, {}).at(*winner);
  stage_ = Stage::final;
  return {{}, final_};
}

void NativeGraph::upgrade() {
  const auto has_come = [](const Variant* variant) {
    return variant->code() != nullptr || variant->is_given_up();
  };
  const bool has_chains = fused_nodes_ && !fused_nodes_->empty();
  if (!std::ranges::all_of(awaited_, has_come) || (has_chains && !fused_nodes_->is_settled()))
    return;
  try {
    if (!awaited_.empty()) final_ = build(false);
    if (has_chains) candidates_ = {build(true), final_};
  } catch (const Error&) {
    // What has been built still works.
  }
  if (candidates_[0] != nullptr && adapting() == Adapting::each)
    final_ = std::exchange(candidates_, {})[0];
  stage_ = candidates_[0] != nullptr ? Stage::on_trial : Stage::final;
}

void NativeGraph::merge_accesses() {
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

} // namespace weft::detail
