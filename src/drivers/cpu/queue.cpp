#include "drivers/cpu/queue.hpp"

#include "drivers/cpu/kernel.hpp"
#include "drivers/cpu/memory.hpp"
#include "drivers/cpu/transfers.hpp"
#include "drivers/messages.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

namespace weft::detail::driver::cpu {

namespace {

std::byte* pointer_to(Place place) {
  return static_cast<std::byte*>(place.buffer->host()) + place.offset;
}

/// Room for each lane's kernels to work in. It is made at launch, where a failure can be raised.
class Workspace {
public:
  void attach(Job& job, std::size_t bytes, unsigned lanes) {
    if (bytes == 0) return;
    if (bytes > stride_) grow(bytes, lanes);
    job.workspace = generations_.back().data();
    job.workspace_stride = stride_;
  }

private:
  void grow(std::size_t bytes, unsigned lanes) {
    constexpr std::size_t least = std::size_t{64} << 10;
    constexpr std::size_t most = std::size_t{1} << 40;
    const std::size_t stride = std::bit_ceil(std::clamp(bytes, least, most));
    Pages pages = bytes <= most ? Pages(stride * lanes) : Pages();
    if (pages.data() == nullptr) {
      throw OutOfMemory("weft: a launch on cpu needs " + std::to_string(bytes) +
                        " bytes for each of " + std::to_string(lanes) +
                        " threads, which the system refused. Use smaller groups.");
    }
    generations_.push_back(std::move(pages));
    stride_ = stride;
  }

  /// Queued jobs may still use the older ones, which together are smaller than the last.
  std::vector<Pages> generations_;
  std::size_t stride_ = 0;
};

struct ClockStamp final : Stamp {
  std::chrono::steady_clock::time_point time;

  double seconds_since(const Stamp& earlier) const override {
    return std::chrono::duration<double>(time - static_cast<const ClockStamp&>(earlier).time)
        .count();
  }
};

/// A job whose `to` is a reference of its own to a stamp, since the event may be gone by now.
void note_time(const void* arguments, std::int64_t /*first*/, std::int64_t /*last*/,
               void* /*workspace*/) {
  const std::unique_ptr<std::shared_ptr<ClockStamp>> stamp(
      reinterpret_cast<std::shared_ptr<ClockStamp>*>(static_cast<const Transfer*>(arguments)->to));
  (*stamp)->time = std::chrono::steady_clock::now();
}

struct JobTimer final : Timer {
  JobTimes times;

  std::optional<Interval> read() override {
    const std::int64_t end = times.end.load(std::memory_order_acquire);
    if (end == 0) return std::nullopt;
    return Interval{times.start, end - times.start};
  }
};

class PoolQueue final : public Queue {
public:
  PoolQueue(Pool& pool, bool urgent)
      : pool_(pool), station_(pool.acquire(urgent)), origin_(station_.submitted()) {}
  ~PoolQueue() override { pool_.release(station_); }

  Ticket launch_loop(const driver::Kernel& kernel, Arguments arguments) override {
    return launch(static_cast<const Kernel&>(kernel), arguments, 0);
  }

  Ticket launch_grid(const driver::Kernel& kernel, Arguments arguments,
                     const GroupShape& group) override {
    const auto& code = static_cast<const Kernel&>(kernel);
    check_local_memory(code.local_bytes(), group.local_bytes, local_memory_bytes);
    return launch(code, arguments, group.local_bytes);
  }

  Ticket copy(Place from, Place to, std::size_t bytes) override {
    return transfer(copy_job(bytes), {pointer_to(to), pointer_to(from), bytes});
  }

  Ticket copy_from_host(const void* from, Place to, std::size_t bytes) override {
    return transfer(copy_job(bytes), {pointer_to(to), static_cast<const std::byte*>(from), bytes});
  }

  Ticket copy_to_host(Place from, void* to, std::size_t bytes) override {
    return transfer(copy_job(bytes), {static_cast<std::byte*>(to), pointer_to(from), bytes});
  }

  Ticket write(std::span<const std::byte> from, Place to) override {
    return transfer(copy_job(from.size()), {pointer_to(to), nullptr, from.size()}, from);
  }

  Ticket fill(Place to, std::span<const std::byte> pattern, std::size_t count) override {
    return transfer(fill_job(pattern, count), {pointer_to(to), nullptr, pattern.size()}, pattern);
  }

  std::shared_ptr<Stamp> stamp() override {
    const auto stamp = std::make_shared<ClockStamp>();
    auto reference = std::make_unique<std::shared_ptr<ClockStamp>>(stamp);
    Job job = empty_job();
    job.function = note_time;
    transfer(job, {reinterpret_cast<std::byte*>(reference.release()), nullptr, 0});
    return stamp;
  }

  void start_timer() override { times_next_job_ = true; }

  std::unique_ptr<Timer> stop_timer() override {
    times_next_job_ = false;
    return std::move(timer_);
  }

  LaunchUsage usage_of(const driver::Kernel& kernel, Arguments /*arguments*/,
                       const GroupShape* group) const override {
    if (group == nullptr) return {};
    return {.local_bytes = static_cast<const Kernel&>(kernel).local_bytes() + group->local_bytes};
  }

  bool can_wait_for(const Queue& other) const override {
    const auto* sibling = dynamic_cast<const PoolQueue*>(&other);
    return sibling != nullptr && &sibling->pool_ == &pool_;
  }

  Ticket wait_for(Queue& other, Ticket ticket) override {
    if (!can_wait_for(other)) return Queue::wait_for(other, ticket);
    auto& sibling = static_cast<PoolQueue&>(other);
    Dependency after;
    if (!sibling.done(ticket)) after = {&sibling.station_, sibling.origin_ + ticket};
    return transfer(empty_job(), {}, {}, after);
  }

  Ticket completed() const override { return station_.completed() - origin_; }
  bool done(Ticket ticket) override { return completed() >= ticket; }
  void wait(Ticket ticket) override { pool_.wait(station_, origin_ + ticket); }

private:
  Ticket launch(const Kernel& kernel, Arguments arguments, std::size_t local_bytes) {
    contract::LaunchHeader header;
    std::memcpy(&header, arguments.data(), sizeof header);
    Job job{.function = kernel.function(),
            .row_length = header.end[kernel.row_axis()] - header.begin[kernel.row_axis()],
            .row_begin = header.begin[kernel.row_axis()],
            .index_cost = kernel.index_cost(),
            .grain = kernel.grain(),
            .least_chunk = kernel.least_chunk()};
    for (int axis = 0; axis < 3; ++axis) job.count *= header.end[axis] - header.begin[axis];
    workspace_.attach(job, kernel.workspace_bytes() + local_bytes, pool_.lanes());
    return submit(job, {arguments});
  }

  Ticket transfer(const Job& job, const Transfer& header, std::span<const std::byte> data = {},
                  Dependency after = {}) {
    return submit(job, {std::as_bytes(std::span(&header, 1)), data}, after);
  }

  Ticket submit(const Job& job, const Payload& payload, Dependency after = {}) {
    if (!times_next_job_) return issue(pool_.submit(station_, job, payload, after) - origin_);
    times_next_job_ = false;
    auto timer = std::make_unique<JobTimer>();
    Job timed = job;
    timed.times = &timer->times;
    const Ticket ticket = submit(timed, payload, after);
    timer_ = std::move(timer);
    return ticket;
  }

  Pool& pool_;
  Station& station_;
  /// The station's count when this queue got it, which is ticket 0.
  Sequence origin_;
  Workspace workspace_;
  bool times_next_job_ = false; ///< Each command is one job.
  std::unique_ptr<Timer> timer_;
};

} // namespace

std::unique_ptr<Queue> make_queue(Pool& pool, bool urgent) {
  return std::make_unique<PoolQueue>(pool, urgent);
}

} // namespace weft::detail::driver::cpu
