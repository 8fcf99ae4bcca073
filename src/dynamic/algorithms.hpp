/// Weft's algorithms for each `Type`.
///
/// Each checks its arguments first, and throws a `UsageError` that names the one at fault. Outputs
/// are the caller's. The 16-bit floating types are computed in `float`, and rounded once.
#pragma once

#include "dynamic/array.hpp"

namespace weft::detail::dynamic {

enum class Reduction : std::uint8_t { sum, product, minimum, maximum, argmin, argmax, any, all };

/// As in NumPy: sums and products of `bool` and of integers have 64 bits.
Type result_of(Reduction reduction, Type type);

/// Reduces all of `x`, of any rank, into the one element of `out`.
void reduce(const Stream& stream, Reduction reduction, const Array& x, const Array& out);
/// Reduces `x` of shape (a, b, c) along its middle dimension, into `out` of shape (a, c).
void reduce_middle(const Stream& stream, Reduction reduction, const Array& x, const Array& out);

/// An inclusive scan with `sum` or `product`, of rank 1 or along the middle of rank 3. `x` and
/// `out` have one type and shape, and may be the same.
void scan(const Stream& stream, Reduction reduction, const Array& x, const Array& out);

/// Stable and in place, with NaN last. Each row of an array of rank 2 is sorted by itself.
void sort(const Stream& stream, const Array& x);
/// Likewise. `out` is of `int64`.
void argsort(const Stream& stream, const Array& x, const Array& out);

enum class Side : std::uint8_t { left, right };
/// `lower_bound` or `upper_bound`. All have rank 1, and `out` is of `int64`.
void search(const Stream& stream, Side side, const Array& sorted, const Array& needles,
            const Array& out);

/// Where `mask`, which is `bool` and of rank 1, is true. It waits, and returns `int64`s.
Array nonzero(const Stream& stream, const Array& mask);

/// The sum of `x * y`, which have one shape and type, into the one element of `out`, of that type.
void dot(const Stream& stream, const Array& x, const Array& y, const Array& out);
/// `y += alpha * x`, of rank 1. `alpha` points to an element on the host. `x` may be `y`.
void axpy(const Stream& stream, const void* alpha, const Array& x, const Array& y);

/// All have rank 2 and one type.
void matmul(const Stream& stream, const Array& a, const Array& b, const Array& out);

/// As `weft::scatter_add`, for integers or reals of 4 bytes or more. `indices` is of `int64`.
void scatter_add(const Stream& stream, const Array& out, const Array& indices, const Array& values);

/// As `weft::fft` or `weft::inverse_fft`, along one axis.
void fft(const Stream& stream, const Array& in, int axis, const Array& out, bool is_inverse);

/// Counts in `int64`, of real or integer `x` of rank 1.
Array histogram(const Stream& stream, const Array& x, Index bins, double low, double high);

} // namespace weft::detail::dynamic
