#include "drivers/cpu/device.hpp"
#include "drivers/cuda/discover.hpp"
#include "drivers/hip/discover.hpp"
#include "drivers/library.hpp"
#include "drivers/opencl/discover.hpp"
#include "drivers/probe.hpp"
#include "drivers/vulkan/discover.hpp"
#include "support/own_allocations.hpp"

namespace weft::detail::driver {

namespace {

/// Never destroyed, so that arrays with static storage can outlive it.
template <Discovery (*Discover)()> const Discovery& once() {
  const OwnAllocations own;
  static const Discovery& discovery = *new Discovery(Discover());
  return discovery;
}

/// Software devices compile with an LLVM of their own. One that is loaded after another binds to
/// parts of that, and crashes at its first kernel. It is listed, and says so instead.
Discovery discover_with_llvm(std::string_view backend, Discovery (*discover)()) {
  const std::vector<std::string> before = loaded_libraries("libLLVM");
  Discovery found = discover_safely(backend, discover, true);
  if (!before.empty() && loaded_libraries("libLLVM").size() > before.size())
    for (const std::unique_ptr<Device>& device : found.devices)
      if (device->info().kind == DeviceKind::software) device->clashes_with = before.front();
  return found;
}

constexpr std::array all{
    Backend{cuda::interop, once<+[] { return discover_safely("cuda", cuda::discover, false); }>},
    Backend{hip::interop, once<+[] {
              return discover_safely("hip", hip::discover, hip::loaded_library() == nullptr);
            }>},
    Backend{.interop = opencl::interop,
            .discover = once<+[] { return discover_with_llvm("opencl", opencl::discover); }>,
            .is_slow_to_ask = true},
    Backend{.interop = vulkan::interop,
            .discover = once<+[] { return discover_with_llvm("vulkan", vulkan::discover); }>,
            .is_slow_to_ask = true},
    Backend{.interop = cpu::interop, .discover = once<cpu::discover>, .is_host = true},
};

} // namespace

std::span<const Backend> backends() { return all; }

} // namespace weft::detail::driver

std::span<const weft::detail::contract::Interop* const> weft::detail::interops() {
  static constexpr auto each = std::apply(
      [](const auto&... backend) { return std::array{&backend.interop...}; }, driver::all);
  return each;
}
