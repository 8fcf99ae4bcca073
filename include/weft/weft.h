/* Weft's C interface. It takes any C99 or C++ compiler, and -lweft-c.
 *
 * Each call returns WEFT_OK or an error, whose text is then in weft_last_error(). Results go
 * through the last parameters. A call that makes a handle leaves null there if it fails. Destroying
 * a handle never waits, memory lives until the work that uses it is done, and null may be
 * destroyed.
 *
 * A null device means the default one. Where a call queues work, a null stream means the calling
 * thread's default stream on the arrays' device. Indices and dimensions count from 0. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weft_device weft_device;
typedef struct weft_stream weft_stream;
typedef struct weft_event weft_event;
typedef struct weft_array weft_array;
typedef struct weft_csr weft_csr;
typedef struct weft_solver weft_solver;
typedef struct weft_solve weft_solve;

/* ---- Errors ---- */

typedef int weft_status;
enum {
  WEFT_OK,
  WEFT_ERROR_USAGE,              /* A wrong argument, or a file that cannot be used. */
  WEFT_ERROR_DEVICE_UNAVAILABLE, /* There is no such device, or its driver does not work. */
  WEFT_ERROR_OUT_OF_MEMORY,      /* The device still works. */
  WEFT_ERROR_COMPILE,            /* The device lacks something, such as float64. */
  WEFT_ERROR_KERNEL,             /* Earlier work failed. The next wait for it says so, once. */
  WEFT_ERROR_DEVICE_LOST,        /* The device no longer works in this process. */
  WEFT_ERROR_OTHER
};

/* Of the calling thread's last call that failed, or "". It lasts until its next one that does. */
const char* weft_last_error(void);
/* Such as "0.1.0". */
const char* weft_version(void);

/* ---- Devices. Their handles and texts last as long as the process. ---- */

typedef int weft_property;
enum {
  WEFT_IS_GPU,
  WEFT_COMPUTE_UNITS,
  WEFT_MEMORY_BYTES,
  WEFT_MAX_ALLOCATION,
  WEFT_HAS_FLOAT64,
  WEFT_SHARES_HOST_MEMORY
};

weft_status weft_device_count(int* count);
/* The best comes first. */
weft_status weft_device_at(int index, weft_device** device);
/* `id` is "cpu", "gpu", "cuda:1" or the like, or null for the default device. */
weft_status weft_device_find(const char* id, weft_device** device);
weft_status weft_device_id(const weft_device* device, const char** id);
weft_status weft_device_name(const weft_device* device, const char** name);
weft_status weft_device_query(const weft_device* device, weft_property property, int64_t* value);
weft_status weft_device_synchronize(const weft_device* device);
/* Gives the memory that no array has back to the driver. */
weft_status weft_device_release_memory(const weft_device* device);
/* Waits for all queued work, on every device in use. */
weft_status weft_synchronize(void);

/* ---- Streams and events ---- */

/* Work on different streams that touches the same memory runs in the order it was issued. */
weft_status weft_stream_create(const weft_device* device, weft_stream** stream);
/* A new handle to the calling thread's default stream. */
weft_status weft_stream_default(const weft_device* device, weft_stream** stream);
/* `native` is the caller's cudaStream_t, hipStream_t or cl_command_queue, and stays the caller's.
 */
weft_status weft_stream_adopt(const weft_device* device, void* native, weft_stream** stream);
weft_status weft_stream_destroy(weft_stream* stream);
weft_status weft_stream_device(const weft_stream* stream, weft_device** device);
/* The driver's queue, once all work so far has reached it. Null on the CPU and Vulkan. */
weft_status weft_stream_native_handle(const weft_stream* stream, void** native);
weft_status weft_stream_idle(const weft_stream* stream, int* idle);
weft_status weft_stream_synchronize(const weft_stream* stream);
/* The point after all work queued so far. */
weft_status weft_stream_record(const weft_stream* stream, weft_event** event);
/* Holds later work back until `event` is done. The caller does not wait. */
weft_status weft_stream_wait(const weft_stream* stream, const weft_event* event);

weft_status weft_event_destroy(weft_event* event);
weft_status weft_event_done(const weft_event* event, int* done);
weft_status weft_event_synchronize(const weft_event* event);
/* Waits for both. */
weft_status weft_event_since(const weft_event* event, const weft_event* earlier, double* seconds);

/* ---- Arrays, of rank 0 to WEFT_MAX_RANK. Strides count elements. ---- */

enum { WEFT_MAX_RANK = 8 };

typedef int weft_type;
enum {
  WEFT_BOOL, /* One byte, which is 0 or 1. */
  WEFT_INT8,
  WEFT_INT16,
  WEFT_INT32,
  WEFT_INT64,
  WEFT_UINT8,
  WEFT_UINT16,
  WEFT_UINT32,
  WEFT_UINT64,
  WEFT_FLOAT16,
  WEFT_BFLOAT16,
  WEFT_FLOAT32,
  WEFT_FLOAT64,
  WEFT_COMPLEX64,
  WEFT_COMPLEX128
};

/* How a new array lies in memory. Its views keep it as the order in which their elements count:
 * for the host's buffers, for reshaping, and for the place of an extremum. */
typedef int weft_layout;
enum { WEFT_ROW_MAJOR, WEFT_COLUMN_MAJOR };

/* An array of zeros. */
weft_status weft_array_create(const weft_device* device, weft_type type, int rank,
                              const int64_t* shape, weft_layout layout, weft_array** array);
/* An array with a copy of the elements at `host`, which have been read on return. */
weft_status weft_array_from_host(const weft_device* device, weft_type type, int rank,
                                 const int64_t* shape, weft_layout layout, const void* host,
                                 weft_array** array);
/* A view of memory on `device` that the caller keeps until its work is done. With null `strides`
 * it is dense. */
weft_status weft_array_borrow(const weft_device* device, weft_type type, int rank,
                              const int64_t* shape, const int64_t* strides, weft_layout layout,
                              void* data, weft_array** array);
weft_status weft_array_destroy(weft_array* array);

weft_status weft_array_type(const weft_array* array, weft_type* type);
weft_status weft_array_layout(const weft_array* array, weft_layout* layout);
weft_status weft_array_rank(const weft_array* array, int* rank);
weft_status weft_array_size(const weft_array* array, int64_t* size);
/* These two write one number for each dimension. `capacity` is how many there is room for. */
weft_status weft_array_shape(const weft_array* array, int capacity, int64_t* shape);
weft_status weft_array_strides(const weft_array* array, int capacity, int64_t* strides);
weft_status weft_array_device(const weft_array* array, weft_device** device);
/* The first element's address on the device. Weft does not order what others do with it. */
weft_status weft_array_data(const weft_array* array, void** data);

/* A view shares its array's memory, and may outlive its handle. */

/* `begin`, `begin + step` and so on along `axis`, stopping before `end`. To run backwards to the
 * first index, `end` is -1. */
weft_status weft_array_slice(const weft_array* array, int axis, int64_t begin, int64_t end,
                             int64_t step, weft_array** view);
/* One index of `axis`, which the view then lacks. */
weft_status weft_array_select(const weft_array* array, int axis, int64_t index, weft_array** view);
/* The dimensions in reverse order. */
weft_status weft_array_transpose(const weft_array* array, weft_array** view);
/* `array` must be dense in its layout's order. */
weft_status weft_array_reshape(const weft_array* array, int rank, const int64_t* shape,
                               weft_array** view);

/* `type` and `count` describe the host's side, and must be the array's own. */

/* `host` has been read on return. */
weft_status weft_upload(const weft_stream* stream, weft_type type, int64_t count, const void* host,
                        const weft_array* to);
/* `host` is complete on return. */
weft_status weft_download(const weft_stream* stream, const weft_array* from, weft_type type,
                          int64_t count, void* host);
weft_status weft_fill(const weft_stream* stream, weft_type type, const void* value,
                      const weft_array* to);
/* Both have one type and shape. They may be on different devices, and may overlap. */
weft_status weft_copy(const weft_stream* stream, const weft_array* from, const weft_array* to);

/* ---- Operations on each element, with NumPy's values. Inputs are broadcast to the shape of `out`,
 * and may overlap it. Types are not promoted. ---- */

/* clang-format off */
typedef int weft_unary_operation;
enum {
  WEFT_ABS, WEFT_NEGATIVE, WEFT_POSITIVE, WEFT_SIGN, WEFT_SQUARE, WEFT_CONJ, WEFT_BITWISE_INVERT,
  WEFT_LOGICAL_NOT, WEFT_CEIL, WEFT_FLOOR, WEFT_ROUND, WEFT_TRUNC, WEFT_RECIPROCAL, WEFT_REAL,
  WEFT_IMAG, WEFT_ISFINITE, WEFT_ISINF, WEFT_ISNAN, WEFT_SIGNBIT, WEFT_SQRT, WEFT_EXP, WEFT_EXPM1,
  WEFT_LOG, WEFT_LOG1P, WEFT_LOG2, WEFT_LOG10, WEFT_SIN, WEFT_COS, WEFT_TAN, WEFT_ASIN, WEFT_ACOS,
  WEFT_ATAN, WEFT_SINH, WEFT_COSH, WEFT_TANH, WEFT_ASINH, WEFT_ACOSH, WEFT_ATANH
};

typedef int weft_binary_operation;
enum {
  WEFT_ADD, WEFT_SUBTRACT, WEFT_MULTIPLY, WEFT_DIVIDE, WEFT_MINIMUM, WEFT_MAXIMUM, WEFT_COPYSIGN,
  WEFT_BITWISE_AND, WEFT_BITWISE_OR, WEFT_BITWISE_XOR, WEFT_BITWISE_LEFT_SHIFT,
  WEFT_BITWISE_RIGHT_SHIFT, WEFT_LOGICAL_AND, WEFT_LOGICAL_OR, WEFT_LOGICAL_XOR, WEFT_EQUAL,
  WEFT_NOT_EQUAL, WEFT_LESS, WEFT_LESS_EQUAL, WEFT_GREATER, WEFT_GREATER_EQUAL, WEFT_FLOOR_DIVIDE,
  WEFT_REMAINDER, WEFT_ATAN2, WEFT_HYPOT, WEFT_LOGADDEXP, WEFT_NEXTAFTER, WEFT_POW
};
/* clang-format on */

weft_status weft_convert(const weft_stream* stream, const weft_array* from, const weft_array* to);
/* `out` has the inputs' type, but WEFT_BOOL for a test, and a real for the size or a part of a
 * complex number. */
weft_status weft_unary(const weft_stream* stream, weft_unary_operation operation,
                       const weft_array* x, const weft_array* out);
weft_status weft_binary(const weft_stream* stream, weft_binary_operation operation,
                        const weft_array* x1, const weft_array* x2, const weft_array* out);
/* The second operand is one element on the host. */
weft_status weft_binary_value(const weft_stream* stream, weft_binary_operation operation,
                              const weft_array* x1, weft_type type, const void* x2,
                              const weft_array* out);
weft_status weft_where(const weft_stream* stream, const weft_array* condition, const weft_array* x1,
                       const weft_array* x2, const weft_array* out);
/* y += alpha * x, where `alpha` is one element on the host. `x` and `y` have one shape. */
weft_status weft_axpy(const weft_stream* stream, weft_type type, const void* alpha,
                      const weft_array* x, const weft_array* y);
/* out[i] = x[indices[i]] along `axis`. An index that is out of range is a WEFT_ERROR_KERNEL. */
weft_status weft_gather(const weft_stream* stream, const weft_array* x, int axis,
                        const weft_array* indices, const weft_array* out);
/* out[indices[i]] = values[i] along `axis`. Of equal indices, the last one counts. */
weft_status weft_scatter(const weft_stream* stream, const weft_array* values, int axis,
                         const weft_array* indices, const weft_array* out);

/* ---- Algorithms. An output does not overlap an input, unless the call allows it. ---- */

typedef int weft_reduction;
enum {
  WEFT_REDUCE_SUM, /* This and the next give 64 bits for integers, and WEFT_INT64 for WEFT_BOOL. */
  WEFT_REDUCE_PRODUCT,
  WEFT_REDUCE_MINIMUM, /* This and the next three take NaN over any number, and refuse no elements.
                        */
  WEFT_REDUCE_MAXIMUM,
  WEFT_REDUCE_ARGMIN, /* This and the next give the first such place, as WEFT_INT64. */
  WEFT_REDUCE_ARGMAX,
  WEFT_REDUCE_ANY, /* This and the next give WEFT_BOOL. */
  WEFT_REDUCE_ALL
};

typedef int weft_side;
enum { WEFT_LEFT, WEFT_RIGHT };

weft_status weft_reduction_type(weft_reduction reduction, weft_type type, weft_type* result);
/* `out` has one element. */
weft_status weft_reduce(const weft_stream* stream, weft_reduction reduction, const weft_array* x,
                        const weft_array* out);
/* Waits, and writes one element of `type` to the host. */
weft_status weft_reduce_to_host(const weft_stream* stream, weft_reduction reduction,
                                const weft_array* x, weft_type type, void* result);
/* `out` has the shape of `x` without `axis`. */
weft_status weft_reduce_axis(const weft_stream* stream, weft_reduction reduction,
                             const weft_array* x, int axis, const weft_array* out);
/* Inclusive, with WEFT_REDUCE_SUM or WEFT_REDUCE_PRODUCT. `out` is like `x`, and may be `x`. */
weft_status weft_scan(const weft_stream* stream, weft_reduction reduction, const weft_array* x,
                      int axis, const weft_array* out);
/* Stable and in place, with NaN last. */
weft_status weft_sort(const weft_stream* stream, const weft_array* x, int axis);
/* `out` has the shape of `x`, and WEFT_INT64. */
weft_status weft_argsort(const weft_stream* stream, const weft_array* x, int axis,
                         const weft_array* out);
/* The first or last place for each needle that would keep the order. All have rank 1, and `out` has
 * WEFT_INT64. */
weft_status weft_search(const weft_stream* stream, weft_side side, const weft_array* sorted,
                        const weft_array* needles, const weft_array* out);
/* Waits, and makes an array of WEFT_INT64: where `mask`, of WEFT_BOOL and rank 1, is true. */
weft_status weft_nonzero(const weft_stream* stream, const weft_array* mask, weft_array** places);
/* Makes an array of WEFT_INT64. The last bin includes `high`, and other values are left out. */
weft_status weft_histogram(const weft_stream* stream, const weft_array* x, int64_t bins, double low,
                           double high, weft_array** counts);
/* The sum of x * y, which have one shape, not conjugated. `out` has one element of their type. */
weft_status weft_dot(const weft_stream* stream, const weft_array* x, const weft_array* y,
                     const weft_array* out);
/* All have one type, and rank 2, or rank 3 for a stack of products. */
weft_status weft_matmul(const weft_stream* stream, const weft_array* a, const weft_array* b,
                        const weft_array* out);
/* The Fourier transform along `axis`. `out` is complex, and may be `in`. If `in` is real, `out` has
 * n / 2 + 1 along `axis`. */
weft_status weft_fft(const weft_stream* stream, const weft_array* in, int axis,
                     const weft_array* out);
/* Undoes it, so it divides by n. */
weft_status weft_inverse_fft(const weft_stream* stream, const weft_array* in, int axis,
                             const weft_array* out);

/* ---- Sparse matrices, of WEFT_FLOAT32 or WEFT_FLOAT64. Making one waits. ---- */

/* `offsets` and `columns` are integers of 32 or 64 bits that count from `index_base`, which is 0 or
 * 1. With 0 they are shared, and must not change. `values` is always shared, and may change. */
weft_status weft_csr_create(const weft_array* offsets, const weft_array* columns,
                            const weft_array* values, int64_t cols, int index_base,
                            weft_csr** matrix);
weft_status weft_csr_destroy(weft_csr* matrix);
weft_status weft_csr_size(const weft_csr* matrix, int64_t* rows, int64_t* cols, int64_t* nnz);
/* Read-only views. The first two have WEFT_INT32, and count from 0. */
weft_status weft_csr_arrays(const weft_csr* matrix, weft_array** offsets, weft_array** columns,
                            weft_array** values);
/* y = matrix x */
weft_status weft_csr_multiply(const weft_stream* stream, const weft_csr* matrix,
                              const weft_array* x, const weft_array* y);

/* Matrix Market files. */
weft_status weft_read_matrix(const weft_device* device, weft_type type, const char* path,
                             weft_csr** matrix);
weft_status weft_read_vector(const weft_device* device, weft_type type, const char* path,
                             weft_array** vector);
weft_status weft_write_matrix(const weft_csr* matrix, const char* path);
weft_status weft_write_vector(const weft_array* vector, const char* path);

/* ---- Solvers ---- */

typedef int weft_method;
enum { WEFT_AUTOMATIC, WEFT_CG, WEFT_PIPELINED_CG, WEFT_BICGSTAB, WEFT_GMRES };

typedef int weft_preconditioner;
enum { WEFT_NO_PRECONDITIONER, WEFT_JACOBI, WEFT_CHEBYSHEV, WEFT_SCHWARZ };

typedef int weft_reason;
enum {
  WEFT_CONVERGED,
  WEFT_MAX_ITERATIONS,
  WEFT_STAGNATED,
  WEFT_INDEFINITE,
  WEFT_BREAKDOWN,
  WEFT_DIVERGED,
  WEFT_NOT_FINITE
};

/* Later versions add members at the end, and take their defaults for a smaller `size`. */
typedef struct weft_solver_options {
  size_t size; /* Of this struct, as the caller was built. */
  weft_method method;
  weft_preconditioner preconditioner;
  double rtol; /* It has converged once |b - A x| <= max(rtol |b|, atol). */
  double atol;
  int64_t max_iterations;
  int64_t restart;
  int64_t chebyshev_degree;
  double chebyshev_largest_eigenvalue;
  double chebyshev_eigenvalue_ratio;
  int64_t schwarz_subdomain_rows;
  int64_t schwarz_overlap;
  int64_t schwarz_exact_rows;
  int schwarz_coarse_level;
  int keep_history;
} weft_solver_options;

typedef struct weft_report {
  int converged;
  weft_reason reason;
  int64_t iterations;
  double residual;      /* |b - A x| / |b|, computed afresh. */
  int64_t history_size; /* For weft_solve_history. */
} weft_report;

/* Sets the defaults. `size` is sizeof *options. */
weft_status weft_solver_options_init(size_t size, weft_solver_options* options);
/* Waits, and builds the preconditioner. Null `options` are the defaults. */
weft_status weft_solver_create(const weft_csr* matrix, const weft_solver_options* options,
                               weft_solver** solver);
weft_status weft_solver_destroy(weft_solver* solver);
/* The method that WEFT_AUTOMATIC stood for. */
weft_status weft_solver_method(const weft_solver* solver, weft_method* method);
/* Queues the solve of A x = b, starting from `x`, and returns at once. Later work sees the
 * solution. */
weft_status weft_solver_solve(const weft_stream* stream, const weft_solver* solver,
                              const weft_array* b, const weft_array* x, weft_solve** solve);

/* It does not stop the solve. */
weft_status weft_solve_destroy(weft_solve* solve);
/* These two never wait. */
weft_status weft_solve_done(const weft_solve* solve, int* done);
weft_status weft_solve_progress(const weft_solve* solve, int64_t* iterations, double* residual);
/* A solve that did not converge is WEFT_OK too, and its report says why. */
weft_status weft_solve_wait(const weft_solve* solve, weft_report* report);
/* Waits, and writes the residuals that `keep_history` asked for. */
weft_status weft_solve_history(const weft_solve* solve, int64_t capacity, double* history);
/* A sentence on what happened and what to try, which lasts as long as the process. */
weft_status weft_reason_explain(weft_reason reason, const char** text);

#ifdef __cplusplus
}
#endif

#endif
