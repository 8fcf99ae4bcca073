// weft devices
#include "commands.hpp"

#include <weft/device.hpp>
#include <weft/error.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <optional>

namespace weft::detail::tool {
namespace {

using Json = nlohmann::ordered_json;

/// The first device that is the same card under another back end, or nothing.
std::string twin_of(const Device& device) {
  const DeviceInfo& info = device.info();
  for (const Device& other : devices()) {
    if (other == device || info.pci_address.empty()) break;
    if (other.info().pci_address == info.pci_address && other.info().backend != info.backend)
      return other.id();
  }
  return {};
}

/// A driver's text need not be UTF-8.
std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json describe(const Device& device) {
  const DeviceInfo& info = device.info();
  return {{"id", device.id()},
          {"name", device.name()},
          {"kind", info.kind == DeviceKind::cpu   ? "cpu"
                   : info.kind == DeviceKind::gpu ? "gpu"
                                                  : "software"},
          {"backend", info.backend},
          {"architecture", info.architecture},
          {"compute_units", info.compute_units},
          {"memory_bytes", info.memory_bytes},
          {"max_allocation", info.max_allocation},
          {"cache_bytes", info.cache_bytes},
          {"max_group_size", info.max_group_size},
          {"subgroup_size", info.subgroup_size},
          {"local_memory_bytes", info.local_memory_bytes},
          {"has_float64", info.has_float64},
          {"has_atomics64", info.has_atomics64},
          {"keeps_denormals", info.keeps_denormals},
          {"shares_host_memory", info.shares_host_memory},
          {"prefers_groups", info.prefers_groups},
          {"groups_make_progress", info.groups_make_progress},
          {"has_pinned_atomics", info.has_pinned_atomics},
          {"shares_pointers", info.shares_pointers},
          {"allows_locks", info.allows_locks},
          {"overlaps_streams", info.overlaps_streams},
          {"pci_address", info.pci_address},
          {"caveat", info.caveat}};
}

void print_json() {
  Json listing{{"devices", Json::array()}, {"unavailable", Json::array()}};
  for (const Device& device : devices()) {
    Json& entry = listing["devices"].emplace_back(describe(device));
    if (const std::string twin = twin_of(device); !twin.empty()) entry["same_card_as"] = twin;
  }
  for (const auto& [backend, reason] : unavailable_backends())
    listing["unavailable"].push_back({{"backend", backend}, {"reason", reason}});
  fmt::print("{}\n", text_of(listing, 2));
}

void print_table() {
  // The list is most wanted just when WEFT_DEVICE is wrong.
  std::optional<Device> chosen;
  try {
    chosen = default_device();
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n\n", error.what());
  }

  const std::vector<Device> all = devices();
  std::size_t name_width = 0;
  for (const Device& device : all) name_width = std::max(name_width, device.name().size());
  for (const Device& device : all) {
    const DeviceInfo& info = device.info();
    fmt::print("{:<10}{:<{}}  {}, {} {}{}, {:.1f} GiB{}\n", device.id(), device.name(), name_width,
               info.architecture, info.compute_units,
               info.kind != DeviceKind::gpu ? "thread" : "multiprocessor",
               info.compute_units == 1 ? "" : "s", static_cast<double>(info.memory_bytes) / 0x1p30,
               device == chosen ? "  (default)" : "");
    if (const std::string twin = twin_of(device); !twin.empty())
      fmt::print("{:<10}the same card as {}\n", "", twin);
    if (!info.caveat.empty()) fmt::print("{:<10}{}\n", "", info.caveat);
  }
  for (const auto& [backend, reason] : unavailable_backends())
    fmt::print("{:<10}unavailable: {}\n", backend, reason);
}

} // namespace

void probe_every_driver() { setenv("WEFT_PROBE", "all", 0); }

std::string description_of(const Device& device) {
  return device.id() + ": " + text_of(describe(device), -1);
}

void list_devices(const DevicesOptions& options) {
  probe_every_driver();
  if (options.json)
    print_json();
  else
    print_table();
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the list of devices");
}

} // namespace weft::detail::tool
