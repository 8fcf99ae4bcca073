#include "mpi/staging.hpp"

#include "contract/interop.hpp"
#include "mpi/device_memory.hpp"
#include "mpi/group.hpp"
#include "support/setting.hpp"

#include <algorithm>

namespace weft::mpi::detail {

bool takes_memory_of(Device device) {
  const std::string_view chosen = weft::detail::setting("WEFT_MPI_DEVICE_MEMORY");
  if (!chosen.empty() && chosen != "0" && chosen != "1")
    refuse("WEFT_MPI_DEVICE_MEMORY is \"", chosen, "\", but takes 0 or 1.");
  using weft::detail::contract::MpiExtension;
  const MpiExtension extension = weft::detail::interop_of(device).mpi_extension;
  if (extension == MpiExtension::none) return device.info().kind == DeviceKind::cpu;
  static const bool reads_cuda = mpi_reports_cuda();
  static const bool reads_rocm = mpi_reports_hip();
  if (!chosen.empty()) return chosen == "1";
  return extension == MpiExtension::cuda ? reads_cuda : reads_rocm;
}

std::shared_ptr<Buffer> Staging::take(const Stream& stream, Index bytes, Memory kind,
                                      bool until_handed_on) {
  constexpr Index least_bytes = 256;
  constexpr std::size_t most_kept = 16;
  bytes = std::max(bytes, least_bytes);
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Buffer>& buffer : buffers_) {
    const Index size = buffer->memory.size();
    if (buffer->is_busy || buffer->kind != kind || buffer->memory.device() != stream.device() ||
        size < bytes || size / 2 > bytes)
      continue;
    if (buffer->handed_on_in == &stream.state() ||
        (buffer.use_count() == 1 && buffer->handed_on_at.done())) {
      buffer->handed_on_in = nullptr;
      buffer->is_busy = until_handed_on;
      if (!buffer->handed_on_at.done()) stream.wait(buffer->handed_on_at);
      return buffer;
    }
  }
  // From an idle stream the pool gives memory that no work uses, so `map` does not wait.
  const auto memory =
      Array<std::byte>::uninitialized(Stream(stream.device()), bytes, {.memory = kind});
  std::byte* address = kind == Memory::pinned ? memory.map().data() : memory.data();
  if (buffers_.size() == most_kept) buffers_.erase(buffers_.begin());
  return buffers_.emplace_back(std::make_shared<Buffer>(
      Buffer{.memory = memory, .kind = kind, .address = address, .is_busy = until_handed_on}));
}

void Staging::hand_on(Buffer& buffer, const Stream& stream) {
  const Event end = stream.record();
  const std::scoped_lock lock(mutex_);
  buffer.handed_on_in = &stream.state();
  buffer.handed_on_at = end;
  buffer.is_busy = false;
}

} // namespace weft::mpi::detail
