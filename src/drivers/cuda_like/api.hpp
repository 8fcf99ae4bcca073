/// The part of a CUDA-like driver interface that Weft uses, so that building needs no vendor
/// header. A test compares all of it with cuda.h.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail::driver::cuda_like {

using Address = unsigned long long;
using ContextHandle = struct OpaqueContext*;
using EventHandle = struct OpaqueEvent*;
using ExecutableHandle = struct OpaqueExecutable*;
using GraphHandle = struct OpaqueGraph*;
using FunctionHandle = struct OpaqueFunction*;
using LinkHandle = struct OpaqueLink*;
using NodeHandle = struct OpaqueNode*;
using ModuleHandle = struct OpaqueModule*;
using StreamHandle = struct OpaqueStream*;

enum class Status : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  no_device = 100,
  ecc_uncorrectable = 214,
  link_uncorrectable = 220,
  invalid_handle = 400,
  not_ready = 600,
  illegal_address = 700,
  launch_timeout = 702,
  context_destroyed = 709,
  assertion = 710,
  hardware_stack = 714,
  illegal_instruction = 715,
  misaligned_address = 716,
  invalid_address_space = 717,
  invalid_pc = 718,
  launch_failed = 719,
};

enum class FunctionAttribute : int {
  max_threads = 0,
  static_shared = 1,
  frame_bytes = 3,
  registers = 4,
  max_dynamic_shared = 8
};
enum class PointerAttribute : int { memory_type = 2, address = 3, is_managed = 8, ordinal = 9 };
enum class LoadOption : int { error_log = 5, error_log_size = 6, line_tables = 13 };
enum class LinkInput : int { ptx = 1 };
enum class CaptureMode : int { relaxed = 2 };

inline constexpr unsigned device_memory_type = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
inline constexpr unsigned host_memory_portable = 1;
inline constexpr unsigned host_memory_mapped = 2;
inline constexpr unsigned managed_for_all_streams = 1;
/// The words that come before a buffer of arguments, and before its size.
enum LaunchWord : std::size_t { launch_buffer = 1, launch_size = 2 };
/// As a handle, it names another stream in each thread.
inline constexpr std::size_t per_thread_stream = 2;

/// With a value of 1, a kernel may start before the one that it follows has ended.
inline constexpr int dependent_launch_attribute = 6;

struct LaunchAttribute {
  int id = 0;
  alignas(8) int value = 0;
  char rest_of_value[60]{};
};

struct LaunchConfig {
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  StreamHandle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct Location {
  int type = 1; ///< A GPU.
  int ordinal = 0;
};

struct KernelNode {
  FunctionHandle function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void** parameters;
  void** extra = nullptr;
  void* kernel = nullptr;
  ContextHandle context = nullptr;
};

/// Every entry point: Weft's name, CUDA's symbol, and the parameters. Each returns a `Status`.
// clang-format off
#define WEFT_CUDA_LIKE_ENTRY_POINTS(ENTRY) \
  ENTRY(init,               cuInit,                       (unsigned)) \
  ENTRY(driver_version,     cuDriverGetVersion,           (int*)) \
  ENTRY(error_name,         cuGetErrorName,               (Status, const char**)) \
  ENTRY(error_text,         cuGetErrorString,             (Status, const char**)) \
  ENTRY(device_count,       cuDeviceGetCount,             (int*)) \
  ENTRY(device_get,         cuDeviceGet,                  (int*, int)) \
  ENTRY(device_name,        cuDeviceGetName,              (char*, int, int)) \
  ENTRY(device_bus,         cuDeviceGetPCIBusId,          (char*, int, int)) \
  ENTRY(device_attribute,   cuDeviceGetAttribute,         (int*, int, int)) \
  ENTRY(device_memory,      cuDeviceTotalMem_v2,          (std::size_t*, int)) \
  ENTRY(context_retain,     cuDevicePrimaryCtxRetain,     (ContextHandle*, int)) \
  ENTRY(context_current,    cuCtxGetCurrent,              (ContextHandle*)) \
  ENTRY(context_set,        cuCtxSetCurrent,              (ContextHandle)) \
  ENTRY(priority_range,     cuCtxGetStreamPriorityRange,  (int*, int*)) \
  ENTRY(peer_enable,        cuCtxEnablePeerAccess,        (ContextHandle, unsigned)) \
  ENTRY(memory_info,        cuMemGetInfo_v2,              (std::size_t*, std::size_t*)) \
  ENTRY(memory_allocate,    cuMemAlloc_v2,                (Address*, std::size_t)) \
  ENTRY(managed_allocate,   cuMemAllocManaged,            (Address*, std::size_t, unsigned)) \
  ENTRY(memory_free,        cuMemFree_v2,                 (Address)) \
  ENTRY(host_allocate,      cuMemHostAlloc,               (void**, std::size_t, unsigned)) \
  ENTRY(host_address,       cuMemHostGetDevicePointer_v2, (Address*, void*, unsigned)) \
  ENTRY(host_free,          cuMemFreeHost,                (void*)) \
  ENTRY(pointer_attribute,  cuPointerGetAttribute,        (void*, PointerAttribute, Address)) \
  ENTRY(copy,               cuMemcpyAsync,                (Address, Address, std::size_t, StreamHandle)) \
  ENTRY(copy_from_host,     cuMemcpyHtoDAsync_v2,         (Address, const void*, std::size_t, StreamHandle)) \
  ENTRY(copy_to_host,       cuMemcpyDtoHAsync_v2,         (void*, Address, std::size_t, StreamHandle)) \
  ENTRY(set_8,              cuMemsetD8Async,              (Address, unsigned char, std::size_t, StreamHandle)) \
  ENTRY(set_16,             cuMemsetD16Async,             (Address, unsigned short, std::size_t, StreamHandle)) \
  ENTRY(set_32,             cuMemsetD32Async,             (Address, unsigned, std::size_t, StreamHandle)) \
  ENTRY(link_create,        cuLinkCreate_v2,              (unsigned, LoadOption*, void**, LinkHandle*)) \
  ENTRY(link_add,           cuLinkAddData_v2,             (LinkHandle, LinkInput, void*, std::size_t, const char*, \
                                                           unsigned, LoadOption*, void**)) \
  ENTRY(link_complete,      cuLinkComplete,               (LinkHandle, void**, std::size_t*)) \
  ENTRY(link_destroy,       cuLinkDestroy,                (LinkHandle)) \
  ENTRY(module_load,        cuModuleLoadDataEx,           (ModuleHandle*, const void*, unsigned, LoadOption*, void**)) \
  ENTRY(module_unload,      cuModuleUnload,               (ModuleHandle)) \
  ENTRY(module_function,    cuModuleGetFunction,          (FunctionHandle*, ModuleHandle, const char*)) \
  ENTRY(function_attribute, cuFuncGetAttribute,           (int*, FunctionAttribute, FunctionHandle)) \
  ENTRY(function_set,       cuFuncSetAttribute,           (FunctionHandle, FunctionAttribute, int)) \
  ENTRY(resident_groups,    cuOccupancyMaxActiveBlocksPerMultiprocessor, \
                                                          (int*, FunctionHandle, int, std::size_t)) \
  ENTRY(launch,             cuLaunchKernel,               (FunctionHandle, unsigned, unsigned, unsigned, \
                                                           unsigned, unsigned, unsigned, unsigned, \
                                                           StreamHandle, void**, void**)) \
  ENTRY(launch_configured,  cuLaunchKernelEx,             (const LaunchConfig*, FunctionHandle, void**, void**)) \
  ENTRY(stream_create,      cuStreamCreateWithPriority,   (StreamHandle*, unsigned, int)) \
  ENTRY(stream_destroy,     cuStreamDestroy_v2,           (StreamHandle)) \
  ENTRY(stream_context,     cuStreamGetCtx,               (StreamHandle, ContextHandle*)) \
  ENTRY(stream_query,       cuStreamQuery,                (StreamHandle)) \
  ENTRY(stream_synchronize, cuStreamSynchronize,          (StreamHandle)) \
  ENTRY(stream_wait,        cuStreamWaitEvent,            (StreamHandle, EventHandle, unsigned)) \
  ENTRY(capture_begin,      cuStreamBeginCapture_v2,      (StreamHandle, CaptureMode)) \
  ENTRY(capture_end,        cuStreamEndCapture,           (StreamHandle, GraphHandle*)) \
  ENTRY(capture_mode_swap,  cuThreadExchangeStreamCaptureMode, (CaptureMode*)) \
  ENTRY(graph_instantiate,  cuGraphInstantiateWithFlags,  (ExecutableHandle*, GraphHandle, unsigned long long)) \
  ENTRY(graph_destroy,      cuGraphDestroy,               (GraphHandle)) \
  ENTRY(graph_launch,       cuGraphLaunch,                (ExecutableHandle, StreamHandle)) \
  ENTRY(executable_destroy, cuGraphExecDestroy,           (ExecutableHandle)) \
  ENTRY(event_elapsed,      cuEventElapsedTime,           (float*, EventHandle, EventHandle)) \
  ENTRY(event_create,       cuEventCreate,                (EventHandle*, unsigned)) \
  ENTRY(event_destroy,      cuEventDestroy_v2,            (EventHandle)) \
  ENTRY(event_record,       cuEventRecord,                (EventHandle, StreamHandle)) \
  ENTRY(event_query,        cuEventQuery,                 (EventHandle)) \
  ENTRY(event_synchronize,  cuEventSynchronize,           (EventHandle))

/// Those that CUDA has only from 12.3, and Weft can do without.
#define WEFT_CUDA_LIKE_LATER_POINTS(ENTRY) \
  ENTRY(prefetch,           cuMemPrefetchAsync_v2,        (Address, std::size_t, Location, unsigned, StreamHandle)) \
  ENTRY(capture_state,      cuStreamGetCaptureInfo_v3,    (StreamHandle, int*, std::uint64_t*, GraphHandle*, \
                                                           const NodeHandle**, const void**, std::size_t*)) \
  ENTRY(executable_set,     cuGraphExecKernelNodeSetParams_v2, (ExecutableHandle, NodeHandle, const KernelNode*))
// clang-format on

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration.
#define WEFT_DECLARE(name, cuda_symbol, parameters) Status(*name) parameters = nullptr;
  WEFT_CUDA_LIKE_ENTRY_POINTS(WEFT_DECLARE)
  WEFT_CUDA_LIKE_LATER_POINTS(WEFT_DECLARE)
#undef WEFT_DECLARE
  /// If a launch has to pass its arguments as one buffer, the word that ends the list for that.
  void* launch_end = nullptr;
  /// To ask about an event reads the stream that it was recorded on, which must still exist.
  bool events_read_their_stream = false;
  /// A module keeps a pointer to the code that it was loaded from, and a debugger may follow it.
  bool modules_read_their_code = false;
};

} // namespace weft::detail::driver::cuda_like
