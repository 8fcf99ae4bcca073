/// The seam between the runtime and a back end's vendor library.
///
/// A driver does what it is told, in order. The runtime checks arguments, orders work across
/// queues, and keeps each buffer and kernel alive until the work that uses it is done. Failures are
/// the exceptions of weft/error.hpp, with whole messages. Any call may throw `DeviceLost`, which is
/// also what a GPU answers in the child of a `fork`. Destructors never throw, and are safe there
/// and during exit.
#pragma once

#include "contract/interop.hpp"
#include "contract/request.hpp"

#include <weft/device.hpp>
#include <weft/error.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::driver {

/// A base for what is held by pointer and never copied.
class Resource {
public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// The address of every allocated buffer is a multiple of this.
inline constexpr std::size_t buffer_alignment = 256;

/// Memory on a device. Destroying it frees what it owns, which may wait for the whole device.
class Buffer : public Resource {
public:
  Buffer(std::uintptr_t address, std::size_t size, void* host)
      : address_(address), size_(size), host_(host) {}

  /// Where kernels find it.
  std::uintptr_t address() const { return address_; }
  std::size_t size() const { return size_; }
  /// Where the host finds it, or null if the host cannot reach it.
  void* host() const { return host_; }

private:
  std::uintptr_t address_;
  std::size_t size_;
  void* host_;
};

/// A position in a buffer.
struct Place {
  const Buffer* buffer = nullptr;
  std::size_t offset = 0;

  std::uintptr_t address() const { return buffer->address() + offset; }
};

/// A `contract::Binary` that is loaded on one device.
class Kernel : public Resource {};

/// A kernel's argument block, which starts with a `contract::LaunchHeader`. It needs no alignment.
using Arguments = std::span<const std::byte>;

/// What a grid launch needs beyond its header. Index 0 is the contiguous axis.
struct GroupShape {
  std::array<std::uint32_t, 3> size{1, 1, 1};
  std::size_t local_bytes = 0; ///< Dynamic local memory.

  bool operator==(const GroupShape&) const = default;
};

/// A point on one queue's timeline. Tickets increase, not always by one, and 0 is always done.
using Ticket = std::uint64_t;

/// When a queue reached a point.
class Stamp : public Resource {
public:
  /// Both are of one device, and both have been reached.
  virtual double seconds_since(const Stamp& earlier) const = 0;
};

/// In nanoseconds, on a clock that a device's queues share. The CPU's is `steady_clock`.
struct Interval {
  std::int64_t start = 0;
  std::int64_t length = 0;
};

/// When a piece of work ran. It is kept until it has been read, and one thread reads at a time.
class Timer : public Resource {
public:
  /// Nothing until the work is done. Never waits.
  virtual std::optional<Interval> read() = 0;
};

/// How a launch sits on its device. What the driver does not tell is 0.
struct LaunchUsage {
  std::array<std::uint64_t, 3> groups{};
  std::array<std::uint64_t, 3> threads{}; ///< In a group.
  std::uint64_t local_bytes = 0;          ///< For each group.
  std::uint64_t registers = 0;            ///< For each thread.
  double occupancy = 0; ///< The share of a multiprocessor's threads that can be resident.
};

/// Work that a queue takes whole. It may be destroyed while a launch of it is queued.
class Graph : public Resource {
public:
  /// For a changeable one: gives its launch `number`, of `kernel`, other arguments from the graph's
  /// next launch on. `group` is null for a loop. False if it cannot.
  virtual bool change_launch(std::size_t /*number*/, const Kernel& /*kernel*/,
                             Arguments /*arguments*/, const GroupShape* /*group*/) {
    return false;
  }
};

/// The most bytes in one `Queue::write`.
inline constexpr std::size_t max_write_bytes = std::size_t{64} << 10;

/// An in-order queue of work on one device. Its work makes progress whether or not anyone waits.
///
/// The calls that return a ticket submit work, and only one thread at a time may be in them. They
/// block while the queue is full. Counts of bytes and of indices are never 0. The other calls are
/// safe from any thread at any time. Destroying a queue waits for its work.
class Queue : public Resource {
public:
  /// Runs `kernel` for each index of the header's box. `arguments` has been read on return.
  virtual Ticket launch_loop(const Kernel& kernel, Arguments arguments) = 0;
  /// Runs `kernel` for each group. The header's `begin` is 0, and its `end` counts the groups.
  /// Throws `UsageError` if static and dynamic local memory together pass the device's limit.
  virtual Ticket launch_grid(const Kernel& kernel, Arguments arguments,
                             const GroupShape& group) = 0;

  /// Copies between places that do not overlap, on this queue's device or one connected to it.
  virtual Ticket copy(Place from, Place to, std::size_t bytes) = 0;
  /// `from` must stay as it is until the ticket is done. The call may block until then.
  virtual Ticket copy_from_host(const void* from, Place to, std::size_t bytes) = 0;
  /// `to` is complete when the ticket is done. The call may block until then.
  virtual Ticket copy_to_host(Place from, void* to, std::size_t bytes) = 0;
  /// Copies at most `max_write_bytes`, which have been read on return.
  virtual Ticket write(std::span<const std::byte> from, Place to) = 0;
  /// Writes `count` copies of `pattern`, end to end. It has any size, and has been read on return.
  virtual Ticket fill(Place to, std::span<const std::byte> pattern, std::size_t count);

  /// A ticket for everything in the queue, work given to `native_handle` included. Asking about any
  /// other ticket may take in the work that was submitted between it and the first question.
  virtual Ticket mark() { return submitted(); }
  /// A `mark` that also notes the time.
  virtual std::shared_ptr<Stamp> stamp() = 0;

  /// For the profiler: times the work that is submitted between the two, which count as submitting.
  /// The timer is null if none of it went to the device.
  virtual void start_timer() {}
  virtual std::unique_ptr<Timer> stop_timer() { return nullptr; }
  /// `group` is null for a loop. It also does any compiling that the launch would.
  virtual LaunchUsage usage_of(const Kernel& /*kernel*/, Arguments /*arguments*/,
                               const GroupShape* /*group*/) const {
    return {};
  }

  /// Calls `work` with `native_handle`, and gives out a ticket for what it queues there, even if it
  /// throws. A queue with no native one finishes first.
  virtual void run_native(const std::function<void(void*)>& work);
  virtual Ticket launch_graph(Graph& graph);

  /// Whether `wait_for` takes `other`. Queues of the same back end do, on `cpu` and `cuda`.
  virtual bool can_wait_for(const Queue& /*other*/) const { return false; }
  /// Holds later work back until `ticket` of `other` is done. The host does not wait, and `other`
  /// may be destroyed at any time afterwards.
  virtual Ticket wait_for(Queue& other, Ticket ticket);

  /// The latest ticket given out.
  Ticket submitted() const { return submitted_.load(std::memory_order_acquire); }
  /// The latest ticket known to be done. It costs one load, and on a GPU it moves only when someone
  /// asks or waits.
  virtual Ticket completed() const = 0;
  /// Never waits. On a GPU it costs about as much as a launch, unless `completed` covers `ticket`.
  virtual bool done(Ticket ticket) = 0;
  virtual void wait(Ticket ticket) = 0;
  /// Whether everything in the queue is done, work given to `native_handle` included. Never waits.
  virtual bool idle() { return done(submitted()); }
  /// Waits for everything in the queue, work given to `native_handle` included.
  virtual void finish() { wait(submitted()); }

  /// A hint that later work here will use some shared memory. It has no ticket, and is safe from
  /// any thread.
  virtual void prefetch(Place /*from*/, std::size_t /*bytes*/) {}

  /// The vendor's queue, or null if there is none.
  virtual void* native_handle() const { return nullptr; }

  // For adopted queues. These count as submitting.
  /// Stops using the vendor's queue, which its owner may now destroy. Tickets stay valid.
  virtual void let_go() noexcept {}
  /// After `let_go`, carries on in `native`. Throws like `Device::adopt_queue`.
  virtual void take_over(void* /*native*/) {}
  /// Whether only the thread that adopted it can submit. It must then `mark` after each submission.
  virtual bool is_bound_to_thread() const { return false; }

protected:
  /// Gives out `ticket`. Call it once the work has reached the device's own queue.
  Ticket issue(Ticket ticket) {
    submitted_.store(ticket, std::memory_order_release);
    return ticket;
  }
  Ticket issue_next() { return issue(submitted() + 1); }

private:
  std::atomic<Ticket> submitted_{0};
};

/// Makes a graph of work on several lanes, which start together. One thread uses it.
class GraphBuilder : public Resource {
public:
  /// Records launches, copies, writes and fills, in order. Its tickets mean nothing.
  virtual Queue& lane(std::size_t number) = 0;
  /// Names the work on `lane` so far, for another lane to `wait` for.
  virtual std::size_t mark(std::size_t lane) = 0;
  virtual void wait(std::size_t lane, std::size_t mark) = 0;
  virtual std::unique_ptr<Graph> finish() = 0;
};

/// One device. Every call is safe from any thread. Describing it starts no thread and no context.
class Device : public Resource {
public:
  struct Description {
    std::string name; ///< The maker's.
    DeviceInfo info;
    contract::TargetSpec target;
    /// Whatever else its code depends on, such as the processor or the driver's version.
    std::string code_identity{};
    /// Whether its target refuses no kernel that the analysis has accepted.
    bool takes_every_kernel = false;
  };

  explicit Device(Description description) : description_(std::move(description)) {}

  const std::string& name() const { return description_.name; }
  const DeviceInfo& info() const { return description_.info; }
  const contract::TargetSpec& target() const { return description_.target; }
  const std::string& code_identity() const { return description_.code_identity; }
  bool takes_every_kernel() const { return description_.takes_every_kernel; }

  /// A library in this process beside which its driver cannot compile, or nothing.
  std::string clashes_with;

  /// At least one uninitialised byte. It is slow: keep freed buffers for reuse. Throws
  /// `OutOfMemory`, with the sizes, and the device still works.
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
  /// Likewise, but with a `Buffer::host`. The host sees a kernel's writes once its ticket is done.
  virtual std::unique_ptr<Buffer> allocate_host_visible(std::size_t bytes) = 0;
  /// Whether kernels find such a buffer at the host's own address, so that the CPU can use it too.
  virtual bool pins_in_place() const { return true; }
  /// Like `allocate_host_visible`, but it may move to whichever side uses it.
  virtual std::unique_ptr<Buffer> allocate_shared(std::size_t bytes) {
    return allocate_host_visible(bytes);
  }
  /// Whether it does move, and `Queue::prefetch` can send it ahead.
  virtual bool migrates_shared_memory() const { return false; }
  /// A buffer over at least one byte that someone else owns. Throws `UsageError` if kernels on this
  /// device cannot reach them.
  virtual std::unique_ptr<Buffer> borrow(void* address, std::size_t bytes) = 0;

  /// Turns code that `load` would have to compile further into what the device runs, if it can.
  virtual void finish_code(contract::Binary& /*binary*/) {}
  /// Throws `CompileError`, with the vendor's log and `name`, if the code is not accepted.
  virtual std::unique_ptr<Kernel> load(const contract::Binary& binary, std::string_view name) = 0;

  virtual std::unique_ptr<Queue> make_queue() = 0;
  virtual std::unique_ptr<Queue> make_urgent_queue() { return make_queue(); }
  /// Whether `Queue::native_handle` gives anything.
  virtual bool has_native_queues() const { return false; }
  /// Whether there are signs of code in this process that can wait for the device without Weft.
  virtual bool has_other_users() { return false; }
  /// A queue over the vendor's `native` one, which stays the caller's. Throws `UsageError` if it is
  /// not this device's, or the back end has no such thing.
  virtual std::unique_ptr<Queue> adopt_queue(void* native);

  /// Null if the back end has no graphs.
  virtual std::unique_ptr<GraphBuilder> begin_graph(std::size_t /*lanes*/) { return nullptr; }
  virtual bool has_changeable_graphs() const { return false; }
  /// One lane, for launches alone. See `Graph::change_launch`.
  virtual std::unique_ptr<GraphBuilder> begin_changeable_graph() { return nullptr; }
  /// Whether `Queue::copy` here takes places on `other` too. It prepares the way for that.
  virtual bool connect_to(Device& /*other*/) { return false; }

private:
  Description description_;
};

/// What a back end finds on this machine.
struct Discovery {
  std::vector<std::unique_ptr<Device>> devices; ///< In the vendor's order.
  std::string reason;                           ///< Why there are none, in lower case with no stop.
};

struct Backend {
  const contract::Interop& interop;
  /// Opens the vendor's library on the first call, from any thread. The answer is never destroyed.
  /// Throws only `UsageError`, for a bad value in one of Weft's environment variables.
  const Discovery& (*discover)();
  bool is_host = false;        ///< It has one device, whose name has no number.
  bool is_slow_to_ask = false; ///< It loads every driver that is installed, software ones too.
  std::string_view name = interop.backend;
};

/// Every back end, best first, with "cpu" last. Listing them opens nothing.
std::span<const Backend> backends();

} // namespace weft::detail::driver
