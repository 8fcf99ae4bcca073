#include "runtime/stream/graph_recorder.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/memory/heap_map.hpp"
#include "runtime/stream/thread_state.hpp"
#include "runtime/stream/waiting.hpp"

namespace weft::detail {
namespace {

constinit std::atomic<std::uint64_t> captures_begun{0};

} // namespace

GraphRecorder::GraphRecorder(const Stream& origin)
    : id_(++captures_begun), recording_{.lanes = {origin}} {
  if (this_thread().recorder != nullptr)
    throw UsageError("weft: capture was called during another capture. Make the inner graph first, "
                     "and launch it in the outer one.");
  note_late_writer();
  this_thread().recorder = this;
}

GraphRecorder::~GraphRecorder() { this_thread().recorder = nullptr; }

Point GraphRecorder::add(StreamState& stream, std::span<const Access> accesses, Command command) {
  if (std::holds_alternative<command::Upload>(command) ||
      std::holds_alternative<command::Download>(command))
    check_may_wait();
  if (std::holds_alternative<command::Mark>(command)) command = command::Nothing{};

  const std::size_t number = recording_.nodes.size();
  Recording::Node& node = recording_.nodes.emplace_back(
      Recording::Node{lane_of(stream), std::move(command), {accesses.begin(), accesses.end()}});
  detach(node.command, node.storage);

  const bool automatic = stream.ordering() == Ordering::automatic;
  for (const Access& access : accesses) {
    recording_.owners.try_emplace(access.allocation, share(access.allocation));
    if (automatic) put_after_conflicts(node, access);
    std::vector<Touch>& touches = touches_[access.allocation->uses];
    // What comes after this node comes after those that it covers.
    std::erase_if(touches, [&](const Touch& earlier) {
      const bool same_lane = recording_.nodes[earlier.node].lane == node.lane;
      return (automatic || same_lane) && supersedes(access, earlier.access, same_lane);
    });
    touches.push_back({access, number});
  }
  return {&stream, number};
}

void GraphRecorder::wait_for_node(StreamState& stream, std::size_t node) {
  add(stream, {}, command::Nothing{});
  put_after(recording_.nodes.back(), node);
}

std::size_t GraphRecorder::lane_of(StreamState& stream) {
  std::vector<Stream>& lanes = recording_.lanes;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane)
    if (&lanes[lane].state() == &stream) return lane;
  lanes.emplace_back(stream);
  return lanes.size() - 1;
}

void GraphRecorder::put_after_conflicts(Recording::Node& node, const Access& access) {
  DeviceState& device = access.allocation->device;
  const auto consider = [&](const std::vector<Touch>& touches) {
    for (const Touch& earlier : touches)
      if (conflict(access, earlier.access) && &earlier.access.allocation->device == &device)
        put_after(node, earlier.node);
  };
  if (access.is_anywhere()) {
    for (const auto& [log, touches] : touches_) consider(touches);
  } else {
    consider(touches_[access.allocation->uses]);
    consider(touches_[device.hazards().anywhere(false).allocation->uses]);
  }
}

void GraphRecorder::put_after(Recording::Node& node, std::size_t earlier) {
  Recording::Node& first = recording_.nodes[earlier];
  if (first.lane == node.lane || std::ranges::count(node.after, earlier) != 0) return;
  first.awaited = true;
  node.after.push_back(earlier);
}

} // namespace weft::detail
