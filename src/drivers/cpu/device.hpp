/// The `cpu` back end.
#pragma once

#include "contract/interop.hpp"
#include "drivers/driver.hpp"
#include "platform/machine.hpp"

namespace weft::detail::driver::cpu {

inline constexpr contract::Interop interop{
    .backend = "cpu",
    .dlpack = contract::DlpackDevice::cpu,
    .also_reaches = {contract::DlpackDevice::cuda_host, contract::DlpackDevice::rocm_host},
    .blas = {{"libmkl_rt.so.2", "libopenblas.so.0", "libblis.so.4", "libflexiblas.so.3"}}};

/// A device of `threads` threads, which need not be as many as the machine has processors.
std::unique_ptr<Device> make_device(const Machine& machine, unsigned threads,
                                    unsigned subgroup_size);

/// The one device, as `WEFT_NUM_THREADS` and `WEFT_CPU_SUBGROUP_SIZE` have it.
Discovery discover();

} // namespace weft::detail::driver::cpu
