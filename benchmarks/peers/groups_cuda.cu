// The kernels of cases/groups.cpp, in CUDA.
#include "cuda_common.cuh"

#include <iterator>

namespace weft::detail::bench {
namespace {

__global__ void transpose_kernel(const float* __restrict__ in, float* __restrict__ out, int n) {
  __shared__ float tile[32][33];
  const int y = threadIdx.y;
  const int x = threadIdx.x;
  const int top = blockIdx.y * 32;
  const int left = blockIdx.x * 32;
  for (int k = 0; k < 32; k += 8) tile[y + k][x] = in[(top + y + k) * n + left + x];
  __syncthreads();
  for (int k = 0; k < 32; k += 8) out[(left + y + k) * n + top + x] = tile[x][y + k];
}

__global__ void n_body_kernel(const float4* __restrict__ bodies, float4* __restrict__ pulls,
                              int n) {
  __shared__ float4 tile[256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float4 me = bodies[i];
  float4 pull{};
  for (int first = 0; first < n; first += 256) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 256; ++j) {
      const float4 other = tile[j];
      const float dx = other.x - me.x;
      const float dy = other.y - me.y;
      const float dz = other.z - me.z;
      const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.5F);
      const float strength = other.w * inverse * inverse * inverse;
      pull.x += dx * strength;
      pull.y += dy * strength;
      pull.z += dz * strength;
    }
    __syncthreads();
  }
  pulls[i] = pull;
}

__global__ void tree_sum_kernel(const float* __restrict__ values, float* __restrict__ totals) {
  __shared__ float cells[256];
  const int me = threadIdx.x;
  cells[me] = values[blockIdx.x * 256 + me];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (me < half) cells[me] += cells[me + half];
  }
  if (me == 0) totals[blockIdx.x] = cells[0];
}

__global__ void multiply_kernel(const float* __restrict__ a, const float* __restrict__ b,
                                float* __restrict__ c, int n) {
  __shared__ float a_tile[16][16];
  __shared__ float b_tile[16][16];
  const int y = threadIdx.y;
  const int x = threadIdx.x;
  const int row = blockIdx.y * 16 + y;
  const int column = blockIdx.x * 16 + x;
  float total = 0;
  for (int first = 0; first < n; first += 16) {
    a_tile[y][x] = a[row * n + first + x];
    b_tile[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) total += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = total;
}

float* floats(void* address) { return static_cast<float*>(address); }

void transpose(const Operands& on) {
  const int n = static_cast<int>(on.length);
  transpose_kernel<<<dim3(n / 32, n / 32), dim3(32, 8), 0, stream>>>(floats(on.a), floats(on.b), n);
}

void n_body(const Operands& on) {
  const int n = static_cast<int>(on.length);
  n_body_kernel<<<n / 256, 256, 0, stream>>>(static_cast<float4*>(on.a), static_cast<float4*>(on.b),
                                             n);
}

void tree_sum(const Operands& on) {
  tree_sum_kernel<<<static_cast<int>(on.length / 256), 256, 0, stream>>>(floats(on.a),
                                                                         floats(on.b));
}

void multiply(const Operands& on) {
  const int n = static_cast<int>(on.length);
  multiply_kernel<<<dim3(n / 16, n / 16), dim3(16, 16), 0, stream>>>(floats(on.a), floats(on.b),
                                                                     floats(on.c), n);
}

const char* open(int ordinal) {
  static const std::string description = "CUDA, " + open_stream(ordinal);
  return description.c_str();
}

const PeerKernel kernels[] = {{"groups/transpose", transpose},
                              {"groups/n-body", n_body},
                              {"groups/tree-sum", tree_sum},
                              {"groups/matmul", multiply}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
