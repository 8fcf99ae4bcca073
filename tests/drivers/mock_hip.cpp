/// A libamdhip64 with two devices in host memory. It is built against ROCm's own header, which
/// holds it to the real signatures, names and layouts.
#include "add_arguments.hpp"

#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>

namespace {

thread_local int current = 0;

template <class T> hipError_t give(T* out, const std::type_identity_t<T>& value) {
  *out = value;
  return hipSuccess;
}

hipError_t allocate(void** out, size_t bytes) {
  return give(out, std::aligned_alloc(256, bytes / 256 * 256 + 256));
}
template <class T> hipError_t make_handle(T* out) {
  return give(out, reinterpret_cast<T>(std::uintptr_t{64} + current));
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
// clang-format off
hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return give(version, HIP_VERSION); }
hipError_t hipGetDeviceCount(int* count) { return give(count, 2); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return give(device, ordinal); }
hipError_t hipGetDevice(int* device) { return give(device, current); }
hipError_t hipSetDevice(int device) { return give(&current, device); }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) { std::strncpy(name, "Mock Instinct", size); return hipSuccess; }
hipError_t hipDeviceGetPCIBusId(char* id, int size, int) { std::strncpy(id, "0000:C1:00.0", size); return hipSuccess; }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return give(bytes, 1 << 30); }
const char* hipGetErrorName(hipError_t) { return "hipErrorMock"; }
const char* hipGetErrorString(hipError_t) { return "it went wrong"; }
hipError_t hipDeviceGetStreamPriorityRange(int*, int*) { return hipSuccess; }
hipError_t hipDeviceEnablePeerAccess(int, unsigned) { return hipSuccess; }
hipError_t hipMemGetInfo(size_t*, size_t*) { return hipSuccess; }
hipError_t hipMalloc(void** out, size_t bytes) { return current == 1 ? allocate(out, bytes) : hipErrorOutOfMemory; }
hipError_t hipMallocManaged(void** out, size_t bytes, unsigned) { return allocate(out, bytes); }
hipError_t hipHostMalloc(void** out, size_t bytes, unsigned flags) { return (flags & hipHostMallocCoherent) != 0 ? allocate(out, bytes) : hipErrorInvalidValue; }
hipError_t hipHostGetDevicePointer(void** out, void* host, unsigned) { return give(out, host); }
hipError_t hipFree(void* memory) { std::free(memory); return hipSuccess; }
hipError_t hipHostFree(void* memory) { return hipFree(memory); }
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) { std::memcpy(to, from, bytes); return hipSuccess; }
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t) { std::memset(to, value, count); return hipSuccess; }
hipError_t hipMemsetD16Async(hipDeviceptr_t, unsigned short, size_t, hipStream_t) { return hipErrorNotSupported; }
hipError_t hipMemsetD32Async(hipDeviceptr_t, int, size_t, hipStream_t) { return hipErrorNotSupported; }
hipError_t hipModuleLoadData(hipModule_t* module, const void*) { return make_handle(module); }
hipError_t hipModuleUnload(hipModule_t) { return hipSuccess; }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char*) { return make_handle(function); }
hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t) { return give(value, which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 256 : 0); }
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, hipFunction_t, int, size_t) { return give(groups, 4); }
hipError_t hipStreamCreateWithPriority(hipStream_t* stream, unsigned, int) { return make_handle(stream); }
hipError_t hipStreamDestroy(hipStream_t) { return hipSuccess; }
hipError_t hipStreamQuery(hipStream_t) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) { return hipSuccess; }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return make_handle(event); }
hipError_t hipEventDestroy(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t, hipStream_t) { return hipSuccess; }
hipError_t hipEventQuery(hipEvent_t) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipEventElapsedTime(float* time, hipEvent_t, hipEvent_t) { return give(time, 1); }
// clang-format on

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  std::memset(properties, 'x', sizeof *properties);
  std::strncpy(properties->gcnArchName, device == 0 ? "gfx1100" : "gfx90a:sramecc+:xnack-", 64);
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int device) {
  switch (which) {
  case hipDeviceAttributeWarpSize: return give(value, device == 0 ? 32 : 64);
  case hipDeviceAttributeMultiprocessorCount: return give(value, 104);
  case hipDeviceAttributeL2CacheSize: return give(value, 8 << 20);
  case hipDeviceAttributeMaxSharedMemoryPerBlock: return give(value, 64 << 10);
  case hipDeviceAttributeMaxThreadsPerMultiProcessor:
  case hipDeviceAttributeMaxThreadsPerBlock:
  case hipDeviceAttributeMaxBlockDimX:
  case hipDeviceAttributeMaxBlockDimY:
  case hipDeviceAttributeMaxBlockDimZ: return give(value, 1024);
  case hipDeviceAttributeMaxGridDimX:
  case hipDeviceAttributeMaxGridDimY:
  case hipDeviceAttributeMaxGridDimZ: return give(value, 0x7fff'ffff);
  default: return hipErrorInvalidValue;
  }
}

/// Every pointer is in the memory of device 1.
hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute which, hipDeviceptr_t pointer) {
  if (which == HIP_POINTER_ATTRIBUTE_DEVICE_POINTER)
    return give(static_cast<void**>(value), pointer);
  if (which == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE)
    return give(static_cast<unsigned*>(value), hipMemoryTypeDevice);
  return give(static_cast<int*>(value), which == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? 1 : 0);
}

/// Adds its count of groups to the first cell, and writes its local memory to the second.
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned groups, unsigned, unsigned,
                                 unsigned threads, unsigned, unsigned, unsigned local_bytes,
                                 hipStream_t, void** parameters, void** extra) {
  if (parameters != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END ||
      *static_cast<size_t*>(extra[3]) != sizeof(AddArguments) ||
      std::uint64_t{groups} * threads >> 32 != 0)
    return hipErrorInvalidValue;
  auto* cells = reinterpret_cast<std::uint32_t*>(static_cast<AddArguments*>(extra[1])->cells);
  cells[0] += groups;
  cells[1] = local_bytes;
  return hipSuccess;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
