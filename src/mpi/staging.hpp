/// The dense buffers that MPI reads and writes.
#pragma once

#include <weft/array.hpp>

#include <memory>
#include <mutex>
#include <vector>

namespace weft::mpi::detail {

/// Whether MPI can be given an address on `device`.
bool takes_memory_of(Device device);

struct Buffer {
  Array<std::byte> memory;
  Memory kind;
  std::byte* address; ///< For MPI.

  /// Set once its last user's work is all queued. Later work on that stream can follow at once.
  const void* handed_on_in = nullptr;
  Event handed_on_at{};
  /// Taken `until_handed_on`, by a user that may let go of it while its work runs.
  bool is_busy = false;
};

/// Without reuse, a host that runs far ahead would need a buffer for each step.
class Staging {
public:
  std::shared_ptr<Buffer> take(const Stream& stream, Index bytes, Memory kind,
                               bool until_handed_on = false);
  /// Says that nothing but the work now on `stream` needs the buffer.
  void hand_on(Buffer& buffer, const Stream& stream);

private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
};

} // namespace weft::mpi::detail
