/// Finds devices by name. A back end's library is opened only when the answer depends on it.
#include "contract/rank_device.hpp"
#include "runtime/device/cluster.hpp"
#include "runtime/device/device_state.hpp"
#include "support/concat.hpp"
#include "support/own_allocations.hpp"
#include "support/setting.hpp"

#include <unistd.h>

#include <charconv>

namespace weft {
namespace {

using detail::concat;
using detail::driver::Backend;
using detail::driver::backends;

Device device_at(const Backend& backend, std::size_t number) {
  const std::string id =
      backend.is_host ? std::string(backend.name) : concat(backend.name, ":", number);
  return Device(detail::state_of(*backend.discover().devices[number], id));
}

std::vector<std::string> addresses_in(std::string_view name) {
  std::vector<std::string> addresses;
  for (const auto& device : std::ranges::find(backends(), name, &Backend::name)->discover().devices)
    addresses.push_back(device->info().pci_address);
  return addresses;
}

/// Why the process is to keep off a device, or nothing.
std::string why_hidden(const Backend& backend, std::size_t number) {
  const auto& device = *backend.discover().devices[number];
  const char* variable = detail::variable_hiding(device.name(), device.info(), addresses_in);
  return variable != nullptr ? concat(variable, " hides the ", device.name()) : "";
}

std::vector<Device> devices_of(const Backend& backend) {
  std::vector<Device> present;
  for (std::size_t number = 0; number < backend.discover().devices.size(); ++number)
    if (why_hidden(backend, number).empty()) present.push_back(device_at(backend, number));
  return present;
}

/// Lower is better. A GPU that lacks double would refuse too many programs to be the default.
int rank_of(const DeviceInfo& info) {
  if (info.kind == DeviceKind::gpu) return info.has_float64 ? 0 : 2;
  return info.kind == DeviceKind::cpu ? 1 : 3;
}

/// Whether Linux has a driver for any GPU. If not, no back end need be asked for one.
bool system_has_gpu() {
  return std::ranges::any_of(std::array{"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"},
                             [](const char* path) { return access(path, F_OK) == 0; });
}

/// From the last. Only the first software device to load may work, and Vulkan's compiles sooner.
void discover_all() {
  std::for_each(backends().rbegin(), backends().rend(),
                [](const Backend& backend) { backend.discover(); });
}

/// A device, or why there is none.
using Found = std::variant<Device, std::string>;

Found find_gpu() {
  if (const Device best = detail::best_device(); best.info().kind == DeviceKind::gpu) return best;
  for (const Device& device : devices())
    if (device.info().kind == DeviceKind::gpu) return device;
  std::string reasons;
  for (const auto& [backend, reason] : unavailable_backends())
    reasons += concat(" (", backend, ": ", reason, ")");
  return concat("there is no GPU", reasons);
}

Device device_for_rank() {
  const Device best = detail::best_device();
  const Backend& backend = *std::ranges::find(backends(), best.info().backend, &Backend::name);
  return detail::contract::device_of_rank(devices_of(backend), best, detail::local_rank());
}

Found find_device(std::string_view id) {
  if (id == "local") return device_for_rank();
  if (id == "gpu") return find_gpu();
  const std::string_view name = id.substr(0, id.find(':'));
  const auto backend = std::ranges::find(backends(), name, &Backend::name);
  if (backend == backends().end()) {
    std::string names = "gpu, local";
    for (const Backend& known : backends()) names += concat(", ", known.name);
    return concat("this Weft has no back end called \"", name, "\" (it knows ", names, ")");
  }
  std::size_t number = 0;
  if (name.size() < id.size()) {
    const char* end = id.data() + id.size();
    const auto parsed = std::from_chars(id.data() + name.size() + 1, end, number);
    if (parsed.ec != std::errc{} || parsed.ptr != end)
      return concat("a device's number follows the colon, as in \"", name, ":0\"");
  }
  const auto& found = backend->discover();
  if (found.devices.empty()) return found.reason;
  if (number >= found.devices.size())
    return concat("the last ", name, " device is number ", found.devices.size() - 1);
  if (name == id)
    if (const std::vector<Device> present = devices_of(*backend); !present.empty())
      return present[0];
  if (std::string why = why_hidden(*backend, number); !why.empty()) return why;
  return device_at(*backend, number);
}

Device require_device(std::string_view id, std::string_view origin) {
  const Found found = find_device(id);
  if (const auto* device = std::get_if<Device>(&found)) return *device;
  std::string present;
  for (const Device& device : devices())
    present += concat(present.empty() ? "" : ", ", device.id(), " (", device.name(), ")");
  throw DeviceUnavailable(concat("weft: device \"", id, "\"", origin,
                                 " is not available: ", std::get<std::string>(found),
                                 ".\n  The devices here are: ", present, "."));
}

Device choose_default() {
  const detail::OwnAllocations own;
  const std::string_view id = detail::setting("WEFT_DEVICE");
  if (!id.empty()) return require_device(id, ", which WEFT_DEVICE names,");
  return detail::best_device();
}

} // namespace

Device detail::best_device() {
  for (const Backend& backend : backends()) {
    if (backend.is_slow_to_ask && !system_has_gpu()) continue;
    const auto& found = backend.discover().devices;
    for (std::size_t number = 0; number < found.size(); ++number)
      if (rank_of(found[number]->info()) <= 1 && why_hidden(backend, number).empty())
        return device_at(backend, number);
  }
  return require_device(backends().back().name, "");
}

std::string Device::id() const { return state_->id(); }
std::string Device::name() const { return state_->driver().name(); }
const DeviceInfo& Device::info() const { return state_->info(); }

std::vector<Device> devices() {
  discover_all();
  std::vector<Device> present;
  const auto rank = [](const Device& device) { return rank_of(device.info()); };
  for (const Backend& backend : backends())
    for (const Device& next : devices_of(backend))
      present.insert(std::ranges::upper_bound(present, rank(next), {}, rank), next);
  return present;
}

std::vector<UnavailableBackend> unavailable_backends() {
  discover_all();
  std::vector<UnavailableBackend> missing;
  for (const Backend& backend : backends())
    if (const auto& found = backend.discover(); found.devices.empty())
      missing.push_back({std::string(backend.name), found.reason});
    else if (devices_of(backend).empty())
      missing.push_back({std::string(backend.name), why_hidden(backend, 0)});
  return missing;
}

Device device(std::string_view id) { return require_device(id, ""); }

Device default_device() {
  // A guarded static could be left locked by a fork.
  static constinit std::atomic<detail::DeviceState*> chosen{nullptr};
  if (chosen.load() == nullptr) chosen = &choose_default().state();
  return Device(*chosen.load());
}

} // namespace weft
