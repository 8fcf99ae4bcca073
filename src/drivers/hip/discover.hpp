/// The `hip` back end: AMD's GPUs, through ROCm 5 to 7.
#pragma once

#include "contract/interop.hpp"
#include "drivers/driver.hpp"
#include "drivers/library.hpp"

namespace weft::detail::driver::hip {

inline constexpr contract::Interop interop{
    .backend = "hip",
    .visibility = {"0x1002", {"AMD", "Radeon"}, {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"}},
    .collectives = {"rccl", "librccl.so.1"},
    .mpi_extension = contract::MpiExtension::rocm,
    .dlpack = contract::DlpackDevice::rocm,
    .shares_streams = true,
    .libraries = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
    .synchronize = "hipDeviceSynchronize",
    .blas = {{"libhipblas.so.3", "libhipblas.so.2", "libhipblas.so.1"}, "hipblas", "", 111}};

/// The HIP that the program has loaded for itself, or null. Weft has to use that very one.
const char* loaded_library();

Discovery discover_in(Library library);
Discovery discover();

} // namespace weft::detail::driver::hip
