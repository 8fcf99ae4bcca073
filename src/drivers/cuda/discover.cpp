#include "drivers/cuda/discover.hpp"

#include "drivers/cuda_like/context.hpp"
#include "drivers/cuda_like/survey.hpp"
#include "drivers/library.hpp"
#include "platform/elf_file.hpp"
#include "platform/loaded_objects.hpp"
#include "support/starts_with_any.hpp"

#include <map>
#include <mutex>

namespace weft::detail::driver::cuda {

namespace {

using cuda_like::Api;
using cuda_like::Status;

constexpr int oldest_driver = 11080;
/// From here on each thread makes progress by itself, which subgroups and atomics rely on.
constexpr int oldest_architecture = 70;
/// From these on, a graph keeps a launch's request for programmatic dependent launch.
constexpr int driver_for_dependent_launches = 12030;
constexpr int architecture_for_dependent_launches = 90;
constexpr int driver_for_panel_products = 12000;
constexpr int architecture_for_panel_products = 90;
constexpr std::uint32_t max_direct_arguments = 4096;

Discovery none(std::string reason) { return {.reason = std::move(reason)}; }

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// nvcc links the runtime into what it builds, and leaves a section there.
bool holds_runtime(const std::filesystem::path& object) try {
  const std::string name = object.filename();
  if (starts_with_any(name, {"libcuda.", "libnvidia"})) return false; // The driver's own.
  return starts_with_any(name, {"libcudart", "libacccuda"}) ||
         !ElfFile(object.empty() ? "/proc/self/exe" : object).sections(".nvFatBinSegment").empty();
} catch (const ElfFile::Error&) {
  return false; // It is no file, as a CPU kernel is not.
}

bool has_runtime() {
  // Each launch that is held asks, so the objects are read only when there are new ones.
  static constinit std::atomic<std::uint64_t> loads_without{0};
  const std::uint64_t loads = objects_ever_loaded();
  if (loads == loads_without) return false;
  static constinit std::mutex mutex;
  const std::vector<std::filesystem::path> objects = loaded_objects();
  const std::lock_guard lock(mutex);
  static auto& read = *new std::map<std::filesystem::path, bool>;
  const bool found = std::ranges::any_of(objects, [](const std::filesystem::path& object) {
    const auto [known, is_new] = read.try_emplace(object, false);
    if (is_new) known->second = holds_runtime(object);
    return known->second;
  });
  if (!found) loads_without = loads;
  return found;
}

/// Adds the device, or else says why not.
void add_device(Discovery& discovery, const Api& api, int version, int ordinal) {
  cuda_like::Survey<DeviceAttribute> survey(api, ordinal);
  const int capability =
      10 * survey.number(DeviceAttribute::major) + survey.number(DeviceAttribute::minor);
  const std::string architecture = "sm_" + std::to_string(capability);
  cuda_like::DeviceFacts facts =
      survey.facts("cuda", discovery.devices.size(), architecture, max_direct_arguments);
  facts.description.takes_every_kernel = true;
  facts.has_runtime = has_runtime;
  if (version >= driver_for_dependent_launches && capability >= architecture_for_dependent_launches)
    facts.description.target.features |= contract::dependent_launches;
  facts.description.target.features |= contract::features_of(architecture);
  if (version >= driver_for_panel_products && capability == architecture_for_panel_products)
    facts.description.target.features |= contract::panel_products;
  facts.description.info.has_matrix_instructions =
      facts.description.target.has(contract::nvidia_matrices);

  if (survey.status() != Status::success) {
    discovery.reason = "the NVIDIA driver cannot describe GPU " + std::to_string(ordinal) + ": " +
                       cuda_like::describe(api, survey.status());
  } else if (capability < oldest_architecture) {
    discovery.reason = "the " + facts.description.name + " is " + architecture +
                       ", and Weft needs sm_" + std::to_string(oldest_architecture) + " or later";
  } else {
    discovery.devices.push_back(cuda_like::make_device(api, facts));
  }
}

} // namespace

Discovery discover_through(const Api& api) {
  int count = 0;
  int version = 0;
  Status status = api.init(0);
  if (status == Status::success) status = api.driver_version(&version);
  if (status == Status::success) status = api.device_count(&count);
  if (status == Status::no_device || (status == Status::success && count == 0))
    return none("the NVIDIA driver finds no GPU, or CUDA_VISIBLE_DEVICES hides them all");
  if (status != Status::success)
    return none("the NVIDIA driver does not start: " + cuda_like::describe(api, status));
  if (version < oldest_driver) {
    return none("the NVIDIA driver is for CUDA " + version_text(version) + ", and Weft needs " +
                version_text(oldest_driver) + " or later");
  }

  Discovery discovery;
  for (int ordinal = 0; ordinal < count; ++ordinal) add_device(discovery, api, version, ordinal);
  if (!discovery.devices.empty()) discovery.reason.clear();
  return discovery;
}

Discovery discover_in(const char* name) {
  Library library{name};
  if (!library.failure().empty())
    return none("no NVIDIA driver was found (" + library.failure() + ")");
  Api api;
#define WEFT_LOOK_UP(entry, cuda_symbol, parameters) library.look_up(api.entry, #cuda_symbol);
  WEFT_CUDA_LIKE_ENTRY_POINTS(WEFT_LOOK_UP)
  if (library.missing() != nullptr) {
    return none("the NVIDIA driver lacks " + std::string(library.missing()) +
                ", and Weft needs CUDA " + version_text(oldest_driver) + " or later");
  }
  WEFT_CUDA_LIKE_LATER_POINTS(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
  return discover_through(api);
}

} // namespace weft::detail::driver::cuda
