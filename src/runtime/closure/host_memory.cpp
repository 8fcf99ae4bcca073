#include "runtime/closure/host_memory.hpp"

#include "runtime/device/device_state.hpp"

#include <cstring>

namespace weft::detail {

bool is_on_a_device(const std::byte* address) {
  std::vector<Allocation*> found;
  for (DeviceState& device : known_devices()) device.pool().find(address_of(address), found);
  bool inside = false;
  for (Allocation* allocation : found) {
    inside = inside || address_of(address) < allocation->range.end;
    release(allocation);
  }
  return inside;
}

bool is_kernels_to_write(const std::byte* address, bool may_be_in_array) {
  if (HeapMap::is_empty()) return may_be_in_array && is_on_a_device(address);
  const Slab* slab = HeapMap::at(address_of(address)).slab;
  return slab != nullptr ? !slab->heap->may_copy_from(*slab) : is_on_a_device(address);
}

bool may_change_before_kernel(const std::byte* address, bool may_be_in_array) {
  if (has_late_writers.load(std::memory_order_relaxed) && !HeapMap::is_empty())
    if (const Slab* slab = HeapMap::at(address_of(address)).slab) return slab->region != nullptr;
  return is_kernels_to_write(address, may_be_in_array);
}

std::optional<std::uint64_t> RouteWalker::read(const std::byte* address, std::size_t bytes) {
  std::uint64_t bits = 0;
  if (address == nullptr) return bits;
  if (is_kernels_to_write(address, true)) return std::nullopt;
  if (pages_.holds(address) && pages_.holds(address + bytes - 1))
    std::memcpy(&bits, address, bytes);
  return bits;
}

std::optional<const std::byte*> RouteWalker::walk(const contract::Route& route) {
  const std::byte* address = route.variable == contract::no_symbol
                                 ? closure_
                                 : static_cast<const std::byte*>(bound_.starts.at(route.variable));
  address += route.offsets.front();
  for (const std::int64_t offset : std::span(route.offsets).subspan(1)) {
    const std::optional<std::uint64_t> pointer = read(address, sizeof(void*));
    if (!pointer) return std::nullopt;
    if (*pointer == 0) return nullptr;
    address = reinterpret_cast<const std::byte*>(*pointer + offset);
  }
  return address;
}

contract::Pin RouteWalker::pin_at(const contract::Route& route) {
  const std::optional<const std::byte*> address = walk(route);
  const std::optional<std::uint64_t> bits =
      address ? read(*address, route.word_bytes) : std::nullopt;
  return {route, bits.has_value(), bits.value_or(0)};
}

bool RouteWalker::confirms(const contract::Pin& pin) {
  const std::optional<const std::byte*> address = walk(pin.route);
  const std::optional<std::uint64_t> bits =
      address ? read(*address, pin.route.word_bytes) : std::nullopt;
  return pin.is_known ? bits == pin.bits : !bits;
}

} // namespace weft::detail
