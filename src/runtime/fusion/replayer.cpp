#include "runtime/fusion/replayer.hpp"

#include "runtime/device/device_state.hpp"
#include "runtime/fusion/log.hpp"
#include "runtime/jit/adaptation.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/timeline/submit.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"

#include <cstring>

namespace weft::detail {
namespace {

/// The first ones are short, so that the device starts soon, and has little left to do at a wait
/// that comes early. The last is a multiple of most cycles.
constexpr std::array<std::size_t, 3> batch_lengths{12, 24, 48};
constexpr std::size_t shortest_graph = 4;
constexpr unsigned sightings_for_graph = 8;
/// For one stream. Beyond either, all is forgotten.
constexpr std::size_t most_graphs = 128;
constexpr std::size_t most_sequences = 1 << 14;
/// In nanoseconds. A slower host is not bound by its launches, and holding them only idles the
/// device.
constexpr std::int64_t slowest_launch = 4'000;
constexpr std::int64_t patience = 20'000;

/// Null unless a graph can hold it, and it is short.
const PreparedLaunch* short_launch(const Command& command) {
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  const Variant::Code* code = launch != nullptr ? launch->variant->code() : nullptr;
  if (code == nullptr || code->reports || launch->trial != nullptr) return nullptr;
  return is_short(launch->variant->kernel.plan(), extents_of(*launch)) ? launch : nullptr;
}

} // namespace

bool Replayer::take(Ticket ticket, const Command& command) {
  const PreparedLaunch* launch = short_launch(command);
  if (launch == nullptr || !make_room(launch->arguments.size())) {
    release(Holder::Cause::demand);
    return false;
  }
  const bool is_first = batch_.launches.empty();
  if (is_first) batch_start_ = stream_.submitted();
  context_ = extend_context(context_, address_of(launch->variant));
  const auto known = is_first || is_holding_ ? sequences_.find(context_) : sequences_.end();
  const bool is_expected =
      known != sequences_.end() && (known->second.starts_longer || known->second.replay);
  if (is_holding_ && !is_expected) submit_apart();
  if (is_first && is_expected && (adapting() == Adapting::each || !confidence_.skips()) &&
      !stream_.device().has_other_users()) {
    is_holding_ = true;
    held_since_ = steady_nanoseconds();
  }

  batch_.launches.push_back(
      {ticket, launch->variant, launch->group, batch_.bytes.size(), launch->arguments.size()});
  batch_.bytes.insert(batch_.bytes.end(), launch->arguments.begin(), launch->arguments.end());
  const bool is_taken = is_holding_;
  if ((is_holding_ && !known->second.starts_longer) || is_full()) {
    end_batch(false);
    ++earlier_batches_;
  }
  return is_taken;
}

bool Replayer::make_room(std::size_t bytes) try {
  batch_.launches.reserve(batch_lengths.back());
  if (const std::size_t needed = batch_.bytes.size() + bytes; needed > batch_.bytes.capacity())
    batch_.bytes.reserve(2 * needed);
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

/// A fused launch counts for its parts, which the host has taken as long over.
bool Replayer::is_full() const {
  return batch_.launches.size() >= shortest_graph &&
         batch_.launches.back().ticket - batch_start_ >=
             batch_lengths.at(std::min(earlier_batches_, batch_lengths.size() - 1));
}

void Replayer::release(Holder::Cause cause) {
  if (!batch_.launches.empty()) end_batch(cause == Holder::Cause::deadline);
  earlier_batches_ = 0;
}

void Replayer::end_batch(bool has_stalled) {
  bool is_replayed = false;
  if (is_holding_) {
    const bool is_slow =
        steady_nanoseconds() - held_since_ >
        patience + slowest_launch *
                       static_cast<std::int64_t>(batch_.launches.back().ticket - batch_start_);
    if (has_stalled)
      confidence_.stall();
    else if (is_slow)
      confidence_.fail(2);
    else
      confidence_.succeed();
    const Sequence& sequence = sequences_.at(context_);
    is_replayed = sequence.replay != nullptr && launch(*sequence.replay);
    if (!is_replayed) submit_apart();
    is_holding_ = false;
  }
  if (!is_replayed && !has_stalled && batch_.launches.size() >= shortest_graph) count_sighting();
  batch_.launches.clear();
  batch_.bytes.clear();
  context_ = 0;
}

void Replayer::submit_apart() {
  for (const Batch::Launch& held : batch_.launches)
    submit_and_publish({&stream_, held.ticket},
                       PreparedLaunch{held.variant, "", batch_.arguments_of(held), held.group},
                       nullptr);
  is_holding_ = false;
}

void Replayer::count_sighting() try {
  if (graphs_ == most_graphs || sequences_.size() >= most_sequences) {
    sequences_.clear();
    graphs_ = 0;
  }
  Sequence& sequence = sequences_[context_];
  if (++sequence.sightings != (adapting() == Adapting::each ? 1 : sightings_for_graph) ||
      stream_.device().has_other_users())
    return;
  auto replay = std::make_unique<Replay>(Replay{.batch = batch_});
  std::vector<const Variant*> code;
  code.reserve(batch_.launches.size());
  for (const Batch::Launch& each : batch_.launches) code.push_back(each.variant);
  if (!build(*replay, code)) return;
  sequence.replay = std::move(replay);
  ++graphs_;
  std::uint64_t context = 0;
  for (const Variant* variant : std::span(code).first(code.size() - 1))
    sequences_[context = extend_context(context, address_of(variant))].starts_longer = true;
  log_fusion([&] {
    return concat("replays ", code.size(), " launches from ", code.front()->kernel.title(""),
                  " on ", stream_.device().id(), " as a graph");
  });
} catch (const std::bad_alloc&) {
  // The launches go on one by one.
}

bool Replayer::build(Replay& replay, std::vector<const Variant*> code) try {
  const std::unique_ptr<driver::GraphBuilder> builder = stream_.driver().begin_changeable_graph();
  for (std::size_t number = 0; const Batch::Launch& each : replay.batch.launches)
    submit_to(builder->lane(0),
              PreparedLaunch{code[number++], "", replay.batch.arguments_of(each), each.group});
  replay.graph = builder->finish();
  replay.code = std::move(code);
  return true;
} catch (const std::exception&) {
  return false; // The launches go on one by one.
}

bool Replayer::launch(Replay& replay) {
  using Launch = Batch::Launch;
  if (!std::ranges::equal(batch_.launches, replay.batch.launches,
                          [](const Launch& a, const Launch& b) {
                            return a.variant == b.variant && a.size == b.size;
                          }))
    return false;
  const Point last{&stream_, batch_.launches.back().ticket};
  Trial* trial = nullptr;
  try {
    for (std::size_t number = 0; number < batch_.launches.size(); ++number) {
      const Launch& next = batch_.launches[number];
      Launch& old = replay.batch.launches[number];
      const std::span arguments = batch_.arguments_of(next);
      const std::span kept = replay.batch.arguments_of(old);
      if (std::memcmp(arguments.data(), kept.data(), kept.size()) == 0 && next.group == old.group)
        continue;
      if (!replay.graph->change_launch(number, *replay.code[number]->await().kernel, arguments,
                                       next.group ? &*next.group : nullptr))
        return false;
      std::ranges::copy(arguments, kept.begin());
      old.group = next.group;
    }
    trial = replay.upgrade.next_trial();
    if (trial != nullptr) trial->start(stream_.queue());
    stream_.queue().launch_graph(*replay.graph);
  } catch (const std::exception&) {
    return false; // Each launch then raises its own.
  }
  try {
    if (trial != nullptr) trial->stop(stream_.queue());
  } catch (const std::exception&) {
    // The launches have gone, so only their time is lost.
  }
  stream_.publish(last.ticket);
  upgrade(replay);
  return true;
}

void Replayer::upgrade(Replay& replay) try {
  if (!stream_.driver().target().has(contract::dependent_launches)) return;
  if (auto code = replay.upgrade.advance(replay.code)) build(replay, std::move(*code));
} catch (const std::exception&) {
  // The graph goes on with the code that it has.
}

} // namespace weft::detail
