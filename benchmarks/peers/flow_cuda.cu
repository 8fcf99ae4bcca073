// The flow example in plain CUDA: a cell for each thread, in blocks of 256. The V-cycle is either
// launched kernel by kernel, or is a graph.
#include "cuda_common.cuh"
#include "flow_peer.hpp"

#include <cub/block/block_reduce.cuh>

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace weft::detail::bench {
namespace {

using namespace cavity;

constexpr int width = 32;
constexpr int height = 8;

__device__ double squares;
double* squares_on_device;
double* squares_on_host; ///< Pinned.

template <int N, class Body, class... T>
__global__ void kernel(int n, Body body, T* __restrict__... arrays) {
  const int x = blockIdx.x * width + threadIdx.x + 1;
  const int y = blockIdx.y * height + threadIdx.y + 1;
  if (x <= n && y <= n) body(Cell<N>{n, N == 3 ? int(blockIdx.z) + 1 : 0, y, x}, arrays...);
}

/// Each thread adds up several cells, so that there are few atomics.
template <int N>
__global__ void add_squares(int n, const double* __restrict__ values,
                            const double* __restrict__ f) {
  const int x = blockIdx.x * width + threadIdx.x + 1;
  double total = 0;
  if (x <= n)
    for (int y = blockIdx.y * height + threadIdx.y + 1; y <= n; y += gridDim.y * height)
      total += squared_residual<N>(n, N == 3 ? int(blockIdx.z) + 1 : 0, y, x, values, f);
  total = cub::BlockReduce<double, width, cub::BLOCK_REDUCE_WARP_REDUCTIONS, height>().Sum(total);
  if (threadIdx.x == 0 && threadIdx.y == 0) atomicAdd(&squares, total);
}

template <int N> dim3 grid_for(int n) {
  return dim3((n + width - 1) / width, (n + height - 1) / height, N == 3 ? n : 1);
}

template <bool AsGraph> struct Loops {
  template <int N, class Body, class... T> static void run(int n, Body body, T*... arrays) {
    kernel<N><<<grid_for<N>(n), dim3(width, height), 0, stream>>>(n, body, arrays...);
  }

  static void clear(double* field, long size) {
    check(cudaMemsetAsync(field, 0, size * sizeof(double), stream));
  }

  /// Returns the sum of the squares of the residual.
  template <int N> static double cycle(const Level* levels) {
    if (AsGraph)
      check(cudaGraphLaunch(graph_of_cycle<N>(levels), stream));
    else
      queue_cycle<N>(levels);
    wait();
    return *squares_on_host;
  }

  template <int N> static void queue_cycle(const Level* levels) {
    descend<N, Loops>(levels);
    constexpr unsigned enough_blocks = 8192;
    dim3 grid = grid_for<N>(levels->n);
    grid.y = std::clamp(enough_blocks / (grid.x * grid.z), 1U, grid.y);
    clear(squares_on_device, 1);
    add_squares<N><<<grid, dim3(width, height), 0, stream>>>(levels->n, levels->x, levels->f);
    check(cudaMemcpyAsync(squares_on_host, squares_on_device, sizeof(double),
                          cudaMemcpyDeviceToHost, stream));
  }

  template <int N> static cudaGraphExec_t graph_of_cycle(const Level* levels) {
    static std::map<std::tuple<int, double*>, cudaGraphExec_t> graphs;
    cudaGraphExec_t& ready = graphs[{levels->n, levels->x}];
    if (ready != nullptr) return ready;
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    queue_cycle<N>(levels);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    check(cudaGraphDestroy(graph));
    return ready;
  }
};

const char* open(int ordinal) {
  static const std::string description = "CUDA, " + open_stream(ordinal);
  check(cudaGetSymbolAddress(reinterpret_cast<void**>(&squares_on_device), squares));
  check(cudaMallocHost(&squares_on_host, sizeof(double)));
  return description.c_str();
}

constexpr PeerKernel kernels[] = {{"2d", simulate<2, Loops<false>>},
                                  {"3d", simulate<3, Loops<false>>},
                                  {"2d/graph", simulate<2, Loops<true>>},
                                  {"3d/graph", simulate<3, Loops<true>>}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
