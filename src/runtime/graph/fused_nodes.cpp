#include "runtime/graph/fused_nodes.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/fusion/log.hpp"
#include "runtime/jit/settings.hpp"

namespace weft::detail {
namespace {

/// The node's own copies, which `detach` has put first in its storage.
std::span<Reach> reaches_of(Recording::Node& node) {
  const Fusible* fusible = fusible_of(node.command);
  return {reinterpret_cast<Reach*>(node.storage.data()),
          fusible != nullptr ? fusible->reaches.size() : 0};
}

} // namespace

void mark_temporaries(Recording& recording) {
  if (!fuses()) return;
  std::map<Allocation*, std::vector<std::size_t>> users;
  for (std::size_t number = 0; const Recording::Node& node : recording.nodes) {
    for (const Access& access : node.accesses) {
      if (access.is_anywhere()) return;
      users[access.allocation].push_back(number);
    }
    ++number;
  }
  for (const auto& [allocation, numbers] : users) {
    Recording::Node& first = recording.nodes[numbers.front()];
    Recording::Node& last = recording.nodes[numbers.back()];
    const auto is_beside = [&](std::size_t number) {
      return recording.nodes[number].lane == first.lane;
    };
    if (allocation->references != 1 || allocation->borrowed ||
        allocation->memory != Memory::device || &first == &last ||
        numbers.back() - numbers.front() >= contract::most_parts ||
        !std::ranges::all_of(numbers, is_beside))
      continue;
    for (std::size_t use = 0; Reach& reach : reaches_of(first))
      if (fusible_of(first.command)->kernel->plan().uses[use++].footprint.is_overwritten &&
          reach.allocation == allocation)
        allocation->is_temporary = reach.is_first_use = true;
    for (Reach& reach : reaches_of(last)) reach.is_last_use |= reach.allocation == allocation;
  }
}

FusedNodes::FusedNodes(std::deque<Recording::Node>& nodes, DeviceState& device) : device_(device) {
  std::vector<Part> run;
  for (std::size_t number = 0; number <= nodes.size(); ++number) {
    Recording::Node* node = number < nodes.size() && fusible_of(nodes[number].command) != nullptr
                                ? &nodes[number]
                                : nullptr;
    const char* obstacle = node != nullptr ? obstacle_of(node->command) : nullptr;
    if (obstacle != nullptr) log_obstacle(node->command, obstacle);
    const bool is_part = node != nullptr && obstacle == nullptr;
    if (!run.empty() && (!is_part || node->lane != nodes[number - 1].lane)) {
      add_chains(number - run.size(), run);
      run.clear();
    }
    if (is_part) run.emplace_back(node->command);
  }
}

void FusedNodes::add_chains(std::size_t first_node, std::span<const Part> parts) {
  ChainFinder finder(device_.info());
  Fusion::Scratch scratch;
  while (!parts.empty()) {
    const Chain& chain = finder.find(parts, {});
    log_end_of(chain, parts);
    if (Fusion* fusion =
            chain.length > 1 ? Fusion::of({chain, parts, device_, true}, scratch) : nullptr) {
      fusion->request();
      const std::span members = parts.first(chain.length);
      chains_.emplace(first_node, Found{chain, {members.begin(), members.end()}, fusion});
    }
    first_node += chain.length;
    parts = parts.subspan(chain.length);
  }
}

bool FusedNodes::is_settled() const {
  return std::ranges::all_of(chains_, [](const auto& found) {
    return found.second.fusion->is_given_up() || found.second.fusion->variant() != nullptr;
  });
}

std::optional<FusedNodes::Replacement> FusedNodes::replacement_at(std::size_t node,
                                                                  Fusion::Scratch& scratch) const {
  const auto found = chains_.find(node);
  if (found == chains_.end()) return std::nullopt;
  const auto& [chain, parts, fusion] = found->second;
  if (fusion->is_given_up() || fusion->variant() == nullptr) return std::nullopt;
  fusion->log_use();
  return Replacement{chain.length, fusion->prepare({chain, parts, device_, true}, scratch)};
}

} // namespace weft::detail
