#include "drivers/opencl/discover.hpp"

#include "drivers/library.hpp"
#include "drivers/opencl/device.hpp"
#include "drivers/spirv/description.hpp"
#include "support/concat.hpp"

#include <map>

namespace weft::detail::driver::opencl {

namespace {

/// Asks about one device. What it does not answer is zero or empty.
class Survey {
public:
  Survey(const Api& api, cl_device_id device)
      : api_(api), device_(device), extensions_(concat(" ", text(CL_DEVICE_EXTENSIONS), " ")) {}

  /// Why Weft cannot use it, or nothing.
  std::string obstacle() const {
    if (!takes_spirv("1.2")) return "takes no SPIR-V 1.2";
    if (!has("cl_intel_unified_shared_memory") ||
        value<cl_bitfield>(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) == 0)
      return "lacks cl_intel_unified_shared_memory";
    return value<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 64 ? "has no 64-bit addresses" : "";
  }

  std::string name() const { return text(CL_DEVICE_NAME); }
  bool is_cpu() const { return (value<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0; }

  Facts facts() const {
    Facts facts{.handle = device_,
                .description{name(),
                             info(),
                             {.subgroup_size = subgroup_size(),
                              .max_direct_arguments = 512,
                              .features = features()}},
                .has_priorities = has("cl_khr_priority_hints"),
                .has_shared_memory =
                    value<cl_bitfield>(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) != 0};
    std::vector sizes = list<std::size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    sizes.resize(3, 1);
    int& most = facts.description.info.max_group_size;
    most = std::min(most, static_cast<int>(std::ranges::min(sizes)));
    facts.limits.block.fill(most);
    facts.limits.grid.fill((~0U >> 1) / most);
    spirv::complete(facts.description, "opencl");
    return facts;
  }

private:
  template <class T> T value(cl_device_info which) const {
    T answer{};
    api_.GetDeviceInfo(device_, which, sizeof answer, &answer, nullptr);
    return answer;
  }

  template <class T> std::vector<T> list(cl_device_info which) const {
    std::size_t bytes = 0;
    if (api_.GetDeviceInfo(device_, which, 0, nullptr, &bytes) != CL_SUCCESS) return {};
    std::vector<T> answer(bytes / sizeof(T));
    api_.GetDeviceInfo(device_, which, answer.size() * sizeof(T), answer.data(), nullptr);
    return answer;
  }

  std::string text(cl_device_info which) const {
    std::vector letters = list<char>(which);
    letters.push_back('\0');
    return letters.data();
  }

  bool has(std::string_view extension) const {
    return extensions_.find(concat(" ", extension, " ")) != std::string::npos;
  }
  bool takes_spirv(std::string_view version) const {
    return text(CL_DEVICE_IL_VERSION).find(concat("SPIR-V_", version)) != std::string::npos;
  }

  DeviceInfo info() const {
    const auto bus = has("cl_khr_pci_bus_info")
                         ? value<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR)
                         : cl_device_pci_bus_info_khr{};
    return {.kind = is_cpu() ? DeviceKind::software : DeviceKind::gpu,
            .compute_units = static_cast<int>(value<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
            .memory_bytes = value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
            .max_allocation = value<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) - buffer_alignment,
            .cache_bytes = value<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
            .max_group_size = static_cast<int>(std::clamp<std::size_t>(
                value<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1, 4096)),
            .local_memory_bytes = value<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
            .has_pinned_atomics = (value<cl_bitfield>(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) &
                                   CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL) != 0,
            .pci_address = has("cl_khr_pci_bus_info")
                               ? spirv::pci_address(bus.pci_domain, bus.pci_bus, bus.pci_device,
                                                    bus.pci_function)
                               : ""};
  }

  std::uint32_t features() const {
    using namespace contract;
    const auto single = value<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    std::uint32_t features = fused_multiply_add | small_integers | local_views | denormals64;
    if (has("cl_khr_fp64")) features |= float64;
    if (has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"))
      features |= atomics64 | local_atomics64;
    if ((single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) features |= exact_division;
    if ((single & CL_FP_DENORM) != 0) features |= denormals32;
    return is_cpu() ? features | items_in_loops : features;
  }

  std::uint32_t subgroup_size() const {
    // PoCL's exchanges are barriers for the whole group, so one subgroup cannot make them alone.
    // With subgroups, Intel's CPU runtime makes loads that every lane has been told to skip.
    if (is_cpu() || !takes_spirv("1.3") || !has("cl_khr_subgroup_ballot") ||
        !has("cl_khr_subgroup_shuffle") || !has("cl_intel_required_subgroup_size"))
      return 1;
    const std::vector sizes = list<std::size_t>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
    for (const std::uint32_t size : {16, 32, 8})
      if (std::ranges::count(sizes, size) != 0) return size;
    return 1;
  }

  const Api& api_;
  cl_device_id device_;
  std::string extensions_;
};

/// Whether the platform has them all.
bool add_memory_entry_points(Api& api, cl_platform_id platform) {
  bool complete = true;
  const auto look_up = [&]<class Function>(Function& entry, const char* symbol) {
    entry =
        reinterpret_cast<Function>(api.GetExtensionFunctionAddressForPlatform(platform, symbol));
    complete = complete && entry != nullptr;
  };
#define WEFT_LOOK_UP(name) look_up(api.name, "cl" #name);
  WEFT_OPENCL_MEMORY_ENTRY_POINTS(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
  return complete;
}

} // namespace

Discovery discover() {
  Library library{"libOpenCL.so.1"};
  if (!library.failure().empty())
    return {.reason = "no OpenCL loader was found (" + library.failure() + ")"};
  Api api;
#define WEFT_LOOK_UP(name) library.look_up(api.name, "cl" #name);
  WEFT_OPENCL_ENTRY_POINTS(WEFT_LOOK_UP)
#undef WEFT_LOOK_UP
  if (library.missing() != nullptr)
    return {.reason = concat("the OpenCL loader lacks ", library.missing(),
                             ", and Weft needs OpenCL 2.1")};

  constexpr cl_uint most = 64;
  std::array<cl_platform_id, most> platforms{};
  cl_uint count = 0;
  if (api.GetPlatformIDs(most, platforms.data(), &count) != CL_SUCCESS) count = 0;
  std::multimap<bool, std::pair<Api, Facts>> usable; // GPUs come first.
  std::string reasons;
  for (cl_platform_id platform : std::span(platforms).first(std::min(count, most))) {
    std::array<cl_device_id, most> devices{};
    cl_uint found = 0;
    if (api.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most, devices.data(), &found) != CL_SUCCESS)
      continue;
    for (cl_device_id device : std::span(devices).first(std::min(found, most))) {
      const Survey survey(api, device);
      std::string obstacle = survey.obstacle();
      if (obstacle.empty() && !add_memory_entry_points(api, platform))
        obstacle = "lacks a function of unified shared memory";
      if (obstacle.empty())
        usable.emplace(survey.is_cpu(), std::pair(api, survey.facts()));
      else
        reasons += concat(reasons.empty() ? "" : "; ", survey.name(), " ", obstacle);
    }
  }
  if (usable.empty())
    return {.reason = reasons.empty() ? "no OpenCL driver finds a device" : reasons};

  Discovery discovery;
  for (auto& entry : usable) {
    auto& [entry_points, facts] = entry.second;
    facts.label = concat("opencl:", discovery.devices.size());
    discovery.devices.push_back(make_device(entry_points, facts));
  }
  return discovery;
}

} // namespace weft::detail::driver::opencl
