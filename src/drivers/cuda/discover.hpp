/// The `cuda` back end: NVIDIA's GPUs, through the driver's own library.
#pragma once

#include "contract/interop.hpp"
#include "drivers/cuda_like/api.hpp"
#include "drivers/driver.hpp"

namespace weft::detail::driver::cuda {

inline constexpr contract::Interop interop{
    .backend = "cuda",
    .visibility = {"0x10de", {"NVIDIA", "Tesla", "Quadro", "GeForce"}, {"CUDA_VISIBLE_DEVICES"}},
    .collectives = {"nccl", "libnccl.so.2"},
    .mpi_extension = contract::MpiExtension::cuda,
    .dlpack = contract::DlpackDevice::cuda,
    .also_reaches = {contract::DlpackDevice::cuda_managed},
    .shares_streams = true,
    .default_stream = 1,
    .has_cuda_interface = true,
    .libraries = {"libcuda.so.1"},
    .synchronize = "cuCtxSynchronize",
    .blas = {{"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"}, "cublas", "_v2", 0, true}};

enum class DeviceAttribute : int {
  max_threads = 1,
  max_block_x = 2, ///< Followed by y and z.
  max_grid_x = 5,  ///< Likewise.
  warp_size = 10,
  multiprocessors = 16,
  l2_bytes = 38,
  resident_threads = 39,
  major = 75,
  minor = 76,
  concurrent_managed_access = 89,
  max_shared_bytes = 97,
};

/// The devices that are new enough, behind entry points that have been looked up.
Discovery discover_through(const cuda_like::Api& api);

/// Likewise, in the library that `dlopen` finds under this name.
Discovery discover_in(const char* name);

inline Discovery discover() { return discover_in(interop.libraries[0]); }

} // namespace weft::detail::driver::cuda
