/// From a closure to a launch on a stream.
#include "runtime/closure/capture_errors.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/jit/claims.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/launch/choose_code.hpp"
#include "runtime/launch/first_tuning.hpp"
#include "runtime/launch/prefetch.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"
#include "runtime/stream/thread_state.hpp"

#include <cstring>

namespace weft::detail {
namespace {

/// A launch with less work makes do with any code that is right for it, until it is hot.
constexpr double large_work = 1 << 18;

/// Work that is held keeps a copy of its closure.
constexpr std::size_t largest_fusible_closure = 4096;

/// A launch as it was asked for, with the host objects that it reads copied in.
struct Call {
  Call(const Stream* named, const KernelCall& call, const decltype(LaunchRequest::range)& range)
      : stream(named), original(call), extended(thread.host_copies.extend(call)),
        request{&extended.kernel(), extended.call.closure,
                named != nullptr ? &named->state().device() : nullptr, range} {}

  /// Has the thread's reader examine it, which may show that it needs another plan. Returns its
  /// device.
  DeviceState& examine() {
    for (;;) {
      DeviceState& device = stream != nullptr ? stream->state().device()
                                              : device_of(extended.kernel(), extended.call);
      thread.closure.examine(extended.kernel(), extended.call, device);
      if (const contract::PointerUse* stray = thread.closure.stray()) {
        if (thread.refuses_strays) refuse_host_pointer(extended.kernel(), original.name, *stray);
        extended = thread.host_copies.extend_with_stray(*extended.bound, original,
                                                        stray->path_if_optional);
      } else if (const std::uint64_t now = slabs_ever_written;
                 std::exchange(slabs_written, now) != now && !extended.bound->is_plain()) {
        // It may write what has just been copied for it.
        extended = thread.host_copies.extend(original);
      } else {
        return device;
      }
      request.kernel = &extended.kernel();
      request.closure = extended.call.closure;
    }
  }

  StreamState& stream_on(DeviceState& device) const {
    return (stream != nullptr ? *stream : thread.default_stream(device)).state();
  }

  ThreadState& thread = this_thread();
  std::uint64_t slabs_written = slabs_ever_written;
  const Stream* stream;
  const KernelCall& original;
  ExtendedCall extended;
  LaunchRequest request;
};

/// The thread's room for a launch's arguments, which lasts until its next launch.
std::span<std::byte> room_for_arguments(ThreadState& thread, std::size_t size) {
  if (thread.arguments.size() < size) thread.arguments.resize(size);
  return {thread.arguments.data(), size};
}

/// Queues `call` as a recent launch was, if there is one like it.
bool repeat(const Call& call) {
  ThreadState& thread = call.thread;
  const RecentLaunches::Outcome* recent = thread.recent_launches.find(call.request);
  if (recent == nullptr || call.extended.missing != nullptr || thread.recorder != nullptr)
    return false;
  Command command = recent->launch;
  auto& launch = std::get<PreparedLaunch>(command);
  launch.name = call.extended.call.name;
  // Reports and drivers write to the header.
  launch.arguments = room_for_arguments(thread, launch.arguments.size());
  std::ranges::copy(recent->launch.arguments, launch.arguments.begin());
  StreamState& stream = call.stream_on(*recent->device);
  if (recent->refinement != nullptr)
    refine(launch, *recent->refinement, recent->work, stream, recent->accesses);
  prefetch_shared(thread, stream, recent->accesses);
  issue(stream, recent->accesses, std::move(command));
  return true;
}

/// One launch, from its checked captures to its place on a stream.
class Launcher {
public:
  explicit Launcher(Call& call)
      : thread_(call.thread), hold_(thread_.closure), device_(call.examine()),
        stream_(call.stream_on(device_)), request_(call.request), call_(call.extended.call),
        kernel_(call.extended.kernel()), missing_(call.extended.missing) {}

  const DeviceState& device() const { return device_; }

  [[noreturn]] void refuse(const std::string& why) const {
    throw UsageError(concat("weft: ", kernel_.title(call_.name), " cannot be launched: ", why));
  }

  /// What the launch's range says, beyond its captures.
  struct Geometry {
    const contract::LaunchHeader& header;
    const std::optional<driver::GroupShape>& group; ///< Nothing for a loop.
    Index items;
    bool narrow; ///< Whether its own indices are.
    std::array<std::uint32_t, 3> group_size;
    int resident_groups = 0;
    contract::Tuning tuning{};
    bool reassociates = false;
  };

  contract::Tuning tuning_for(std::uint32_t threads, Index indices) const {
    return first_tuning(device_.info(), kernel_.plan(), thread_.closure.reaches(), threads,
                        indices);
  }

  void check_local_memory(std::size_t fixed, std::size_t dynamic) const {
    const std::size_t most = device_.info().local_memory_bytes;
    if (fixed <= most && dynamic <= most - fixed) return;
    refuse(concat("a group needs ", dynamic, " bytes of dynamic local memory",
                  fixed == 0 ? "" : concat(" and ", fixed, " bytes for local<T, N>()"), ", but on ",
                  device_.id(), " it can have ", most, " in all."));
  }

  [[gnu::always_inline]] void queue(const Geometry& geometry) {
    const auto& [header, group] = std::tie(geometry.header, geometry.group);
    const double work = work_of(kernel_.plan(), geometry.items);
    contract::Specialisation& facts = facts_of(geometry);
    VariantTable& table = kernel_.variants_on({&device_.driver(), device_.id()});
    const auto [base, adaptation, kept_facts] = table.select(facts, work >= large_work, call_.name);

    const std::span accesses = thread_.closure.accesses();
    const std::size_t dynamic_bytes = group ? group->local_bytes : 0;
    const Variant::Code* code = base.code();
    if (code == nullptr) code = provide_code(base, table, device_, accesses, dynamic_bytes);
    if (code != nullptr && group) check_local_memory(code->local_bytes, dynamic_bytes);

    const std::span closure(static_cast<const std::byte*>(call_.closure),
                            kernel_.description().closure_size);
    Command command = PreparedLaunch{
        .variant = &base,
        .name = call_.name,
        .arguments = gather_arguments(header, code != nullptr ? code->closure_at : 0),
        .group = group,
        .fusible = {closure.size() <= largest_fusible_closure ? &kernel_ : nullptr, kept_facts,
                    closure, thread_.closure.reaches()}};
    auto& launch = std::get<PreparedLaunch>(command);
    const bool is_plain = code != nullptr && code->closure_at == 0;
    const bool adapts = adaptation != nullptr && may_adapt() &&
                        (code == nullptr || (is_plain && !code->is_precompiled));
    const LaunchFacts all_facts{table, facts, base, call_, header, group, work};
    Refinement* refinement = adapts ? adaptation->refinement_for(all_facts) : nullptr;
    // Until it is hot, its adaptation must see each launch.
    if (is_plain && adaptation != nullptr && (refinement != nullptr || !adapts))
      thread_.recent_launches.keep(request_, thread_.closure, {&device_, launch, refinement, work});
    if (refinement != nullptr) refine(launch, *refinement, work, stream_, accesses);
    if (adapts && thread_.recorder != nullptr)
      launch.upgrade = upgrade_for_graph(all_facts, refinement, *launch.variant);
    prefetch_shared(thread_, stream_, accesses);
    issue(stream_, accesses, std::move(command));
  }

private:
  contract::Specialisation& facts_of(const Geometry& geometry) {
    if (const contract::PointerUse* use =
            missing_ != nullptr ? missing_ : thread_.closure.missing())
      refuse_null_pointer(kernel_, call_.name, *use);
    contract::Specialisation& facts = thread_.closure.specialisation();
    facts.narrow = facts.narrow && geometry.narrow;
    facts.group_size = geometry.group_size;
    facts.resident_groups = static_cast<std::uint32_t>(std::max(geometry.resident_groups, 0));
    facts.tuning = geometry.tuning;
    facts.reassociates = geometry.reassociates;
    facts.values.clear();
    // A CPU gains nothing from it, but a precompiled folder files its best code under it.
    if (device_.info().kind == DeviceKind::cpu && !has_precompiled_folder()) drop_alignment(facts);
    if (!optimises()) {
      drop_claims(facts);
      facts.plain = true;
    }
    for (const contract::Scalar& scalar : kernel_.plan().scalars)
      if (scalar.asked_for && may_adapt()) facts.values.push_back(value_in(call_.closure, scalar));
    return facts;
  }

  /// `closure_at` is as in `contract::Binary`.
  std::span<std::byte> gather_arguments(const contract::LaunchHeader& header,
                                        std::uint32_t closure_at) {
    const std::size_t size =
        closure_at != 0 ? closure_at + kernel_.description().closure_size
                        : std::max<std::size_t>(kernel_.plan().argument_size, sizeof header);
    std::byte* arguments = room_for_arguments(thread_, size).data();
    std::memcpy(arguments, &header, sizeof header);
    gather(kernel_.plan(), call_.closure, arguments);
    if (closure_at != 0) std::memcpy(arguments + closure_at, call_.closure, size - closure_at);
    return {arguments, size};
  }

  ThreadState& thread_;
  ClosureReader::Hold hold_;
  DeviceState& device_;
  StreamState& stream_;
  const LaunchRequest& request_;
  KernelCall call_;
  Kernel& kernel_;
  const contract::PointerUse* missing_;
};

constexpr contract::LaunchHeader unit_header{{0, 0, 0}, {1, 1, 1}, 0, 0, 0};

/// For `LaunchRequest::range`. Each of the lists has `rank` numbers.
std::array<Index, 9> range_key(int rank, const Index* first, const Index* second, Index option,
                               Index other_option) {
  std::array<Index, 9> key{rank, option, other_option};
  for (int dim = 0; dim < rank; ++dim) {
    key[3 + dim] = first[dim];
    key[6 + dim] = second[dim];
  }
  return key;
}

bool is_narrow(Index index) { return 0 <= index && index < contract::narrow_limit; }

void check_group_size(const Launcher& launcher, int rank, const Index* group_size) {
  const Index most = launcher.device().info().max_group_size;
  Index items = 1;
  for (int dim = 0; dim < rank; ++dim) {
    if (group_size[dim] < 1 || group_size[dim] > most / items)
      launcher.refuse(
          concat("its group size is ", rank == 1 ? concat(*group_size) : braced(rank, group_size),
                 ", but a group on ", launcher.device().id(), " has from 1 to ", most, " items."));
    items *= group_size[dim];
  }
}

Index count_items(const Launcher& launcher, int rank, const Index* groups,
                  const Index* group_size) {
  Index items = 1;
  bool overflows = false;
  bool empty = false;
  for (int dim = 0; dim < rank; ++dim) {
    if (groups[dim] < 0)
      launcher.refuse(concat("its grid has ", braced(rank, groups),
                             " groups, but a count cannot be negative."));
    empty = empty || groups[dim] == 0;
    overflows = overflows || __builtin_mul_overflow(items, groups[dim], &items) ||
                __builtin_mul_overflow(items, group_size[dim], &items);
  }
  if (overflows && !empty)
    launcher.refuse(concat("its grid of ", braced(rank, groups), " groups of ",
                           braced(rank, group_size), " has more than 2^63 - 1 items."));
  return empty ? 0 : items;
}

} // namespace

void run_loop(const Stream* stream, const KernelCall& call, int rank, const Index* begin,
              const Index* end, Index group_size) {
  run_loop(stream, call, rank, begin, end, group_size, false);
}

void run_loop(const Stream* stream, const KernelCall& call, int rank, const Index* begin,
              const Index* end, Index group_size, bool reassociates) {
  Call given(stream, call, range_key(rank, begin, end, group_size, reassociates ? 1 : 0));
  if (repeat(given)) return;
  Launcher launcher(given);
  if (group_size != 0) check_group_size(launcher, 1, &group_size);
  const Index indices = count_indices("for_each", rank, begin, end);
  if (indices == 0) return;

  contract::LaunchHeader header = unit_header;
  bool narrow = true;
  for (int axis = 0; axis < rank; ++axis) {
    header.begin[axis] = begin[rank - 1 - axis];
    header.end[axis] = end[rank - 1 - axis];
    narrow = narrow && is_narrow(header.begin[axis]) && is_narrow(header.end[axis]);
  }
  // A CPU's loops have no groups, so one variant serves every size.
  const bool grouped = launcher.device().info().kind != DeviceKind::cpu;
  const auto threads = static_cast<std::uint32_t>(grouped ? group_size : 0);
  launcher.queue({header,
                  std::nullopt,
                  indices,
                  narrow,
                  {threads, 0, 0},
                  0,
                  launcher.tuning_for(threads, indices),
                  reassociates});
}

void run_grid(const Stream* stream, const KernelCall& call, int rank, const Index* groups,
              const Index* group_size, std::size_t local_bytes, int resident_groups) {
  Call given(stream, call,
             range_key(rank, groups, group_size, static_cast<Index>(local_bytes), resident_groups));
  if (repeat(given)) return;
  Launcher launcher(given);
  check_group_size(launcher, rank, group_size);
  launcher.check_local_memory(0, local_bytes);
  const Index items = count_items(launcher, rank, groups, group_size);
  if (items == 0) return;

  contract::LaunchHeader header = unit_header;
  driver::GroupShape group{.local_bytes = local_bytes};
  bool narrow = true;
  for (int axis = 0; axis < rank; ++axis) {
    header.end[axis] = groups[rank - 1 - axis];
    group.size[axis] = static_cast<std::uint32_t>(group_size[rank - 1 - axis]);
    narrow = narrow && is_narrow(header.end[axis] * group.size[axis]);
  }
  launcher.queue({header, group, items, narrow, group.size, resident_groups});
}

bool has_loops(const KernelCall& call) {
  return this_thread().host_copies.extend(call).kernel().plan().has_loops;
}

Device device_of(const KernelCall& call) {
  const ExtendedCall extended = this_thread().host_copies.extend(call);
  return Device(device_of(extended.kernel(), extended.call));
}

} // namespace weft::detail
