/// The `opencl` back end: devices that take SPIR-V and have unified shared memory, as Intel's do.
#pragma once

#include "contract/interop.hpp"
#include "drivers/driver.hpp"

namespace weft::detail::driver::opencl {

inline constexpr contract::Interop interop{
    .backend = "opencl",
    .visibility = {"0x8086", {"Intel"}, {"ZE_AFFINITY_MASK"}},
    .dlpack = contract::DlpackDevice::opencl};

Discovery discover();

} // namespace weft::detail::driver::opencl
