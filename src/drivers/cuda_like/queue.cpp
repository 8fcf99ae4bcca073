#include "drivers/cuda_like/queue.hpp"

#include "drivers/bytes.hpp"
#include "drivers/cuda_like/graph.hpp"

#include <algorithm>
#include <cstring>

namespace weft::detail::driver::cuda_like {

StreamQueue::StreamQueue(QueueEnvironment& environment, bool urgent)
    : Timeline(environment.context, urgent), environment_(environment),
      staging_(environment.shelf.take()) {}

StreamQueue::StreamQueue(QueueEnvironment& environment, Recording /*recording*/)
    : StreamQueue(environment, false) {
  is_recording_ = true;
  staging_.keep_everything();
}

StreamQueue::StreamQueue(QueueEnvironment& environment, StreamHandle adopted)
    : Timeline(environment.context, adopted), environment_(environment),
      staging_(environment.shelf.take()) {}

StreamQueue::~StreamQueue() {
  drain();
  context().clean_up([&](const Api&) { environment_.shelf.put_back(std::move(staging_)); });
}

Geometry QueueEnvironment::geometry_of(const Kernel& kernel, Arguments arguments,
                                       const GroupShape* group) const {
  const auto header = read_start<contract::LaunchHeader>(arguments);
  if (group != nullptr) return grid_geometry(header, group->size);
  return loop_geometry(header, kernel.coverage(), limits.block);
}

Ticket StreamQueue::launch_loop(const driver::Kernel& kernel, Arguments arguments) {
  const auto& code = static_cast<const Kernel&>(kernel);
  const Geometry geometry = geometry_of(code, arguments, nullptr);
  const Context::Scope scope(context());
  return launch_all({code, geometry, code.prepare_shared_memory(0)}, arguments);
}

Ticket StreamQueue::launch_grid(const driver::Kernel& kernel, Arguments arguments,
                                const GroupShape& group) {
  const auto& code = static_cast<const Kernel&>(kernel);
  const Geometry geometry = geometry_of(code, arguments, &group);
  const Context::Scope scope(context());
  return launch_all({code, geometry, code.prepare_shared_memory(group.local_bytes)}, arguments);
}

void StreamQueue::prefetch(Place from, std::size_t bytes) {
  const Context::Scope scope(context());
  context().api().prefetch(from.address(), bytes, {.ordinal = context().ordinal()}, 0, stream());
}

LaunchUsage StreamQueue::usage_of(const driver::Kernel& kernel, Arguments arguments,
                                  const GroupShape* group) const {
  const auto& code = static_cast<const Kernel&>(kernel);
  const Context::Scope scope(context());
  return code.usage(geometry_of(code, arguments, group), group != nullptr ? group->local_bytes : 0,
                    environment_.limits.resident_threads);
}

/// An event holds a GPU up for a moment, so work that queues straight behind other work starts at
/// the event which ends that.
void StreamQueue::start_timer() {
  const Context::Scope scope(context());
  if (timed_ == nullptr || timed_ticket_ != submitted() || completed() >= timed_ticket_ ||
      may_hold_foreign_work() || context().api().event_query(timed_.get()) != Status::not_ready)
    timed_ = environment_.stopwatch.record(context(), stream());
}

std::unique_ptr<Timer> StreamQueue::stop_timer() {
  const Context::Scope scope(context());
  SharedEvent start = std::exchange(timed_, environment_.stopwatch.record(context(), stream()));
  timed_ticket_ = submitted();
  return environment_.stopwatch.timer(context(), std::move(start), timed_);
}

Ticket StreamQueue::copy(Place from, Place to, std::size_t bytes) {
  const Context::Scope scope(context());
  context().check(context().api().copy(to.address(), from.address(), bytes, stream()), "copy");
  return issue_next();
}

Ticket StreamQueue::copy_from_host(const void* from, Place to, std::size_t bytes) {
  if (to.buffer->host() != nullptr) {
    const Buffer host(reinterpret_cast<std::uintptr_t>(from), bytes, nullptr);
    return copy({&host, 0}, to, bytes);
  }
  const Context::Scope scope(context());
  context().check(context().api().copy_from_host(to.address(), from, bytes, stream()),
                  "copy from the host");
  return issue_next();
}

Ticket StreamQueue::copy_to_host(Place from, void* to, std::size_t bytes) {
  const Context::Scope scope(context());
  context().check(context().api().copy_to_host(to, from.address(), bytes, stream()),
                  "copy to the host");
  return issue_next();
}

Ticket StreamQueue::write(std::span<const std::byte> from, Place to) {
  const Context::Scope scope(context());
  return copy_from_host(staging_.stage(context(), *this, from), to, from.size());
}

Ticket StreamQueue::fill(Place to, std::span<const std::byte> pattern, std::size_t count) {
  const Context::Scope scope(context());
  const Api& api = context().api();
  const Address start = to.address();
  const std::size_t bytes = pattern.size() * count;
  Status status = Status::success;
  if (repeats_every(pattern, 1)) {
    status = api.set_8(start, read_start<std::uint8_t>(pattern), bytes, stream());
  } else if (repeats_every(pattern, 4) && start % 4 == 0) {
    status = api.set_32(start, read_start<std::uint32_t>(pattern), bytes / 4, stream());
  } else if (repeats_every(pattern, 2) && start % 2 == 0) {
    status = api.set_16(start, read_start<std::uint16_t>(pattern), bytes / 2, stream());
  } else {
    return Queue::fill(to, pattern, count);
  }
  context().check(status, "fill");
  return issue_next();
}

void StreamQueue::run_native(const std::function<void(void*)>& work) {
  const Context::Scope scope(context());
  try {
    work(stream());
  } catch (...) {
    issue_next();
    throw;
  }
  issue_next();
}

Ticket StreamQueue::launch_graph(Graph& graph) {
  const Context::Scope scope(context());
  static_cast<ExecutableGraph&>(graph).launch(stream());
  return issue_next();
}

void StreamQueue::follow(EventHandle event) {
  context().check(context().api().stream_wait(stream(), event, 0), "build a graph");
  last_kernel_.reset();
}

Ticket StreamQueue::launch_all(const Launch& launch, Arguments arguments) {
  const Extents& max_grid = environment_.limits.grid;
  if (const auto& groups = launch.geometry.groups; launch.geometry.fits(max_grid)) {
    launch_one(launch, {unsigned(groups[0]), unsigned(groups[1]), unsigned(groups[2])}, arguments);
    return submitted();
  }
  std::vector<std::byte> moved(arguments.begin(), arguments.end());
  for_each_grid(launch.geometry, read_start<contract::LaunchHeader>(arguments), max_grid,
                [&](const contract::LaunchHeader& header, const Extents& grid) {
                  std::memcpy(moved.data(), &header, sizeof header);
                  launch_one(launch, grid, moved);
                });
  return submitted();
}

void StreamQueue::launch_one(const Launch& launch, const Extents& grid, Arguments arguments) {
  void* parameter = const_cast<std::byte*>(arguments.data());
  std::size_t size = arguments.size();
  Address block_address = 0;
  if (arguments.size() > environment_.max_direct_arguments) {
    const Place room = staging_.argument_room(context(), arguments.size());
    for (std::size_t at = 0; at < arguments.size(); at += max_write_bytes) {
      write(arguments.subspan(at, std::min(max_write_bytes, arguments.size() - at)),
            {room.buffer, room.offset + at});
    }
    block_address = room.address();
    parameter = &block_address;
    size = sizeof block_address;
  }
  void* buffer[] = {reinterpret_cast<void*>(launch_buffer), parameter,
                    reinterpret_cast<void*>(launch_size), &size, context().api().launch_end};
  const bool as_buffer = context().api().launch_end != nullptr;
  const Extents& block = launch.geometry.block;
  const Api& api = context().api();
  // Only straight after a kernel, which is all that its code can wait for.
  if (is_recording_ && launch.kernel.dependent_launch() && last_kernel_ == submitted()) {
    const LaunchAttribute early{.id = dependent_launch_attribute, .value = 1};
    const LaunchConfig config{{grid[0], grid[1], grid[2]},
                              {block[0], block[1], block[2]},
                              launch.shared_bytes,
                              stream(),
                              &early,
                              1};
    launch.kernel.check_launch(
        api.launch_configured(&config, launch.kernel.function(), &parameter, nullptr));
  } else {
    launch.kernel.check_launch(api.launch(launch.kernel.function(), grid[0], grid[1], grid[2],
                                          block[0], block[1], block[2], launch.shared_bytes,
                                          stream(), as_buffer ? nullptr : &parameter,
                                          as_buffer ? buffer : nullptr));
  }
  last_kernel_ = issue_next();
  if (nodes_ != nullptr) note_node(launch, arguments);
}

void StreamQueue::note_node(const Launch& launch, Arguments arguments) {
  int status = 0;
  const NodeHandle* ends = nullptr;
  const void* edges = nullptr;
  std::size_t count = 0;
  context().check(
      context().api().capture_state(stream(), &status, nullptr, nullptr, &ends, &edges, &count),
      "build a graph");
  if (count != 1 || !environment_.is_one_node(launch.geometry, arguments))
    throw UsageError("weft: a launch in a changeable graph is not one of its nodes.");
  nodes_->push_back(*ends);
}

} // namespace weft::detail::driver::cuda_like
