#include "drivers/opencl/queue.hpp"

#include "drivers/messages.hpp"
#include "drivers/opencl/kernel.hpp"

#include <bit>
#include <deque>

namespace weft::detail::driver::opencl {

namespace {

using Event = std::shared_ptr<_cl_event>;
using Handle = std::shared_ptr<_cl_command_queue>;

void* pointer(Place place) { return reinterpret_cast<void*>(place.address()); }

std::int64_t nanoseconds_of(const Context& context, const Event& event, cl_profiling_info moment) {
  cl_ulong time = 0;
  const cl_int status =
      context.api.GetEventProfilingInfo(event.get(), moment, sizeof time, &time, nullptr);
  if (status == CL_PROFILING_INFO_NOT_AVAILABLE)
    throw UsageError(
        "weft: since needs events from an OpenCL queue that has CL_QUEUE_PROFILING_ENABLE.");
  context.check(status, "read an event's time");
  return static_cast<std::int64_t>(time);
}

class EventStamp final : public Stamp {
public:
  EventStamp(const Context& context, Event event) : context_(context), event_(std::move(event)) {}

  double seconds_since(const Stamp& earlier) const override {
    return 1e-9 * static_cast<double>(end() - static_cast<const EventStamp&>(earlier).end());
  }

private:
  std::int64_t end() const { return nanoseconds_of(context_, event_, CL_PROFILING_COMMAND_END); }

  const Context& context_;
  Event event_;
};

struct EventTimer final : Timer {
  EventTimer(const Context& home, Queue& owner) : context(home), queue(owner) {}

  std::optional<Interval> read() override {
    if (!queue.done(ticket)) return std::nullopt;
    const std::int64_t start = nanoseconds_of(context, first, CL_PROFILING_COMMAND_START);
    return Interval{start, nanoseconds_of(context, last, CL_PROFILING_COMMAND_END) - start};
  }

  const Context& context;
  Queue& queue;
  Event first;
  Event last;
  Ticket ticket = 0;
};

/// The caller's queue, with a reference of Weft's own.
Handle retain(Context& context, void* native) {
  auto* queue = static_cast<cl_command_queue>(native);
  cl_context owner = nullptr;
  cl_command_queue_properties properties = 0;
  if (queue != nullptr) {
    context.api.GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                    static_cast<void*>(&owner), nullptr);
    context.api.GetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                    nullptr);
  }
  if (owner != context.handle() || (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    throw UsageError(
        "weft: cannot adopt queue " + hex(native) + " on " + context.facts.label +
        ": it must run in order, and be in the context of that device's native_handle().");
  context.api.RetainCommandQueue(queue);
  return context.own(queue, context.api.ReleaseCommandQueue);
}

/// Keeps an event for each command that is not known to be done.
class CommandQueue final : public spirv::Queue {
public:
  CommandQueue(Device& device, Context& context, Handle handle)
      : spirv::Queue(device, context.facts.limits), context_(context), api_(context.api),
        handle_(std::move(handle)) {}
  ~CommandQueue() override {
    if (!context_.forked()) api_.Finish(handle_.get());
  }

  Ticket copy(Place from, Place to, std::size_t bytes) override {
    return move(pointer(from), pointer(to), bytes);
  }
  Ticket copy_from_host(const void* from, Place to, std::size_t bytes) override {
    return move(from, pointer(to), bytes);
  }
  Ticket copy_to_host(Place from, void* to, std::size_t bytes) override {
    return move(pointer(from), to, bytes);
  }
  Ticket write(std::span<const std::byte> from, Place to) override {
    std::vector<std::byte> kept(from.begin(), from.end());
    const std::byte* start = kept.data();
    return move(start, pointer(to), from.size(), std::move(kept));
  }

  Ticket fill(Place to, std::span<const std::byte> pattern, std::size_t count) override {
    constexpr std::size_t longest = 128;
    if (!std::has_single_bit(pattern.size()) || pattern.size() > longest ||
        to.address() % pattern.size() != 0)
      return Queue::fill(to, pattern, count);
    return submit("fill", [&](cl_command_queue queue, cl_event* event) {
      return api_.EnqueueMemFillINTEL(queue, pointer(to), pattern.data(), pattern.size(),
                                      pattern.size() * count, 0, nullptr, event);
    });
  }

  Ticket mark() override {
    return submit("record an event", [&](cl_command_queue queue, cl_event* event) {
      return api_.EnqueueMarkerWithWaitList(queue, 0, nullptr, event);
    });
  }

  std::shared_ptr<Stamp> stamp() override {
    mark();
    return std::make_shared<EventStamp>(context_, newest_);
  }

  void start_timer() override { timer_ = std::make_unique<EventTimer>(context_, *this); }

  std::unique_ptr<Timer> stop_timer() override {
    timer_->last = newest_;
    timer_->ticket = submitted();
    if (timer_->first == nullptr) timer_.reset();
    return std::move(timer_);
  }

  void run_native(const std::function<void(void*)>& work) override {
    if (timer_ != nullptr) mark();
    try {
      work(native_handle());
    } catch (...) {
      mark();
      throw;
    }
    mark();
  }

  bool can_wait_for(const driver::Queue& other) const override {
    const auto* sibling = dynamic_cast<const CommandQueue*>(&other);
    return sibling != nullptr && &sibling->context_ == &context_;
  }

  Ticket wait_for(driver::Queue& other, Ticket ticket) override {
    if (!can_wait_for(other)) return Queue::wait_for(other, ticket);
    return follow(static_cast<CommandQueue&>(other).event_of(ticket));
  }

  Ticket completed() const override { return completed_.load(std::memory_order_acquire); }

  bool done(Ticket ticket) override {
    if (const Event event = event_of(ticket)) {
      cl_int state = CL_QUEUED;
      context_.check(api_.GetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                       &state, nullptr),
                     "finish the queued work");
      if (state > CL_COMPLETE) return false;
      learn(ticket,
            state < CL_COMPLETE ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
    }
    return true;
  }

  void wait(Ticket ticket) override {
    if (const Event event = event_of(ticket)) {
      cl_event awaited = event.get();
      learn(ticket, api_.WaitForEvents(1, &awaited));
    }
  }

  void finish() override {
    const Ticket last = submitted();
    context_.handle();
    learn(last, api_.Finish(handle().get()));
  }

  void* native_handle() const override { return handle().get(); }

  void take_over(void* native) override {
    Handle next = retain(context_, native);
    {
      const std::scoped_lock lock(mutex_);
      handle_.swap(next);
    }
    follow(event_of(submitted()));
  }

private:
  struct Command {
    Event event;
    std::vector<std::byte> kept; ///< What it reads.
  };

  Handle handle() const {
    if (context_.forked()) return nullptr;
    const std::scoped_lock lock(mutex_);
    return handle_;
  }

  template <class Enqueue>
  Ticket submit(const char* action, const Enqueue& enqueue, std::vector<std::byte> kept = {}) {
    constexpr Ticket most_commands = 4096;
    context_.handle();
    if (submitted() - completed() >= most_commands) wait(submitted() - most_commands / 2);
    cl_event event = nullptr;
    context_.check(enqueue(handle_.get(), &event), action);
    newest_ = context_.own(event, api_.ReleaseEvent);
    if (timer_ != nullptr && timer_->first == nullptr) timer_->first = newest_;
    api_.Flush(handle_.get());
    const std::scoped_lock lock(mutex_);
    commands_.push_back({newest_, std::move(kept)});
    return issue_next();
  }

  Ticket move(const void* from, void* to, std::size_t bytes, std::vector<std::byte> kept = {}) {
    return submit(
        "copy",
        [&](cl_command_queue queue, cl_event* event) {
          return api_.EnqueueMemcpyINTEL(queue, CL_FALSE, to, from, bytes, 0, nullptr, event);
        },
        std::move(kept));
  }

  Ticket follow(const Event& earlier) {
    cl_event awaited = earlier.get();
    if (awaited == nullptr) return submitted();
    return submit("order two streams", [&](cl_command_queue queue, cl_event* event) {
      return api_.EnqueueBarrierWithWaitList(queue, 1, &awaited, event);
    });
  }

  void dispatch(const spirv::Dispatch& dispatch) override {
    submit("launch a kernel", [&](cl_command_queue queue, cl_event* event) {
      return static_cast<const Kernel&>(dispatch.kernel).enqueue(queue, dispatch, event);
    });
  }

  /// Null if it is known to be done.
  Event event_of(Ticket ticket) {
    if (completed() >= ticket) return nullptr;
    context_.handle();
    const std::scoped_lock lock(mutex_);
    return completed() >= ticket ? nullptr : commands_[ticket - completed() - 1].event;
  }

  void learn(Ticket ticket, cl_int status) {
    context_.check(status, "finish the queued work");
    const std::scoped_lock lock(mutex_);
    for (; completed() < ticket; ++completed_) commands_.pop_front();
  }

  Context& context_;
  const Api& api_;
  mutable std::mutex mutex_;
  Handle handle_;
  Event newest_;
  std::unique_ptr<EventTimer> timer_;
  std::deque<Command> commands_; ///< From the ticket after `completed_`.
  std::atomic<Ticket> completed_{0};
};

} // namespace

std::unique_ptr<Queue> make_queue(Device& device, Context& context, bool urgent) {
  std::vector<cl_queue_properties> properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE};
  if (urgent && context.facts.has_priorities)
    properties.insert(properties.end(), {CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_HIGH_KHR});
  properties.push_back(0);
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = context.api.CreateCommandQueueWithProperties(
      context.handle(), context.facts.handle, properties.data(), &status);
  context.check(status, "make a stream");
  return std::make_unique<CommandQueue>(device, context,
                                        context.own(queue, context.api.ReleaseCommandQueue));
}

std::unique_ptr<Queue> adopt_queue(Device& device, Context& context, void* native) {
  return std::make_unique<CommandQueue>(device, context, retain(context, native));
}

} // namespace weft::detail::driver::opencl
