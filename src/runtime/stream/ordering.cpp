#include "runtime/stream/ordering.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/window.hpp"
#include "runtime/jit/variant.hpp"
#include "runtime/stream/draining.hpp"
#include "runtime/stream/graph_recorder.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/waiting.hpp"
#include "runtime/timeline/external.hpp"
#include "runtime/timeline/submit.hpp"

#include <weft/detail/external_work.hpp>

namespace weft::detail {
namespace {

/// Guarded by `global_lock`. It leaves a gap before each task, for the work that the task queues.
constinit Order last_order = 0;

/// A host that defers work faster than it drains stops to let it catch up.
constexpr std::size_t long_backlog = 4096;
constexpr std::chrono::milliseconds backlog_patience{10};
/// It does not wait for the compiler, until this much is deferred.
constexpr std::size_t longest_backlog = 64 * long_backlog;
/// Work that holds more bytes than this has only `long_backlog`.
constexpr std::size_t small_work_bytes = 2048;

struct Placement {
  Point point;
  Order order = 0;
  bool defers = false;
  bool is_blocked = false; ///< See `DeferredWork`.
  bool untidy = false;
};

/// Leaves in `dependencies` only those that need a wait, and notes where results come from.
void reduce_dependencies(Placement& placed, Dependencies& dependencies) {
  StreamState& stream = *placed.point.stream;
  std::erase_if(dependencies, [&](const Dependency& dependency) {
    StreamState& other = *dependency.stream;
    if (&other == &stream || !merge(stream.already_after, dependency)) return true;
    if (stream.outcomes.add_source(placed.point.ticket, {&other, dependency.source}))
      placed.untidy = true;
    if (other.known_done(dependency.ticket)) return true;
    if (dependency.ticket > other.last_depended_on) other.last_depended_on = dependency.ticket;
    other.note_awaited(dependency.ticket);
    if (!stream.queue().can_wait_for(other.queue())) {
      placed.defers = placed.is_blocked = true;
    } else if (!other.is_submitted(dependency.ticket)) {
      placed.defers = true;
      placed.is_blocked = placed.is_blocked || dependency.ticket > other.last_sure();
    }
    return false;
  });
}

/// Whether a runtime thread must run it, and may have to wait for anything.
bool always_blocks(const Command& command) {
  return std::holds_alternative<command::Call>(command) ||
         std::ranges::any_of(external_work_of(command),
                             [](const auto& work) { return !work->traits.may_hold_caller; });
}

Placement place(ThreadState& thread, StreamState& stream, std::span<const Access> accesses,
                const Command& command, const IssueOptions& options) {
  const Order horizon = horizon_of(thread);
  Dependencies& dependencies = thread.dependencies;
  dependencies.clear();
  if (const auto [other, ticket] = options.after; other != nullptr)
    dependencies.push_back({other, ticket, ticket});

  const Conflicts awaited = stream.ordering() == Ordering::manual && !options.awaits_all
                                ? Conflicts::inherited
                                : Conflicts::all;
  const GlobalLock lock(global_lock);
  for (const Access& access : accesses)
    if (Hazards& hazards = access.allocation->device.hazards(); !hazards.is_private(access, stream))
      hazards.find_conflicts(access, horizon, dependencies, awaited);
  const bool in_host_task = thread.host_task != nullptr;
  if (!in_host_task) last_order += 2;
  Placement placed{{&stream, stream.next_ticket()}, in_host_task ? horizon - 1 : last_order};
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  const bool is_draining = !stream.deferred.empty();
  placed.is_blocked = (launch == nullptr && always_blocks(command)) ||
                      (is_draining && stream.last_unblocked != placed.point.ticket - 1);
  placed.defers =
      placed.is_blocked || is_draining ||
      (launch != nullptr && (launch->chooser != nullptr || launch->variant->code() == nullptr));
  if (!dependencies.empty()) reduce_dependencies(placed, dependencies);
  // Another's function may do anything.
  if (placed.defers && (std::holds_alternative<command::Native>(command) ||
                        std::holds_alternative<command::External>(command)))
    placed.is_blocked = true;
  if (placed.defers && !placed.is_blocked) stream.last_unblocked = placed.point.ticket;
  for (const Access& access : accesses)
    access.allocation->device.hazards().record(
        *access.allocation,
        {access.range, placed.point, placed.order, access.written, placed.is_blocked, in_host_task},
        horizon, awaited);
  if (options.failure) stream.outcomes.add_failure(placed.point.ticket, options.failure);
  return placed;
}

void defer(const Placement& placed, std::span<const Access> accesses,
           const Dependencies& dependencies, Command command, std::unique_ptr<WorkNote> note) {
  DeferredWork& work = placed.point.stream->deferred.emplace_back(DeferredWork{placed.point.ticket,
                                                                               placed.order,
                                                                               std::move(command),
                                                                               dependencies,
                                                                               {},
                                                                               {},
                                                                               std::move(note),
                                                                               placed.is_blocked});
  detach(work.command, work.storage);
  if (!placed.is_blocked) return;
  work.owners.reserve(accesses.size());
  for (const Access& access : accesses) work.owners.push_back(share(access.allocation));
}

/// After work has been deferred.
void hold_caller(const Placement& placed, std::span<const Access> accesses, std::size_t backlog,
                 std::size_t bytes) {
  const auto [stream, ticket] = placed.point;
  const std::size_t most = bytes <= small_work_bytes ? longest_backlog : long_backlog;
  if (!placed.is_blocked && (backlog >= most || stream->device().is_exposed(accesses)))
    stream->wait_until_submitted(ticket);
  else if (backlog % long_backlog == 0 && !Variant::is_any_awaited())
    stream->wait_while_moving(ticket, backlog_patience);
}

void submit_now(Point point, const Dependencies& dependencies, const Command& command,
                const WorkNote* note) {
  try {
    submit(point, dependencies, command, note);
  } catch (...) {
    point.stream->publish(point.ticket);
    throw;
  }
  point.stream->publish(point.ticket);
}

} // namespace

Point issue(StreamState& named, std::span<const Access> accesses, Command&& command,
            const IssueOptions& options) {
  ThreadState& thread = this_thread();
  if (thread.in_native) check_outside_native();
  if (thread.recorder != nullptr) return thread.recorder->add(named, accesses, std::move(command));
  StreamState& stream = resolve(thread, named);
  std::unique_ptr<WorkNote> note;
  const std::span observers = Observers::active();
  for (Observer* observer : observers)
    if (note == nullptr) note = observer->note_work(stream, accesses, command);

  std::unique_lock lock(stream.submission);
  if (stream.is_bound_to_thread() && !stream.was_adopted_by_this_thread())
    throw UsageError(
        "weft: this stream is another thread's per-thread default stream, so only that "
        "thread can queue work on it. Adopt this thread's own.");
  const bool draining = !stream.deferred.empty();
  Window& window = Window::of(stream);
  const Placement placed = place(thread, stream, accesses, command, options);
  for (Observer* observer : observers)
    observer->on_issue(placed.point, options.after, accesses, command);
  if (placed.defers && !draining) window.release(Holder::Cause::demand);
  if (placed.defers)
    defer(placed, accesses, thread.dependencies, std::move(command), std::move(note));
  else if (!window.take({placed.point.ticket, command, note, thread.dependencies, accesses}))
    submit_now(placed.point, thread.dependencies, command, note.get());
  const std::size_t backlog = stream.deferred.size();
  const std::size_t bytes = placed.defers ? stream.deferred.back().storage.size() : 0;
  lock.unlock();

  if (placed.defers && !draining) start_draining(stream);
  if (placed.defers) hold_caller(placed, accesses, backlog, bytes);
  if (thread.host_task != nullptr) thread.host_task->note_queued(placed.point);
  if (placed.untidy) Outcomes::tidy(stream);
  return placed.point;
}

void issue_external(StreamState& stream, std::span<const Access> accesses, Command&& command) {
  // This takes the dependencies, so that their failures can be found before the work is submitted.
  if (this_thread().recorder == nullptr &&
      std::ranges::any_of(external_work_of(command),
                          [](const auto& work) { return work->traits.checks_inputs; }))
    issue(stream, accesses, command::Nothing{}, {.awaits_all = true});
  issue(stream, accesses, std::move(command), {.awaits_all = true});
}

const Dependencies& conflicts_of(const Access& access) {
  ThreadState& thread = this_thread();
  thread.dependencies.clear();
  note_seen(*access.allocation);
  const GlobalLock lock(global_lock);
  access.allocation->device.hazards().find_conflicts(access, horizon_of(thread),
                                                     thread.dependencies);
  return thread.dependencies;
}

} // namespace weft::detail
