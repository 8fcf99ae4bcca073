#include "runtime/profiling.hpp"

#include "profiler/other_tools.hpp"
#include "profiler/recorder.hpp"
#include "runtime/books.hpp"
#include "runtime/launch_meter.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"
#include "support/setting.hpp"

#include <weft/region.hpp>

#include <pthread.h>

namespace weft::detail {

struct WorkNote {
  profiler::Id row = profiler::none;
  profiler::Id region = profiler::none;
  profiler::Amounts amounts{};
  profiler::LaunchShape shape{};
};

void DropNote::operator()(WorkNote* note) const noexcept { delete note; }

namespace {

using profiler::Id;
using profiler::Job;
using profiler::none;
using profiler::RowKind;

/// A call of the driver's that takes longer than this has made the host wait.
constexpr std::int64_t slow_call = 50'000;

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

[[gnu::constructor]] void look_for_watchers() {
  for (const char* variable : profiler::request_variables)
    if (request == nullptr && !setting(variable).empty())
      request = new std::string(setting(variable));
  has_vendor = profiler::has_vendor_profiler();
  is_watched = has_vendor || request != nullptr;
  // A child starts a file of its own. Its parent's profile is left as it lies.
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&starting);
    started = nullptr;
    notes = {};
  });
}

/// Null if only a vendor's tool is watching.
Profile* profile() {
  if (request == nullptr || started != nullptr) return started;
  const std::lock_guard lock(starting);
  if (started == nullptr) started = new Profile(*request);
  return started;
}

std::string name_of(const Allocation* array) {
  const BooksLock lock(books);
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
                 const command::Launch& launch, WorkNote& note) {
  const HostSpan::Compile kernel{launch.kernel->hash(), launch.kernel->description(), launch.name};
  auto& [mutex, meter, device, row, name] = to.meter_of(launch.variant);
  const std::lock_guard lock(mutex);
  if (!meter) meter.emplace(*launch.kernel, *launch.variant);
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
               WorkNote& note) {
  note.row = to.row({RowKind::copy, device, none, std::move(name), direction});
  note.amounts = {.bytes = static_cast<double>(bytes), .is_known = 1};
}

void submit_named(driver::Queue& queue, const Command& command) {
  const auto* launch = std::get_if<command::Launch>(&command);
  if (!has_vendor || launch == nullptr || launch->name.empty()) return submit_to(queue, command);
  struct Range {
    explicit Range(const std::string& name) { profiler::push_vendor_range(name.c_str()); }
    ~Range() { profiler::pop_vendor_range(); }
  } const range{std::string(launch->name)};
  submit_to(queue, command);
}

} // namespace

bool is_profiled() { return request != nullptr; }

OwnedNote note_work(StreamState& stream, std::span<const Access> accesses, const Command& command) {
  OwnedNote note(new WorkNote{.region = notes.region});
  Profile* to = profile();
  if (to == nullptr) return note;
  const bool is_host = std::holds_alternative<command::Call>(command);
  if (const auto* launch = std::get_if<command::Launch>(&command)) {
    note_launch(*to, stream, accesses, *launch, *note);
  } else if (is_host || std::holds_alternative<command::Native>(command)) {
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

void submit_watched(Point point, const Dependencies& dependencies, const Command& command,
                    const WorkNote& note) {
  driver::Queue& queue = point.stream->queue();
  Profile* to = profile();
  if (to == nullptr) return submit_named(queue, command);
  const Id track = to->track_of(*point.stream);
  for (const Dependency& earlier : dependencies)
    to->add_arrow({to->track_of(*earlier.stream), track, earlier.ticket, point.ticket});
  if (note.row == none || std::holds_alternative<command::Call>(command))
    return submit_to(queue, command);

  // A queue with no native one finishes first, which is no part of the function's time.
  const bool is_native = std::holds_alternative<command::Native>(command);
  if (is_native && !point.stream->device().driver().has_native_queues()) {
    const HostSpan wait(HostSpan::Wait{"stream"});
    queue.finish();
  }
  const Job job{note.row, note.region, note.amounts, track, point.ticket, steady_nanoseconds()};
  to->count(note.row, &note.shape);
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

void note_allocation(const Allocation& allocation) {
  if (Profile* to = profile())
    to->add_array(&allocation, to->id_of(allocation.device), allocation.range.size());
}

void note_name(const Allocation& allocation, std::string_view name) {
  if (Profile* to = started) to->name_array(&allocation, name);
}

void note_release(const Allocation& allocation) {
  if (Profile* to = started) to->free_array(&allocation);
}

void collect_times() {
  if (Profile* to = started) to->collect();
}

struct HostSpan::State {
  Profile& profile;
  Job job;
  ThreadNotes outer = notes;

  State(Profile& to, const Job& timed) : profile(to), job(timed) {
    if (job.row != none) to.count(job.row);
    job.start = steady_nanoseconds();
  }
};

void HostSpan::begin(const Wait& wait) {
  Profile* to = profile();
  if (to == nullptr || notes.is_waiting) return;
  state_ = new State(
      *to, {to->row({RowKind::wait, none, notes.region, name_of(wait.array), wait.cause})});
  notes.is_waiting = true;
}

void HostSpan::begin(const Draining& /*draining*/) {
  Profile* to = profile();
  if (to == nullptr) return;
  state_ = new State(*to, {});
  notes.is_waiting = true;
}

void HostSpan::begin(const Download& download) {
  Profile* to = profile();
  if (to == nullptr) return;
  WorkNote note;
  note_copy(*to, to->id_of(download.array->device), "download", download.bytes,
            name_of(download.array), note);
  state_ = new State(*to, {note.row, notes.region, note.amounts});
}

void HostSpan::begin(const HostFunction& function) {
  Profile* to = profile();
  if (to == nullptr) return;
  state_ = new State(
      *to,
      {function.note->row, none, {}, to->track_of(*function.point.stream), function.point.ticket});
  notes.region = function.note->region;
  notes.is_waiting = false;
}

void HostSpan::begin(const Compile& compile) {
  Profile* to = profile();
  if (to == nullptr) return;
  const Id device = compile.device != nullptr ? to->id_of(*compile.device) : none;
  state_ = new State(*to, {to->row(kernel_key(RowKind::compile, device, compile))});
}

void HostSpan::note_compilation() const {
  if (state_ != nullptr) state_->profile.add_compilation(state_->job.row);
}

void HostSpan::end() noexcept {
  const std::unique_ptr<State> state(state_);
  if (&state->profile != started) return;
  if (state->job.row != none) {
    const std::int64_t now = steady_nanoseconds();
    state->profile.add_finished(state->job, now);
    if (notes.is_waiting && !state->outer.is_waiting) state->profile.collect_after_wait(now);
  }
  notes = state->outer;
}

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
  if (!is_watched) return;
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
