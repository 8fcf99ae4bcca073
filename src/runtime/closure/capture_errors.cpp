#include "runtime/closure/capture_errors.hpp"

#include "contract/virtual_table.hpp"
#include "runtime/device/device_state.hpp"
#include "support/concat.hpp"

namespace weft::detail {
namespace {

using contract::CapturedPointer;
using contract::PointerKind;

std::string capture(const CapturedPointer& pointer) {
  if (pointer.name.empty()) return "a capture";
  return concat(pointer.is_global ? "the global variable `" : "the capture `", pointer.name, "`");
}

std::string with_type(const CapturedPointer& pointer) {
  if (pointer.type.empty()) return capture(pointer);
  return concat(capture(pointer), " (a ", pointer.type, ")");
}

struct Explanation {
  std::string what;
  std::string advice;
};

Explanation explain(const CapturedPointer& pointer) {
  if (pointer.kind != PointerKind::raw)
    return {concat("it reaches host memory, through ", with_type(pointer),
                   ", in a way that a launch cannot copy"),
            "Copy the values that it needs to local variables, and capture those by value. Put "
            "what it indexes in an Array."};
  if (contract::is_virtual_table(pointer))
    return {concat("it reaches a virtual base or a virtual table, through ", capture(pointer)),
            "Copy the members that it needs to local variables, and capture those."};
  const std::string what = concat("it indexes host memory, through ", with_type(pointer));
  if (pointer.type.find("std::vector<") != std::string::npos)
    return {what, concat("A launch copies a vector only if it is read, holds up to 32 KiB and "
                         "4096 elements, and is not one of several that the kernel picks from. "
                         "Give it a weft::Allocator, or capture an Array from "
                         "weft::to_device(",
                         pointer.name, ").")};
  if (pointer.type.find("weft::") != std::string::npos)
    return {what, "Capture the Arrays themselves, or keep them in a struct or a std::array."};
  if (pointer.type.find("_ptr<") != std::string::npos)
    return {what, "Capture a copy of what it points to, or put that in an Array."};
  if (pointer.type.ends_with('*') || pointer.name.empty())
    return {what, "Take the memory from weft::allocate, or put the data in an Array, with "
                  "weft::to_device or Array::borrow. A pointer from data() is good only while its "
                  "Array lives."};
  return {what, concat("Put the data in an Array, with weft::to_device(", pointer.name,
                       "), and capture that.")};
}

} // namespace

void refuse_host_pointer(const Kernel& kernel, std::string_view name,
                         const contract::PointerUse& use) {
  if (!use.refusal.empty())
    throw UsageError(
        concat("weft: ", kernel.title(name), " cannot run on a device:\n", use.refusal));
  const auto [what, advice] = explain(kernel.description().pointers[use.pointer]);
  throw UsageError(concat("weft: ", kernel.title(name), " cannot run on a device:\n  ", what,
                          use.place.empty() ? "" : "\n    ", use.place, "\n  ", advice));
}

void refuse_unreadable_pointer(const Kernel& kernel, std::string_view name,
                               const contract::PointerUse& use) {
  throw UsageError(concat("weft: ", kernel.title(name), " cannot be launched:\n  it reads through ",
                          with_type(kernel.description().pointers[use.pointer]),
                          ", which points neither to host memory nor into an Array",
                          use.place.empty() ? "" : "\n    ", use.place,
                          "\n  Make it null if it is unused. Give memory from another library to "
                          "Array::borrow."));
}

void refuse_pinned_atomic(const Kernel& kernel, std::string_view name,
                          const contract::PointerUse& use, const DeviceState& device) {
  throw UsageError(concat(
      "weft: ", kernel.title(name), " cannot be launched:\n  it uses an atomic on ",
      with_type(kernel.description().pointers[use.pointer]), ", which is in pinned memory, where ",
      device.id(), " has no atomics", "\n  Put the array in Memory::device."));
}

void refuse_null_pointer(const Kernel& kernel, std::string_view name,
                         const contract::PointerUse& use) {
  const CapturedPointer& pointer = kernel.description().pointers[use.pointer];
  throw UsageError(concat(
      "weft: ", kernel.title(name), " cannot be launched:\n  it indexes ", with_type(pointer),
      ", which is ", pointer.kind == PointerKind::view ? "empty" : "null",
      use.place.empty() ? "" : "\n    ", use.place, "\n  Give it memory before the launch."));
}

void refuse_two_devices(const Kernel& kernel, std::string_view name, const CapturedPointer& pointer,
                        const Allocation& allocation, const DeviceState& device,
                        const CapturedPointer* anchor) {
  const std::string array = describe(&allocation);
  throw UsageError(concat(
      "weft: ", kernel.title(name), " cannot run on two devices:\n  ", capture(pointer),
      array == describe(nullptr) ? "" : " (" + array + ")", " is on ", allocation.device.id(),
      ", but ", anchor != nullptr ? capture(*anchor) : "its stream", " is on ", device.id(),
      "\n  Copy the array there first, with to(weft::device(\"", device.id(), "\"))."));
}

} // namespace weft::detail
