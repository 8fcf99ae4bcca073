/// What a Vulkan device says of itself.
#pragma once

#include "drivers/driver.hpp"
#include "drivers/geometry.hpp"
#include "drivers/vulkan/api.hpp"

namespace weft::detail::driver::vulkan {

/// The features that Weft can use, as a chain. Only those of the given extensions are linked in.
struct Features {
  explicit Features(const std::vector<const char*>& extensions);
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  VkPhysicalDeviceFeatures2 first{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features of11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features of12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR local_views{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  MatrixFeatures matrices;
  BFloat16Features bfloat16;
};

struct Facts {
  VkPhysicalDevice handle = nullptr;
  std::string obstacle; ///< Why Weft cannot use it, or nothing.
  std::string label;    ///< Its name in messages: "vulkan:0".
  Device::Description description;
  VkPhysicalDeviceType type{};
  LaunchLimits limits;
  std::vector<const char*> extensions; ///< To enable.
  VkPhysicalDeviceMemoryProperties memory{};
  std::uint32_t most_allocations = 0;
  std::uint32_t queue_family = 0;
  std::uint32_t queue_count = 0;
  std::uint32_t clock_bits = 0;
  double tick_seconds = 0;
  bool must_fix_subgroups = false; ///< The driver would choose their size for each kernel.
  bool exit_harms_parent =
      false; ///< In the child of a fork, and the parent's kernels then never run.
};

Facts survey(const Api& api, VkPhysicalDevice device);

} // namespace weft::detail::driver::vulkan
