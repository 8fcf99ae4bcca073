/// Compares Weft's declarations of CUDA with the toolkit's, where that is installed.
#include "drivers/cuda/discover.hpp"

#include "helpers.hpp"
#include "plain_types.hpp"

#ifdef WEFT_CUDA_HEADER
#include WEFT_CUDA_HEADER

// Drivers before CUDA 12.8 have only the first version, which newer headers no longer declare.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);

namespace weft::detail::driver {
template <> struct Plain<CUcontext> : Plain<cuda_like::ContextHandle> {};
template <> struct Plain<CUevent> : Plain<cuda_like::EventHandle> {};
template <> struct Plain<CUfunction> : Plain<cuda_like::FunctionHandle> {};
template <> struct Plain<CUgraph> : Plain<cuda_like::GraphHandle> {};
template <> struct Plain<CUgraphExec> : Plain<cuda_like::ExecutableHandle> {};
template <> struct Plain<CUgraphNode> : Plain<cuda_like::NodeHandle> {};
template <> struct Plain<const CUgraphNode> : Plain<const cuda_like::NodeHandle> {};
template <> struct Plain<const CUgraphEdgeData> : Plain<const void> {};
template <> struct Plain<const CUDA_KERNEL_NODE_PARAMS> : Plain<const cuda_like::KernelNode> {};
template <> struct Plain<const CUlaunchConfig> : Plain<const cuda_like::LaunchConfig> {};
template <> struct Plain<CUlinkState> : Plain<cuda_like::LinkHandle> {};
template <> struct Plain<CUmemLocation> : Plain<cuda_like::Location> {};
template <> struct Plain<CUmodule> : Plain<cuda_like::ModuleHandle> {};
template <> struct Plain<CUstream> : Plain<cuda_like::StreamHandle> {};
} // namespace weft::detail::driver
#endif

namespace weft::detail::driver::cuda_like {
namespace {

TEST(CudaInterface, AMissingOrWrongLibraryIsAReason) {
  EXPECT_TRUE(mentions(cuda::discover_in("libweft-absent.so").reason, "libweft-absent.so"));
  EXPECT_TRUE(mentions(cuda::discover_in("libc.so.6").reason, "lacks cu"));
}

TEST(CudaInterface, TheToolkitsStubHasEverySymbol) {
#ifdef WEFT_CUDA_STUB
  if (std::filesystem::exists(WEFT_CUDA_STUB)) {
    // Once loaded, it would answer for the real library too.
    EXPECT_TRUE(holds_in_child(
        [] { return mentions(cuda::discover_in(WEFT_CUDA_STUB).reason, "does not start"); }));
    return;
  }
#endif
  GTEST_SKIP() << "skipped: the CUDA toolkit is not installed";
}

#ifndef WEFT_CUDA_HEADER

TEST(CudaInterface, MatchesTheHeader) { GTEST_SKIP() << "skipped: cuda.h was not found"; }

#else

TEST(CudaInterface, SignaturesMatchTheHeader) {
#define WEFT_TEXT(symbol) #symbol
  // The header renames a function when a newer version replaces it.
#define WEFT_COMPARE(name, cuda_symbol, parameters)                                                \
  EXPECT_TRUE((alike<decltype(Api::name), decltype(&(cuda_symbol))>)) << #cuda_symbol;             \
  EXPECT_STREQ(WEFT_TEXT(cuda_symbol), #cuda_symbol);
  WEFT_CUDA_LIKE_ENTRY_POINTS(WEFT_COMPARE)
  WEFT_CUDA_LIKE_LATER_POINTS(WEFT_COMPARE)
}

TEST(CudaInterface, ConstantsMatchTheHeader) {
  using cuda::DeviceAttribute;
#define WEFT_SAME(ours, theirs) EXPECT_EQ(static_cast<int>(ours), static_cast<int>(theirs))
  WEFT_SAME(Status::success, CUDA_SUCCESS);
  WEFT_SAME(Status::invalid_value, CUDA_ERROR_INVALID_VALUE);
  WEFT_SAME(Status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  WEFT_SAME(Status::not_initialized, CUDA_ERROR_NOT_INITIALIZED);
  WEFT_SAME(Status::deinitialized, CUDA_ERROR_DEINITIALIZED);
  WEFT_SAME(Status::no_device, CUDA_ERROR_NO_DEVICE);
  WEFT_SAME(Status::ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE);
  WEFT_SAME(Status::link_uncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE);
  WEFT_SAME(Status::not_ready, CUDA_ERROR_NOT_READY);
  WEFT_SAME(Status::illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS);
  WEFT_SAME(Status::launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT);
  WEFT_SAME(Status::context_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  WEFT_SAME(Status::assertion, CUDA_ERROR_ASSERT);
  WEFT_SAME(Status::hardware_stack, CUDA_ERROR_HARDWARE_STACK_ERROR);
  WEFT_SAME(Status::illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION);
  WEFT_SAME(Status::misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS);
  WEFT_SAME(Status::invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE);
  WEFT_SAME(Status::invalid_pc, CUDA_ERROR_INVALID_PC);
  WEFT_SAME(Status::launch_failed, CUDA_ERROR_LAUNCH_FAILED);
  WEFT_SAME(FunctionAttribute::max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  WEFT_SAME(FunctionAttribute::static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  WEFT_SAME(FunctionAttribute::max_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  WEFT_SAME(FunctionAttribute::frame_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  WEFT_SAME(FunctionAttribute::registers, CU_FUNC_ATTRIBUTE_NUM_REGS);
  WEFT_SAME(LoadOption::line_tables, CU_JIT_GENERATE_LINE_INFO);
  WEFT_SAME(DeviceAttribute::resident_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  WEFT_SAME(PointerAttribute::memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  WEFT_SAME(PointerAttribute::address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER);
  WEFT_SAME(PointerAttribute::is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED);
  WEFT_SAME(PointerAttribute::ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  WEFT_SAME(Location{}.type, CU_MEM_LOCATION_TYPE_DEVICE);
  WEFT_SAME(LinkInput::ptx, CU_JIT_INPUT_PTX);
  WEFT_SAME(LoadOption::error_log, CU_JIT_ERROR_LOG_BUFFER);
  WEFT_SAME(LoadOption::error_log_size, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  WEFT_SAME(device_memory_type, CU_MEMORYTYPE_DEVICE);
  WEFT_SAME(stream_non_blocking, CU_STREAM_NON_BLOCKING);
  WEFT_SAME(event_without_timing, CU_EVENT_DISABLE_TIMING);
  WEFT_SAME(host_memory_mapped, CU_MEMHOSTALLOC_DEVICEMAP);
  WEFT_SAME(host_memory_portable, CU_MEMHOSTALLOC_PORTABLE);
  WEFT_SAME(managed_for_all_streams, CU_MEM_ATTACH_GLOBAL);
  WEFT_SAME(CaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED);
  WEFT_SAME(dependent_launch_attribute, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  WEFT_SAME(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  WEFT_SAME(offsetof(LaunchAttribute, value), offsetof(CUlaunchAttribute, value));
  WEFT_SAME(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  WEFT_SAME(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  WEFT_SAME(offsetof(LaunchConfig, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes));
  WEFT_SAME(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  WEFT_SAME(offsetof(LaunchConfig, attributes), offsetof(CUlaunchConfig, attrs));
  WEFT_SAME(offsetof(LaunchConfig, attribute_count), offsetof(CUlaunchConfig, numAttrs));
  WEFT_SAME(sizeof(KernelNode), sizeof(CUDA_KERNEL_NODE_PARAMS));
  WEFT_SAME(offsetof(KernelNode, block), offsetof(CUDA_KERNEL_NODE_PARAMS, blockDimX));
  WEFT_SAME(offsetof(KernelNode, shared_bytes), offsetof(CUDA_KERNEL_NODE_PARAMS, sharedMemBytes));
  WEFT_SAME(offsetof(KernelNode, parameters), offsetof(CUDA_KERNEL_NODE_PARAMS, kernelParams));
  WEFT_SAME(per_thread_stream, reinterpret_cast<std::uintptr_t>(CU_STREAM_PER_THREAD));
  WEFT_SAME(DeviceAttribute::max_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  WEFT_SAME(DeviceAttribute::max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  WEFT_SAME(DeviceAttribute::max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y - 1);
  WEFT_SAME(DeviceAttribute::max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z - 2);
  WEFT_SAME(DeviceAttribute::max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  WEFT_SAME(DeviceAttribute::max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y - 1);
  WEFT_SAME(DeviceAttribute::max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z - 2);
  WEFT_SAME(DeviceAttribute::warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  WEFT_SAME(DeviceAttribute::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  WEFT_SAME(DeviceAttribute::l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  WEFT_SAME(DeviceAttribute::concurrent_managed_access,
            CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS);
  WEFT_SAME(Status::invalid_handle, CUDA_ERROR_INVALID_HANDLE);
  WEFT_SAME(DeviceAttribute::major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  WEFT_SAME(DeviceAttribute::minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  WEFT_SAME(DeviceAttribute::max_shared_bytes,
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
}

#endif

} // namespace
} // namespace weft::detail::driver::cuda_like
