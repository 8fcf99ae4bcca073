#include "drivers/vulkan/kernel.hpp"

#include "drivers/messages.hpp"

#include <bit>

namespace weft::detail::driver::vulkan {

Kernel::Kernel(Device& device, Context& context, const contract::Binary& binary,
               std::string_view name)
    : spirv::Kernel(device, binary, name), context_(context), static_bytes_(binary.local_bytes),
      needs_full_subgroups_(binary.needs_full_subgroups) {
  const VkShaderModuleCreateInfo request{
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, binary.code.size(),
      reinterpret_cast<const std::uint32_t*>(binary.code.data())};
  context.check(context.api.CreateShaderModule(context.device(), &request, nullptr, &shader_),
                "load a kernel");
}

Kernel::~Kernel() {
  if (context_.forked()) return;
  for (const auto& [settings, pipeline] : pipelines_)
    context_.api.DestroyPipeline(context_.device(), pipeline, nullptr);
  context_.api.DestroyShaderModule(context_.device(), shader_, nullptr);
}

VkPipeline Kernel::pipeline(const Extents& block, std::size_t local_bytes) const {
  // Dynamic memory is rounded up, so that sizes that keep changing do not keep compiling.
  if (local_bytes > static_bytes_)
    local_bytes =
        static_bytes_ + std::bit_ceil(std::max<std::size_t>(local_bytes - static_bytes_, 1024));
  const auto bytes = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(local_bytes, contract::wide_access_bytes,
                              context_.facts.description.info.local_memory_bytes));
  static_assert(contract::group_size_constant == 0 && contract::local_bytes_constant == 3);
  const Settings settings{block[0], block[1], block[2], bytes};
  const std::scoped_lock lock(mutex_);
  auto found = pipelines_.find(settings);
  if (found == pipelines_.end())
    found = pipelines_.emplace(settings, make_pipeline(settings)).first;
  return found->second;
}

VkPipeline Kernel::make_pipeline(const Settings& settings) const {
  std::array<VkSpecializationMapEntry, std::tuple_size_v<Settings>> entries{};
  for (std::uint32_t number = 0; number < entries.size(); ++number)
    entries[number] = {number, 4 * number, 4};
  const VkSpecializationInfo values{entries.size(), entries.data(), sizeof settings,
                                    settings.data()};
  const std::uint32_t width = context_.facts.description.target.subgroup_size;
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroups{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT, nullptr,
      width};
  const VkPipelineShaderStageCreateFlags flags =
      needs_full_subgroups_ ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT : 0;
  const std::string entry(contract::kernel_symbol);
  const VkComputePipelineCreateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                context_.facts.must_fix_subgroups && width > 1 ? &subgroups : nullptr, flags,
                VK_SHADER_STAGE_COMPUTE_BIT, shader_, entry.c_str(), &values},
      .layout = context_.layout()};
  VkPipeline pipeline = nullptr;
  const VkResult result = context_.api.CreateComputePipelines(context_.device(), nullptr, 1,
                                                              &request, nullptr, &pipeline);
  if (result == VK_ERROR_DEVICE_LOST) context_.check(result, "load a kernel");
  if (result != VK_SUCCESS) refuse_code(context_.facts.label, name(), describe(result));
  return pipeline;
}

} // namespace weft::detail::driver::vulkan
