/// The processors that kernels run on.
#pragma once

#include <weft/index.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

namespace detail {
class DeviceState;
}

enum class DeviceKind {
  cpu,
  gpu,
  software ///< OpenCL or Vulkan on a CPU.
};

/// Where an array's elements lie. Kernels on its device can use every kind.
enum class Memory {
  device, ///< The device's own.
  pinned, ///< In the host, locked so that a GPU copies it at full speed while other work runs.
  shared  ///< It moves between the host and the device as each touches it, or else is pinned.
};

/// A device's limits and capabilities.
struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  std::string backend;      ///< "cpu", "cuda", "hip", "opencl" or "vulkan".
  std::string architecture; ///< What kernels are compiled for, such as "x86-64-v3" or "sm_90".
  int compute_units = 0;    ///< Threads on a CPU, multiprocessors on a GPU.
  std::size_t memory_bytes = 0;
  std::size_t max_allocation = 0; ///< The most bytes in one array.
  std::size_t cache_bytes = 0;    ///< The last-level cache.
  int max_group_size = 0;
  int subgroup_size = 0;
  std::size_t local_memory_bytes = 0; ///< The most that one group can have.
  bool has_float64 = false;
  bool has_atomics64 = true;       ///< In arrays and in local memory.
  bool keeps_denormals = true;     ///< Otherwise arithmetic may take or give zero in their place.
  bool has_fma = true;             ///< `a * b + c` is rounded once, unless the build forbids it.
  bool shares_host_memory = false; ///< `Array::map` makes no copy.
  bool prefers_groups = false; ///< A group's items run at once, so algorithms use group kernels.
  bool groups_make_progress = false; ///< A group may wait for one that started before it.
  bool allows_locks = true; ///< An item may spin on a lock that another of its group holds.
  /// Kernels on different streams are sure to be able to run at once.
  bool overlaps_streams = true;
  bool has_pinned_atomics = true;       ///< Atomics may be used on `Memory::pinned`.
  bool has_matrix_instructions = false; ///< Otherwise fragments are emulated.
  bool shares_pointers = true; ///< The host and kernels reach `Memory::shared` by one address.
  int ordinal = 0;             ///< The number that `cudaSetDevice` or `hipSetDevice` takes for it.
  std::string pci_address; ///< The same under each back end that sees one card. It may be empty.
  std::string caveat;      ///< What to know before trusting it. Usually empty.
};

/// A cheap, copyable handle to a device.
class Device {
public:
  explicit Device(detail::DeviceState& state) : state_(&state) {}

  /// What `weft::device` takes to find this device again: "cpu" or "cuda:0".
  std::string id() const;
  /// The maker's name for it.
  std::string name() const;
  const DeviceInfo& info() const;
  /// Waits for the work on all of this device's streams.
  void synchronize() const;
  /// Gives the memory that no array has back to the driver, for other libraries. It may wait.
  void release_memory() const;

  detail::DeviceState& state() const { return *state_; }
  friend bool operator==(const Device&, const Device&) = default;

private:
  detail::DeviceState* state_;
};

/// A back end that has no device here.
struct UnavailableBackend {
  std::string backend;
  std::string reason;
};

/// Every device, best first. The CPU is always there.
std::vector<Device> devices();

/// Every back end that adds nothing to `devices()`, and why.
std::vector<UnavailableBackend> unavailable_backends();

/// The device called `id`: "cpu", "gpu" for the best GPU, "local" for this rank's among the best,
/// or a back end with an optional number, as in "cuda" and "cuda:1". Throws `DeviceUnavailable` if
/// there is none.
Device device(std::string_view id);

/// The device that `WEFT_DEVICE` names, or else the first of `devices()`.
Device default_device();

/// Waits for all queued work, on every device in use, and then raises its first failure. It starts
/// no device. A host function waits only for the work that was issued before it.
void synchronize();

} // namespace weft
