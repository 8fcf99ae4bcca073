/// The `vulkan` back end: any GPU with Vulkan 1.2.
#pragma once

#include "contract/interop.hpp"
#include "drivers/driver.hpp"

namespace weft::detail::driver::vulkan {

inline constexpr contract::Interop interop{.backend = "vulkan",
                                           .dlpack = contract::DlpackDevice::vulkan};

Discovery discover();

} // namespace weft::detail::driver::vulkan
