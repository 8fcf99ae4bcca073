#include "runtime/timeline/submit.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/jit/trial.hpp"
#include "runtime/jit/variant.hpp"
#include "runtime/timeline/event_state.hpp"
#include "runtime/timeline/external.hpp"
#include "runtime/timeline/stream_state.hpp"

#include <weft/detail/external_work.hpp>

#include <cstring>

namespace weft::detail {
namespace {

class Submitter {
public:
  explicit Submitter(driver::Queue& queue) : queue_(queue) {}

  void operator()(const command::Nothing& /*nothing*/) const {}
  void operator()(const command::Mark& mark) const {
    if (mark.timed != nullptr)
      mark.timed->stamp = queue_.stamp();
    else
      queue_.mark();
  }
  void operator()(const command::Copy& copy) const { queue_.copy(copy.from, copy.to, copy.bytes); }
  void operator()(const command::Upload& upload) const {
    queue_.copy_from_host(upload.from, upload.to, upload.bytes);
  }
  void operator()(const command::Download& download) const {
    queue_.copy_to_host(download.from, download.to, download.bytes);
  }
  void operator()(const command::Write& write) const { queue_.write(write.from, write.to); }
  void operator()(const command::Fill& fill) const {
    queue_.fill(fill.to, fill.pattern, fill.count);
  }
  void operator()(const command::Call& /*call*/) const { queue_.finish(); }
  void operator()(const command::Native& native) const { queue_.run_native(native.work); }
  void operator()(const command::External& external) const {
    queue_.run_native([&](void* native) { external.work->queue(native); });
  }
  void operator()(const command::Replay& replay) const { queue_.launch_graph(*replay.graph); }

  void operator()(const PreparedLaunch& launch) const {
    if (launch.group)
      queue_.launch_grid(*launch.variant->await().kernel, launch.arguments, *launch.group);
    else
      queue_.launch_loop(*launch.variant->await().kernel, launch.arguments);
  }

private:
  driver::Queue& queue_;
};

void attach_report(Point point, const PreparedLaunch& launch) {
  std::byte* header = launch.arguments.data();
  std::uint32_t serial = 0;
  std::memcpy(&serial, header + offsetof(contract::LaunchHeader, serial), sizeof serial);
  const ReportSlot slot =
      Outcomes::claim_report(point, launch.variant->kernel, launch.name, serial);
  std::memcpy(header + offsetof(contract::LaunchHeader, report), &slot.address,
              sizeof slot.address);
  std::memcpy(header + offsetof(contract::LaunchHeader, tag), &slot.tag, sizeof slot.tag);
}

} // namespace

void submit_to(driver::Queue& queue, const Command& command) {
  std::visit(Submitter(queue), command);
}

void submit_waits(Point point, const Dependencies& dependencies, const Command& command) {
  driver::Queue& queue = point.stream->queue();
  for (const auto& [other, ticket, source] : dependencies) {
    if (std::holds_alternative<command::Call>(command) || !queue.can_wait_for(other->queue())) {
      other->wait_until_done(ticket);
    } else {
      other->wait_until_submitted(ticket);
      queue.wait_for(other->queue(), other->driver_ticket(ticket));
    }
  }
}

void submit(Point point, const Dependencies& dependencies, const Command& command,
            const WorkNote* note) {
  driver::Queue& queue = point.stream->queue();
  if (!dependencies.empty()) submit_waits(point, dependencies, command);
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  if (launch == nullptr)
    prepare_external(point, external_work_of(command));
  else if (launch->variant->await().reports)
    attach_report(point, *launch);
  const auto* replay = std::get_if<command::Replay>(&command);
  Trial* trial = launch != nullptr   ? launch->trial.get()
                 : replay != nullptr ? replay->trial.get()
                                     : nullptr;
  if (trial != nullptr) trial->start(queue);
  if (note != nullptr)
    note->submit(point, dependencies, command);
  else
    submit_to(queue, command);
  if (trial != nullptr) trial->stop(queue);
  if (point.stream->is_bound_to_thread()) queue.mark();
}

void submit_and_publish(Point point, const Command& command, const WorkNote* note) {
  try {
    submit(point, {}, command, note);
  } catch (...) {
    fail(point, std::current_exception());
  }
  point.stream->publish(point.ticket);
}

void fail(Point point, std::exception_ptr error) {
  const GlobalLock lock(global_lock);
  point.stream->outcomes.add_failure(point.ticket, std::move(error));
}

} // namespace weft::detail
