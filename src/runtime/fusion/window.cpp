#include "runtime/fusion/window.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/fusion/deadline.hpp"
#include "runtime/fusion/log.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/timeline/submit.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"

namespace weft::detail {
namespace {

/// One over the share of a device's memory that dead temporaries may keep from the pool.
constexpr std::size_t dead_share = 256;

/// To memoise a chain costs as much as to run it, and is wasted if a capture keeps changing.
constexpr unsigned sightings_per_memo = 16;

/// In nanoseconds. To wait longer for a follower would cost more than fusion gains.
std::int64_t patience_for(const Fusible& fusible, const DeviceInfo& device) {
  constexpr std::int64_t least = 50'000;
  constexpr std::int64_t bytes_per_nanosecond_and_unit = 40;
  std::int64_t bytes = 0;
  for (const Reach& reach : fusible.reaches) bytes += static_cast<std::int64_t>(reach.range.size());
  return least + bytes / (bytes_per_nanosecond_and_unit * device.compute_units);
}

void refine(PreparedLaunch& fused, Refinement& refinement) {
  // To load code could wait for a thread that holds the loader's lock, and waits for this one.
  refinement.choose_for(fused, true, false);
}

} // namespace

Window::Window(StreamState& stream)
    : stream_(stream), is_off_(!fuses()), is_forced_(adapting() == Adapting::each),
      kept_(stream.device().info().memory_bytes / dead_share), chains_(stream.device()) {
  parts_.reserve(capacity);
  static_cast<void>(is_exclusive()); // A bad value throws here, before any work has a ticket.
  // A graph would hide each launch from a profiler.
  if (stream.driver().has_changeable_graphs() && Observers::active().empty())
    replayer_.emplace(stream);
  is_idle_ = !replayer_;
}

/// If `send_launch` throws, the work from `first` to `last` fails.
void Window::send_fused(Ticket first, Ticket last, const auto& send_launch) {
  try {
    send_launch();
  } catch (...) {
    if (replayer_) replayer_->release(Cause::demand);
    fail({&stream_, first}, std::current_exception());
    stream_.publish(last);
  }
}

bool Window::take_slowly(const Work& work) {
  const bool was_awaited = stream_.last_awaited.load(std::memory_order_relaxed) + 1 >= work.ticket;
  if (watched_ != nullptr) {
    const bool is_prompt =
        !was_awaited && fusible_of(work.command) != nullptr && steady_nanoseconds() < due_;
    if (is_prompt)
      watched_->lend();
    else
      watched_->fail();
    watched_ = nullptr;
  }
  const bool may_hold =
      !is_fusion_paused() && stream_.kind() != StreamState::Kind::adopted &&
      !stream_.device().is_exposed(work.accesses.value_or(std::span<const Access>()));
  // A thread that drains the stream is behind the waits.
  if ((was_awaited && work.accesses) || !may_hold || !work.dependencies.empty())
    release(Cause::demand);
  if (!may_hold && !is_fusion_paused())
    log_obstacle(work.command, "could be awaited by other code");

  const bool is_taken = may_hold && (gather(work) || (replayer_ && work.dependencies.empty() &&
                                                      replayer_->take(work.ticket, work.command)));
  if (work.accesses && (is_holding() || (replayer_ && replayer_->is_holding()))) {
    // Whoever waits, or exposes the device, looks at this afterwards.
    stream_.last_held = work.ticket;
    if (!stream_.is_submitted(stream_.last_awaited) || stream_.device().is_exposed() ||
        is_exiting() || !keep_deadlines())
      release(Cause::demand);
  }
  is_idle_ = !is_holding() && watched_ == nullptr && !replayer_;
  return is_taken;
}

/// Returns whether the work has joined the window. If not, that is empty.
bool Window::gather(const Work& work) {
  if (!known_.path().empty()) {
    if (follow_known(work)) return true;
    leave_known(false);
  }
  const Fusible* fusible = fusible_of(work.command);
  if (is_busy(work.command)) {
    if (!parts_.empty()) end_pause(false);
    submit_all(Lesson::none);
    return false;
  }
  if (!parts_.empty()) {
    end_pause(false);
    const char* obstacle = fusible != nullptr ? obstacle_of(work.command) : "";
    if (obstacle != nullptr) log_obstacle(work.command, obstacle);
    if (obstacle != nullptr || (work.note != nullptr && !held_[0]->note->can_join(*work.note)))
      submit_all(Lesson::usual);
  }
  if (fusible == nullptr) return false;

  const bool is_first = parts_.empty();
  const std::uint64_t context =
      context_after(is_first ? 0 : held_[parts_.size() - 1]->context, *fusible);
  if (is_first) {
    if (!expects_follower(context, true, *fusible)) return false;
    if (const char* obstacle = obstacle_to_holding(work)) {
      predictor_[context].fail();
      log_obstacle(work.command, obstacle);
      return false;
    }
    if (follow_known(work)) {
      predictor_[context].succeed();
      return true;
    }
  }
  if (!append(work, context)) return false;
  const std::size_t gathered = parts_.size();
  while (
      !is_first && !parts_.empty() &&
      (parts_.size() == capacity || !expects_follower(held_[parts_.size() - 1]->context,
                                                      parts_.size() == 1, *parts_.back().source)))
    submit_first_chain(Lesson::usual);
  if (parts_.empty()) return true;
  // A chain that waits for its temporaries to die ends only as the next one starts.
  if (!is_first && parts_.size() == 1 &&
      follow_known(
          {work.ticket, held_[0]->command, held_[0]->note, work.dependencies, work.accesses}))
    return true;
  held_[parts_.size() - 1]->was_held = true;
  if (is_first || parts_.size() != gathered) now_ = steady_nanoseconds();
  due_ = work.accesses ? now_ + patience_for(*parts_.back().source, stream_.device().info())
                       : INT64_MAX;
  return true;
}

/// There are no parts, unless `work` is the only one.
bool Window::follow_known(const Work& work) {
  if (!work.accesses || !work.dependencies.empty() || work.note != nullptr ||
      fusible_of(work.command) == nullptr || is_busy(work.command) ||
      !known_.follow(work.ticket, work.command))
    return false;
  parts_.clear();
  const std::span path = known_.path();
  if (!path.front().step->drops_arrays) {
    kept_.release_through(work.ticket);
  } else {
    try {
      if (path.size() > 1) kept_.look_for_deaths(path[path.size() - 2].ticket);
      kept_.add(*work.accesses, work.ticket);
    } catch (const std::bad_alloc&) {
      kept_.release_through(work.ticket);
    }
  }
  // A temporary dies only after its last launch has returned.
  if (const KnownChains::Step& last = *path.back().step;
      !last.has_follower && last.fused && last.fused->dropped.empty())
    leave_known(false);
  return true;
}

bool Window::may_submit(const KnownChains::Fused& fused) {
  if (fused.dropped.empty()) return true;
  kept_.look_for_deaths(known_.path().back().ticket);
  return stream_.last_depended_on < known_.path().front().ticket &&
         std::ranges::all_of(
             fused.dropped,
             [&](const Allocation* array) {
               return std::ranges::find(kept_.dead(), array) != kept_.dead().end();
             });
}

/// Submits the chain that has been followed. If it is not whole, its steps become parts.
void Window::leave_known(bool has_stalled) {
  const std::span path = known_.path();
  const std::optional<KnownChains::Fused>& fused = path.back().step->fused;
  const bool is_whole = !has_stalled && fused && may_submit(*fused);
  if (is_whole) {
    kept_.release_through(path.back().ticket);
    send_fused(path.front().ticket, path.back().ticket, [&] {
      // A driver may write to them.
      scratch_.arguments.assign(fused->launch.arguments.begin(), fused->launch.arguments.end());
      Command launch = PreparedLaunch{fused->launch.variant, fused->launch.name, scratch_.arguments,
                                      fused->launch.group};
      refine(std::get<PreparedLaunch>(launch), *fused->refinement);
      send(path.back().ticket, launch, nullptr);
    });
    return known_.leave(true);
  }

  std::array<KnownChains::Followed, contract::most_parts> steps{};
  std::ranges::copy(path, steps.begin());
  known_.leave(false);
  for (const auto& [ticket, step] : std::span(steps).first(path.size())) {
    Command command = step->command;
    std::unique_ptr<WorkNote> no_note;
    const std::uint64_t context =
        context_after(parts_.empty() ? 0 : held_[parts_.size() - 1]->context, *fusible_of(command));
    if (append({ticket, command, no_note, {}, std::nullopt}, context))
      held_[parts_.size() - 1]->was_held = true;
    else
      send(ticket, command, nullptr);
  }
  due_ = INT64_MAX;
}

const char* Window::obstacle_to_holding(const Work& work) const {
  if (const char* obstacle = obstacle_of(work.command)) return obstacle;
  if (work.note != nullptr && !work.dependencies.empty())
    return "waits for another stream, which the profile shows";
  if (work.accesses && stream_.device().has_other_users())
    return "shares its GPU with other code, which could be waiting for it";
  return nullptr;
}

bool Window::expects_follower(std::uint64_t context, bool is_first, const Fusible& fusible) {
  Confidence& confidence = predictor_[context];
  if (is_forced_) return true;
  if (confidence.skips()) return false;
  if (!is_first || confidence.has_credit()) return true;
  watched_ = &confidence;
  due_ = steady_nanoseconds() + patience_for(fusible, stream_.device().info());
  return false;
}

/// False if there is no memory for it.
bool Window::append(const Work& work, std::uint64_t context) {
  try {
    kept_.add(work.accesses.value_or(std::span<const Access>()), work.ticket);
    if (held_.size() == parts_.size()) held_.push_back(std::make_unique<Held>());
    detach(work.command, held_[parts_.size()]->storage);
  } catch (const std::bad_alloc&) {
    submit_all(Lesson::none);
    kept_.release_through(work.ticket);
    return false;
  }
  try {
    if (!work.dependencies.empty())
      submit_waits({&stream_, work.ticket}, work.dependencies, work.command);
  } catch (...) {
    fail({&stream_, work.ticket}, std::current_exception());
  }
  Held& held = *held_[parts_.size()];
  held.ticket = work.ticket;
  held.command = std::move(work.command);
  held.note = std::move(work.note);
  held.context = context;
  held.was_held = held.has_stalled = false;
  parts_.emplace_back(held.command);
  return true;
}

/// Notes what has happened since the last work was held.
void Window::end_pause(bool has_stalled) {
  Held& last = *held_[parts_.size() - 1];
  now_ = steady_nanoseconds();
  last.has_stalled = has_stalled || now_ > due_;
  kept_.look_for_deaths(last.ticket);
}

void Window::release(Cause cause) {
  // The tester's launches compile their variants themselves, which must not cut its chains.
  constexpr std::int64_t longest_compilation = 2'000'000'000;
  if (cause == Cause::deadline && is_forced_ && steady_nanoseconds() - due_ < longest_compilation)
    return;
  if (!known_.path().empty()) leave_known(cause == Cause::deadline);
  if (!parts_.empty()) {
    end_pause(cause == Cause::deadline);
    submit_all(Lesson::usual);
  }
  if (replayer_) replayer_->release(cause);
}

void Window::submit_all(Lesson lesson) {
  while (!parts_.empty()) submit_first_chain(lesson);
}

const ChainCache::Found& Window::find_first_chain(Lesson lesson) try {
  // Another stream's work may read an array that has had no handle since.
  const bool is_private = stream_.last_depended_on < held_[0]->ticket;
  const ChainCache::Found& found =
      chains_.find(parts_, kept_.dead().first(is_private ? kept_.dead().size() : 0));
  log_end_of(found.chain, parts_);
  if (found.fusion != nullptr && found.fusion->variant() == nullptr && lesson == Lesson::usual)
    found.fusion->earn();
  return found;
} catch (const std::bad_alloc&) {
  static const ChainCache::Found alone{.chain = {.length = 1}};
  return alone;
}

void Window::submit_first_chain(Lesson lesson) {
  const auto& [chain, found, sightings] = find_first_chain(lesson);
  const std::size_t length = chain.length;
  Fusion* fusion = found != nullptr && !found->is_given_up() ? found : nullptr;
  if (lesson == Lesson::usual)
    learn(fusion != nullptr ? length : 1,
          fusion != nullptr ? kept_.last_death_of(chain.dropped) : 0);
  kept_.release_through(held_[length - 1]->ticket);

  if (fusion != nullptr && fusion->variant() != nullptr) {
    // A memo fixes where a chain ends. Long parts gain more if that may still move to a seam.
    const bool is_worth_memo = is_forced_ || (sightings % sightings_per_memo == 0 &&
                                              are_short(std::span(parts_).first(length)));
    submit_fused(*fusion, {chain, parts_, stream_.device()},
                 lesson == Lesson::usual && is_worth_memo);
  } else {
    for (const std::unique_ptr<Held>& held : std::span(held_).first(length))
      send(held->ticket, held->command, held->note.get());
  }

  std::rotate(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(length),
              held_.begin() + std::ssize(parts_));
  parts_.erase(parts_.begin(), parts_.begin() + static_cast<std::ptrdiff_t>(length));
  for (std::uint64_t context = 0;
       const std::unique_ptr<Held>& held : std::span(held_).first(parts_.size()))
    held->context = context = context_after(context, *fusible_of(held->command));
}

/// Of the first chain, which has `length` parts that are worth fusing.
void Window::learn(std::size_t length, Ticket last_death) {
  for (std::size_t number = 0; number < parts_.size(); ++number) {
    const Held& held = *held_[number];
    if (!held.was_held) continue;
    Confidence& confidence = predictor_[held.context];
    if (held.has_stalled)
      confidence.stall();
    else if (number + 1 < length || held.ticket <= last_death)
      confidence.succeed();
    else
      confidence.fail();
  }
}

void Window::submit_fused(Fusion& fusion, const Fusion::Occurrence& occurrence, bool memoises) {
  const std::span members = std::span(held_).first(occurrence.chain.length);
  const Point last{&stream_, members.back()->ticket};
  send_fused(members[0]->ticket, last.ticket, [&] {
    const auto [is_fused, trial] = fusion.next_turn();
    if (!is_fused) {
      if (replayer_) replayer_->release(Cause::demand);
      if (trial != nullptr) trial->start(stream_.queue());
      for (const std::unique_ptr<Held>& held : members)
        submit({&stream_, held->ticket}, {}, held->command, held->note.get());
      if (trial != nullptr) trial->stop(stream_.queue());
      return stream_.publish(last.ticket);
    }
    fusion.log_use();
    PreparedLaunch launch = fusion.prepare(occurrence, scratch_);
    launch.trial = trial;
    if (Refinement* refinement =
            trial == nullptr ? fusion.refinement_for(launch, scratch_) : nullptr) {
      if (memoises && fusion.is_kept() && members[0]->note == nullptr) {
        std::array<Command*, contract::most_parts> commands{};
        std::ranges::transform(members, commands.begin(),
                               [](auto& held) { return &held->command; });
        known_.learn(std::span(commands).first(members.size()), launch, *refinement,
                     occurrence.chain.dropped);
      }
      refine(launch, *refinement);
    }
    if (members[0]->note == nullptr) return send(last.ticket, std::move(launch), nullptr);

    std::string name;
    for (const Part& part : occurrence.parts.first(members.size()))
      name += concat(name.empty() ? "" : " + ", part.name());
    launch.name = name;
    std::vector<Access> accesses;
    for (const Reach& reach : occurrence.chain.reaches)
      if (!reach.range.empty()) accesses.push_back({reach.allocation, reach.range, reach.written});
    const std::unique_ptr<WorkNote> note = members[0]->note->for_fused(stream_, accesses, launch);
    send(last.ticket, std::move(launch), note.get());
  });
}

void Window::send(Ticket ticket, const Command& command, const WorkNote* note) {
  if (!replayer_ || !replayer_->take(ticket, command))
    submit_and_publish({&stream_, ticket}, command, note);
}

} // namespace weft::detail
