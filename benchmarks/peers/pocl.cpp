// Kernels in OpenCL C on PoCL: the peer for groups on the CPU, and for Weft on PoCL itself, whose
// memory is the host's. The OpenCL loader is opened at run time.
#include "module.hpp"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#ifndef WEFT_PEER_BACKEND
#define WEFT_PEER_BACKEND "cpu"
#endif

/// Calls the OpenCL function `name`.
#define OPENCL(name) reinterpret_cast<decltype(&(name))>(find_function(#name))

namespace weft::detail::bench {
namespace {

// Indices are 64-bit, like OpenCL's ids, so that PoCL can see which accesses are contiguous.
const char* source = R"(
__attribute__((reqd_work_group_size(32, 8, 1)))
kernel void transpose(global const float* restrict in, global float* restrict out, long n) {
  local float tile[32][33];
  const long y = get_local_id(1);
  const long x = get_local_id(0);
  const long top = get_group_id(1) * 32;
  const long left = get_group_id(0) * 32;
  for (int k = 0; k < 32; k += 8) tile[y + k][x] = in[(top + y + k) * n + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 32; k += 8) out[(left + y + k) * n + top + x] = tile[x][y + k];
}

typedef struct __attribute__((aligned(16))) { float x, y, z, mass; } Body;

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void n_body(global const Body* restrict bodies, global Body* restrict pulls, long n) {
  local Body tile[256];
  const Body me = bodies[get_global_id(0)];
  Body pull = {0, 0, 0, 0};
  for (long first = 0; first < n; first += 256) {
    tile[get_local_id(0)] = bodies[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      const float dx = tile[j].x - me.x;
      const float dy = tile[j].y - me.y;
      const float dz = tile[j].z - me.z;
      const float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.5f);
      const float strength = tile[j].mass * inverse * inverse * inverse;
      pull.x += dx * strength;
      pull.y += dy * strength;
      pull.z += dz * strength;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  pulls[get_global_id(0)] = pull;
}

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void tree_sum(global const float* restrict values, global float* restrict totals, long n) {
  local float cells[256];
  const long me = get_local_id(0);
  cells[me] = values[get_global_id(0)];
  for (long width = 128; width > 0; width /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < width) cells[me] += cells[me + width];
  }
  if (me == 0) totals[get_group_id(0)] = cells[0];
}

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void multiply(global const float* restrict a, global const float* restrict b,
                     global float* restrict c, long n) {
  local float a_tile[16][16];
  local float b_tile[16][16];
  const long y = get_local_id(1);
  const long x = get_local_id(0);
  float total = 0;
  for (long first = 0; first < n; first += 16) {
    a_tile[y][x] = a[get_global_id(1) * n + first + x];
    b_tile[y][x] = b[(first + y) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) total += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[get_global_id(1) * n + get_global_id(0)] = total;
}

// A reduction gives each item a stretch, which suits a CPU, and then adds up their totals.
#define STREAMING(T) \
kernel void copy_##T(global T* restrict a, global T* restrict b, global T* restrict c, double s) { \
  const size_t i = get_global_id(0); c[i] = a[i]; } \
kernel void mul_##T(global T* restrict a, global T* restrict b, global T* restrict c, double s) { \
  const size_t i = get_global_id(0); b[i] = (T)s * c[i]; } \
kernel void add_##T(global T* restrict a, global T* restrict b, global T* restrict c, double s) { \
  const size_t i = get_global_id(0); c[i] = a[i] + b[i]; } \
kernel void triad_##T(global T* restrict a, global T* restrict b, global T* restrict c, double s) { \
  const size_t i = get_global_id(0); a[i] = b[i] + (T)s * c[i]; } \
kernel void twice_##T(global T* restrict a, global T* restrict b, global T* restrict c, double s) { \
  const size_t i = get_global_id(0); a[i] = 2 * a[i]; } \
kernel void dot_##T(global T* a, global T* b, global T* totals, long n) { \
  const long me = get_global_id(0), all = get_global_size(0); T total = 0; \
  for (long i = n * me / all; i < n * (me + 1) / all; ++i) total += a[i] * b[i]; \
  totals[me] = total; } \
kernel void sum_##T(global T* a, global T* b, global T* totals, long n) { \
  const long me = get_global_id(0), all = get_global_size(0); T total = 0; \
  for (long i = n * me / all; i < n * (me + 1) / all; ++i) total += a[i]; \
  totals[me] = total; }
STREAMING(float)
STREAMING(double)

kernel void heat(global const double* restrict u, global double* restrict next, double rate) {
  const long width = get_global_size(0) + 2;
  const long at = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
  next[at] = u[at] + rate * (u[at - width] + u[at + width] + u[at - 1] + u[at + 1] - 4 * u[at]);
}

kernel void increment(global double* counts, long n) { counts[get_global_id(0)] += 1; }
)";

// Made by `open`, and kept until the process ends.
void* loader;
cl_context context;
cl_command_queue queue;
cl_program program;

void* find_function(const char* name) {
  void* function = dlsym(loader, name);
  if (function == nullptr) throw std::runtime_error(std::string("OpenCL lacks ") + name);
  return function;
}

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

/// Calls a function that makes an object, and whose last parameter takes its status.
template <class Function, class... Arguments> auto make(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto object = function(arguments..., &status);
  check(status);
  return object;
}

struct Memory {
  void* address;
  std::size_t floats;
};

using Extents = std::array<std::size_t, 2>;

/// The queue keeps the kernel and its buffers for as long as it needs them. With no `group`, PoCL
/// chooses.
template <class Last>
void run(const std::string& name, std::initializer_list<Memory> arrays, Last n, Extents items,
         Extents group = {}) {
  cl_kernel kernel = make(OPENCL(clCreateKernel), program, name.c_str());
  std::vector<cl_mem> buffers;
  for (const Memory& array : arrays) {
    buffers.push_back(make(OPENCL(clCreateBuffer), context, CL_MEM_USE_HOST_PTR,
                           array.floats * sizeof(float), array.address));
    check(OPENCL(clSetKernelArg)(kernel, buffers.size() - 1, sizeof(cl_mem), &buffers.back()));
  }
  check(OPENCL(clSetKernelArg)(kernel, buffers.size(), sizeof n, &n));
  check(OPENCL(clEnqueueNDRangeKernel)(queue, kernel, 2, nullptr, items.data(),
                                       group[0] != 0 ? group.data() : nullptr, 0, nullptr,
                                       nullptr));
  for (cl_mem buffer : buffers) check(OPENCL(clReleaseMemObject)(buffer));
  check(OPENCL(clReleaseKernel)(kernel));
}

void transpose(const Operands& on) {
  const std::size_t n = on.length;
  run("transpose", {{on.a, n * n}, {on.b, n * n}}, on.length, {n, n / 4}, {32, 8});
}

void n_body(const Operands& on) {
  const std::size_t n = on.length;
  run("n_body", {{on.a, 4 * n}, {on.b, 4 * n}}, on.length, {n, 1}, {256, 1});
}

void tree_sum(const Operands& on) {
  const std::size_t n = on.length;
  run("tree_sum", {{on.a, n}, {on.b, n / 256}}, on.length, {n, 1}, {256, 1});
}

void multiply(const Operands& on) {
  const std::size_t n = on.length;
  run("multiply", {{on.a, n * n}, {on.b, n * n}, {on.c, n * n}}, on.length, {n, n}, {16, 16});
}

template <class T> std::string typed(const char* name) {
  return name + std::string(sizeof(T) == 4 ? "_float" : "_double");
}
template <class T> Memory memory(void* address, std::int64_t length) {
  return {address, length * sizeof(T) / sizeof(float)};
}

constexpr std::array streaming_names{"copy", "mul", "add", "triad", "twice", "dot", "sum"};

template <class T, int Which> void stream(const Operands& on) {
  run(typed<T>(streaming_names[Which]),
      {memory<T>(on.a, on.length), memory<T>(on.b, on.length), memory<T>(on.c, on.length)},
      on.scalar, {std::size_t(on.length), 1});
}

template <class T, int Which> void reduce(const Operands& on) {
  alignas(128) static std::array<T, 256> totals;
  const Memory parts = memory<T>(totals.data(), totals.size());
  run(typed<T>(streaming_names[Which]),
      {memory<T>(on.a, on.length), memory<T>(on.b, on.length), parts}, on.length,
      {totals.size(), 1}, {1, 1});
  run(typed<T>("sum"), {parts, parts, memory<T>(on.total, 1)}, cl_long{totals.size()}, {1, 1},
      {1, 1});
}

void heat(const Operands& on) {
  run("heat",
      {memory<double>(on.a, on.rows * on.length), memory<double>(on.b, on.rows * on.length)},
      on.scalar, {std::size_t(on.length - 2), std::size_t(on.rows - 2)});
}

void increment(const Operands& on) {
  run("increment", {memory<double>(on.a, on.length)}, on.length, {std::size_t(on.length), 1});
}

void wait() { check(OPENCL(clFinish)(queue)); }

std::string version_of(cl_platform_id platform) {
  std::array<char, 1024> text{};
  check(
      OPENCL(clGetPlatformInfo)(platform, CL_PLATFORM_VERSION, text.size(), text.data(), nullptr));
  return text.data();
}

cl_platform_id find_pocl() {
  std::array<cl_platform_id, 16> platforms{};
  OPENCL(clGetPlatformIDs)(platforms.size(), platforms.data(), nullptr); // Fails if there are none.
  for (cl_platform_id platform : platforms)
    if (platform != nullptr && version_of(platform).find("PoCL") != std::string::npos)
      return platform;
  throw std::runtime_error("PoCL is not installed, or OCL_ICD_VENDORS does not lead to it");
}

const char* open(int /*ordinal*/) {
  loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) throw std::runtime_error(dlerror());
  cl_platform_id platform = find_pocl();
  cl_device_id device = nullptr;
  check(OPENCL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  context = make(OPENCL(clCreateContext), nullptr, 1, &device, nullptr, nullptr);
  queue = make(OPENCL(clCreateCommandQueueWithProperties), context, device, nullptr);
  program = make(OPENCL(clCreateProgramWithSource), context, 1, &source, nullptr);
  check(OPENCL(clBuildProgram)(program, 1, &device, "", nullptr, nullptr));

  cl_uint threads = 0;
  check(OPENCL(clGetDeviceInfo)(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof threads, &threads,
                                nullptr));
  static const std::string description =
      version_of(platform) + ", " + std::to_string(threads) + " threads";
  return description.c_str();
}

constexpr PeerKernel kernels[] = {{"groups/transpose", transpose},
                                  {"groups/n-body", n_body},
                                  {"groups/tree-sum", tree_sum},
                                  {"groups/matmul", multiply},
                                  {"copy/float", stream<float, 0>},
                                  {"copy/double", stream<double, 0>},
                                  {"mul/float", stream<float, 1>},
                                  {"mul/double", stream<double, 1>},
                                  {"add/float", stream<float, 2>},
                                  {"add/double", stream<double, 2>},
                                  {"triad/float", stream<float, 3>},
                                  {"triad/double", stream<double, 3>},
                                  {"twice/float", stream<float, 4>},
                                  {"twice/double", stream<double, 4>},
                                  {"dot/float", reduce<float, 5>},
                                  {"dot/double", reduce<double, 5>},
                                  {"sum/float", reduce<float, 6>},
                                  {"sum/double", reduce<double, 6>},
                                  {"heat/double", heat},
                                  {"increment/double", increment}};

} // namespace

const PeerModule* weft_peer_module() { return module_of(WEFT_PEER_BACKEND, open, kernels, wait); }

} // namespace weft::detail::bench
