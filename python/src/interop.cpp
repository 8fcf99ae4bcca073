#include "interop.hpp"

#include "support/concat.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail::python {
namespace {

/// Weft does not count the GPUs that it cannot use, so its own number may be lower.
Device device_with_ordinal(std::string_view backend, int ordinal) {
  for (int number = 0;; ++number) {
    const Device device = weft::device(concat(backend, ":", number));
    if (device.info().ordinal == ordinal) return device;
    if (device.info().ordinal > ordinal)
      throw UsageError(
          concat("weft: it is on GPU ", ordinal, " of ", backend, ", which Weft cannot use."));
  }
}

} // namespace

std::pair<int, int> dlpack_place_of(Device device) {
  const Interop& interop = interop_of(device);
  const auto type = static_cast<int>(interop.dlpack);
  if (interop.shares_streams) return {type, device.info().ordinal};
  const std::string& id = device.id();
  const std::size_t colon = id.find(':');
  return {type, colon == std::string::npos ? 0 : std::stoi(id.substr(colon + 1))};
}

Device device_at(int dlpack_type, int number) {
  const auto is_meant = [&](std::optional<contract::DlpackDevice> type) {
    return type && static_cast<int>(*type) == dlpack_type;
  };
  for (const Interop* each : interops()) {
    if (!is_meant(each->dlpack) && std::ranges::none_of(each->also_reaches, is_meant)) continue;
    if (each->dlpack == contract::DlpackDevice::cpu) return host_device();
    if (each->shares_streams) return device_with_ordinal(each->backend, number);
  }
  throw UsageError(concat("weft: it is on a device of DLPack's type ", dlpack_type,
                          ", but Weft can view memory only on the CPU, CUDA and ROCm."));
}

Device device_for_cuda_interface(Device preferred) {
  if (interop_of(preferred).shares_streams) return preferred;
  for (const Device device : weft::devices())
    if (interop_of(device).shares_streams) return device;
  // This says why there is none.
  return weft::device(
      (*std::ranges::find(interops(), true, &Interop::has_cuda_interface))->backend);
}

Device host_device() {
  static const Device cpu = weft::device("cpu");
  return cpu;
}

} // namespace weft::detail::python
