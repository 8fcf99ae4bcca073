/// The observer for `weft profile`, Nsight and rocprof.
#include "profiler/other_tools.hpp"
#include "profiler/recorder.hpp"
#include "runtime/core/global_lock.hpp"
#include "runtime/instrument/launch_meter.hpp"
#include "runtime/timeline/submit.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"
#include "support/own_allocations.hpp"
#include "support/setting.hpp"

#include <weft/region.hpp>

#include <pthread.h>

namespace weft::detail {

namespace {

using profiler::Id;
using profiler::Job;
using profiler::none;
using profiler::RowKind;

/// A call of the driver's that takes longer than this has made the host wait.
constexpr std::int64_t slow_call = 50'000;

struct Note final : WorkNote {
  Id row = none;
  Id region = none;
  profiler::Amounts amounts{};
  profiler::LaunchShape shape{};

  void submit(Point point, const Dependencies& dependencies, const Command& command) const override;
  bool can_join(const WorkNote& next) const override {
    return region == static_cast<const Note&>(next).region;
  }
  std::unique_ptr<WorkNote> for_fused(StreamState& stream, std::span<const Access> accesses,
                                      const PreparedLaunch& launch) const override;
};

struct Profile : profiler::Recorder {
  using Recorder::Recorder;

  struct Meter {
    std::mutex mutex;
    std::optional<LaunchMeter> meter;
    Id device = none;
    Id row = none; ///< For the launches that have `name`.
    std::string name;
  };

  Meter& meter_of(const Variant* variant) {
    const std::lock_guard lock(mutex);
    return meters[variant];
  }
  Id id_of(const DeviceState& state) { return device(state.driver(), state.id()); }
  Id track_of(const StreamState& state) { return stream(&state, id_of(state.device())); }

  std::mutex mutex;
  std::map<const Variant*, Meter> meters;
};

struct ThreadNotes {
  Id region = none;
  int regions_open = 0;
  bool is_waiting = false;
};

constinit const std::string* request = nullptr;
constinit bool has_vendor = false;
constinit SpinLock starting;
constinit std::atomic<Profile*> started{nullptr};
constinit thread_local ThreadNotes notes;

bool is_watched() { return has_vendor || request != nullptr; }

/// Null if only a vendor's tool is watching.
Profile* profile() {
  if (request == nullptr || started != nullptr) return started;
  const std::lock_guard lock(starting);
  if (started == nullptr) started = new Profile(*request);
  return started;
}

std::string name_of(const Allocation* array) {
  const GlobalLock lock(global_lock);
  return array != nullptr ? array->name : "";
}

profiler::RowKey kernel_key(RowKind kind, Id device, const HostSpan::Compile& kernel) {
  std::uint64_t hash = 0;
  std::memcpy(&hash, kernel.kernel.data(), sizeof hash);
  const contract::Description& source = kernel.description;
  return {kind,
          device,
          none,
          kernel.name.empty() ? source.name : std::string(kernel.name),
          source.file.empty() ? "" : concat(source.file, ":", source.line),
          hash};
}

void add_if_slow(Profile& to, std::int64_t start, const auto& make_key) {
  const std::int64_t end = steady_nanoseconds();
  if (end - start < slow_call) return;
  const Id row = to.row(make_key());
  to.count(row);
  to.add_finished({.row = row, .start = start}, end);
}

void note_launch(Profile& to, StreamState& stream, std::span<const Access> accesses,
                 const PreparedLaunch& launch, Note& note) {
  const Kernel& source = launch.variant->kernel;
  const HostSpan::Compile kernel{source.hash(), source.description(), launch.name};
  auto& [mutex, meter, device, row, name] = to.meter_of(launch.variant);
  const std::lock_guard lock(mutex);
  if (!meter) meter.emplace(source, *launch.variant);
  if (row == none || name != launch.name) {
    device = to.id_of(stream.device());
    row = to.row(kernel_key(RowKind::kernel, device, kernel));
    name = launch.name;
  }
  note.row = row;
  const std::int64_t start = steady_nanoseconds();
  note.shape = meter->shape(stream.queue(), launch);
  add_if_slow(to, start, [&] { return kernel_key(RowKind::compile, device, kernel); });
  note.amounts = meter->amounts(launch.arguments, accesses);
}

std::unique_ptr<WorkNote> Note::for_fused(StreamState& stream, std::span<const Access> accesses,
                                          const PreparedLaunch& launch) const {
  auto note = std::make_unique<Note>();
  note->region = region;
  if (Profile* to = profile()) note_launch(*to, stream, accesses, launch, *note);
  return note;
}

/// Null for what is no copy.
std::pair<const char*, std::size_t> direction_and_bytes(const Command& command,
                                                        std::span<const Access> accesses) {
  if (const auto* upload = std::get_if<command::Upload>(&command)) return {"upload", upload->bytes};
  if (const auto* write = std::get_if<command::Write>(&command))
    return {"upload", write->from.size()};
  if (const auto* download = std::get_if<command::Download>(&command))
    return {"download", download->bytes};
  if (const auto* fill = std::get_if<command::Fill>(&command))
    return {"fill", fill->count * fill->pattern.size()};
  const auto* copy = std::get_if<command::Copy>(&command);
  if (copy == nullptr) return {nullptr, 0};
  const bool is_peer = &accesses.front().allocation->device != &accesses.back().allocation->device;
  return {is_peer ? "peer" : "device", copy->bytes};
}

void note_copy(Profile& to, Id device, const char* direction, std::size_t bytes, std::string name,
               Note& note) {
  note.row = to.row({RowKind::copy, device, none, std::move(name), direction});
  note.amounts = {.bytes = static_cast<double>(bytes), .is_known = 1};
}

void submit_named(driver::Queue& queue, const Command& command) {
  const auto* launch = std::get_if<PreparedLaunch>(&command);
  if (!has_vendor || launch == nullptr || launch->name.empty()) return submit_to(queue, command);
  struct Range {
    explicit Range(const std::string& name) { profiler::push_vendor_range(name.c_str()); }
    ~Range() { profiler::pop_vendor_range(); }
  } const range{std::string(launch->name)};
  submit_to(queue, command);
}

void Note::submit(Point point, const Dependencies& dependencies, const Command& command) const {
  driver::Queue& queue = point.stream->queue();
  Profile* to = profile();
  if (to == nullptr) return submit_named(queue, command);
  const Id track = to->track_of(*point.stream);
  for (const Dependency& earlier : dependencies)
    to->add_arrow({to->track_of(*earlier.stream), track, earlier.ticket, point.ticket});
  if (row == none || std::holds_alternative<command::Call>(command))
    return submit_to(queue, command);

  // A queue with no native one finishes first, which is no part of the function's time.
  const bool is_native = std::holds_alternative<command::Native>(command);
  if (is_native && !point.stream->device().driver().has_native_queues()) {
    const HostSpan wait(HostSpan::Wait{"stream"});
    queue.finish();
  }
  const Job job{row, region, amounts, track, point.ticket, steady_nanoseconds()};
  to->count(row, &shape);
  queue.start_timer();
  try {
    submit_named(queue, command);
  } catch (...) {
    static_cast<void>(queue.stop_timer().release()); // The device may yet write to it.
    throw;
  }
  std::unique_ptr<driver::Timer> timer = queue.stop_timer();
  if (!notes.is_waiting && !is_native)
    add_if_slow(*to, job.start,
                [&] { return profiler::RowKey{RowKind::wait, none, notes.region, "", "queue"}; });
  if (timer != nullptr)
    to->add_queued(job, std::move(timer));
  else
    to->add_finished(job, steady_nanoseconds());
}

class TimedSpan final : public HostSpan::Timing {
public:
  TimedSpan(Profile& to, const Job& job) : profile_(to), job_(job) {
    if (job_.row != none) to.count(job_.row);
    job_.start = steady_nanoseconds();
  }

  ~TimedSpan() override {
    if (&profile_ != started) return;
    if (job_.row != none) {
      const std::int64_t now = steady_nanoseconds();
      profile_.add_finished(job_, now);
      if (notes.is_waiting && !outer_.is_waiting) profile_.collect_after_wait(now);
    }
    notes = outer_;
  }

  void note_compilation() override { profile_.add_compilation(job_.row); }

private:
  Profile& profile_;
  Job job_;
  ThreadNotes outer_ = notes;
};

std::unique_ptr<TimedSpan> span_for(Profile& to, const HostSpan::Wait& wait) {
  if (notes.is_waiting) return nullptr;
  auto span = std::make_unique<TimedSpan>(
      to, Job{to.row({RowKind::wait, none, notes.region, name_of(wait.array), wait.cause})});
  notes.is_waiting = true;
  return span;
}

std::unique_ptr<TimedSpan> span_for(Profile& to, const HostSpan::Draining& /*draining*/) {
  auto span = std::make_unique<TimedSpan>(to, Job{});
  notes.is_waiting = true;
  return span;
}

std::unique_ptr<TimedSpan> span_for(Profile& to, const HostSpan::Download& download) {
  Note note;
  note_copy(to, to.id_of(download.array->device), "download", download.bytes,
            name_of(download.array), note);
  return std::make_unique<TimedSpan>(to, Job{note.row, notes.region, note.amounts});
}

std::unique_ptr<TimedSpan> span_for(Profile& to, const HostSpan::HostFunction& function) {
  const auto& note = static_cast<const Note&>(*function.note);
  auto span = std::make_unique<TimedSpan>(
      to, Job{note.row, none, {}, to.track_of(*function.point.stream), function.point.ticket});
  notes.region = note.region;
  notes.is_waiting = false;
  return span;
}

std::unique_ptr<TimedSpan> span_for(Profile& to, const HostSpan::Compile& compile) {
  const Id device =
      compile.device != nullptr ? to.device(*compile.device, std::string(compile.device_id)) : none;
  return std::make_unique<TimedSpan>(to,
                                     Job{to.row(kernel_key(RowKind::compile, device, compile))});
}

class Profiler final : public Observer {
public:
  bool is_on() const override { return is_watched(); }
  bool times_commands() const override { return request != nullptr; }

  std::unique_ptr<WorkNote> note_work(StreamState& stream, std::span<const Access> accesses,
                                      const Command& command) override {
    auto note = std::make_unique<Note>();
    note->region = notes.region;
    Profile* to = profile();
    if (to == nullptr) return note;
    const bool is_host = std::holds_alternative<command::Call>(command);
    if (const auto* launch = std::get_if<PreparedLaunch>(&command)) {
      note_launch(*to, stream, accesses, *launch, *note);
    } else if (is_host || std::holds_alternative<command::Native>(command) ||
               std::holds_alternative<command::External>(command)) {
      note->row = to->row(
          {RowKind::function, to->id_of(stream.device()), none, "", is_host ? "host" : "native"});
    } else if (const auto [direction, bytes] = direction_and_bytes(command, accesses);
               direction != nullptr) {
      std::string name = name_of(accesses.back().allocation);
      if (name.empty()) name = name_of(accesses.front().allocation);
      note_copy(*to, to->id_of(stream.device()), direction, bytes, std::move(name), *note);
    }
    return note;
  }

  void on_allocation(const Allocation& memory) override {
    if (Profile* to = profile())
      to->add_array(&memory, to->id_of(memory.device), memory.range.size());
  }
  void on_name(const Allocation& memory, std::string_view name) override {
    if (Profile* to = started) to->name_array(&memory, name);
  }
  void on_release(const Allocation& memory) override {
    if (Profile* to = started) to->free_array(&memory);
  }

  std::unique_ptr<HostSpan::Timing> begin(const HostSpan::Activity& activity) override {
    Profile* to = profile();
    if (to == nullptr) return nullptr;
    return std::visit([&](const auto& what) { return span_for(*to, what); }, activity);
  }

  void on_exit() override {
    if (Profile* to = started) to->collect();
  }
};

[[gnu::constructor(101)]] void look_for_watchers() {
  const OwnAllocations own;
  for (const char* variable : profiler::request_variables)
    if (request == nullptr && !setting(variable).empty())
      request = new std::string(setting(variable));
  has_vendor = profiler::has_vendor_profiler();
  Observers::offer(*new Profiler);
  // A child starts a file of its own. Its parent's profile is left as it lies.
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&starting);
    started = nullptr;
    notes = {};
  });
}

} // namespace

struct RegionState {
  Profile* profile = nullptr;
  const ThreadNotes* thread = &notes;
  ThreadNotes outer = notes;
  Id row = none;
  std::int64_t start = 0;
  profiler::SpanRecord* span = nullptr;
};

} // namespace weft::detail

namespace weft {

Region::Region(std::string_view name) {
  using namespace detail;
  if (!is_watched()) return;
  auto state = std::make_unique<RegionState>(RegionState{profile()});
  if (has_vendor) profiler::push_vendor_range(std::string(name).c_str());
  if (state->profile != nullptr) {
    notes.region = state->row =
        state->profile->row({RowKind::region, none, notes.region, std::string(name)});
    state->start = steady_nanoseconds();
    state->span = state->profile->begin_region(state->row, state->start);
  }
  ++notes.regions_open;
  state_ = state.release();
}

Region::~Region() {
  using namespace detail;
  const std::unique_ptr<RegionState> state(state_);
  if (state == nullptr || (state->profile != nullptr && state->profile != started)) return;
  if (state->profile != nullptr)
    state->profile->end_region(state->row, state->span, steady_nanoseconds() - state->start);
  if (state->thread != &notes) return;
  if (has_vendor) profiler::pop_vendor_range();
  // One that ends too early takes those inside it along.
  if (notes.regions_open > state->outer.regions_open) notes = state->outer;
}

} // namespace weft
