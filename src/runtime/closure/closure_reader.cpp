#include "runtime/closure/closure_reader.hpp"

#include "runtime/closure/capture_errors.hpp"
#include "runtime/device/device_state.hpp"

#include <cstring>

namespace weft::detail {
namespace {

using contract::CapturedPointer;
using contract::PointerFacts;
using contract::PointerUse;

/// A closure may be packed.
template <class T> T load(const void* closure, std::uint32_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(closure) + offset,
              sizeof value);
  return value;
}

/// Whether the bytes around `pointer` are sure to be a view.
bool is_view(const CapturedPointer& pointer) {
  return pointer.kind == contract::PointerKind::view && !pointer.in_union;
}

Allocation* owner_of(const CapturedPointer& view, const void* closure) {
  return load<Allocation*>(closure, view.offset + contract::view_owner_offset);
}

bool touches_memory(const PointerUse& use) { return use.followed || use.read || use.written; }

/// An allocation at `address`, on whichever device has one.
Owner find_anywhere(std::uintptr_t address) {
  std::vector<Allocation*> found;
  for (DeviceState& device : known_devices())
    if (address != 0 && found.empty()) device.pool().find(address, found);
  Owner first;
  for (Allocation* allocation : found) first = Owner(allocation);
  return first;
}

/// The capture that decides a launch's device, and that device.
struct Anchor {
  const CapturedPointer* pointer = nullptr;
  DeviceState* device = nullptr;
};

Anchor anchor_of(const Kernel& kernel, const void* closure) {
  const auto& pointers = kernel.description().pointers;
  const auto by_view = [&](const CapturedPointer& pointer) {
    const Allocation* owner = is_view(pointer) ? owner_of(pointer, closure) : nullptr;
    return owner != nullptr ? Anchor{&pointer, &owner->device} : Anchor{};
  };
  for (const PointerUse& use : kernel.plan().uses)
    if (const Anchor found = by_view(pointers[use.pointer]); found.device && touches_memory(use))
      return found;
  for (const PointerUse& use : kernel.plan().uses) {
    const CapturedPointer& pointer = pointers[use.pointer];
    const Owner owner = find_anywhere(load<std::uintptr_t>(closure, pointer.offset));
    if (owner.get() != nullptr) return {&pointer, &owner.get()->device};
  }
  for (const CapturedPointer& pointer : pointers)
    if (const Anchor found = by_view(pointer); found.device) return found;
  return {};
}

[[noreturn]] void refuse_elsewhere(const Kernel& kernel, const KernelCall& call,
                                   const CapturedPointer& pointer, const Allocation& allocation,
                                   const DeviceState& device) {
  const Anchor anchor = anchor_of(kernel, call.closure);
  refuse_two_devices(kernel, call.name, pointer, allocation, device,
                     anchor.device == &device ? anchor.pointer : nullptr);
}

bool fits_narrow(Index value) {
  return -contract::narrow_limit < value && value < contract::narrow_limit;
}

/// Notes what is true of a view's strides, and returns the addresses under it.
AddressRange examine_view(const CapturedPointer& pointer, const void* closure, PointerFacts& facts,
                          bool& narrow) {
  const auto address = load<std::uintptr_t>(closure, pointer.offset);
  AddressRange range{address, address + pointer.element_size};
  bool is_empty = address == 0;
  // In locals, since a store to a byte could change anything, for all that the compiler knows.
  bool fits = narrow;
  unsigned unit_strides = 0;
  unsigned aligned_strides = 0;
  for (int dim = 0; dim < pointer.rank; ++dim) {
    const auto extent = load<Index>(closure, pointer.shape_offset(dim));
    const auto stride = load<Index>(closure, pointer.stride_offset(dim));
    if (stride == 1) unit_strides |= 1U << dim;
    if (static_cast<std::uint64_t>(stride) * pointer.element_size % contract::wide_access_bytes ==
        0)
      aligned_strides |= 1U << dim;
    fits = fits && fits_narrow(extent) && fits_narrow(stride);
    is_empty = is_empty || extent == 0;
    range.extend(extent, stride, pointer.element_size);
  }
  narrow = fits;
  facts.unit_strides = static_cast<std::uint8_t>(unit_strides);
  facts.aligned_strides = static_cast<std::uint8_t>(aligned_strides);
  return is_empty ? AddressRange{} : range;
}

/// Returns `PointerFacts::in_device_memory`, for a use that makes `accesses`.
bool examine_atomics(const Kernel& kernel, const KernelCall& call, const PointerUse& use,
                     DeviceState& device, std::span<const Access> accesses) {
  bool is_own = device.driver().target().has(contract::device_memory_atomics);
  for (const Access& access : accesses) {
    const Allocation& allocation = *access.allocation;
    if (allocation.memory == Memory::pinned && !device.info().has_pinned_atomics)
      refuse_pinned_atomic(kernel, call.name, use, device);
    // Another library's memory may be the host's, or fine-grained.
    is_own = is_own && allocation.memory == Memory::device && !allocation.borrowed;
  }
  return is_own;
}

} // namespace

DeviceState& device_of(const Kernel& kernel, const KernelCall& call) {
  DeviceState* device = anchor_of(kernel, call.closure).device;
  return device != nullptr ? *device : default_device().state();
}

void gather(const contract::Plan& plan, const void* closure, std::byte* arguments) {
  for (const contract::Gather& part : plan.gathers)
    std::memcpy(arguments + part.to, static_cast<const std::byte*>(closure) + part.from, part.size);
}

void ClosureReader::examine(const Kernel& kernel, const KernelCall& call, DeviceState& device) {
  const contract::Plan& plan = kernel.plan();
  accesses_.clear();
  reaches_.resize(plan.uses.size());
  specialisation_.pointers.resize(plan.uses.size());
  specialisation_.narrow = true;
  missing_ = stray_ = nullptr;
  has_only_views_ = !plan.untraced;
  whole_allocations_.clear();

  for (std::size_t number = 0; number < plan.uses.size(); ++number) {
    const PointerUse& use = plan.uses[number];
    const CapturedPointer& pointer = kernel.description().pointers[use.pointer];
    const auto address = load<std::uintptr_t>(call.closure, pointer.offset);
    const bool touched = touches_memory(use);
    PointerFacts facts{.aligned = address % contract::wide_access_bytes == 0};
    AddressRange range;
    const std::size_t earlier_accesses = accesses_.size();
    if (pointer.kind == contract::PointerKind::view)
      range = examine_view(pointer, call.closure, facts, specialisation_.narrow);

    if (is_view(pointer)) {
      Allocation* owner = owner_of(pointer, call.closure);
      // An empty view has no element to stay in.
      if (owner != nullptr && (use.leaves_view || (use.always_followed && range.empty()))) {
        range = owner->range;
        whole_allocations_.push_back(owner);
      }
      if (owner != nullptr && &owner->device != &device) {
        if (use.followed) refuse_elsewhere(kernel, call, pointer, *owner, device);
      } else if (owner != nullptr && touched && !range.empty()) {
        accesses_.push_back({owner, range, use.written});
      }
    } else {
      has_only_views_ = false;
      const auto found = add_allocations_at(device, address, touched, use.written);
      range = found.value_or(AddressRange{});
      if (pointer.in_union && !found) {
        facts.foreign = 1;
      } else if (use.followed && !found && address != 0) {
        if (const Owner owner = find_anywhere(address); owner.get() != nullptr)
          refuse_elsewhere(kernel, call, pointer, *owner.get(), device);
        if (use.path_if_optional.empty()) refuse_host_pointer(kernel, call.name, use);
        stray_ = &use;
      }
    }
    if (use.atomic) [[unlikely]]
      facts.in_device_memory = examine_atomics(kernel, call, use, device,
                                               std::span(accesses_).subspan(earlier_accesses));
    if (use.always_followed && address == 0 && !pointer.in_union) missing_ = &use;
    specialisation_.pointers[number] = facts;
    reaches_[number] = {.range = range,
                        .written = use.written,
                        .allocation = accesses_.size() == earlier_accesses + 1
                                          ? accesses_.back().allocation
                                          : nullptr};
  }

  if (plan.untraced)
    add_untraced(plan, static_cast<const std::byte*>(call.closure), device);
  else
    assign_alias_classes(reaches_, specialisation_.pointers);
}

/// A raw pointer may move anywhere in its allocation. Returns those addresses, if it has one.
std::optional<AddressRange> ClosureReader::add_allocations_at(DeviceState& device,
                                                              std::uintptr_t address, bool touched,
                                                              bool written) {
  const std::size_t known = held_.size();
  if (address != 0) device.pool().find(address, held_);
  if (held_.size() == known) return std::nullopt;
  if (written && !HeapMap::is_empty()) note_written(address);
  AddressRange all;
  for (Allocation* allocation : std::span(held_).subspan(known)) {
    if (allocation->range.empty()) continue;
    all = all.empty() ? allocation->range : all.hull(allocation->range);
    if (touched) accesses_.push_back({allocation, allocation->range, written});
  }
  return all;
}

/// The closure's own words may be addresses too, whose memory a graph must keep.
void ClosureReader::add_untraced(const contract::Plan& plan, const std::byte* closure,
                                 DeviceState& device) {
  constexpr std::uint32_t word = sizeof(void*);
  for (const contract::Gather& part : plan.gathers)
    for (std::uint32_t offset = (part.from + word - 1) / word * word;
         offset + word <= part.from + part.size; offset += word)
      add_allocations_at(device, load<std::uintptr_t>(closure, offset), true, false);
  if (plan.writes_untraced && !device.hazards().has_untraced_writes.exchange(true))
    ++slabs_ever_written;
  accesses_.push_back(device.hazards().anywhere(plan.writes_untraced));
}

} // namespace weft::detail
