/// From a closure to a launch on a stream.
#include "runtime/closure/capture_errors.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/jit/claims.hpp"
#include "runtime/jit/settings.hpp"
#include "runtime/launch/choose_code.hpp"
#include "runtime/launch/first_tuning.hpp"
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

/// One launch, from its checked captures to its place on a stream.
class Launcher {
public:
  Launcher(const Stream* stream, const KernelCall& call, ThreadState& thread = this_thread())
      : Launcher(stream, thread.host_copies.extend(call), thread) {}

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
    if (adaptation != nullptr && may_adapt() &&
        (code == nullptr || (!code->is_precompiled && code->closure_at == 0)))
      adapt(std::get<PreparedLaunch>(command), *adaptation,
            {table, facts, base, call_, header, group, work});
    issue(stream_, accesses, std::move(command));
  }

private:
  /// Gives `launch` better code than its own, where there is any.
  void adapt(PreparedLaunch& launch, Adaptation& adaptation, const LaunchFacts& facts) {
    Refinement* refinement = adaptation.refinement_for(facts);
    if (Variant* known = refinement != nullptr ? refinement->choose_quickly() : nullptr)
      launch.variant = known;
    else if (refinement != nullptr)
      consult(launch, *refinement, facts);
    if (thread_.recorder != nullptr)
      launch.upgrade = upgrade_for_graph(facts, refinement, *launch.variant);
  }

  [[gnu::noinline]] void consult(PreparedLaunch& launch, Refinement& refinement,
                                 const LaunchFacts& facts) {
    // The caller may be capturing a stream of its own, which a wait for a stamp would spoil.
    const bool may_time = thread_.recorder == nullptr && !thread_.in_native &&
                          (facts.work >= timed_work || !device_.is_exposed());
    if (may_time && chooses_later(refinement, facts.base, resolve(thread_, stream_),
                                  thread_.closure.accesses())) {
      launch.chooser = &refinement;
      return;
    }
    Choice choice = refinement.choose({facts.extents(), may_time, true});
    launch.variant = choice.variant;
    launch.trial = std::move(choice.trial);
  }

  Launcher(const Stream* stream, const ExtendedCall& extended, ThreadState& thread)
      : call_(extended.call), kernel_(extended.kernel), missing_(extended.missing), thread_(thread),
        device_(stream != nullptr ? stream->state().device() : device_of(kernel_, call_)),
        stream_((stream != nullptr ? *stream : thread_.default_stream(device_)).state()),
        hold_(thread_.closure) {
    thread_.closure.examine(kernel_, call_, device_);
  }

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

  /// They last until the thread's next launch. `closure_at` is as in `contract::Binary`.
  std::span<std::byte> gather_arguments(const contract::LaunchHeader& header,
                                        std::uint32_t closure_at) {
    const std::size_t size =
        closure_at != 0 ? closure_at + kernel_.description().closure_size
                        : std::max<std::size_t>(kernel_.plan().argument_size, sizeof header);
    if (thread_.arguments.size() < size) thread_.arguments.resize(size);
    std::byte* arguments = thread_.arguments.data();
    std::memcpy(arguments, &header, sizeof header);
    gather(kernel_.plan(), call_.closure, arguments);
    if (closure_at != 0) std::memcpy(arguments + closure_at, call_.closure, size - closure_at);
    return {arguments, size};
  }

  KernelCall call_;
  Kernel& kernel_;
  const contract::PointerUse* missing_;
  ThreadState& thread_;
  DeviceState& device_;
  StreamState& stream_;
  ClosureReader::Hold hold_;
};

constexpr contract::LaunchHeader unit_header{{0, 0, 0}, {1, 1, 1}, 0, 0, 0};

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
  Launcher launcher(stream, call);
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
  Launcher launcher(stream, call);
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

Device device_of(const KernelCall& call) {
  const ExtendedCall extended = this_thread().host_copies.extend(call);
  return Device(device_of(extended.kernel, extended.call));
}

} // namespace weft::detail
