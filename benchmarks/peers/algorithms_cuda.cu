// The peers of the algorithms on NVIDIA GPUs: CUB, with 32-bit counts and its scratch memory ready,
// and cuBLAS without tensor cores.
#include "cublas_common.cuh"

#include <cub/cub.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <iterator>

namespace weft::detail::bench {
namespace {

using Index = std::int64_t;

/// Memory that only grows.
struct Room {
  void* address = nullptr;
  std::size_t bytes = 0;

  template <class T = char> T* at_least(std::size_t count) {
    if (count * sizeof(T) > bytes) {
      check(cudaFree(address));
      check(cudaMalloc(&address, bytes = count * sizeof(T)));
    }
    return static_cast<T*>(address);
  }
};

Room scratch, spare_keys, spare_values;

/// Calls `algorithm(scratch, bytes, length)`. Only a new length makes it ask for the size first.
template <class Algorithm> void run_cub(const Operands& on, Algorithm algorithm) {
  static Index known_length = -1;
  static std::size_t bytes = 0;
  const auto length = static_cast<int>(on.length);
  if (on.length != known_length) check(algorithm(nullptr, bytes, length));
  known_length = on.length;
  check(algorithm(scratch.at_least(bytes), bytes, length));
}

template <class T = float> T* as(void* address) { return static_cast<T*>(address); }

struct Positive {
  __device__ bool operator()(float x) const { return x > 0; }
};
struct AboveEight {
  __device__ bool operator()(float x) const { return x > 8; }
};
struct Square {
  __device__ float operator()(float x) const { return x * x; }
};
struct Root {
  __device__ float operator()(float x) const { return sqrtf(x); }
};
struct Twice {
  __device__ float operator()(float x) const { return 2 * x; }
};
struct Product {
  const float* x;
  const float* y;
  __device__ float operator()(int i) const { return x[i] * y[i]; }
};
struct Compare {
  __device__ bool operator()(std::uint32_t a, std::uint32_t b) const { return a < b; }
};

void sum(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceReduce::Sum(room, bytes, as(on.a), as(on.total), n, stream);
  });
}

void minimum(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceReduce::Min(room, bytes, as(on.a), as(on.total), n, stream);
  });
}

void argmin(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceReduce::ArgMin(room, bytes, as(on.a), as(on.b), as<Index>(on.total), n,
                                     stream);
  });
}

template <class In, class Out, class Op, class F, class T>
void transform_reduce(const Operands& on, In in, Out out, Op op, F f, T init) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceReduce::TransformReduce(room, bytes, in, out, n, op, f, init, stream);
  });
}

void dot(const Operands& on) {
  transform_reduce(on, thrust::counting_iterator(0), as(on.total), cuda::std::plus<>{},
                   Product{as(on.a), as(on.b)}, 0.0F);
}

void norm(const Operands& on) {
  transform_reduce(on, as(on.a), thrust::make_transform_output_iterator(as(on.total), Root{}),
                   cuda::std::plus<>{}, Square{}, 0.0F);
}

void count_if(const Operands& on) {
  transform_reduce(on, as(on.a), as<Index>(on.total), cuda::std::plus<>{}, Positive{}, 0);
}

void any_of(const Operands& on) {
  transform_reduce(on, as(on.a), as<bool>(on.total), cuda::std::logical_or<>{}, AboveEight{},
                   false);
}

template <class T> void scan(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceScan::InclusiveSum(room, bytes, as<T>(on.a), as<T>(on.b), n, stream);
  });
}

void fetch_count(const Operands& on) {
  Index count = 0;
  check(cudaMemcpyAsync(&count, on.total, sizeof count, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
}

void copy_if(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceSelect::If(room, bytes, as(on.a), as(on.b), as<Index>(on.total), n,
                                 Positive{}, stream);
  });
  fetch_count(on);
}

void unique(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceSelect::Unique(room, bytes, as(on.a), as(on.b), as<Index>(on.total), n,
                                     stream);
  });
  fetch_count(on);
}

void histogram(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceHistogram::HistogramEven(room, bytes, as(on.a), as<int>(on.b), 257, 0.0F,
                                               1.0F, n, stream);
  });
}

void transform(const Operands& on) {
  check(cub::DeviceTransform::Transform(as(on.a), as(on.b), static_cast<int>(on.length), Twice{},
                                        stream));
}

void reverse(const Operands& on) {
  const auto swap = [x = as(on.a), last = static_cast<int>(on.length) - 1] __device__(int i) {
    cuda::std::swap(x[i], x[last - i]);
  };
  check(cub::DeviceFor::Bulk(static_cast<int>(on.length / 2), swap, stream));
}

/// An even number of passes ends in the buffer that it began in, which the check confirms.
template <class K> void sort(const Operands& on) {
  cub::DoubleBuffer<K> keys(as<K>(on.a), spare_keys.at_least<K>(on.length));
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceRadixSort::SortKeys(room, bytes, keys, n, 0, 8 * sizeof(K), stream);
  });
}

void sort_pairs(const Operands& on) {
  using Word = std::uint32_t;
  cub::DoubleBuffer<Word> keys(as<Word>(on.a), spare_keys.at_least<Word>(on.length));
  cub::DoubleBuffer<Word> values(as<Word>(on.b), spare_values.at_least<Word>(on.length));
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceRadixSort::SortPairs(room, bytes, keys, values, n, 0, 32, stream);
  });
}

void merge_sort(const Operands& on) {
  run_cub(on, [&](void* room, std::size_t& bytes, int n) {
    return cub::DeviceMergeSort::StableSortKeys(room, bytes, as<std::uint32_t>(on.a), n, Compare{},
                                                stream);
  });
}

/// Of `rows` square matrices.
template <cudaDataType Type> void matmul(const Operands& on) {
  const auto n = static_cast<int>(on.length);
  const long long size = on.length * on.length;
  const float one = 1;
  const float zero = 0;
  check(cublasGemmStridedBatchedEx(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, on.b, Type, n,
                                   size, on.a, Type, n, size, &zero, on.c, Type, n, size,
                                   int(on.rows), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

/// Of a square matrix and a vector, which is on the left if `Operation` does not transpose.
template <cublasOperation_t Operation> void thin_matmul(const Operands& on) {
  const auto n = static_cast<int>(on.length);
  const float one = 1;
  const float zero = 0;
  const bool is_left = Operation == CUBLAS_OP_N;
  check(cublasSgemv(blas(), Operation, n, n, &one, as(is_left ? on.b : on.a), n,
                    as(is_left ? on.a : on.b), 1, &zero, as(on.c), 1));
}

const char* open(int ordinal) {
  static const std::string description = "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." +
                                         std::to_string(CUB_MINOR_VERSION) + " and cuBLAS, " +
                                         open_stream(ordinal);
  return description.c_str();
}

const PeerKernel kernels[] = {{"sum", sum},
                              {"minimum", minimum},
                              {"argmin", argmin},
                              {"dot", dot},
                              {"norm", norm},
                              {"count-if", count_if},
                              {"any-of", any_of},
                              {"scan/int", scan<int>},
                              {"scan/float", scan<float>},
                              {"copy-if", copy_if},
                              {"unique", unique},
                              {"histogram", histogram},
                              {"transform", transform},
                              {"reverse", reverse},
                              {"sort/uint32", sort<std::uint32_t>},
                              {"sort/uint64", sort<std::uint64_t>},
                              {"sort/float", sort<float>},
                              {"sort/double", sort<double>},
                              {"sort/pairs", sort_pairs},
                              {"sort/compared", merge_sort},
                              {"matmul", matmul<CUDA_R_32F>},
                              {"matmul/half", matmul<CUDA_R_16F>},
                              {"matmul/bfloat16", matmul<CUDA_R_16BF>},
                              {"matmul/column", thin_matmul<CUBLAS_OP_T>},
                              {"matmul/row", thin_matmul<CUBLAS_OP_N>}};

} // namespace

extern "C" const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
