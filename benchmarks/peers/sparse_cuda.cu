// The product from cuSPARSE, and CG from cuSPARSE and cuBLAS.
#include "cuda_common.cuh"
#include "sparse_peer.hpp"

#include <cublas_v2.h>
#include <cusparse.h>

#include <iterator>

namespace weft::detail::bench {
namespace {

cublasHandle_t blas;
cusparseHandle_t sparse;
constexpr double one = 1;
constexpr double zero = 0;
constexpr int most_iterations = 100'000;

template <class Status> void check_library(Status status) {
  if (status != 0) throw std::runtime_error("cuSPARSE or cuBLAS says " + std::to_string(status));
}

struct Scalars {
  double rr, next_rr, pq, alpha, minus_alpha, beta;
};

/// Descriptors, the analysis of the matrix and all memory, none of which is timed.
class Prepared {
public:
  explicit Prepared(const SparseSystem& system) {
    const int n = system.rows;
    for (double** vector : {&r, &p, &q}) check(cudaMalloc(vector, n * sizeof(double)));
    check(cudaMalloc(&scalars, sizeof(Scalars)));
    check_library(cusparseCreateConstCsr(&matrix_, n, n, system.entries, system.offsets,
                                         system.columns, system.values, CUSPARSE_INDEX_32I,
                                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check_library(cusparseCreateDnVec(&x_, n, p, CUDA_R_64F));
    check_library(cusparseCreateDnVec(&y_, n, q, CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    check(cudaMalloc(&buffer_, bytes));
    call(cusparseSpMV_preprocess, buffer_);
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() {
    cusparseDestroySpMat(matrix_);
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
    for (void* memory : std::initializer_list<void*>{r, p, q, scalars, buffer_}) cudaFree(memory);
  }

  static Prepared& of(SparseSystem& system) {
    if (!system.prepared) system.prepared = std::make_shared<Prepared>(system);
    return *static_cast<Prepared*>(system.prepared.get());
  }

  void multiply(const double* x, double* y) {
    check_library(cusparseDnVecSetValues(x_, const_cast<double*>(x)));
    check_library(cusparseDnVecSetValues(y_, y));
    call(cusparseSpMV, buffer_);
  }

  double *r, *p, *q;
  Scalars* scalars;

private:
  template <class Function, class Last> void call(Function function, Last last) {
    check_library(function(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, x_, &zero, y_,
                           CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  }

  cusparseConstSpMatDescr_t matrix_;
  cusparseDnVecDescr_t x_, y_;
  void* buffer_;
};

void product(const Operands& operands) {
  auto& system = *static_cast<SparseSystem*>(operands.a);
  Prepared::of(system).multiply(system.input, system.output);
}

/// Returns the square of the right-hand side's norm.
double start_cg(const SparseSystem& system, const Prepared& work) {
  check(cudaMemsetAsync(system.output, 0, system.rows * sizeof(double), stream));
  check_library(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
  cublasDcopy(blas, system.rows, system.input, 1, work.r, 1);
  cublasDcopy(blas, system.rows, system.input, 1, work.p, 1);
  double rr = 0;
  check_library(cublasDdot(blas, system.rows, work.r, 1, work.r, 1, &rr));
  return rr;
}

/// The usual way: each dot product comes to the host.
void cg(const Operands& operands) {
  auto& system = *static_cast<SparseSystem*>(operands.a);
  Prepared& work = Prepared::of(system);
  const int n = system.rows;
  double rr = start_cg(system, work);
  const double goal = rr * system.rtol * system.rtol;
  for (int iteration = 0; iteration < most_iterations && rr > goal; ++iteration) {
    work.multiply(work.p, work.q);
    double pq = 0;
    cublasDdot(blas, n, work.p, 1, work.q, 1, &pq);
    const double alpha = rr / pq;
    const double minus_alpha = -alpha;
    cublasDaxpy(blas, n, &alpha, work.p, 1, system.output, 1);
    cublasDaxpy(blas, n, &minus_alpha, work.q, 1, work.r, 1);
    const double before = rr;
    check_library(cublasDdot(blas, n, work.r, 1, work.r, 1, &rr));
    const double beta = rr / before;
    cublasDscal(blas, n, &beta, work.p, 1);
    cublasDaxpy(blas, n, &one, work.r, 1, work.p, 1);
  }
}

__global__ void find_alpha(Scalars* s) {
  s->alpha = s->rr / s->pq;
  s->minus_alpha = -s->alpha;
}

__global__ void turn(int n, const Scalars* s, const double* r, double* p) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) p[i] = r[i] + s->next_rr / s->rr * p[i];
}

__global__ void move_on(Scalars* s) { s->rr = s->next_rr; }

/// An expert's way: the scalars stay on the device, and the host looks at every eighth residual.
void tuned_cg(const Operands& operands) {
  auto& system = *static_cast<SparseSystem*>(operands.a);
  Prepared& work = Prepared::of(system);
  Scalars* s = work.scalars;
  const int n = system.rows;
  double rr = start_cg(system, work);
  const double goal = rr * system.rtol * system.rtol;
  check(cudaMemcpyAsync(&s->rr, &rr, sizeof rr, cudaMemcpyHostToDevice, stream));
  check_library(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  for (int iteration = 1; iteration < most_iterations && rr > goal; ++iteration) {
    work.multiply(work.p, work.q);
    cublasDdot(blas, n, work.p, 1, work.q, 1, &s->pq);
    find_alpha<<<1, 1, 0, stream>>>(s);
    cublasDaxpy(blas, n, &s->alpha, work.p, 1, system.output, 1);
    cublasDaxpy(blas, n, &s->minus_alpha, work.q, 1, work.r, 1);
    check_library(cublasDdot(blas, n, work.r, 1, work.r, 1, &s->next_rr));
    turn<<<(n + 255) / 256, 256, 0, stream>>>(n, s, work.r, work.p);
    move_on<<<1, 1, 0, stream>>>(s);
    if (iteration % 8 != 0) continue;
    check(cudaMemcpyAsync(&rr, &s->rr, sizeof rr, cudaMemcpyDeviceToHost, stream));
    wait();
  }
}

const char* open(int ordinal) {
  static std::string description = open_stream(ordinal);
  check_library(cublasCreate(&blas));
  check_library(cublasSetStream(blas, stream));
  check_library(cusparseCreate(&sparse));
  check_library(cusparseSetStream(sparse, stream));
  int version = 0;
  cusparseGetVersion(sparse, &version);
  description += ", with cuSPARSE " + std::to_string(version);
  return description.c_str();
}

constexpr PeerKernel kernels[] = {{"product", product}, {"cg", cg}, {"tuned-cg", tuned_cg}};

} // namespace

const PeerModule* weft_peer_module() { return module_of("cuda", open, kernels, wait); }

} // namespace weft::detail::bench
