/// Makes and names arrays, once their shapes have been checked.
#include "runtime/core/global_lock.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/instrument/check/check.hpp"
#include "runtime/jit/settings.hpp"

#include <weft/detail/memory.hpp>

namespace weft::detail {
namespace {

/// Whether the shape has no elements.
bool check_extents(const char* operation, int rank, const Index* shape) {
  const std::span extents(shape, static_cast<std::size_t>(rank));
  if (std::ranges::any_of(extents, [](Index extent) { return extent < 0; }))
    throw UsageError(concat("weft: ", operation, " was given the shape ", braced(rank, shape),
                            ", but an extent cannot be negative."));
  return std::ranges::find(extents, 0) != extents.end();
}

/// Nothing if an `Index` cannot hold it.
std::optional<Index> dense_bytes(std::size_t element_size, int rank, const Index* shape) {
  auto bytes = static_cast<Index>(element_size);
  for (int dim = 0; dim < rank; ++dim)
    if (__builtin_mul_overflow(bytes, shape[dim], &bytes)) return std::nullopt;
  return bytes;
}

bool fits_address_space(const RawView& view) {
  auto low = static_cast<Index>(address_of(view.data));
  Index high = 0;
  if (__builtin_add_overflow(low, view.element_size, &high)) return false;
  for (int dim = 0; dim < view.rank; ++dim) {
    Index reach = 0;
    Index& end = view.strides[dim] < 0 ? low : high;
    if (__builtin_mul_overflow(view.shape[dim] - 1, view.strides[dim], &reach) ||
        __builtin_mul_overflow(reach, view.element_size, &reach) ||
        __builtin_add_overflow(end, reach, &end))
      return false;
  }
  return low > 0;
}

} // namespace

Storage allocate(const Stream& stream, ElementType element, int rank, const Index* shape,
                 Memory memory) {
  DeviceState& device = stream.state().device();
  const std::optional<Index> bytes =
      check_extents("Array", rank, shape) ? 0 : dense_bytes(element.size, rank, shape);
  if (!bytes)
    throw OutOfMemory(concat("weft: cannot allocate an array of shape ", braced(rank, shape),
                             " with elements of ", element.size, " bytes on ", device.id(),
                             ": its size overflows 63 bits, and one array can have at most ",
                             device.info().max_allocation, " bytes."));
  // Poison is written at once, so it needs memory that no work is using, as a null stream gives.
  const bool poisons = checks_thoroughly() && device.info().kind == DeviceKind::cpu;
  Storage storage{nullptr,
                  device.pool().allocate(static_cast<std::size_t>(*bytes), element.alignment,
                                         poisons ? nullptr : &stream.state(), memory)};
  if (poisons) check::poison(*storage.owner.get());
  storage.data = reinterpret_cast<void*>(storage.owner.get()->range.begin);
  return storage;
}

Owner borrow(Device device, const RawView& view, std::size_t alignment) {
  if (check_extents("borrow", view.rank, view.shape)) return device.state().pool().borrow({});
  if (view.data == nullptr)
    throw UsageError(concat("weft: borrow was given a null pointer for the shape ",
                            braced(view.rank, view.shape), "."));
  if (address_of(view.data) % alignment != 0)
    throw UsageError(concat("weft: borrow was given a pointer that is not aligned to ", alignment,
                            " bytes, as its elements need."));
  if (!dense_bytes(view.element_size, view.rank, view.shape) || !fits_address_space(view))
    throw UsageError(concat("weft: borrow was given the shape ", braced(view.rank, view.shape),
                            " and the strides ", braced(view.rank, view.strides),
                            ", which overflow the address space."));
  note_written(address_of(view.data));
  return device.state().pool().borrow(range_of(view));
}

Device device_of(const Allocation* allocation) {
  return allocation == nullptr ? default_device() : Device(allocation->device);
}

void set_name(Allocation* allocation, std::string_view name) {
  if (allocation == nullptr) return;
  for (Observer* observer : Observers::active()) observer->on_name(*allocation, name);
  const GlobalLock lock(global_lock);
  allocation->name = name;
}

} // namespace weft::detail
