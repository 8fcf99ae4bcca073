#include "runtime/fusion/known_chains.hpp"

#include "runtime/memory/allocation.hpp"

#include <bit>

namespace weft::detail {
namespace {

constexpr int uses_between_reviews = 1024;
/// In uses.
constexpr int cost_of_dead_end = 8;
/// This bounds a stream's steps to a few megabytes.
constexpr std::size_t largest_known_closure = 1024;

bool has_same_range(const Command& a, const Command& b) {
  const auto* first = std::get_if<PreparedLaunch>(&a);
  const auto* second = std::get_if<PreparedLaunch>(&b);
  // A fill's or a copy's is in its captures.
  return first == nullptr || (first->group == second->group &&
                              std::memcmp(first->arguments.data(), second->arguments.data(),
                                          offsetof(contract::LaunchHeader, report)) == 0);
}

bool matches(KnownChains::Step& step, std::uint64_t previous, Command& command) {
  if (step.serial == 0 || step.previous != previous || (previous == 0 && step.uses_left <= 0) ||
      step.allocations_destroyed != Allocation::destroyed.load(std::memory_order_relaxed))
    return false;
  const Fusible& known = *fusible_of(step.command);
  const Fusible& next = *fusible_of(command);
  return known.kernel == next.kernel && known.facts == next.facts &&
         has_same_range(step.command, command) &&
         known.kernel->has_same_captures(known.closure.data(), next.closure.data()) &&
         std::ranges::equal(known.reaches, next.reaches, [](const Reach& a, const Reach& b) {
           return a.range == b.range && a.allocation == b.allocation;
         });
}

} // namespace

std::unique_ptr<KnownChains::Step>& KnownChains::place_of(std::uint64_t previous,
                                                          const Fusible& next) {
  std::uint64_t hash = previous + address_of(next.kernel);
  for (const Reach& reach : next.reaches) hash = std::rotl(hash, 9) + reach.range.begin;
  return steps_[hash * 0x9e37'79b9'7f4a'7c15 >> (64 - bits)];
}

bool KnownChains::follow(Ticket ticket, Command& command) {
  if (!path_.empty() && !path_.back().step->has_follower) return false;
  const std::uint64_t previous = path_.empty() ? 0 : path_.back().step->serial;
  Step* step = place_of(previous, *fusible_of(command)).get();
  if (step == nullptr || !matches(*step, previous, command)) return false;
  path_.push_back({ticket, step});
  return true;
}

void KnownChains::leave(bool was_fused) {
  path_.front().step->uses_left -= was_fused ? 1 : cost_of_dead_end;
  path_.clear();
}

KnownChains::Step& KnownChains::add(std::uint64_t previous, Command& command) {
  std::unique_ptr<Step>& step = place_of(previous, *fusible_of(command));
  if (step == nullptr) step = std::make_unique<Step>();
  if (matches(*step, previous, command)) return *step;
  *step = {.previous = previous,
           .command = command,
           .allocations_destroyed = Allocation::destroyed.load(std::memory_order_relaxed),
           .uses_left = uses_between_reviews};
  detach(step->command, step->storage);
  step->serial = ++last_serial_;
  return *step;
}

void KnownChains::learn(std::span<Command* const> parts, const PreparedLaunch& fused,
                        Refinement& refinement, std::span<const Allocation* const> dropped) try {
  for (Command* part : parts)
    if (fusible_of(*part)->closure.size() > largest_known_closure) return;
  Step* last = &add(0, *parts.front());
  last->drops_arrays |= !dropped.empty();
  for (Command* part : parts.subspan(1)) {
    last->has_follower = true;
    last = &add(last->serial, *part);
  }
  last->fused.reset();
  Command launch = fused;
  detach(launch, last->fused_storage);
  last->fused =
      Fused{std::get<PreparedLaunch>(launch), &refinement, {dropped.begin(), dropped.end()}};
} catch (const std::bad_alloc&) {
  // The window finds the chain again.
}

} // namespace weft::detail
