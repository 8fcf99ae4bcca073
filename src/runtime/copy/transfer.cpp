#include "runtime/copy/transfer.hpp"

#include "runtime/copy/copy_kernels.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/transfer_loop.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"
#include "support/concat.hpp"

namespace weft::detail {
namespace {

std::size_t bytes_in(const RawView& view) {
  return static_cast<std::size_t>(count_of(view)) * view.element_size;
}

driver::Place place_of(const RawView& view) {
  return view.allocation->place_of(address_of(view.data));
}

const Stream& transfer_stream(const RawView& view) {
  return this_thread().transfer_stream(view.allocation->device);
}

/// The thread's default stream, if its last work is the only writer of `view`. A copy queued
/// straight behind that saves one of the two waits in `sum(x).get()`.
const Stream* stream_that_just_wrote(const RawView& view) {
  const Stream& stream = default_stream(Device(view.allocation->device));
  const Dependencies& writers = conflicts_of(reading(view));
  const bool alone =
      writers.size() == 1 && writers[0].stream == &stream.state() &&
      writers[0].source == stream.state().issued() &&
      (stream.state().is_submitted(writers[0].source) || stream.state().is_held(writers[0].source));
  return alone ? &stream : nullptr;
}

void download_dense(const Stream& stream, const RawView& view, void* host, Failures failures) {
  await(issue(stream.state(), std::array{reading(view)},
              command::Download{place_of(view), host, bytes_in(view)}),
        failures);
}

void upload_dense(const Stream& stream, const void* host, const RawView& view) {
  const std::span bytes(static_cast<const std::byte*>(host), bytes_in(view));
  if (bytes.size() <= driver::max_write_bytes) {
    issue(stream.state(), std::array{writing(view)}, command::Write{bytes, place_of(view)});
    return;
  }
  const HostSpan wait(HostSpan::Wait{"write", view.allocation});
  await(issue(stream.state(), std::array{writing(view)},
              command::Upload{host, place_of(view), bytes.size()}),
        Failures::leave);
}

bool could_start_now(const Stream& stream, const RawView& view) {
  const StreamState& state = resolve(this_thread(), stream.state());
  return state.done(state.issued()) && conflicts_done(writing(view));
}

} // namespace

const Stream& stream_for(const char* operation, const Stream* given, const RawView& view) {
  DeviceState& device = view.allocation->device;
  if (given == nullptr) return default_stream(Device(device));
  if (&given->state().device() == &device) return *given;
  throw UsageError(concat("weft: ", operation, " was given a stream on ", given->device().id(),
                          ", but ", describe(view.allocation), " is on ", device.id(),
                          ". Use a stream on ", device.id(), "."));
}

Staging::Staging(const RawView& model, const StreamState* stream)
    : owner_(model.allocation->device.pool().allocate(bytes_in(model), 1, stream)),
      view_(model, reinterpret_cast<void*>(owner_.get()->range.begin), owner_.get()) {}

void copy_apart(const Stream& stream, const RawView& from, const RawView& to) {
  const CopyLayout layout = layout_of(from, to);
  if (layout.rank > 0) return launch_copy(stream, layout, from.allocation, to.allocation);
  const TransferLoop loop(from, to);
  issue(stream.state(), std::array{reading(from), writing(to)},
        command::Copy{from.allocation->place_of(layout.from), to.allocation->place_of(layout.to),
                      static_cast<std::size_t>(layout.run), loop.fusible()});
}

void* host_address(const RawView& view) {
  const driver::Place place = place_of(view);
  if (place.buffer->host() == nullptr) return nullptr;
  return static_cast<std::byte*>(place.buffer->host()) + place.offset;
}

void download(const RawView& view, void* host, Failures failures) {
  const HostSpan wait(HostSpan::Wait{"read", view.allocation});
  if (void* shared = host_address(view)) {
    await_conflicts(reading(view), failures);
    const HostSpan copy(HostSpan::Download{view.allocation, bytes_in(view)});
    RawView from = view;
    from.data = shared;
    const ViewLike to(view, host, nullptr);
    if (!range_of(from).overlaps(range_of(to.raw())))
      return copy_on_host(layout_of(from, to.raw()));
    std::vector<std::byte> staged(bytes_in(view));
    copy_on_host(layout_of(from, ViewLike(view, staged.data(), nullptr).raw()));
    std::ranges::copy(staged, static_cast<std::byte*>(host));
    return;
  }

  const Stream* stream = stream_that_just_wrote(view);
  if (stream == nullptr) {
    await_conflicts(reading(view), failures);
    stream = &transfer_stream(view);
    failures = Failures::leave;
  }
  if (is_row_major(view)) return download_dense(*stream, view, host, failures);
  const Staging packed(view, &stream->state());
  copy_apart(*stream, view, packed.raw());
  download_dense(*stream, packed.raw(), host, failures);
}

void upload(const Stream& stream, const void* host, const RawView& view) {
  const bool small = bytes_in(view) <= driver::max_write_bytes;
  const bool overlaps =
      range_of(view).overlaps({address_of(host), address_of(host) + bytes_in(view)});
  if (is_row_major(view) && !overlaps && (small || could_start_now(stream, view)))
    return upload_dense(stream, host, view);

  std::optional<Staging> packed;
  try {
    packed.emplace(view, small ? &stream.state() : nullptr);
  } catch (const OutOfMemory&) {
    // With no room for a second copy, the host has to wait its turn.
    if (!is_row_major(view) || overlaps) throw;
    return upload_dense(stream, host, view);
  }
  upload_dense(small ? stream : transfer_stream(view), host, packed->raw());
  copy_apart(stream, packed->raw(), view);
}

} // namespace weft::detail
