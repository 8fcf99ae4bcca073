#pragma once

#include "drivers/spirv/launch.hpp"
#include "drivers/vulkan/context.hpp"

#include <map>

namespace weft::detail::driver::vulkan {

/// A shader, and a pipeline for each shape of group and size of local memory that it has run with.
class Kernel final : public spirv::Kernel {
public:
  Kernel(Device& device, Context& context, const contract::Binary& binary, std::string_view name);
  ~Kernel() override;

  VkPipeline pipeline(const Extents& block, std::size_t local_bytes) const;

private:
  /// The values of `contract::SpecialisationConstant`.
  using Settings = std::array<std::uint32_t, 4>;

  VkPipeline make_pipeline(const Settings& settings) const;

  Context& context_;
  std::size_t static_bytes_;
  bool needs_full_subgroups_;
  VkShaderModule shader_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<Settings, VkPipeline> pipelines_;
};

} // namespace weft::detail::driver::vulkan
