#include "runtime/closure/host_copies.hpp"

#include "platform/loaded_objects.hpp"
#include "runtime/closure/capture_errors.hpp"
#include "runtime/closure/host_memory.hpp"
#include "runtime/device/device_state.hpp"

#include <bit>
#include <cstring>

namespace weft::detail {
namespace {

using contract::Assumptions;
using contract::HostObject;

constexpr std::size_t largest_copied_vector = 32 << 10;
/// Each has an entry in a plan for each of its pointers.
constexpr std::size_t most_copied_elements = 4096;
/// So that vectors of a few lengths share one analysis.
constexpr std::size_t least_room = 8;

const std::byte* pointer_at(const std::byte* closure, std::uint32_t offset) {
  const std::byte* address = nullptr;
  std::memcpy(&address, closure + offset, sizeof address);
  return address;
}

/// The elements that a copy of a vector has room for. 0 if it is not to be copied.
std::uint32_t room_for(const std::byte* begin, const std::byte* end, std::size_t element_size) {
  const auto bytes = static_cast<std::size_t>(end - begin);
  if (bytes > largest_copied_vector || bytes / element_size > most_copied_elements ||
      (begin != nullptr && is_on_a_device(begin)))
    return 0;
  return std::bit_ceil(std::max(bytes / element_size, least_room));
}

} // namespace

ExtendedCall HostCopies::settle(const BoundKernel& first, const KernelCall& call) {
  for (const BoundKernel* bound = &first;;) {
    ExtendedCall extended{bound, call};
    Correction correction = check_pins(*bound, call);
    if (!correction) correction = copy(*bound, call, extended);
    if (!correction) return extended;
    bound = &bound->assuming(call, std::move(*correction));
  }
}

ExtendedCall HostCopies::extend_with_stray(const BoundKernel& bound, const KernelCall& call,
                                           const std::string& path) {
  Assumptions more = bound.assumptions;
  more.stray.push_back(path);
  return settle(bound.assuming(call, std::move(more)), call);
}

HostCopies::Correction HostCopies::check_pins(const BoundKernel& bound, const KernelCall& call) {
  const std::vector<contract::Pin>& pins = bound.assumptions.pins;
  const std::vector<contract::Route>& questions = bound.kernel->analysis().questions;
  if (pins.empty() && questions.empty()) return std::nullopt;
  // A program may keep a pointer to freed memory, if its kernel will not follow it.
  ReadablePages fresh;
  RouteWalker walker(bound, call.closure, fresh);
  if (!pins.empty() &&
      (bound.unloads != objects_ever_unloaded() ||
       !std::ranges::all_of(pins, [&](const auto& pin) { return walker.confirms(pin); })))
    return Assumptions{};
  if (questions.empty()) return std::nullopt;
  Assumptions more = bound.assumptions;
  for (const contract::Route& route : questions) more.pins.push_back(walker.pin_at(route));
  return more;
}

HostCopies::Correction HostCopies::copy(const BoundKernel& bound, const KernelCall& call,
                                        ExtendedCall& extended) {
  const contract::Plan& plan = bound.kernel->plan();
  const contract::Description& description = bound.kernel->description();
  if (closure_.size() < description.closure_size) closure_.resize(description.closure_size);
  extended.call.closure = closure_.data();
  std::memcpy(closure_.data(), call.closure, plan.own_size);

  std::size_t next = plan.variables_offset();
  const auto add_address = [&](const void* address) {
    std::memcpy(&closure_[next], &address, sizeof address);
    next += sizeof address;
  };
  std::ranges::for_each(bound.variables, add_address);
  // The pins' routes have just been this way.
  for (const contract::Route& route : plan.receivers)
    add_address(RouteWalker(bound, call.closure, known_pages_).end_of(route));

  for (const HostObject& object : plan.objects)
    if (Correction correction = object.element_size != 0 ? copy_vector(bound, object, extended)
                                                         : copy_object(bound, object, extended))
      return correction;
  for (const std::uint32_t stray : plan.stray)
    if (is_on_a_device(pointer_at(closure_.data(), description.pointers[stray].offset)))
      return Assumptions{};
  return std::nullopt;
}

HostCopies::Correction HostCopies::copy_object(const BoundKernel& bound, const HostObject& object,
                                               ExtendedCall& extended) {
  const contract::CapturedPointer& pointer =
      bound.kernel->description().pointers[object.use.pointer];
  const std::byte* address = pointer_at(closure_.data(), pointer.offset);
  const bool is_on_device =
      address != nullptr && may_change_before_kernel(address, !pointer.is_to_host);
  if (is_on_device != object.is_on_device) {
    Assumptions more = is_on_device ? bound.assumptions : Assumptions{};
    if (is_on_device) more.on_device.push_back(object.path);
    return more;
  }
  if (address == nullptr) {
    // Only the first is to blame: those in its copy are null because it is.
    if (object.use.always_followed && extended.missing == nullptr) extended.missing = &object.use;
    for (const contract::HostPart& part : object.parts)
      std::memset(&closure_[part.to], 0, part.size);
    return std::nullopt;
  }
  // A program may keep a pointer to freed memory, if its kernel will not follow it.
  ReadablePages fresh;
  ReadablePages& pages = object.use.always_followed ? known_pages_ : fresh;
  for (const contract::HostPart& part : object.parts) {
    const std::byte* from = address + part.from;
    // It may be from cudaMalloc, or never have been set.
    if (pointer.kind != contract::PointerKind::raw ||
        (pages.holds(from) && pages.holds(from + part.size - 1)))
      std::memcpy(&closure_[part.to], from, part.size);
    else
      refuse_unreadable_pointer(*bound.kernel, extended.call.name, object.use);
  }
  return std::nullopt;
}

HostCopies::Correction HostCopies::copy_vector(const BoundKernel& bound, const HostObject& vector,
                                               ExtendedCall& extended) {
  const std::uint32_t offset = bound.kernel->description().pointers[vector.use.pointer].offset;
  const std::byte* begin = pointer_at(closure_.data(), offset);
  const std::byte* end = pointer_at(closure_.data(), offset + sizeof begin);
  const std::uint32_t room = room_for(begin, end, vector.element_size);
  if (vector.parts.empty()) {
    if (room == 0) return std::nullopt;
    Assumptions more = bound.assumptions;
    more.vectors.push_back({vector.path, room});
    return more;
  }
  const contract::HostPart& part = vector.parts.front();
  if (room != part.size / vector.element_size) return Assumptions{};
  const std::span copy = std::span(closure_).subspan(part.to, part.size);
  if (begin == end) {
    if (vector.use.always_followed && extended.missing == nullptr) extended.missing = &vector.use;
    std::ranges::fill(copy, std::byte{});
    return std::nullopt;
  }
  // What is true of all its Arrays must be true of the spare room too.
  for (auto next = std::copy(begin, end, copy.begin()); next != copy.end();)
    next = std::copy(end - vector.element_size, end, next);
  return std::nullopt;
}

} // namespace weft::detail
