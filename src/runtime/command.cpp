#include "runtime/command.hpp"

#include "runtime/event.hpp"
#include "runtime/kernel.hpp"
#include "runtime/stream_state.hpp"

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
  void operator()(const command::Replay& replay) const { queue_.launch_graph(*replay.graph); }

  void operator()(const command::Launch& launch) const {
    if (launch.group)
      queue_.launch_grid(*launch.code, launch.arguments, *launch.group);
    else
      queue_.launch_loop(*launch.code, launch.arguments);
  }

private:
  driver::Queue& queue_;
};

void attach_report(Point point, const command::Launch& launch) {
  std::byte* header = launch.arguments.data();
  std::uint32_t serial = 0;
  std::memcpy(&serial, header + offsetof(contract::LaunchHeader, serial), sizeof serial);
  const ReportSlot slot = Outcomes::claim_report(point, *launch.kernel, launch.name, serial);
  std::memcpy(header + offsetof(contract::LaunchHeader, report), &slot.address,
              sizeof slot.address);
  std::memcpy(header + offsetof(contract::LaunchHeader, tag), &slot.tag, sizeof slot.tag);
}

} // namespace

void detach(Command& command, std::vector<std::byte>& storage) {
  const auto keep = [&](std::span<const std::byte> bytes) {
    storage.insert(storage.end(), bytes.begin(), bytes.end());
    return std::span(storage).last(bytes.size());
  };
  if (auto* launch = std::get_if<command::Launch>(&command)) {
    storage.reserve(launch->arguments.size() + launch->name.size());
    launch->arguments = keep(launch->arguments);
    const auto name = keep(std::as_bytes(std::span(launch->name)));
    launch->name = {reinterpret_cast<const char*>(name.data()), name.size()};
  } else if (auto* write = std::get_if<command::Write>(&command)) {
    write->from = keep(write->from);
  } else if (auto* fill = std::get_if<command::Fill>(&command)) {
    fill->pattern = keep(fill->pattern);
  }
}

void submit_to(driver::Queue& queue, const Command& command) {
  std::visit(Submitter(queue), command);
}

void submit(Point point, const Dependencies& dependencies, const Command& command,
            const WorkNote* note) {
  driver::Queue& queue = point.stream->queue();
  for (const auto& [other, ticket, source] : dependencies) {
    if (std::holds_alternative<command::Call>(command) || !queue.can_wait_for(other->queue())) {
      other->wait_until_done(ticket);
    } else {
      other->wait_until_submitted(ticket);
      queue.wait_for(other->queue(), other->driver_ticket(ticket));
    }
  }
  if (const auto* launch = std::get_if<command::Launch>(&command); launch && launch->reports)
    attach_report(point, *launch);
  if (note != nullptr)
    submit_watched(point, dependencies, command, *note);
  else
    submit_to(queue, command);
  if (point.stream->is_bound_to_thread()) queue.mark();
}

} // namespace weft::detail
