#include "drivers/vulkan/context.hpp"

#include "support/concat.hpp"

namespace weft::detail::driver::vulkan {

std::string describe(VkResult result) {
  const auto name = [&] {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_INITIALIZATION_FAILED: return "initialisation failed";
    case VK_ERROR_DEVICE_LOST: return "device lost";
    case VK_ERROR_LAYER_NOT_PRESENT: return "a layer is missing";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no compatible driver";
    default: return "error";
    }
  };
  return concat(name(), " (VkResult ", static_cast<int>(result), ")");
}

VkDevice Context::device() {
  forks_.check(facts.label);
  if (device_.load(std::memory_order_acquire) == nullptr) start();
  return device_.load(std::memory_order_acquire);
}

void Context::start() {
  const std::scoped_lock lock(starting_);
  if (device_ != nullptr) return;
  Features offered(facts.extensions);
  api.GetPhysicalDeviceFeatures2(facts.handle, &offered.first);
  // Others, such as robust access, could cost time.
  Features used(facts.extensions);
  used.first.features = {.shaderFloat64 = offered.first.features.shaderFloat64,
                         .shaderInt64 = VK_TRUE,
                         .shaderInt16 = offered.first.features.shaderInt16};
  used.of11.storageBuffer16BitAccess = offered.of11.storageBuffer16BitAccess;
  using Of12 = VkPhysicalDeviceVulkan12Features;
  for (const auto feature :
       {&Of12::storageBuffer8BitAccess, &Of12::shaderInt8, &Of12::shaderFloat16,
        &Of12::shaderBufferInt64Atomics, &Of12::shaderSharedInt64Atomics, &Of12::timelineSemaphore,
        &Of12::bufferDeviceAddress, &Of12::vulkanMemoryModel})
    used.of12.*feature = offered.of12.*feature;
  const auto take_all = [](auto& to, auto from) {
    from.pNext = to.pNext;
    to = from;
  };
  take_all(used.float_atomics, offered.float_atomics);
  take_all(used.subgroups, offered.subgroups);
  take_all(used.local_views, offered.local_views);
  used.matrices.has_matrices = offered.matrices.has_matrices;
  take_all(used.bfloat16, offered.bfloat16);

  std::vector<float> priorities(facts.queue_count, 0);
  priorities.back() = 1;
  const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       nullptr,
                                       0,
                                       facts.queue_family,
                                       facts.queue_count,
                                       priorities.data()};
  const VkDeviceCreateInfo request{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &used.first,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues,
                                   .enabledExtensionCount =
                                       static_cast<std::uint32_t>(facts.extensions.size()),
                                   .ppEnabledExtensionNames = facts.extensions.data()};
  VkDevice device = nullptr;
  if (const VkResult result = api.CreateDevice(facts.handle, &request, nullptr, &device);
      result != VK_SUCCESS)
    throw DeviceUnavailable(concat("weft: cannot start ", facts.label, ": ", describe(result),
                                   ". WEFT_DEVICE picks another."));

  const VkPushConstantRange arguments{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                      facts.description.target.max_direct_arguments};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &arguments};
  check(api.CreatePipelineLayout(device, &layout, nullptr, &layout_), "start");
  for (std::uint32_t number = 0; number < facts.queue_count; ++number)
    api.GetDeviceQueue(device, facts.queue_family, number, &lanes_.emplace_back().queue);
  if (facts.exit_harms_parent) skip_exit_handlers_in_children();
  device_ = device;
}

Context::Lane& Context::next_lane(bool urgent) {
  return urgent || lanes_.size() == 1 ? lanes_.back() : lanes_[turn_++ % (lanes_.size() - 1)];
}

void Context::fail(VkResult result, const char* action) const {
  const std::string message =
      concat("weft: cannot ", action, " on ", facts.label, ": ", describe(result), ".");
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    throw OutOfMemory(message + " Free some arrays.");
  if (result == VK_ERROR_DEVICE_LOST)
    throw DeviceLost(message +
                     " An earlier kernel may have gone out of bounds, or run for longer than the "
                     "driver allows. The device no longer works in this process.");
  throw Error(message);
}

} // namespace weft::detail::driver::vulkan
