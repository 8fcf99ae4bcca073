/// The public fills and copies.
#include "runtime/copy/transfer.hpp"
#include "runtime/copy/view_copy.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/fusion/transfer_loop.hpp"
#include "runtime/stream/host_task.hpp"
#include "runtime/stream/ordering.hpp"

#include <weft/detail/memory.hpp>

namespace weft::detail {
namespace {

void check_count(const char* operation, const RawView& view, Index count) {
  if (count != count_of(view))
    throw UsageError(concat("weft: ", operation, " was given ", count,
                            " elements on the host, but ", describe(view.allocation), " has ",
                            count_of(view), ", in the shape ", braced(view.rank, view.shape),
                            ". The sizes must be equal."));
}

void copy_within(const Stream& stream, const RawView& from, const RawView& to) {
  if (!range_of(from).overlaps(range_of(to))) return copy_apart(stream, from, to);
  if (from.data == to.data && std::equal(to.strides, to.strides + to.rank, from.strides)) return;
  const Staging staged(from, &stream.state());
  copy_apart(stream, from, staged.raw());
  copy_apart(stream, staged.raw(), to);
}

/// Runs in a host task, which may wait.
void copy_through_host(const Stream& stream, const RawView& from, const RawView& to) {
  if (void* host = host_address(to); host != nullptr && is_row_major(to))
    return download(from, host, Failures::leave);
  const Stream& writer = stream.device() == device_of(to.allocation)
                             ? stream
                             : this_thread().transfer_stream(to.allocation->device);
  if (const void* host = host_address(from); host != nullptr && is_row_major(from))
    return upload(writer, host, to);
  const auto staged = std::make_unique_for_overwrite<std::byte[]>(
      static_cast<std::size_t>(count_of(from)) * from.element_size);
  download(from, staged.get(), Failures::leave);
  upload(writer, staged.get(), to);
}

/// Only dense bytes can go from one GPU to another, so each side packs or unpacks its own view.
void copy_between_peers(const Stream& stream, const RawView& from, const RawView& to) {
  if (layout_of(from, to).rank == 0) return copy_apart(stream, from, to);
  const auto stream_beside = [&](const RawView& view) {
    const Device device = device_of(view.allocation);
    if (device == stream.device()) return stream;
    const Stream other(device, stream.options());
    other.join({stream});
    return other;
  };
  const Stream packer = stream_beside(from);
  const Staging packed(from, &packer.state());
  const Staging arrived(to, &stream.state());
  copy_apart(packer, from, packed.raw());
  stream.join({packer});
  copy_apart(stream, packed.raw(), arrived.raw());
  const Stream unpacker = stream_beside(to);
  copy_apart(unpacker, arrived.raw(), to);
  stream.join({unpacker});
}

void copy_across(const Stream& stream, RawView from, RawView to) {
  const Allocation& other =
      device_of(from.allocation) == stream.device() ? *to.allocation : *from.allocation;
  if (stream.device().state().driver().connect_to(other.device.driver()))
    return copy_between_peers(stream, from, to);
  // Sides that are dense in the same order, column-major for one, need no packing.
  const CopyLayout layout = layout_of(from, to);
  const Index unit = 1;
  if (layout.rank == 0) {
    from = {reinterpret_cast<void*>(layout.from), from.allocation, 1, 1, &layout.run, &unit};
    to = {reinterpret_cast<void*>(layout.to), to.allocation, 1, 1, &layout.run, &unit};
  }
  issue_host_task(stream.state(), std::array{reading(from), writing(to)},
                  [stream, source = ViewCopy(from), target = ViewCopy(to)] {
                    copy_through_host(stream, source.raw(), target.raw());
                  });
}

} // namespace

void fill(const Stream* stream, const RawView& view, const void* value) {
  if (count_of(view) == 0) return;
  const Stream& queue = stream_for("fill", stream, view);
  const std::size_t size = view.element_size;

  static constexpr std::byte zero{};
  const std::span pattern(value != nullptr ? static_cast<const std::byte*>(value) : &zero,
                          value != nullptr ? size : 1);
  const auto fill_dense = [&](const RawView& dense) {
    const Access access = writing(dense);
    const TransferLoop loop(dense, value);
    issue(queue.state(), std::array{access},
          command::Fill{access.allocation->place_of(access.range.begin), pattern,
                        access.range.size() / pattern.size(), loop.fusible()});
  };
  if (is_row_major(view)) return fill_dense(view);

  ViewLike source(view, nullptr, nullptr);
  source.repeat_first();
  const CopyLayout layout = layout_of(source.raw(), view);
  if (layout.rank == 0 || (layout.rank == 1 && layout.loops[0].to_step == layout.run))
    return fill_dense(view);

  const Staging element({nullptr, view.allocation, size, 0, nullptr, nullptr}, &queue.state());
  fill_dense(element.raw());
  source = ViewLike(view, element.raw().data, element.raw().allocation);
  source.repeat_first();
  copy_apart(queue, source.raw(), view);
}

void copy(const Stream* stream, const RawView& from, const RawView& to) {
  if (!std::equal(to.shape, to.shape + to.rank, from.shape))
    throw UsageError(concat("weft: copy was given a source of shape ",
                            braced(from.rank, from.shape), " and a target of shape ",
                            braced(to.rank, to.shape), ". The shapes must be equal."));
  if (count_of(to) == 0) return;
  if (&from.allocation->device == &to.allocation->device)
    return copy_within(stream_for("copy", stream, to), from, to);
  // A copy to the host belongs with the work that it takes the results of.
  const bool on_source = stream != nullptr ? stream->device() == device_of(from.allocation)
                                           : host_address(to) != nullptr;
  copy_across(stream_for("copy", stream, on_source ? from : to), from, to);
}

void read(const char* operation, const Stream* stream, const RawView& view, void* host,
          Index count) {
  check_count(operation, view, count);
  if (stream != nullptr) stream->synchronize();
  if (count != 0) download(view, host, Failures::raise);
}

void write(const char* operation, const Stream* stream, const void* host, Index count,
           const RawView& view) {
  check_count(operation, view, count);
  if (count != 0) upload(stream_for(operation, stream, view), host, view);
}

bool is_written(const RawView& view) {
  return count_of(view) == 0 || conflicts_done(reading(view));
}

} // namespace weft::detail
