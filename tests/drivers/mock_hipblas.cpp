// The part of hipBLAS that Weft calls, for the emulated GPU, whose memory is the host's.
#include <cstdint>

namespace {

constexpr int invalid_value = 3;
enum Operation : int { as_stored = 111, transposed = 112 };

struct Handle {
  bool has_stream = false;
};

template <class T> struct Stack {
  Operation operation;
  T* data;
  std::int64_t leading;
  std::int64_t stride;

  bool suits(int rows, int columns) const {
    return (operation == as_stored && leading >= rows) ||
           (operation == transposed && leading >= columns);
  }
  T& at(int matrix, int row, int column) const {
    return data[matrix * stride +
                (operation == as_stored ? row + column * leading : column + row * leading)];
  }
};

template <class T>
int multiply(const Handle& handle, int m, int n, int k, T alpha, Stack<const T> a, Stack<const T> b,
             T beta, Stack<T> c, int count) {
  if (!handle.has_stream || beta != 0 || !a.suits(m, k) || !b.suits(k, n) || !c.suits(m, n))
    return invalid_value;
  for (int matrix = 0; matrix < count; ++matrix)
    for (int column = 0; column < n; ++column) {
      for (int row = 0; row < m; ++row) c.at(matrix, row, column) = 0;
      for (int term = 0; term < k; ++term) {
        const T factor = alpha * b.at(matrix, term, column);
        for (int row = 0; row < m; ++row)
          c.at(matrix, row, column) += a.at(matrix, row, term) * factor;
      }
    }
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int hipblasCreate(Handle** handle) {
  *handle = new Handle;
  return 0;
}

int hipblasSetStream(Handle* handle, void* stream) {
  handle->has_stream = stream != nullptr;
  return 0;
}

int hipblasSgemmStridedBatched(Handle* handle, Operation a_form, Operation b_form, int m, int n,
                               int k, const float* alpha, const float* a, int lda,
                               long long a_stride, const float* b, int ldb, long long b_stride,
                               const float* beta, float* c, int ldc, long long c_stride,
                               int count) {
  return multiply<float>(*handle, m, n, k, *alpha, {a_form, a, lda, a_stride},
                         {b_form, b, ldb, b_stride}, *beta, {as_stored, c, ldc, c_stride}, count);
}

int hipblasDgemmStridedBatched(Handle* handle, Operation a_form, Operation b_form, int m, int n,
                               int k, const double* alpha, const double* a, int lda,
                               long long a_stride, const double* b, int ldb, long long b_stride,
                               const double* beta, double* c, int ldc, long long c_stride,
                               int count) {
  return multiply<double>(*handle, m, n, k, *alpha, {a_form, a, lda, a_stride},
                          {b_form, b, ldb, b_stride}, *beta, {as_stored, c, ldc, c_stride}, count);
}
}
// NOLINTEND(readability-identifier-naming)
