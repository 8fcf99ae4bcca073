// The peers of cases/streams.cpp, in CUDA.
#include "cuda_common.cuh"

#include <iterator>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

constexpr int block_size = 256;

// Made by `open`, and kept until the process ends.
cudaStream_t up, down;
cudaEvent_t event;

unsigned blocks_for(Index n) { return static_cast<unsigned>((n + block_size - 1) / block_size); }

__global__ void increment_kernel(float* a, Index n) {
  if (const Index i = Index{blockIdx.x} * block_size + threadIdx.x; i < n) a[i] += 1;
}

/// `rows` kernels on the same array. The graph is made at the first call.
void graph(const Operands& on) {
  static cudaGraphExec_t executable = [&] {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    for (Index kernel = 0; kernel < on.rows; ++kernel)
      increment_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(static_cast<float*>(on.a),
                                                                         on.length);
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream, &captured));
    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, captured));
    check(cudaGraphDestroy(captured));
    return made;
  }();
  check(cudaGraphLaunch(executable, stream));
}

void order(cudaStream_t first, cudaStream_t then) {
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(then, event));
}

/// Each of `rows` chunks goes from pinned `a`, through `b` on the device, to pinned `c`.
void pipeline(const Operands& on) {
  const std::size_t bytes = on.length * sizeof(float);
  for (Index chunk = 0; chunk < on.rows; ++chunk) {
    const auto at = [&](void* array) { return static_cast<float*>(array) + chunk * on.length; };
    check(cudaMemcpyAsync(at(on.b), at(on.a), bytes, cudaMemcpyHostToDevice, up));
    order(up, stream);
    increment_kernel<<<blocks_for(on.length), block_size, 0, stream>>>(at(on.b), on.length);
    order(stream, down);
    check(cudaMemcpyAsync(at(on.c), at(on.b), bytes, cudaMemcpyDeviceToHost, down));
  }
  check(cudaStreamSynchronize(down));
}

const char* open(int ordinal) {
  static const std::string description = "CUDA, " + open_stream(ordinal);
  for (cudaStream_t* made : {&up, &down})
    check(cudaStreamCreateWithFlags(made, cudaStreamNonBlocking));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return description.c_str();
}

const PeerKernel kernels[] = {{"graph", graph}, {"pipeline", pipeline}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
