#include "runtime/device/device_state.hpp"
#include "runtime/memory/heap_map.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"
#include "runtime/stream/process.hpp"
#include "runtime/stream/waiting.hpp"
#include "support/concat.hpp"

#include <weft/detail/external_work.hpp>

namespace weft {
namespace {

std::vector<detail::Access> accesses_of(const Reads& read, const Writes& written) {
  std::vector<detail::Access> accesses;
  const auto add = [&](const std::vector<detail::Span>& spans, bool writes) {
    for (const detail::Span& span : spans)
      if (span.begin != span.end)
        accesses.push_back({span.owner.get(), {span.begin, span.end}, writes});
  };
  add(read.spans, false);
  add(written.spans, true);
  return accesses;
}

} // namespace

detail::Span detail::span_of(const RawView& view) {
  const AddressRange range = range_of(view);
  return {share(view.allocation), range.begin, range.end};
}

Stream::Stream(Device device, StreamOptions options)
    : state_(&device.state().acquire_stream(options)) {
  detail::watch_over(device.state());
}
Stream::Stream(detail::StreamState& state) noexcept : state_(&state) { ++state_->handles; }
Stream::Stream(const Stream& other) noexcept : Stream(*other.state_) {}
Stream::~Stream() { state_->drop_handle(); }

Stream& Stream::operator=(const Stream& other) noexcept {
  Stream copy(other);
  std::swap(state_, copy.state_);
  return *this;
}

Stream Stream::adopt(Device device, void* native, Ordering ordering) {
  if (native == nullptr && !device.state().driver().has_native_queues())
    return Stream(device, {ordering});
  detail::check_outside_native();
  detail::note_late_writer();
  device.state().expose();
  detail::StreamState& state = device.state().adopt_stream(native, ordering);
  const Stream stream(state);
  state.drop_handle();
  detail::watch_over(device.state());
  return stream;
}

Device Stream::device() const { return Device(state_->device()); }

StreamOptions Stream::options() const { return {state_->ordering(), state_->priority()}; }

bool Stream::idle() const {
  detail::StreamState& stream = detail::resolve(detail::this_thread(), *state_);
  const bool is_idle =
      (stream.is_submitted(stream.issued()) || stream.poll(stream.issued())) && stream.idle();
  if (is_idle) detail::note_seen(detail::Point{&stream, stream.issued()});
  return is_idle;
}

void Stream::synchronize() const { detail::synchronize(*state_); }

void Stream::enqueue(const Reads& read, const Writes& written, std::function<void()> work) const {
  if (!work) throw UsageError("weft: enqueue was given an empty function.");
  detail::note_late_writer();
  detail::issue_host_task(*state_, accesses_of(read, written), std::move(work));
}

void Stream::native(const Reads& read, const Writes& written, NativeWork work) const {
  if (!work) throw UsageError("weft: native was given an empty function.");
  detail::note_late_writer();
  detail::issue_native(*state_, accesses_of(read, written), std::move(work));
}

void detail::queue_external(const Stream& stream, const Reads& read, const Writes& written,
                            std::shared_ptr<ExternalWork> work) {
  issue_external(stream.state(), accesses_of(read, written), command::External{std::move(work)});
}

bool detail::is_capturing() { return this_thread().recorder != nullptr; }

void detail::with_private_queue(Device device, const Stream::NativeWork& work) {
  device.state().driver().make_queue()->run_native(work);
}

void* Stream::native_handle() const {
  detail::note_late_writer();
  const detail::ThreadState& thread = detail::this_thread();
  if (thread.recorder != nullptr)
    throw UsageError("weft: native_handle was called during a capture, which would miss the work "
                     "that is given to it. Use Stream::native.");
  detail::StreamState& stream = detail::resolve(thread, *state_);
  if (stream.device().info().kind == DeviceKind::cpu) return nullptr;
  stream.device().expose();
  if (!thread.in_native) stream.wait_until_submitted(detail::last_visible(stream));
  return stream.queue().native_handle();
}

const Stream& default_stream(Device device) {
  return detail::this_thread().default_stream(device.state());
}

} // namespace weft
