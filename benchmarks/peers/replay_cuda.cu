// The peers of cases/replay.cpp: a plain launch for each stencil.
#include "cuda_common.cuh"
#include "replay_bodies.hpp"

#include <iterator>
#include <utility>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

constexpr int block_size = 256;
const dim3 block(32, 8);

dim3 grid_for(Index side) {
  return {unsigned((side + block.x - 1) / block.x), unsigned((side + block.y - 1) / block.y)};
}

/// The thread's cell, or 0 on the rim.
__device__ Index cell_in(Index side) {
  const Index i = blockIdx.x * blockDim.x + threadIdx.x;
  const Index j = blockIdx.y * blockDim.y + threadIdx.y;
  return i > 0 && j > 0 && i < side - 1 && j < side - 1 ? j * side + i : 0;
}

__global__ void smooth_kernel(const float* u, float* next, Index n) {
  if (const Index i = Index{blockIdx.x} * block_size + threadIdx.x; i > 0 && i < n - 1)
    next[i] = replay::smoothed(u, i);
}

__global__ void heat_kernel(const float* u, float* next, Index side, int step) {
  if (const Index i = cell_in(side)) next[i] = replay::heated(u, i, side, step);
}

__global__ void magnetic_kernel(const float* e, float* hx, float* hy, Index side) {
  if (const Index i = cell_in(side)) {
    hx[i] -= replay::curl(e, i, side);
    hy[i] += replay::curl(e, i, 1);
  }
}

__global__ void electric_kernel(float* e, const float* hx, const float* hy, Index side) {
  if (const Index i = cell_in(side)) e[i] += replay::curl(hx, i, -side) - replay::curl(hy, i, -1);
}

void swapping(const Operands& on) {
  auto* u = static_cast<float*>(on.a);
  auto* next = static_cast<float*>(on.b);
  const Index n = on.length * on.length;
  for (int step = 0; step < replay::steps; ++step, std::swap(u, next))
    smooth_kernel<<<unsigned((n + block_size - 1) / block_size), block_size, 0, stream>>>(u, next,
                                                                                          n);
}

/// `total` counts the steps, which go on from call to call.
void counting(const Operands& on) {
  auto* u = static_cast<float*>(on.a);
  auto* next = static_cast<float*>(on.b);
  for (int step = 0; step < replay::steps; ++step, std::swap(u, next))
    heat_kernel<<<grid_for(on.length), block, 0, stream>>>(u, next, on.length,
                                                           (*static_cast<int*>(on.total))++);
}

void leapfrog(const Operands& on) {
  auto* e = static_cast<float*>(on.a);
  auto* hx = static_cast<float*>(on.b);
  auto* hy = static_cast<float*>(on.c);
  for (int step = 0; step < replay::steps; ++step) {
    magnetic_kernel<<<grid_for(on.length), block, 0, stream>>>(e, hx, hy, on.length);
    electric_kernel<<<grid_for(on.length), block, 0, stream>>>(e, hx, hy, on.length);
  }
}

const char* open(int ordinal) {
  static const std::string description = "CUDA, " + open_stream(ordinal);
  return description.c_str();
}

const PeerKernel kernels[] = {{"swap", swapping}, {"counter", counting}, {"leapfrog", leapfrog}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
