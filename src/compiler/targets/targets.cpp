#include "compiler/refusal.hpp"
#include "compiler/targets/cpu/cpu_target.hpp"
#include "compiler/targets/cuda/cuda_target.hpp"
#include "compiler/targets/hip/hip_target.hpp"
#include "compiler/targets/opencl/opencl_dialect.hpp"
#include "compiler/targets/spirv/spirv_target.hpp"
#include "compiler/targets/vulkan/vulkan_dialect.hpp"

namespace weft::detail::compiler {

std::unique_ptr<Target> make_target(const contract::TargetSpec& spec) {
  if (spec.backend == "cpu") return make_cpu_target(spec);
  if (spec.backend == "cuda") return make_cuda_target(spec);
  if (spec.backend == "hip") return make_hip_target(spec);
  if (spec.backend == "opencl") return spirv::make_target(spec, spirv::make_opencl_dialect);
  if (spec.backend == "vulkan") return spirv::make_target(spec, spirv::make_vulkan_dialect);
  throw Refusal({.what = "there is no back end called \"" + spec.backend + "\""});
}

} // namespace weft::detail::compiler
