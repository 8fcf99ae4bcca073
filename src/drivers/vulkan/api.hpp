/// The entry points of Vulkan that Weft uses.
#pragma once

#include "drivers/vulkan/cooperative_matrices.hpp"

namespace weft::detail::driver::vulkan {

// clang-format off
#define WEFT_VULKAN_ENTRY_POINTS(ENTRY) \
  ENTRY(EnumeratePhysicalDevices) ENTRY(EnumerateDeviceExtensionProperties) \
  ENTRY(GetPhysicalDeviceProperties) ENTRY(GetPhysicalDeviceProperties2) \
  ENTRY(GetPhysicalDeviceFeatures2) ENTRY(GetPhysicalDeviceMemoryProperties) \
  ENTRY(GetPhysicalDeviceQueueFamilyProperties) ENTRY(CreateDevice) ENTRY(GetDeviceQueue) \
  ENTRY(CreateBuffer) ENTRY(DestroyBuffer) ENTRY(GetBufferMemoryRequirements) \
  ENTRY(AllocateMemory) ENTRY(FreeMemory) ENTRY(BindBufferMemory) ENTRY(MapMemory) \
  ENTRY(GetBufferDeviceAddress) ENTRY(CreateShaderModule) ENTRY(DestroyShaderModule) \
  ENTRY(CreatePipelineLayout) ENTRY(CreateComputePipelines) ENTRY(DestroyPipeline) \
  ENTRY(CreateCommandPool) ENTRY(DestroyCommandPool) ENTRY(AllocateCommandBuffers) ENTRY(FreeCommandBuffers) \
  ENTRY(BeginCommandBuffer) ENTRY(EndCommandBuffer) ENTRY(QueueSubmit) \
  ENTRY(CreateSemaphore) ENTRY(DestroySemaphore) ENTRY(GetSemaphoreCounterValue) \
  ENTRY(WaitSemaphores) ENTRY(CreateQueryPool) ENTRY(DestroyQueryPool) ENTRY(GetQueryPoolResults) \
  ENTRY(CmdPipelineBarrier) ENTRY(CmdBindPipeline) ENTRY(CmdPushConstants) ENTRY(CmdDispatch) \
  ENTRY(CmdCopyBuffer) ENTRY(CmdFillBuffer) ENTRY(CmdResetQueryPool) ENTRY(CmdWriteTimestamp)
// clang-format on

struct Api {
#define WEFT_DECLARE(name) PFN_vk##name name = nullptr;
  WEFT_VULKAN_ENTRY_POINTS(WEFT_DECLARE)
#undef WEFT_DECLARE
  ListMatrixShapes list_matrix_shapes = nullptr; ///< Null if no driver has it.
};

} // namespace weft::detail::driver::vulkan
