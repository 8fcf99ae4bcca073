#include "drivers/hip/discover.hpp"

#include "drivers/cuda_like/context.hpp"
#include "drivers/cuda_like/device.hpp"
#include "drivers/cuda_like/survey.hpp"
#include "drivers/hip/api.hpp"
#include "support/concat.hpp"

namespace weft::detail::driver::hip {

namespace {

using cuda_like::Api;
using Survey = cuda_like::Survey<DeviceAttribute>;

constexpr int oldest_version = 5;
constexpr int newest_version = 7;
constexpr std::uint32_t max_direct_arguments = 4096;

/// "gfx90a", from "gfx90a:sramecc+:xnack-". Weft's code suits either setting of those.
std::string architecture_of(const Library& library, int major_version, int ordinal) {
  const PropertiesLayout layout = major_version < 6 ? properties_of_5 : properties_from_6;
  const auto get = reinterpret_cast<Status (*)(void*, int)>(library.find(layout.symbol));
  alignas(16) std::array<char, most_properties_bytes> properties{};
  if (get == nullptr || get(properties.data(), ordinal) != Status::success) return {};
  const std::string name = &properties[layout.architecture_offset];
  return name.substr(0, name.find(':'));
}

void add_device(Discovery& discovery, const Api& api, int ordinal,
                const std::string& architecture) {
  Survey survey(api, ordinal);
  cuda_like::DeviceFacts facts =
      survey.facts("hip", discovery.devices.size(), architecture, max_direct_arguments);
  facts.description.info.caveat =
      "this back end has not yet run on hardware: check it with weft selftest";
  facts.description.info.allows_locks = false;     // A wavefront moves in step.
  facts.description.info.overlaps_streams = false; // Streams share four of the hardware's queues.
  facts.description.target.features |=
      contract::device_memory_atomics | contract::features_of(architecture);
  facts.description.info.has_matrix_instructions =
      facts.description.target.has(contract::amd_matrices);
  // HSA counts a launch's threads, not its groups, and in 32 bits.
  for (int axis = 0; axis < 3; ++axis)
    facts.limits.grid[axis] =
        std::min(facts.limits.grid[axis], ~0U / std::max(facts.limits.block[axis], 1U));

  if (survey.status() != Status::success)
    discovery.reason = concat("HIP cannot describe GPU ", ordinal, ": ",
                              cuda_like::describe(api, survey.status()));
  else if (!architecture.starts_with("gfx9") && !architecture.starts_with("gfx1"))
    discovery.reason = concat("the ", facts.description.name, " is \"", architecture,
                              "\", and Weft needs gfx900 or later");
  else
    discovery.devices.push_back(cuda_like::make_device(api, facts));
}

} // namespace

Discovery discover_in(Library library) {
  if (!library.failure().empty())
    return {.reason = "no ROCm was found (" + library.failure() +
                      "); this back end has not yet run on hardware"};
  Api api;
  OwnApi own;
#define WEFT_LOOK_UP(name, symbol) library.look_up(api.name, #symbol);
  WEFT_HIP_LIKE_CUDA(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
#define WEFT_LOOK_UP(name, symbol, signature) library.look_up(own.name, #symbol);
  WEFT_HIP_OWN(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
  if (library.missing() != nullptr)
    return {.reason = concat("this HIP lacks ", library.missing(), ", and Weft needs ROCm ",
                             oldest_version, " or later")};
  own.stream_device =
      reinterpret_cast<decltype(own.stream_device)>(library.find("hipStreamGetDevice"));
  settle_errors(api, own);

  int count = 0;
  int version = 0;
  // With no GPU, this call is the one that says so.
  Status status = api.device_count(&count);
  if (status == Status::no_device || (status == Status::success && count == 0))
    return {.reason = "ROCm finds no GPU, or HIP_VISIBLE_DEVICES hides them all"};
  if (status == Status::success) status = api.init(0);
  if (status == Status::success) status = api.driver_version(&version);
  own.major_version = version / 10'000'000;
  adapt(api, own);
  if (status != Status::success)
    return {.reason = "ROCm does not start: " + cuda_like::describe(api, status)};
  // A later one may number things differently.
  if (own.major_version < oldest_version || own.major_version > newest_version)
    return {.reason = concat("this is HIP ", own.major_version, ", and Weft knows ", oldest_version,
                             " to ", newest_version)};

  Discovery discovery;
  for (int ordinal = 0; ordinal < count; ++ordinal)
    add_device(discovery, api, ordinal, architecture_of(library, own.major_version, ordinal));
  if (!discovery.devices.empty()) discovery.reason.clear();
  return discovery;
}

const char* loaded_library() {
  for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"})
    if (Library::is_loaded(name)) return name;
  return nullptr;
}

Discovery discover() {
  if (const char* name = loaded_library()) return discover_in(Library{name});
  return discover_in(Library{"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                             "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"});
}

} // namespace weft::detail::driver::hip
