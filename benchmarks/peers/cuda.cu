// The peers on NVIDIA GPUs: plain CUDA (one element a thread), CUB, and the driver's own copy.
// To build them for the machine that runs them:
//
//   nvcc -O3 -arch=native -Xcompiler -fPIC -shared benchmarks/peers/cuda.cu -o cuda.so
//   weft-bench --device cuda --peer cuda.so
#include "cuda_common.cuh"

#include <cub/device/device_reduce.cuh>

#include <iterator>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

constexpr int block_size = 256;
constexpr int warp_size = 32;
constexpr std::size_t scratch_bytes = std::size_t{1} << 20;

// Made by `open`, and kept until the process ends.
void* scratch;
int resident_blocks;

unsigned blocks_for(Index n, int per_block = block_size) {
  return static_cast<unsigned>((n + per_block - 1) / per_block);
}

__device__ Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

template <class T>
__global__ void copy_kernel(const T* __restrict__ a, T* __restrict__ c, Index n) {
  if (const Index i = thread_index(); i < n) c[i] = a[i];
}

template <class T>
__global__ void mul_kernel(T* __restrict__ b, const T* __restrict__ c, T s, Index n) {
  if (const Index i = thread_index(); i < n) b[i] = s * c[i];
}

template <class T>
__global__ void add_kernel(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ c,
                           Index n) {
  if (const Index i = thread_index(); i < n) c[i] = a[i] + b[i];
}

template <class T>
__global__ void triad_kernel(T* __restrict__ a, const T* __restrict__ b, const T* __restrict__ c,
                             T s, Index n) {
  if (const Index i = thread_index(); i < n) a[i] = b[i] + s * c[i];
}

template <class T> __global__ void twice_kernel(T* a, Index n) {
  if (const Index i = thread_index(); i < n) a[i] = 2 * a[i];
}

__global__ void increment_kernel(double* a, Index n) {
  if (const Index i = thread_index(); i < n) a[i] += 1;
}

__global__ void heat_kernel(const double* __restrict__ u, double* __restrict__ next, double rate,
                            Index rows, Index width) {
  const Index i = 1 + Index{blockIdx.y} * blockDim.y + threadIdx.y;
  const Index j = 1 + thread_index();
  if (i >= rows - 1 || j >= width - 1) return;
  const Index at = i * width + j;
  next[at] = u[at] + rate * (u[at - width] + u[at + width] + u[at - 1] + u[at + 1] - 4 * u[at]);
}

/// Writes the sum of the block's values to its element of `totals`.
template <class T> __device__ void store_block_sum(T value, T* totals) {
  __shared__ T warp_totals[block_size / warp_size];
  for (int offset = warp_size / 2; offset > 0; offset /= 2)
    value += __shfl_down_sync(~0U, value, offset);
  if (threadIdx.x % warp_size == 0) warp_totals[threadIdx.x / warp_size] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < block_size / warp_size; ++warp) value += warp_totals[warp];
  totals[blockIdx.x] = value;
}

template <class T>
__global__ void dot_kernel(const T* __restrict__ a, const T* __restrict__ b, T* totals, Index n) {
  T total = 0;
  for (Index i = thread_index(); i < n; i += Index{gridDim.x} * block_size) total += a[i] * b[i];
  store_block_sum(total, totals);
}

template <class T> __global__ void finish_dot_kernel(const T* totals, T* result, int n) {
  T total = 0;
  for (int i = threadIdx.x; i < n; i += block_size) total += totals[i];
  store_block_sum(total, result);
}

template <class T> void copy(const Operands& on) {
  copy_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(static_cast<T*>(on.a),
                                                                static_cast<T*>(on.c), on.length);
}

template <class T> void mul(const Operands& on) {
  mul_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(
      static_cast<T*>(on.b), static_cast<T*>(on.c), static_cast<T>(on.scalar), on.length);
}

template <class T> void add(const Operands& on) {
  add_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(
      static_cast<T*>(on.a), static_cast<T*>(on.b), static_cast<T*>(on.c), on.length);
}

template <class T> void triad(const Operands& on) {
  triad_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(
      static_cast<T*>(on.a), static_cast<T*>(on.b), static_cast<T*>(on.c),
      static_cast<T>(on.scalar), on.length);
}

/// As in BabelStream, the result comes back to the host.
template <class T> void dot(const Operands& on) {
  T* totals = static_cast<T*>(scratch);
  dot_kernel<<<resident_blocks, block_size, 0, stream>>>(static_cast<T*>(on.a),
                                                         static_cast<T*>(on.b), totals, on.length);
  finish_dot_kernel<<<1, block_size, 0, stream>>>(totals, static_cast<T*>(on.total),
                                                  resident_blocks);
  T result;
  check(cudaMemcpyAsync(&result, on.total, sizeof result, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

template <class T> void twice(const Operands& on) {
  twice_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(static_cast<T*>(on.a), on.length);
}

/// A 32-bit count gets CUB's 32-bit offsets.
template <class T> void sum(const Operands& on) {
  std::size_t bytes = scratch_bytes;
  check(cub::DeviceReduce::Sum(scratch, bytes, static_cast<const T*>(on.a),
                               static_cast<T*>(on.total), static_cast<std::uint32_t>(on.length),
                               stream));
}

template <class T> void device_copy(const Operands& on) {
  check(cudaMemcpyAsync(on.c, on.a, on.length * sizeof(T), cudaMemcpyDeviceToDevice, stream));
}

void increment(const Operands& on) {
  increment_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(static_cast<double*>(on.a),
                                                                     on.length);
}

void heat(const Operands& on) {
  const dim3 block(64, 4);
  const dim3 grid(blocks_for(on.length - 2, block.x), blocks_for(on.rows - 2, block.y));
  heat_kernel<<<grid, block, 0, stream>>>(static_cast<double*>(on.a), static_cast<double*>(on.b),
                                          on.scalar, on.rows, on.length);
}

const char* open(int ordinal) {
  const std::string compiler = open_stream(ordinal);
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, increment_kernel)); // Fails on a GPU that is too old.
  check(cudaMalloc(&scratch, scratch_bytes));

  int multiprocessors = 0;
  int threads = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, ordinal));
  check(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, ordinal));
  resident_blocks = multiprocessors * (threads / block_size);

  static const std::string description = "plain CUDA and CUB " + std::to_string(CUB_MAJOR_VERSION) +
                                         "." + std::to_string(CUB_MINOR_VERSION) + ", " + compiler +
                                         " for compute_" + std::to_string(attributes.ptxVersion);
  return description.c_str();
}

const PeerKernel kernels[] = {{"copy/float", copy<float>},
                              {"copy/double", copy<double>},
                              {"mul/float", mul<float>},
                              {"mul/double", mul<double>},
                              {"add/float", add<float>},
                              {"add/double", add<double>},
                              {"triad/float", triad<float>},
                              {"triad/double", triad<double>},
                              {"dot/float", dot<float>},
                              {"dot/double", dot<double>},
                              {"twice/float", twice<float>},
                              {"twice/double", twice<double>},
                              {"sum/float", sum<float>},
                              {"sum/double", sum<double>},
                              {"device-copy/float", device_copy<float>},
                              {"device-copy/double", device_copy<double>},
                              {"increment/double", increment},
                              {"heat/double", heat}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
