// The melt in plain CUDA: a thread for each atom, lists that a warp reads together, and CUB's scan.
#include "cuda_common.cuh"
#include "melt_peer.hpp"

#include <cub/device/device_scan.cuh>

#include <iterator>

namespace weft::detail::bench {
namespace {

using melt_peer::State;
using melt_peer::Vec;

constexpr int block = 128;

int* pinned; // A value that is read back, and the flag. Kept until the process ends.

template <class Body> __global__ void kernel(int n, const Body body) {
  const int i = blockIdx.x * block + threadIdx.x;
  if (i < n) body(i);
}

struct Cuda {
  template <class T> static void resize(T*& array, std::size_t count) {
    check(cudaFree(std::exchange(array, nullptr)));
    check(cudaMalloc(&array, count * sizeof(T)));
  }
  static void clear(int* array, int count) {
    check(cudaMemsetAsync(array, 0, count * sizeof(int), stream));
  }
  static int read(const int* cell) {
    check(cudaMemcpyAsync(pinned, cell, sizeof(int), cudaMemcpyDeviceToHost, stream));
    wait();
    return *pinned;
  }
  static void wait() { check(cudaStreamSynchronize(stream)); }
  static int* host_flag() { return pinned + 1; }
  static void scan(int* array, int count) {
    static char* scratch = nullptr;
    static std::size_t bytes = 0;
    static int known_count = 0;
    if (std::exchange(known_count, count) != count) {
      check(cub::DeviceScan::InclusiveSum(nullptr, bytes, array, array, count, stream));
      resize(scratch, bytes);
    }
    check(cub::DeviceScan::InclusiveSum(scratch, bytes, array, array, count, stream));
  }

  template <class Body> static void each(int n, Body body) {
    kernel<<<(n + block - 1) / block, block, 0, stream>>>(n, body);
  }

  __device__ static int add(int* cell, int value) { return atomicAdd(cell, value); }
  __device__ static void set(int* flag) { *flag = 1; }
  __device__ static void raise(int* cell, int value) { atomicMax(cell, value); }
  __device__ static int* entry(const State& s, int i, std::int64_t k) {
    return s.list + k * s.n + i;
  }
  __device__ static int once(const int* entry) { return __ldcs(entry); }
  __device__ static Vec fetch(const Vec* position) {
    const double2 xy = __ldg(reinterpret_cast<const double2*>(position));
    return {xy.x, xy.y, __ldg(&position->z)};
  }
};

const char* open(int ordinal) {
  static const std::string description = "CUDA, " + open_stream(ordinal);
  check(cudaMallocHost(&pinned, 2 * sizeof(int)));
  pinned[1] = 0;
  return description.c_str();
}

} // namespace

extern "C" const PeerModule* weft_peer_module() {
  using Melt = melt_peer::Melt<Cuda>;
  return module_of("cuda", open, Melt::kernels, wait);
}

} // namespace weft::detail::bench
