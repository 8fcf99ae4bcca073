#pragma once

#include <weft/allocate.hpp>
#include <weft/kokkos/execution_space.hpp>

#include <Kokkos_HostSpace.hpp>
#include <impl/Kokkos_SharedAlloc_timpl.hpp>

#include <mutex>
#include <unordered_map>

namespace weft::detail::kokkos {

/// Each View in `WeftSpace` is an Array's memory, so that Weft orders it, and reuses it, alone.
class DeviceBlocks {
public:
  /// It is never destroyed, since a View may outlive `main`.
  [[gnu::visibility("default")]] static DeviceBlocks& all() {
    static auto* blocks = new DeviceBlocks;
    return *blocks;
  }

  void* allocate(const Stream& stream, std::size_t bytes, std::string_view label) {
    if (bytes > std::size_t{std::numeric_limits<Index>::max()})
      throw OutOfMemory("weft: the View \"" + std::string(label) + "\" needs 2^63 bytes or more.");
    const auto block = Array<std::byte>::uninitialized(stream, bytes).named(label);
    const std::scoped_lock held(lock_);
    blocks_.emplace(block.data(), block);
    return block.data();
  }

  void free(void* address) {
    const std::scoped_lock held(lock_);
    blocks_.erase(address);
  }

private:
  std::mutex lock_;
  std::unordered_map<void*, Array<std::byte>> blocks_;
};

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <weft::Memory Kind> class WeftMemorySpace {
  static constexpr bool is_device = Kind == weft::Memory::device;

public:
  using memory_space = WeftMemorySpace;
  using execution_space =
      std::conditional_t<Kind == weft::Memory::pinned, HostSpace::execution_space, Weft>;
  using device_type = Kokkos::Device<execution_space, memory_space>;
  using size_type = Weft::size_type;
  using index_type = Weft::index_type;

  static constexpr const char* name() {
    if (is_device) return "Weft";
    return Kind == weft::Memory::shared ? "WeftShared" : "WeftHostPinned";
  }

  template <class Space>
    requires is_execution_space_v<Space>
  void* allocate(const Space& space, const char* label, std::size_t bytes,
                 std::size_t logical_bytes = 0) const {
    if (bytes == 0) return nullptr;
    void* block = nullptr;
    try {
      if constexpr (std::is_same_v<Space, Weft>)
        block = take(space.stream(), label, bytes);
      else
        block = take(Weft().stream(), label, bytes);
    } catch (const weft::OutOfMemory&) {
      throw_bad_alloc(name(), bytes, label);
    }
    if (Tools::profileLibraryLoaded())
      Tools::allocateData(Tools::make_space_handle(name()), label, block,
                          logical_bytes > 0 ? logical_bytes : bytes);
    return block;
  }
  template <class Space>
    requires is_execution_space_v<Space>
  void* allocate(const Space& space, std::size_t bytes) const {
    return allocate(space, unlabelled, bytes);
  }
  void* allocate(const char* label, std::size_t bytes, std::size_t logical_bytes = 0) const {
    return allocate(Weft(), label, bytes, logical_bytes);
  }
  void* allocate(std::size_t bytes) const { return allocate(unlabelled, bytes); }

  /// It never waits: the memory lives until its work is done.
  void deallocate(const char* label, void* block, std::size_t bytes,
                  std::size_t logical_bytes = 0) const {
    if (Tools::profileLibraryLoaded())
      Tools::deallocateData(Tools::make_space_handle(name()), label, block,
                            logical_bytes > 0 ? logical_bytes : bytes);
    if (is_device)
      weft::detail::kokkos::DeviceBlocks::all().free(block);
    else
      weft::deallocate(block);
  }
  void deallocate(void* block, std::size_t bytes) const { deallocate(unlabelled, block, bytes); }

private:
  static constexpr const char* unlabelled = "[unlabeled]";

  static void* take(const weft::Stream& stream, const char* label, std::size_t bytes) {
    if (is_device) return weft::detail::kokkos::DeviceBlocks::all().allocate(stream, bytes, label);
    const weft::Device device = stream.device();
    return weft::detail::heap_allocate(bytes, sizeof(SharedAllocationHeader), &device, Kind);
  }
};

template <bool Assignable, bool Accessible> struct WeftAccess {
  enum : bool { assignable = Assignable, accessible = Accessible, deepcopy = true };
};

// The same as between CUDA's three spaces and the host's, on every device.
template <weft::Memory From, weft::Memory To>
  requires(From != To)
struct MemorySpaceAccess<WeftMemorySpace<From>, WeftMemorySpace<To>>
    : WeftAccess<From == weft::Memory::device && To == weft::Memory::shared,
                 From != weft::Memory::pinned || To != weft::Memory::device> {};
template <weft::Memory To>
struct MemorySpaceAccess<HostSpace, WeftMemorySpace<To>>
    : WeftAccess<To == weft::Memory::pinned, To != weft::Memory::device> {};
template <weft::Memory From>
struct MemorySpaceAccess<WeftMemorySpace<From>, HostSpace>
    : WeftAccess<false, From == weft::Memory::pinned> {};
template <> struct MemorySpaceAccess<WeftSpace, Weft::scratch_memory_space> {
  enum : bool { assignable = false, accessible = true, deepcopy = false };
};

} // namespace Kokkos::Impl

KOKKOS_IMPL_HOST_INACCESSIBLE_SHARED_ALLOCATION_SPECIALIZATION(Kokkos::WeftSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_SPECIALIZATION(Kokkos::WeftSharedSpace);
KOKKOS_IMPL_SHARED_ALLOCATION_SPECIALIZATION(Kokkos::WeftHostPinnedSpace);

namespace weft::detail::kokkos {
/// Kokkos starts its back ends in the order of these names, with the host's first.
[[gnu::visibility("default")]] inline const int registration =
    Kokkos::Impl::initialize_space_factory<Kokkos::Weft>("190_Weft");
} // namespace weft::detail::kokkos
