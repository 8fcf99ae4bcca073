#include "drivers/spirv/description.hpp"

#include "support/concat.hpp"
#include "support/setting.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace weft::detail::driver::spirv {

namespace {

using namespace contract;

constexpr std::pair<std::string_view, std::uint32_t> names[] = {
    {"float64", float64 | atomic_add_float64},
    {"fma", fused_multiply_add},
    {"division", exact_division},
    {"small_integers", small_integers},
    {"local_views", local_views | local_atomics64},
    {"atomics64", atomics64 | local_atomics64},
    {"float_atomics", atomic_add_float32 | atomic_add_float64},
    {"matrices", cooperative_matrices},
    {"subgroups", cooperative_matrices},
    {"pinned_atomics", 0}};

void take_away_features(TargetSpec& target, bool& has_pinned_atomics) {
  for (std::string_view rest = setting("WEFT_WITHOUT"); !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    const auto* found =
        std::ranges::find(names, name, [](const auto& entry) { return entry.first; });
    if (found == std::end(names)) {
      std::string known;
      for (const auto& entry : names) known += concat(known.empty() ? "" : ", ", entry.first);
      throw UsageError(
          concat("weft: WEFT_WITHOUT names \"", name, "\", but it knows ", known, "."));
    }
    target.features &= ~found->second;
    if (name == "subgroups") target.subgroup_size = 1;
    if (name == "pinned_atomics") has_pinned_atomics = false;
  }
}

} // namespace

void complete(Device::Description& description, std::string_view backend) {
  DeviceInfo& info = description.info;
  TargetSpec& target = description.target;
  take_away_features(target, info.has_pinned_atomics);
  info.backend = target.backend = backend;
  info.architecture = target.architecture = "spirv";
  info.subgroup_size = static_cast<int>(target.subgroup_size);
  info.overlaps_streams = info.allows_locks = false;
  info.has_float64 = target.has(float64);
  info.has_atomics64 = target.has(atomics64) && target.has(local_atomics64);
  info.keeps_denormals = target.has(denormals32) && (target.has(denormals64) || !info.has_float64);
  info.has_matrix_instructions = target.has(cooperative_matrices);
  info.has_fma = target.has(fused_multiply_add);
  // What the algorithms' group kernels need. A radix sort has counters for each subgroup.
  info.prefers_groups = info.max_group_size >= 512 &&
                        info.local_memory_bytes >= (36 << 10) + (384 << 10) / target.subgroup_size;
  info.prefers_groups = info.prefers_groups && info.subgroup_size >= 8;
}

std::string pci_address(unsigned domain, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

} // namespace weft::detail::driver::spirv
