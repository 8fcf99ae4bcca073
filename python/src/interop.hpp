/// Devices, as other Python libraries name them.
#pragma once

#include "contract/interop.hpp"

namespace weft::detail::python {

using contract::Interop;

Device host_device();

/// DLPack's type and number for it.
std::pair<int, int> dlpack_place_of(Device device);
/// The device that can view memory which DLPack says is there. Throws `UsageError` if none can.
Device device_at(int dlpack_type, int number);
/// The device to try first for what has `__cuda_array_interface__`, which names none.
Device device_for_cuda_interface(Device preferred);

} // namespace weft::detail::python
