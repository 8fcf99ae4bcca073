/// Memory by pointer, for code that is written with pointers and standard containers.
#pragma once

#include <weft/device.hpp>

#include <cstddef>
#include <limits>
#include <new>
#include <type_traits>

namespace weft {

namespace detail {
/// A null `device` means the default one. `alignment` is a power of two.
void* heap_allocate(std::size_t bytes, std::size_t alignment, const Device* device, Memory memory);
/// The room in a block, or 0 if no block from `heap_allocate` starts at `pointer`. The pointer must
/// be to the start of some allocator's block.
std::size_t heap_block_bytes(const void* pointer) noexcept;
/// Likewise, it does nothing and gives false for another allocator's block.
bool heap_free(void* pointer) noexcept;

/// Whether `pointer` is into memory that Weft has for `device`.
bool is_devices(const void* pointer, Device device);

/// Waits until the host may touch any of the heap. Failures stay for their own streams' waits.
void await_all_work();

/// While one exists, this thread's launches refuse a pointer to the host even if no item need
/// follow it, so that none can fail halfway for that.
class [[nodiscard]] StrictPointers {
public:
  StrictPointers();
  StrictPointers(const StrictPointers&) = delete;
  StrictPointers& operator=(const StrictPointers&) = delete;
  ~StrictPointers();

private:
  bool were_strict_;
};
} // namespace detail

/// Uninitialised memory that kernels on `device` may follow pointers into, aligned for any of the
/// language's own types. The host may too, unless it is `Memory::device`, once it has waited for
/// the kernels. Throws `OutOfMemory`.
[[nodiscard]] inline void* allocate(std::size_t bytes, Device device,
                                    Memory memory = Memory::shared) {
  return detail::heap_allocate(bytes, alignof(std::max_align_t), &device, memory);
}

/// On the default device. A program's `operator new` may call this one.
[[nodiscard]] inline void* allocate(std::size_t bytes) {
  return detail::heap_allocate(bytes, alignof(std::max_align_t), nullptr, Memory::shared);
}

/// Never waits: the memory lives until the work that has been queued on it is done. Null is
/// ignored. Throws `UsageError` for a pointer that `allocate` did not give.
void deallocate(void* pointer);

/// Gives a standard container `Memory::shared`, which the host and kernels can both index.
template <class T> class Allocator {
public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  /// On the default device, which it does not start until it allocates.
  Allocator() = default;
  explicit Allocator(Device device) : device_(&device.state()) {}
  template <class U> Allocator(const Allocator<U>& other) : device_(other.device_) {}

  Device device() const { return device_ != nullptr ? Device(*device_) : default_device(); }

  [[nodiscard]] T* allocate(std::size_t count) const {
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T))
      throw std::bad_array_new_length();
    const Device home = device();
    return static_cast<T*>(
        detail::heap_allocate(count * sizeof(T), alignof(T), &home, Memory::shared));
  }
  void deallocate(T* pointer, std::size_t /*count*/) const noexcept { detail::heap_free(pointer); }

  template <class U> bool operator==(const Allocator<U>& other) const {
    return device() == other.device();
  }

private:
  template <class U> friend class Allocator;

  detail::DeviceState* device_ = nullptr;
};

} // namespace weft
