#pragma once

#include <weft/array.hpp>
#include <weft/error.hpp>
#include <weft/kokkos/forward.hpp>

#include <Kokkos_Core_fwd.hpp>
#include <Kokkos_Layout.hpp>
#include <Kokkos_ScratchSpace.hpp>
#include <impl/Kokkos_ExecSpaceManager.hpp>
#include <impl/Kokkos_HostSharedPtr.hpp>
#include <impl/Kokkos_Profiling.hpp>

#include <atomic>
#include <cstdlib>
#include <ostream>
#include <vector>

namespace weft::detail::kokkos {

struct Instance {
  Stream stream;
  std::uint32_t number;
};

/// What lasts from `Kokkos::initialize` to `Kokkos::finalize`.
struct Session {
  Kokkos::Impl::HostSharedPtr<Instance> usual;
  Array<int> token_locks;
  Array<int> atomic_locks;
};

[[gnu::visibility("default")]] inline Session* current_session = nullptr;
[[gnu::visibility("default")]] inline std::atomic<std::uint32_t> instances_made{0};

inline constexpr Index atomic_lock_count = 1 << 16;
/// Kernels read this variable. It is null on a device where an item may not spin on a lock.
[[gnu::visibility("default")]] inline int* atomic_locks = nullptr;

inline Session& session() {
  if (current_session == nullptr)
    throw UsageError("weft: Kokkos::Weft was used before Kokkos::initialize, or after "
                     "Kokkos::finalize. If a library that is opened later holds all the kernels, "
                     "build the program that calls Kokkos::initialize with Weft's Kokkos too.");
  return *current_session;
}

/// `WEFT_DEVICE`, or Kokkos's device number among the best devices, or else this rank's own.
inline Device choose_device(const Kokkos::InitializationSettings& settings) {
  const char* named = std::getenv("WEFT_DEVICE");
  if (named != nullptr && *named != '\0') return default_device();
  const Device own = device("local");
  if (!settings.has_device_id() || own.info().kind == DeviceKind::cpu) return own;
  return device(own.info().backend + ':' + std::to_string(settings.get_device_id()));
}

/// No more items than this have begun and not ended. A CPU's core keeps a whole team at a barrier.
inline int concurrency_of(const DeviceInfo& device) {
  return device.compute_units * (device.kind == DeviceKind::gpu ? 2560 : device.max_group_size);
}

/// So many items keep the device busy.
inline int saturation_of(const DeviceInfo& device) {
  return device.kind == DeviceKind::gpu || device.prefers_groups ? concurrency_of(device)
                                                                 : 16 * device.compute_units;
}

} // namespace weft::detail::kokkos

namespace Kokkos {

/// An instance is a `weft::Stream`.
class Weft {
public:
  using execution_space = Weft;
  using memory_space = WeftSpace;
  using device_type = Kokkos::Device<execution_space, memory_space>;
  using array_layout = LayoutLeft;
  using size_type = std::size_t;
  using index_type = std::int64_t;
  using scratch_memory_space = ScratchMemorySpace<Weft>;

  /// The default stream of the thread that called `Kokkos::initialize`.
  Weft() : instance_(weft::detail::kokkos::session().usual) {}
  explicit Weft(const weft::Stream& stream) : instance_(make_instance(stream)) {}

  const weft::Stream& stream() const { return instance_->stream; }

  void fence(const std::string& label = "Kokkos::Weft::fence: Unnamed Instance Fence") const {
    using namespace Tools::Experimental::Impl;
    profile_fence_event<Weft>(label, DirectFenceIDHandle{impl_instance_id()},
                              [&] { stream().synchronize(); });
  }

  static int concurrency() {
    return weft::detail::kokkos::concurrency_of(
        weft::detail::kokkos::session().usual->stream.device().info());
  }
  static constexpr const char* name() { return "Weft"; }

  void print_configuration(std::ostream& out, bool /*verbose*/ = false) const {
    const weft::Device device = stream().device();
    out << "Device Execution Space:\n  KOKKOS_ENABLE_WEFT: yes\n  Device: " << device.id() << " ("
        << device.name() << ")\n";
  }

  friend bool operator==(const Weft& a, const Weft& b) { return a.stream() == b.stream(); }

  std::uint32_t impl_instance_id() const noexcept { return instance_->number; }

  static void impl_initialize(const InitializationSettings& settings) {
    using namespace weft::detail::kokkos;
    const weft::Device device = choose_device(settings);
    current_session = new Session{make_instance(weft::default_stream(device)),
                                  weft::Array<int>(concurrency_of(device.info()), device),
                                  weft::Array<int>(atomic_lock_count, device)};
    if (device.info().allows_locks) atomic_locks = current_session->atomic_locks.data();
  }
  static void impl_finalize() {
    using namespace weft::detail::kokkos;
    atomic_locks = nullptr;
    delete std::exchange(current_session, nullptr);
    weft::synchronize();
  }
  static bool impl_is_initialized() { return weft::detail::kokkos::current_session != nullptr; }
  static void impl_static_fence(const std::string& label) {
    using namespace Tools::Experimental;
    Tools::Experimental::Impl::profile_fence_event<Weft>(
        label, SpecialSynchronizationCases::GlobalDeviceSynchronization, weft::synchronize);
  }

private:
  using Handle = Impl::HostSharedPtr<weft::detail::kokkos::Instance>;

  static Handle make_instance(const weft::Stream& stream) {
    using namespace weft::detail::kokkos;
    return Handle(new Instance{stream, ++instances_made});
  }

  Handle instance_;
};

template <> struct Tools::Experimental::DeviceTypeTraits<Weft> {
  static constexpr DeviceType id = DeviceType::Unknown;
  static int device_id(const Weft& space) { return space.stream().device().info().ordinal; }
};

// Each part is a stream of its own. The weights are ignored, as they are for CUDA.
namespace Experimental {
#if KOKKOS_VERSION >= 40699
namespace Impl {
template <class T>
std::vector<Weft> impl_partition_space(const Weft& whole, const std::vector<T>& weights) {
#else
template <class T>
std::vector<Weft> partition_space(const Weft& whole, const std::vector<T>& weights) {
#endif
  const std::vector<weft::Stream> streams = whole.stream().fork(std::ssize(weights));
  return {streams.begin(), streams.end()};
}
#if KOKKOS_VERSION >= 40699
} // namespace Impl
#else
template <class... Weights>
std::vector<Weft> partition_space(const Weft& whole, Weights... weights) {
  return partition_space(whole, std::vector<double>{static_cast<double>(weights)...});
}
#endif
} // namespace Experimental

} // namespace Kokkos
