/// VK_KHR_cooperative_matrix and VK_KHR_shader_bfloat16, which are newer than the oldest headers
/// that Weft builds with.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

namespace weft::detail::driver::vulkan {

inline constexpr std::array matrix_extensions{"VK_KHR_cooperative_matrix",
                                              "VK_KHR_shader_bfloat16"};

// The types of structures are numbers here, since those headers' enumeration lacks them.

struct MatrixFeatures {
  std::int32_t sType = 1'000'506'000;
  void* pNext = nullptr;
  VkBool32 has_matrices = VK_FALSE;
  VkBool32 has_robust_access = VK_FALSE;
};

struct BFloat16Features {
  std::int32_t sType = 1'000'141'000;
  void* pNext = nullptr;
  VkBool32 has_type = VK_FALSE;
  VkBool32 has_dot_product = VK_FALSE;
  VkBool32 has_matrices = VK_FALSE;
};

enum class Component : std::int32_t { half = 0, single = 1, bfloat16 = 1'000'141'000 };

/// One product that a device can make.
struct MatrixShape {
  std::int32_t sType = 1'000'506'001;
  void* pNext = nullptr;
  std::array<std::uint32_t, 3> sizes{};
  std::array<Component, 4> types{}; ///< Of both factors, the addend and the result.
  VkBool32 saturates = VK_FALSE;
  std::int32_t scope = 0;
};

inline constexpr std::int32_t subgroup_scope = 3;

using ListMatrixShapes = VkResult (*)(VkPhysicalDevice, std::uint32_t* count, MatrixShape*);

} // namespace weft::detail::driver::vulkan
