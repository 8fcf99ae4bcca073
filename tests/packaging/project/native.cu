// A CUDA kernel on an Array, where there is a GPU to run it.
#include "sample.hpp"

#include <weft/weft.hpp>

__global__ void set_to_seven(int* cell) { *cell = 7; }

std::string run_native() {
  const weft::Array<int> x(1);
  if (x.device().info().backend == "cuda")
    weft::default_stream().native(weft::reads(), weft::writes(x), [&](void* stream) {
      set_to_seven<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(x.data());
    });
  else
    x.set(0, 7);
  return "nvcc" + std::to_string(x.get(0));
}
