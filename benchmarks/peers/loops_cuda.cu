// The peers of cases/loops.cpp, tuned by hand. Sizes are multiples of the tiles.
#include "cublas_common.cuh"
#include "loop_bodies.hpp"

#include <iterator>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

float* floats(void* address) { return static_cast<float*>(address); }

void copy(const Operands& on) {
  check(cudaMemcpyAsync(on.b, on.a, on.length * sizeof(float), cudaMemcpyDeviceToDevice, stream));
}

/// Each lane has bins of its own, in its own bank, and takes four samples at a time.
template <class Tally>
__global__ void __launch_bounds__(512)
    tally_kernel(const uint4* __restrict__ samples, typename Tally::Cell* totals, Index count) {
  using Cell = typename Tally::Cell;
  __shared__ Cell own[loops::bins * 32];
  for (int at = threadIdx.x; at < loops::bins * 32; at += blockDim.x) own[at] = 0;
  __syncthreads();
  const auto add = [&](std::uint32_t bin, Cell amount) {
    atomicAdd(&own[bin * 32 + threadIdx.x % 32], amount);
  };
  for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    const uint4 four = samples[i];
    for (const std::uint32_t sample : {four.x, four.y, four.z, four.w}) Tally::run(sample, add);
  }
  __syncthreads();
  if (threadIdx.x >= loops::bins) return;
  Cell total = 0;
  for (int lane = 0; lane < 32; ++lane) total += own[threadIdx.x * 32 + (lane + threadIdx.x) % 32];
  atomicAdd(&totals[threadIdx.x], total);
}

template <class Tally> void tally(const Operands& on) {
  tally_kernel<Tally><<<528, 512, 0, stream>>>(
      static_cast<const uint4*>(on.a), static_cast<typename Tally::Cell*>(on.b), on.length / 4);
}

/// A block stages 32 rows through shared memory, and its first warp sums them in order. The next
/// slab is on its way meanwhile.
__global__ void __launch_bounds__(256)
    rows_kernel(const float* __restrict__ a, const float* __restrict__ x, float* y, int n) {
  constexpr int slab = 256;
  __shared__ float tile[32][slab + 1];
  __shared__ float factors[slab];
  const int me = threadIdx.x;
  const float* rows = a + Index{blockIdx.x} * 32 * n;
  float loaded[32];
  const auto load = [&](int first) {
    for (int row = 0; row < 32; ++row) loaded[row] = rows[row * n + first + me];
  };
  float sum = 0;
  load(0);
  for (int first = 0; first < n; first += slab) {
    for (int row = 0; row < 32; ++row) tile[row][me] = loaded[row];
    factors[me] = x[first + me];
    __syncthreads();
    if (first + slab < n) load(first + slab);
    if (me < 32)
      for (int k = 0; k < slab; ++k) sum += tile[me][k] * factors[k];
    __syncthreads();
  }
  if (me < 32) y[blockIdx.x * 32 + me] = sum;
}

void rows_in_order(const Operands& on) {
  rows_kernel<<<unsigned(on.length / 32), 256, 0, stream>>>(floats(on.a), floats(on.b),
                                                            floats(on.c), int(on.length));
}

const float one = 1;
const float zero = 0;

void rows_by_library(const Operands& on) {
  const auto n = static_cast<int>(on.length);
  check(cublasSgemv(blas(), CUBLAS_OP_T, n, n, &one, floats(on.a), n, floats(on.b), 1, &zero,
                    floats(on.c), 1));
}

void product(const Operands& on) {
  const auto n = static_cast<int>(on.length);
  check(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, floats(on.b), n, floats(on.a),
                    n, &zero, floats(on.c), n));
}

constexpr int marched = 32;

/// A thread marches along z with four neighbours in x. It keeps in registers what a later plane
/// needs again: the centre column of a star, or all of a cube. The rim's threads compute too, from
/// whatever lies beside them, and store nothing there.
template <class Stencil, bool KeepsAll>
__global__ void __launch_bounds__(256)
    march_kernel(const float* __restrict__ in, float* __restrict__ out, int n) {
  constexpr int radius = Stencil::radius;
  constexpr int side = KeepsAll ? radius : 0;
  const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  const int y = radius + blockIdx.y * blockDim.y + threadIdx.y;
  const int first = radius + blockIdx.z * marched;
  if (x >= n || y >= n - radius) return;
  const int plane = n * n;
  int centre = (first - 1) * plane + y * n + x;
  const auto load = [&](int dz, int dy, int dx) {
    const int run = (x == 0 && dx < 0) || (x == n - 4 && dx >= 4) ? 0 : dx & -4;
    const float* from = in + (centre + dz * plane + dy * n + run);
    if (radius == 1 && (dx & -4) != 0) return from[dx & 3];
    const float4 four = __ldg(reinterpret_cast<const float4*>(from));
    return (dx & 3) == 0 ? four.x : (dx & 3) == 1 ? four.y : (dx & 3) == 2 ? four.z : four.w;
  };
  float kept[2 * radius + 1][2 * side + 1][4 + 2 * side];
  const auto keep = [&](int dz, bool is_new) {
#pragma unroll
    for (int dy = -side; dy <= side; ++dy)
#pragma unroll
      for (int dx = -side; dx < 4 + side; ++dx)
        kept[radius + dz][side + dy][side + dx] =
            is_new ? load(dz, dy, dx) : kept[radius + dz + 1][side + dy][side + dx];
  };
#pragma unroll
  for (int dz = 1 - radius; dz <= radius; ++dz) keep(dz, true);
  const int last = min(first + marched, n - radius);
#pragma unroll(radius == 1 ? 3 : 1)
  for (int z = first; z < last; ++z) {
    centre += plane;
#pragma unroll
    for (int dz = -radius; dz <= radius; ++dz) keep(dz, dz == radius);
    float results[4];
#pragma unroll
    for (int lane = 0; lane < 4; ++lane)
      results[lane] = Stencil::of([&](int dz, int dy, int dx) {
        const bool is_kept = abs(dy) <= side && lane + dx >= -side && lane + dx < 4 + side;
        return is_kept ? kept[radius + dz][side + dy][side + lane + dx] : load(dz, dy, lane + dx);
      });
    if (x >= radius && x + 4 <= n - radius) {
      *reinterpret_cast<float4*>(out + centre) = {results[0], results[1], results[2], results[3]};
      continue;
    }
#pragma unroll
    for (int lane = 0; lane < 4; ++lane)
      if (x + lane >= radius && x + lane < n - radius) out[centre + lane] = results[lane];
  }
}

template <class Stencil, bool KeepsAll> void march(const Operands& on) {
  const auto n = static_cast<unsigned>(on.length);
  const unsigned inside = n - 2 * Stencil::radius;
  const dim3 block = Stencil::radius > 1 ? dim3(16, 16) : dim3(32, 8);
  const dim3 grid((n / 4 + block.x - 1) / block.x, (inside + block.y - 1) / block.y,
                  (inside + marched - 1) / marched);
  march_kernel<Stencil, KeepsAll><<<grid, block, 0, stream>>>(floats(on.a), floats(on.b), int(n));
}

const char* open(int ordinal) {
  static const std::string description = "CUDA and cuBLAS, " + open_stream(ordinal);
  return description.c_str();
}

const PeerKernel kernels[] = {{"copy", copy},
                              {"counts", tally<loops::Counts>},
                              {"weights", tally<loops::Weights>},
                              {"deposit", tally<loops::Deposit>},
                              {"rows/ordered", rows_in_order},
                              {"rows/reassociated", rows_by_library},
                              {"product", product},
                              {"7", march<loops::Star<1>, false>},
                              {"25", march<loops::Star<4>, false>},
                              {"27", march<loops::Cube, true>}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
