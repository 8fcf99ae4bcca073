#include "runtime/memory/hazard_log.hpp"

#include "runtime/timeline/stream_state.hpp"

namespace weft::detail {
namespace {

bool still_blocked(const Use& use) {
  return use.blocked && !use.point.stream->is_submitted(use.point.ticket);
}

bool beyond(const Use& use, Order horizon) { return use.order >= horizon && still_blocked(use); }

bool known_done(const Use& use) { return use.point.stream->known_done(use.point.ticket); }

/// A finished write still leads to its kernel's failure, until a wait has found none.
bool matters(const Use& use) {
  if (use.written && !use.inherited) return use.point.ticket > use.point.stream->outcomes.clean();
  return !known_done(use);
}

/// A task must find its own blocked work, so that keeps its order.
bool is_pinned(const Use& use) { return use.in_host_task && still_blocked(use); }

bool alike(const Use& a, const Use& b) {
  return a.point.stream == b.point.stream && a.written == b.written && a.blocked == b.blocked &&
         a.in_host_task == b.in_host_task && a.inherited == b.inherited &&
         (a.order == b.order || !(is_pinned(a) || is_pinned(b)));
}

} // namespace

void HazardLog::find_conflicts(const AddressRange& range, bool written, Order horizon,
                               Dependencies& found, Conflicts wanted) const {
  for (const Use& use : uses_) {
    if (wanted == Conflicts::inherited && !use.inherited) continue;
    if (!conflict(use, Access{nullptr, range, written}) || beyond(use, horizon)) continue;
    const auto [stream, ticket] = use.point;
    merge(found, {stream, ticket, use.written && !use.inherited ? ticket : 0});
  }
}

bool HazardLog::replaces(Use next, const Use& old, Order horizon, Conflicts awaited) {
  const bool is_same_stream = old.point.stream == next.point.stream;
  const bool is_ordered = awaited == Conflicts::all || old.inherited || is_same_stream;
  if (!is_ordered || !supersedes(next, old, is_same_stream)) return false;
  // A host task looks past blocked work, and must find what that would have replaced.
  return !beyond(old, horizon) &&
         (!next.blocked || (old.in_host_task ? old.order == next.order : old.blocked));
}

void HazardLog::append(Use next) {
  if (uses_.size() >= limit_) compact();
  uses_.push_back(next);
}

void HazardLog::pass_on() {
  // To ask costs a cache miss, and the array's first write replaces a use or two anyway.
  if (uses_.size() > 2) std::erase_if(uses_, known_done);
  for (Use& use : uses_) use.inherited = true;
}

bool HazardLog::quiet_but_for(const StreamState* stream) const {
  return std::ranges::all_of(
      uses_, [&](const Use& use) { return use.point.stream == stream || known_done(use); });
}

void HazardLog::add_unfinished(const HazardLog& other) {
  for (Use use : other.uses_) {
    if (known_done(use)) continue;
    use.inherited = true;
    append(use);
  }
}

bool HazardLog::has_blocked_use() const { return std::ranges::any_of(uses_, still_blocked); }

void HazardLog::compact() {
  std::erase_if(uses_, [](const Use& use) { return !matters(use); });
  // The newest uses are the likeliest to be running, so they stay exact.
  constexpr auto exact = static_cast<std::ptrdiff_t>(usual_limit / 2);
  const auto newest = uses_.end() - std::min(std::ssize(uses_), exact);
  auto merged_end = uses_.begin();
  for (auto use = uses_.begin(); use != newest; ++use) {
    const auto like =
        std::find_if(uses_.begin(), merged_end, [&](const Use& kept) { return alike(kept, *use); });
    if (like == merged_end) {
      *merged_end++ = *use;
    } else {
      like->range = like->range.hull(use->range);
      like->point.ticket = std::max(like->point.ticket, use->point.ticket);
      like->order = std::max(like->order, use->order);
    }
  }
  uses_.erase(merged_end, newest);
  limit_ = std::max(usual_limit, uses_.size() + uses_.size() / 2);
}

} // namespace weft::detail
