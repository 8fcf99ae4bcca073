#include "cache/precompiled.hpp"

#include "contract/pointer_claims.hpp"
#include "support/serial.hpp"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

namespace weft::detail::cache {

namespace {

using namespace contract;

/// The best comes first, and their names sort the other way.
#ifdef __aarch64__
constexpr std::array cpu_levels{"armv9-a", "armv8.2-a+sve", "armv8.1-a", "armv8-a"};
#else
constexpr std::array cpu_levels{"x86-64-v4", "x86-64-v3", "x86-64-v2"};
#endif

bool on_later_levels(const TargetSpec& code, const TargetSpec& /*device*/, std::string_view level) {
  return code.architecture <= level;
}

bool on_later_sms(const TargetSpec& code, const TargetSpec& device, std::string_view /*level*/) {
  return std::stoi(code.architecture.substr(3)) <= std::stoi(device.architecture.substr(3));
}

/// Code can do without most of a device's features, but not without its workarounds.
bool with_its_features(const TargetSpec& code, const TargetSpec& device,
                       std::string_view /*level*/) {
  constexpr std::uint32_t faults = items_in_loops | items_in_lanes;
  return code.architecture == device.architecture && (code.features & ~device.features) == 0 &&
         (device.features & faults & ~code.features) == 0 &&
         code.max_direct_arguments <= device.max_direct_arguments;
}

std::vector<Profile> list_profiles() {
  std::vector<Profile> all;
  const auto add = [&](const std::string& name, TargetSpec spec,
                       decltype(Profile::runs_on) runs_on = with_its_features) {
    all.push_back({name, std::move(spec), runs_on});
  };
  for (const char* level : cpu_levels) add(level, {"cpu", level, 16, ~0U}, on_later_levels);
  for (const char* name :
       {"sm_120", "sm_100", "sm_90", "sm_89", "sm_86", "sm_80", "sm_75", "sm_70"})
    add(name, {"cuda", name, 32, 4096, features_of(name)}, on_later_sms);
  for (const char* name : {"gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"})
    add(name, {"hip", name, 64, 4096, device_memory_atomics | features_of(name)});
  for (const char* name :
       {"gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1151", "gfx1200", "gfx1201"})
    add(name, {"hip", name, 32, 4096, device_memory_atomics});

  constexpr std::uint32_t wide = float64 | atomics64 | local_atomics64;
  constexpr std::uint32_t opencl = fused_multiply_add | small_integers | local_views;
  add("opencl", {"opencl", "spirv", 1, 512, opencl | wide | exact_division | items_in_loops});
  add("opencl", {"opencl", "spirv", 16, 512, opencl | wide});
  add("opencl", {"opencl", "spirv", 16, 512, opencl});
  constexpr std::uint32_t vulkan = small_integers | local_views | special_values | nearest_rounding;
  add("vulkan", {"vulkan", "spirv", 32, 256, vulkan | wide | fused_multiply_add});
  add("vulkan", {"vulkan", "spirv", 8, 256, vulkan | wide | exact_division | items_in_lanes});
  for (const std::uint32_t lanes : {32, 64})
    add("vulkan", {"vulkan", "spirv", lanes, 128, vulkan | wide | denormals32 | denormals64});
  add("vulkan", {"vulkan", "spirv", 32, 128, special_values});
  return all;
}

bool holds_of(const Specialisation& claim, const Specialisation& launch) {
  const auto holds = [](const PointerFacts& claimed, const PointerFacts& seen) {
    return (claimed.alias_class == 0 || claimed.alias_class == seen.alias_class) &&
           holds_apart_from_aliasing(claimed, seen);
  };
  // A loop's group size changes nothing that it does.
  const bool is_grid = launch.group_size[1] != 0;
  return (!is_grid || claim.group_size == launch.group_size) && (launch.narrow || !claim.narrow) &&
         std::ranges::equal(claim.pointers, launch.pointers, holds);
}

Key key_for(const Hash& kernel, const TargetSpec& target) {
  return key_of({bytes_of(kernel), serial::encode(target)});
}

} // namespace

const std::vector<Profile>& profiles() {
  static const auto& all = *new std::vector(list_profiles());
  return all;
}

std::vector<TargetSpec> targets_named(std::string_view name) {
  std::vector<TargetSpec> found;
  for (const Profile& profile : profiles())
    if (profile.name == name || profile.spec.backend == name) found.push_back(profile.spec);
  return found;
}

std::string target_names() {
  std::string names = "cpu";
  for (const Profile& profile : profiles())
    if (!names.ends_with(profile.name)) names += ", " + profile.name;
  return names;
}

Specialisation generic_variant(const Plan& plan) {
  return {.pointers = std::vector<PointerFacts>(plan.uses.size())};
}

Specialisation tuned_variant(const Analysis& analysis, const TargetSpec& target) {
  const Plan& plan = analysis.plan;
  Specialisation variant{.narrow = true};
  const bool apart = !plan.untraced && plan.uses.size() < 256;
  for (const PointerUse& use : plan.uses)
    variant.pointers.push_back(
        {.alias_class = static_cast<std::uint8_t>(apart ? variant.pointers.size() + 1 : 0),
         .aligned = 1,
         .unit_strides = static_cast<std::uint8_t>(
             use.followed ? (1 << analysis.description.pointers.at(use.pointer).rank) >> 1 : 0),
         .in_device_memory = use.atomic && target.has(device_memory_atomics)});
  return variant;
}

Precompiled::Precompiled(std::filesystem::path folder, std::string compiler)
    : folder_(std::move(folder)), compiler_(std::move(compiler)) {}

Descriptor Precompiled::open_folder() const {
  return Descriptor(open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
}

template <class T> std::optional<T> Precompiled::load(const Key& key) const try {
  const std::optional<std::string> bytes = read_entry(open_folder(), key, Audience::everyone);
  if (!bytes) return std::nullopt;
  std::string_view rest = *bytes;
  std::string maker;
  serial::read(rest, maker);
  return compiler_.empty() || maker == compiler_ ? std::optional(serial::decode<T>(rest))
                                                 : std::nullopt;
} catch (const serial::Truncated&) {
  return std::nullopt;
}

template <class T> void Precompiled::save(const Key& key, const T& value) const {
  if (!write_entry(open_folder(), key, serial::encode(compiler_) + serial::encode(value),
                   Audience::everyone))
    throw std::system_error(errno, std::generic_category(), "cannot write to " + folder_.string());
}

std::optional<Analysis> Precompiled::analysis(const Hash& kernel) const {
  return load<Analysis>(key_of({bytes_of(kernel)}));
}

std::optional<Binary> Precompiled::binary(const Hash& kernel, const TargetSpec& device,
                                          std::string_view level,
                                          const Specialisation& launch) const {
  for (const Profile& profile : profiles()) {
    if (profile.spec.backend != device.backend ||
        profile.spec.subgroup_size != device.subgroup_size ||
        !profile.runs_on(profile.spec, device, level))
      continue;
    std::optional<std::vector<StoredVariant>> variants =
        load<std::vector<StoredVariant>>(key_for(kernel, profile.spec));
    if (!variants) continue;
    // The tuned ones are those that are narrow.
    for (const bool tuned : {true, false})
      for (StoredVariant& variant : *variants)
        if (variant.specialisation.narrow == tuned && holds_of(variant.specialisation, launch))
          return std::move(variant.binary);
  }
  return std::nullopt;
}

void Precompiled::store(const Hash& kernel, const Analysis& analysis) const {
  save(key_of({bytes_of(kernel)}), analysis);
}

void Precompiled::store(const Hash& kernel, const TargetSpec& target,
                        std::vector<StoredVariant> variants) const {
  for (StoredVariant& old : load<std::vector<StoredVariant>>(key_for(kernel, target))
                                .value_or(std::vector<StoredVariant>{}))
    if (std::ranges::count(
            variants, serial::encode(old.specialisation),
            [](const StoredVariant& known) { return serial::encode(known.specialisation); }) == 0)
      variants.push_back(std::move(old));
  save(key_for(kernel, target), variants);
}

} // namespace weft::detail::cache
