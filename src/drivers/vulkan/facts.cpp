#include "drivers/vulkan/facts.hpp"

#include "drivers/spirv/description.hpp"
#include "support/concat.hpp"

#include <set>
#include <thread>

namespace weft::detail::driver::vulkan {

namespace {

using Names = std::set<std::string, std::less<>>;

template <class First, class Next> void link(First& first, Next& next) {
  next.pNext = std::exchange(first.pNext, &next);
}

struct Properties {
  Properties(const Api& api, VkPhysicalDevice device, const Names& extensions) {
    link(first, of11);
    link(first, of12);
    if (extensions.contains(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) link(first, subgroups);
    if (extensions.contains(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) link(first, bus);
    if (extensions.contains(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) link(first, nvidia);
    if (extensions.contains(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) link(first, amd);
    api.GetPhysicalDeviceProperties2(device, &first);
  }

  VkPhysicalDeviceProperties2 first{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties of11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in.
  VkPhysicalDeviceVulkan12Properties of12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  VkPhysicalDevicePCIBusInfoPropertiesEXT bus{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
};

Names extensions_of(const Api& api, VkPhysicalDevice device) {
  std::uint32_t count = 0;
  api.EnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  api.EnumerateDeviceExtensionProperties(device, nullptr, &count, all.data());
  Names names;
  for (const VkExtensionProperties& extension : all) names.insert(extension.extensionName);
  return names;
}

std::uint32_t features_of(const Features& has, const VkPhysicalDeviceVulkan12Properties& floats) {
  using namespace contract;
  const bool doubles = has.first.features.shaderFloat64;
  const auto& local = has.local_views;
  const bool views = local.workgroupMemoryExplicitLayout &&
                     local.workgroupMemoryExplicitLayout8BitAccess &&
                     local.workgroupMemoryExplicitLayout16BitAccess;
  // A mode may have to be the same for both sizes.
  const bool apart =
      floats.denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE ||
      floats.shaderDenormPreserveFloat32 == floats.shaderDenormPreserveFloat64;
  const std::pair<Feature, bool> all[] = {
      {float64, doubles},
      // Vulkan lets a driver split `Fma` in two. NVIDIA's is known not to.
      {fused_multiply_add, floats.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY},
      {exact_division, floats.driverID == VK_DRIVER_ID_MESA_LLVMPIPE}, // They are the CPU's own.
      {items_in_lanes, floats.driverID == VK_DRIVER_ID_MESA_LLVMPIPE},
      {small_integers, has.of12.shaderInt8 && has.first.features.shaderInt16 &&
                           has.of12.storageBuffer8BitAccess && has.of11.storageBuffer16BitAccess},
      {local_views, views},
      {atomics64, has.of12.shaderBufferInt64Atomics},
      {local_atomics64, views && has.of12.shaderSharedInt64Atomics},
      {atomic_add_float32, has.float_atomics.shaderBufferFloat32AtomicAdd},
      {atomic_add_float64, has.float_atomics.shaderBufferFloat64AtomicAdd},
      {denormals32, apart && floats.shaderDenormPreserveFloat32},
      {denormals64, apart && floats.shaderDenormPreserveFloat64},
      {special_values, floats.shaderSignedZeroInfNanPreserveFloat32 &&
                           (floats.shaderSignedZeroInfNanPreserveFloat64 || !doubles)},
      {nearest_rounding,
       floats.shaderRoundingModeRTEFloat32 && (floats.shaderRoundingModeRTEFloat64 || !doubles)}};
  std::uint32_t features = 0;
  for (const auto& [feature, present] : all) features |= present ? feature : 0U;
  return features;
}

void choose_subgroups(Facts& facts, const Properties& properties, const Features& features) {
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const auto& control = properties.subgroups;
  std::uint32_t size = properties.of11.subgroupSize;
  facts.must_fix_subgroups =
      features.subgroups.subgroupSizeControl &&
      control.minSubgroupSize != control.maxSubgroupSize &&
      (control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  int& most = facts.description.info.max_group_size;
  if (facts.must_fix_subgroups) {
    size = std::clamp(std::min(size, 64U), control.minSubgroupSize, control.maxSubgroupSize);
    most = static_cast<int>(
        std::min<std::uint64_t>(most, std::uint64_t{size} * control.maxComputeWorkgroupSubgroups));
  }
  const bool usable = size <= 64 &&
                      (properties.of11.subgroupSupportedOperations & needed) == needed &&
                      (properties.of11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  facts.description.target.subgroup_size = usable ? size : 1;
}

/// Whether fragments of both types can be cooperative matrices.
bool has_fragments(const Api& api, const Facts& facts, const Features& has) {
  if (!has.matrices.has_matrices || !has.bfloat16.has_type || !has.bfloat16.has_matrices ||
      !has.of12.shaderFloat16 || !has.subgroups.computeFullSubgroups ||
      api.list_matrix_shapes == nullptr || facts.description.target.subgroup_size != 32)
    return false;
  std::uint32_t count = 0;
  api.list_matrix_shapes(facts.handle, &count, nullptr);
  std::vector<MatrixShape> shapes(count);
  api.list_matrix_shapes(facts.handle, &count, shapes.data());
  const auto multiplies = [&](Component type) {
    return std::ranges::any_of(shapes, [&](const MatrixShape& shape) {
      return shape.sizes == std::array{16U, 16U, 16U} && shape.scope == subgroup_scope &&
             shape.types == std::array{type, type, Component::single, Component::single};
    });
  };
  return multiplies(Component::half) && multiplies(Component::bfloat16);
}

void choose_queues(Facts& facts, const Api& api) {
  std::uint32_t count = 0;
  api.GetPhysicalDeviceQueueFamilyProperties(facts.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.GetPhysicalDeviceQueueFamilyProperties(facts.handle, &count, families.data());
  for (std::uint32_t number = 0; number < count; ++number) {
    const VkQueueFamilyProperties& family = families[number];
    // Work on a graphics queue holds up the display, so one without is worth a few queues.
    const bool better = (family.queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0
                            ? 4 * family.queueCount > facts.queue_count
                            : facts.queue_count == 0;
    if ((family.queueFlags & VK_QUEUE_COMPUTE_BIT) == 0 || family.timestampValidBits == 0 ||
        !better)
      continue;
    facts.queue_family = number;
    facts.queue_count = std::min(family.queueCount, 8U);
    facts.clock_bits = family.timestampValidBits;
  }
}

void describe(Facts& facts, const Properties& properties) {
  const VkPhysicalDeviceLimits& limits = properties.first.properties.limits;
  DeviceInfo& info = facts.description.info;
  info.kind = facts.type == VK_PHYSICAL_DEVICE_TYPE_CPU ? DeviceKind::software : DeviceKind::gpu;
  // Only two makers say. The algorithms use it just to share work out.
  const std::uint32_t units =
      std::max(properties.nvidia.shaderSMCount, properties.amd.activeComputeUnitCount);
  info.compute_units = static_cast<int>(units != 0 ? units
                                        : info.kind == DeviceKind::gpu
                                            ? 32
                                            : std::max(std::thread::hardware_concurrency(), 1U));
  for (const VkMemoryHeap& heap : std::span(facts.memory.memoryHeaps, facts.memory.memoryHeapCount))
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
      info.memory_bytes = std::max<std::size_t>(info.memory_bytes, heap.size);
  info.max_allocation =
      std::min<std::size_t>(info.memory_bytes, properties.of11.maxMemoryAllocationSize) -
      buffer_alignment;
  info.max_group_size = static_cast<int>(
      std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]));
  info.local_memory_bytes =
      limits.maxComputeSharedMemorySize / contract::wide_access_bytes * contract::wide_access_bytes;
  if (const auto& bus = properties.bus; bus.pciBus != 0 || bus.pciDevice != 0)
    info.pci_address =
        spirv::pci_address(bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
  for (int axis = 0; axis < 3; ++axis) {
    facts.limits.block[axis] = limits.maxComputeWorkGroupSize[axis];
    facts.limits.grid[axis] =
        std::min(limits.maxComputeWorkGroupCount[axis], ~0U / limits.maxComputeWorkGroupSize[axis]);
  }
  facts.description.target.max_direct_arguments = std::min(limits.maxPushConstantsSize, 256U);
  facts.most_allocations = limits.maxMemoryAllocationCount;
  facts.tick_seconds = 1e-9 * limits.timestampPeriod;
}

} // namespace

Features::Features(const std::vector<const char*>& extensions) {
  link(first, of11);
  link(first, of12);
  for (const std::string_view name : extensions) {
    if (name == VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME) link(first, float_atomics);
    if (name == VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) link(first, subgroups);
    if (name == VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME) link(first, local_views);
    if (name == matrix_extensions[0]) link(first, matrices);
    if (name == matrix_extensions[1]) link(first, bfloat16);
  }
}

Facts survey(const Api& api, VkPhysicalDevice device) {
  VkPhysicalDeviceProperties plain{};
  api.GetPhysicalDeviceProperties(device, &plain);
  Facts facts{.handle = device, .description{.name = plain.deviceName}, .type = plain.deviceType};
  if (plain.apiVersion < VK_API_VERSION_1_2) {
    facts.obstacle =
        concat("has Vulkan 1.", VK_API_VERSION_MINOR(plain.apiVersion), ", and Weft needs 1.2");
    return facts;
  }
  const Names extensions = extensions_of(api, device);
  for (const char* name :
       {VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
        VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME})
    if (extensions.contains(name)) facts.extensions.push_back(name);
  const Properties properties(api, device, extensions);
  // Others may give several lanes the same element, which a fragment has no room for.
  if (properties.of12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY &&
      std::ranges::all_of(matrix_extensions,
                          [&](const char* name) { return extensions.contains(name); }))
    facts.extensions.insert(facts.extensions.end(), matrix_extensions.begin(),
                            matrix_extensions.end());
  Features features(facts.extensions);
  api.GetPhysicalDeviceFeatures2(device, &features.first);
  api.GetPhysicalDeviceMemoryProperties(device, &facts.memory);

  describe(facts, properties);
  choose_queues(facts, api);
  choose_subgroups(facts, properties, features);
  facts.description.target.features = features_of(features, properties.of12);
  if (has_fragments(api, facts, features))
    facts.description.target.features |= contract::cooperative_matrices;
  spirv::complete(facts.description, "vulkan");
  facts.description.info.has_pinned_atomics = true; // Vulkan requires them.
  facts.description.info.shares_pointers = false;
  const std::pair<const char*, bool> needs[] = {
      {"bufferDeviceAddress", features.of12.bufferDeviceAddress},
      {"shaderInt64", features.first.features.shaderInt64},
      {"vulkanMemoryModel", features.of12.vulkanMemoryModel},
      {"timelineSemaphore", features.of12.timelineSemaphore},
      {"a compute queue with timestamps", facts.queue_count != 0}};
  for (const auto& [need, met] : needs)
    if (!met) facts.obstacle = concat("lacks ", need);
  facts.exit_harms_parent = properties.of12.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  // Mesa's older ones compile some control flow wrongly.
  if (properties.of12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE &&
      plain.apiVersion < VK_MAKE_API_VERSION(0, 1, 4, 0))
    facts.obstacle = "is too old: Weft needs lavapipe from Mesa 25 or later";
  return facts;
}

} // namespace weft::detail::driver::vulkan
