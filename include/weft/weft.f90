! Weft's C interface for Fortran 2018. Build this file with your own compiler, and link -lweft-c.
!
! weft.h describes each call. A handle that was never set, such as weft_stream(), is C's null. Texts
! end with c_null_char. Indices and dimensions count from 0, as in C.
module weft
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: weft_device
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_stream
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_event
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_array
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_csr
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_solver
    type(c_ptr) :: handle = c_null_ptr
  end type
  type, bind(c) :: weft_solve
    type(c_ptr) :: handle = c_null_ptr
  end type

  enum, bind(c)
    enumerator :: WEFT_OK, WEFT_ERROR_USAGE, WEFT_ERROR_DEVICE_UNAVAILABLE, &
      WEFT_ERROR_OUT_OF_MEMORY, WEFT_ERROR_COMPILE, WEFT_ERROR_KERNEL, WEFT_ERROR_DEVICE_LOST, &
      WEFT_ERROR_OTHER
  end enum
  enum, bind(c)
    enumerator :: WEFT_IS_GPU, WEFT_COMPUTE_UNITS, WEFT_MEMORY_BYTES, WEFT_MAX_ALLOCATION, &
      WEFT_HAS_FLOAT64, WEFT_SHARES_HOST_MEMORY
  end enum
  enum, bind(c)
    enumerator :: WEFT_MAX_RANK = 8
  end enum
  enum, bind(c)
    enumerator :: WEFT_BOOL, WEFT_INT8, WEFT_INT16, WEFT_INT32, WEFT_INT64, WEFT_UINT8, &
      WEFT_UINT16, WEFT_UINT32, WEFT_UINT64, WEFT_FLOAT16, WEFT_BFLOAT16, WEFT_FLOAT32, &
      WEFT_FLOAT64, WEFT_COMPLEX64, WEFT_COMPLEX128
  end enum
  enum, bind(c)
    enumerator :: WEFT_ROW_MAJOR, WEFT_COLUMN_MAJOR
  end enum
  enum, bind(c)
    enumerator :: WEFT_ABS, WEFT_NEGATIVE, WEFT_POSITIVE, WEFT_SIGN, WEFT_SQUARE, WEFT_CONJ, &
      WEFT_BITWISE_INVERT, WEFT_LOGICAL_NOT, WEFT_CEIL, WEFT_FLOOR, WEFT_ROUND, WEFT_TRUNC, &
      WEFT_RECIPROCAL, WEFT_REAL, WEFT_IMAG, WEFT_ISFINITE, WEFT_ISINF, WEFT_ISNAN, WEFT_SIGNBIT, &
      WEFT_SQRT, WEFT_EXP, WEFT_EXPM1, WEFT_LOG, WEFT_LOG1P, WEFT_LOG2, WEFT_LOG10, WEFT_SIN, &
      WEFT_COS, WEFT_TAN, WEFT_ASIN, WEFT_ACOS, WEFT_ATAN, WEFT_SINH, WEFT_COSH, WEFT_TANH, &
      WEFT_ASINH, WEFT_ACOSH, WEFT_ATANH
  end enum
  enum, bind(c)
    enumerator :: WEFT_ADD, WEFT_SUBTRACT, WEFT_MULTIPLY, WEFT_DIVIDE, WEFT_MINIMUM, WEFT_MAXIMUM, &
      WEFT_COPYSIGN, WEFT_BITWISE_AND, WEFT_BITWISE_OR, WEFT_BITWISE_XOR, WEFT_BITWISE_LEFT_SHIFT, &
      WEFT_BITWISE_RIGHT_SHIFT, WEFT_LOGICAL_AND, WEFT_LOGICAL_OR, WEFT_LOGICAL_XOR, WEFT_EQUAL, &
      WEFT_NOT_EQUAL, WEFT_LESS, WEFT_LESS_EQUAL, WEFT_GREATER, WEFT_GREATER_EQUAL, &
      WEFT_FLOOR_DIVIDE, WEFT_REMAINDER, WEFT_ATAN2, WEFT_HYPOT, WEFT_LOGADDEXP, WEFT_NEXTAFTER, &
      WEFT_POW
  end enum
  enum, bind(c)
    enumerator :: WEFT_REDUCE_SUM, WEFT_REDUCE_PRODUCT, WEFT_REDUCE_MINIMUM, WEFT_REDUCE_MAXIMUM, &
      WEFT_REDUCE_ARGMIN, WEFT_REDUCE_ARGMAX, WEFT_REDUCE_ANY, WEFT_REDUCE_ALL
  end enum
  enum, bind(c)
    enumerator :: WEFT_LEFT, WEFT_RIGHT
  end enum
  enum, bind(c)
    enumerator :: WEFT_AUTOMATIC, WEFT_CG, WEFT_PIPELINED_CG, WEFT_BICGSTAB, WEFT_GMRES
  end enum
  enum, bind(c)
    enumerator :: WEFT_NO_PRECONDITIONER, WEFT_JACOBI, WEFT_CHEBYSHEV, WEFT_SCHWARZ
  end enum
  enum, bind(c)
    enumerator :: WEFT_CONVERGED, WEFT_MAX_ITERATIONS, WEFT_STAGNATED, WEFT_INDEFINITE, &
      WEFT_BREAKDOWN, WEFT_DIVERGED, WEFT_NOT_FINITE
  end enum

  type, bind(c) :: weft_solver_options
    integer(c_size_t) :: size
    integer(c_int) :: method
    integer(c_int) :: preconditioner
    real(c_double) :: rtol
    real(c_double) :: atol
    integer(c_int64_t) :: max_iterations
    integer(c_int64_t) :: restart
    integer(c_int64_t) :: chebyshev_degree
    real(c_double) :: chebyshev_largest_eigenvalue
    real(c_double) :: chebyshev_eigenvalue_ratio
    integer(c_int64_t) :: schwarz_subdomain_rows
    integer(c_int64_t) :: schwarz_overlap
    integer(c_int64_t) :: schwarz_exact_rows
    integer(c_int) :: schwarz_coarse_level
    integer(c_int) :: keep_history
  end type

  type, bind(c) :: weft_report
    integer(c_int) :: converged
    integer(c_int) :: reason
    integer(c_int64_t) :: iterations
    real(c_double) :: residual
    integer(c_int64_t) :: history_size
  end type

  interface
    type(c_ptr) function weft_last_error() bind(c)
      import
    end function
    type(c_ptr) function weft_version() bind(c)
      import
    end function
    integer(c_int) function weft_device_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function weft_device_at(index, device) bind(c)
      import
      integer(c_int), value :: index
      type(weft_device), intent(out) :: device
    end function
    integer(c_int) function weft_device_find(id, device) bind(c)
      import
      character(kind=c_char), intent(in), optional :: id(*)
      type(weft_device), intent(out) :: device
    end function
    integer(c_int) function weft_device_id(device, id) bind(c)
      import
      type(weft_device), value :: device
      type(c_ptr), intent(out) :: id
    end function
    integer(c_int) function weft_device_name(device, name) bind(c)
      import
      type(weft_device), value :: device
      type(c_ptr), intent(out) :: name
    end function
    integer(c_int) function weft_device_query(device, property, value) bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: property
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function weft_device_synchronize(device) bind(c)
      import
      type(weft_device), value :: device
    end function
    integer(c_int) function weft_device_release_memory(device) bind(c)
      import
      type(weft_device), value :: device
    end function
    integer(c_int) function weft_synchronize() bind(c)
      import
    end function
    integer(c_int) function weft_stream_create(device, stream) bind(c)
      import
      type(weft_device), value :: device
      type(weft_stream), intent(out) :: stream
    end function
    integer(c_int) function weft_stream_default(device, stream) bind(c)
      import
      type(weft_device), value :: device
      type(weft_stream), intent(out) :: stream
    end function
    integer(c_int) function weft_stream_adopt(device, native, stream) bind(c)
      import
      type(weft_device), value :: device
      type(c_ptr), value :: native
      type(weft_stream), intent(out) :: stream
    end function
    integer(c_int) function weft_stream_destroy(stream) bind(c)
      import
      type(weft_stream), value :: stream
    end function
    integer(c_int) function weft_stream_device(stream, device) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_device), intent(out) :: device
    end function
    integer(c_int) function weft_stream_native_handle(stream, native) bind(c)
      import
      type(weft_stream), value :: stream
      type(c_ptr), intent(out) :: native
    end function
    integer(c_int) function weft_stream_idle(stream, idle) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), intent(out) :: idle
    end function
    integer(c_int) function weft_stream_synchronize(stream) bind(c)
      import
      type(weft_stream), value :: stream
    end function
    integer(c_int) function weft_stream_record(stream, event) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_event), intent(out) :: event
    end function
    integer(c_int) function weft_stream_wait(stream, event) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_event), value :: event
    end function
    integer(c_int) function weft_event_destroy(event) bind(c)
      import
      type(weft_event), value :: event
    end function
    integer(c_int) function weft_event_done(event, done) bind(c)
      import
      type(weft_event), value :: event
      integer(c_int), intent(out) :: done
    end function
    integer(c_int) function weft_event_synchronize(event) bind(c)
      import
      type(weft_event), value :: event
    end function
    integer(c_int) function weft_event_since(event, earlier, seconds) bind(c)
      import
      type(weft_event), value :: event, earlier
      real(c_double), intent(out) :: seconds
    end function
    integer(c_int) function weft_array_create(device, type, rank, shape, layout, array) bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: type, rank, layout
      integer(c_int64_t), intent(in) :: shape(*)
      type(weft_array), intent(out) :: array
    end function
    integer(c_int) function weft_array_from_host(device, type, rank, shape, layout, host, array) &
        bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: type, rank, layout
      integer(c_int64_t), intent(in) :: shape(*)
      type(*), intent(in) :: host(*)
      type(weft_array), intent(out) :: array
    end function
    integer(c_int) function weft_array_borrow(device, type, rank, shape, strides, layout, data, &
        array) bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: type, rank, layout
      integer(c_int64_t), intent(in) :: shape(*)
      integer(c_int64_t), intent(in), optional :: strides(*)
      type(c_ptr), value :: data
      type(weft_array), intent(out) :: array
    end function
    integer(c_int) function weft_array_destroy(array) bind(c)
      import
      type(weft_array), value :: array
    end function
    integer(c_int) function weft_array_type(array, type) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), intent(out) :: type
    end function
    integer(c_int) function weft_array_layout(array, layout) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), intent(out) :: layout
    end function
    integer(c_int) function weft_array_rank(array, rank) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), intent(out) :: rank
    end function
    integer(c_int) function weft_array_size(array, size) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int64_t), intent(out) :: size
    end function
    integer(c_int) function weft_array_shape(array, capacity, shape) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), value :: capacity
      integer(c_int64_t), intent(out) :: shape(*)
    end function
    integer(c_int) function weft_array_strides(array, capacity, strides) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), value :: capacity
      integer(c_int64_t), intent(out) :: strides(*)
    end function
    integer(c_int) function weft_array_device(array, device) bind(c)
      import
      type(weft_array), value :: array
      type(weft_device), intent(out) :: device
    end function
    integer(c_int) function weft_array_data(array, data) bind(c)
      import
      type(weft_array), value :: array
      type(c_ptr), intent(out) :: data
    end function
    integer(c_int) function weft_array_slice(array, axis, begin, end, step, view) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), value :: axis
      integer(c_int64_t), value :: begin, end, step
      type(weft_array), intent(out) :: view
    end function
    integer(c_int) function weft_array_select(array, axis, index, view) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), value :: axis
      integer(c_int64_t), value :: index
      type(weft_array), intent(out) :: view
    end function
    integer(c_int) function weft_array_transpose(array, view) bind(c)
      import
      type(weft_array), value :: array
      type(weft_array), intent(out) :: view
    end function
    integer(c_int) function weft_array_reshape(array, rank, shape, view) bind(c)
      import
      type(weft_array), value :: array
      integer(c_int), value :: rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(weft_array), intent(out) :: view
    end function
    integer(c_int) function weft_upload(stream, type, count, host, to) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: type
      integer(c_int64_t), value :: count
      type(*), intent(in) :: host(*)
      type(weft_array), value :: to
    end function
    integer(c_int) function weft_download(stream, from, type, count, host) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: from
      integer(c_int), value :: type
      integer(c_int64_t), value :: count
      type(*), intent(inout) :: host(*)
    end function
    integer(c_int) function weft_fill(stream, type, value, to) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: type
      type(*), intent(in) :: value
      type(weft_array), value :: to
    end function
    integer(c_int) function weft_copy(stream, from, to) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: from, to
    end function
    integer(c_int) function weft_convert(stream, from, to) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: from, to
    end function
    integer(c_int) function weft_unary(stream, operation, x, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: operation
      type(weft_array), value :: x, out
    end function
    integer(c_int) function weft_binary(stream, operation, x1, x2, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: operation
      type(weft_array), value :: x1, x2, out
    end function
    integer(c_int) function weft_binary_value(stream, operation, x1, type, x2, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: operation, type
      type(weft_array), value :: x1, out
      type(*), intent(in) :: x2
    end function
    integer(c_int) function weft_where(stream, condition, x1, x2, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: condition, x1, x2, out
    end function
    integer(c_int) function weft_axpy(stream, type, alpha, x, y) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: type
      type(*), intent(in) :: alpha
      type(weft_array), value :: x, y
    end function
    integer(c_int) function weft_gather(stream, x, axis, indices, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: x, indices, out
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_scatter(stream, values, axis, indices, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: values, indices, out
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_reduction_type(reduction, type, result) bind(c)
      import
      integer(c_int), value :: reduction, type
      integer(c_int), intent(out) :: result
    end function
    integer(c_int) function weft_reduce(stream, reduction, x, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: reduction
      type(weft_array), value :: x, out
    end function
    integer(c_int) function weft_reduce_to_host(stream, reduction, x, type, result) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: reduction, type
      type(weft_array), value :: x
      type(*), intent(inout) :: result
    end function
    integer(c_int) function weft_reduce_axis(stream, reduction, x, axis, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: reduction, axis
      type(weft_array), value :: x, out
    end function
    integer(c_int) function weft_scan(stream, reduction, x, axis, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: reduction, axis
      type(weft_array), value :: x, out
    end function
    integer(c_int) function weft_sort(stream, x, axis) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: x
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_argsort(stream, x, axis, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: x, out
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_search(stream, side, sorted, needles, out) bind(c)
      import
      type(weft_stream), value :: stream
      integer(c_int), value :: side
      type(weft_array), value :: sorted, needles, out
    end function
    integer(c_int) function weft_nonzero(stream, mask, places) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: mask
      type(weft_array), intent(out) :: places
    end function
    integer(c_int) function weft_histogram(stream, x, bins, low, high, counts) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: x
      integer(c_int64_t), value :: bins
      real(c_double), value :: low, high
      type(weft_array), intent(out) :: counts
    end function
    integer(c_int) function weft_dot(stream, x, y, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: x, y, out
    end function
    integer(c_int) function weft_matmul(stream, a, b, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: a, b, out
    end function
    integer(c_int) function weft_fft(stream, in, axis, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: in, out
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_inverse_fft(stream, in, axis, out) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_array), value :: in, out
      integer(c_int), value :: axis
    end function
    integer(c_int) function weft_csr_create(offsets, columns, values, cols, index_base, matrix) &
        bind(c)
      import
      type(weft_array), value :: offsets, columns, values
      integer(c_int64_t), value :: cols
      integer(c_int), value :: index_base
      type(weft_csr), intent(out) :: matrix
    end function
    integer(c_int) function weft_csr_destroy(matrix) bind(c)
      import
      type(weft_csr), value :: matrix
    end function
    integer(c_int) function weft_csr_size(matrix, rows, cols, nnz) bind(c)
      import
      type(weft_csr), value :: matrix
      integer(c_int64_t), intent(out) :: rows, cols, nnz
    end function
    integer(c_int) function weft_csr_arrays(matrix, offsets, columns, values) bind(c)
      import
      type(weft_csr), value :: matrix
      type(weft_array), intent(out) :: offsets, columns, values
    end function
    integer(c_int) function weft_csr_multiply(stream, matrix, x, y) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_csr), value :: matrix
      type(weft_array), value :: x, y
    end function
    integer(c_int) function weft_read_matrix(device, type, path, matrix) bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: type
      character(kind=c_char), intent(in) :: path(*)
      type(weft_csr), intent(out) :: matrix
    end function
    integer(c_int) function weft_read_vector(device, type, path, vector) bind(c)
      import
      type(weft_device), value :: device
      integer(c_int), value :: type
      character(kind=c_char), intent(in) :: path(*)
      type(weft_array), intent(out) :: vector
    end function
    integer(c_int) function weft_write_matrix(matrix, path) bind(c)
      import
      type(weft_csr), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function weft_write_vector(vector, path) bind(c)
      import
      type(weft_array), value :: vector
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function weft_solver_options_init(size, options) bind(c)
      import
      integer(c_size_t), value :: size
      type(weft_solver_options), intent(out) :: options
    end function
    integer(c_int) function weft_solver_create(matrix, options, solver) bind(c)
      import
      type(weft_csr), value :: matrix
      type(weft_solver_options), intent(in), optional :: options
      type(weft_solver), intent(out) :: solver
    end function
    integer(c_int) function weft_solver_destroy(solver) bind(c)
      import
      type(weft_solver), value :: solver
    end function
    integer(c_int) function weft_solver_method(solver, method) bind(c)
      import
      type(weft_solver), value :: solver
      integer(c_int), intent(out) :: method
    end function
    integer(c_int) function weft_solver_solve(stream, solver, b, x, solve) bind(c)
      import
      type(weft_stream), value :: stream
      type(weft_solver), value :: solver
      type(weft_array), value :: b, x
      type(weft_solve), intent(out) :: solve
    end function
    integer(c_int) function weft_solve_destroy(solve) bind(c)
      import
      type(weft_solve), value :: solve
    end function
    integer(c_int) function weft_solve_done(solve, done) bind(c)
      import
      type(weft_solve), value :: solve
      integer(c_int), intent(out) :: done
    end function
    integer(c_int) function weft_solve_progress(solve, iterations, residual) bind(c)
      import
      type(weft_solve), value :: solve
      integer(c_int64_t), intent(out) :: iterations
      real(c_double), intent(out) :: residual
    end function
    integer(c_int) function weft_solve_wait(solve, report) bind(c)
      import
      type(weft_solve), value :: solve
      type(weft_report), intent(out) :: report
    end function
    integer(c_int) function weft_solve_history(solve, capacity, history) bind(c)
      import
      type(weft_solve), value :: solve
      integer(c_int64_t), value :: capacity
      real(c_double), intent(out) :: history(*)
    end function
    integer(c_int) function weft_reason_explain(reason, text) bind(c)
      import
      integer(c_int), value :: reason
      type(c_ptr), intent(out) :: text
    end function
  end interface

contains

  ! A copy of a text that Weft gave, as in weft_text(weft_last_error()).
  function weft_text(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: length

    call c_f_pointer(pointer, letters, [huge(length)])
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    text = transfer(letters(:length), text)
  end function

  ! Prints the last error and ends the program with 1, unless status is WEFT_OK.
  subroutine weft_or_stop(status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int), intent(in) :: status

    if (status == WEFT_OK) return
    write (error_unit, '(a)') weft_text(weft_last_error())
    stop 1, quiet=.true.
  end subroutine
end module
