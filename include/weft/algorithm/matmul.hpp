#pragma once

#include <weft/algorithm/detail/run_matmul.hpp>

namespace weft {

struct MatmulOptions {
  /// Whether a large product may go to cuBLAS, hipBLAS or the CPU's BLAS, where one can be opened.
  bool use_blas = true;
};

namespace detail {

template <class A, class B, class C, int N>
concept Multipliable =
    (N == 2 || N == 3) && std::same_as<const A, const B> &&
    (CopiesTo<A, C> || (HalfPrecision<std::remove_const_t<A>> && std::same_as<C, float>));

} // namespace detail

/// Overwrites `c` with the matrix product of `a` and `b`. All three have one element type, but `c`
/// may be of `float` if the factors are of half precision. With rank 3 it makes a stack of
/// products, and a factor that is a stack of one is used for all.
template <class A, class B, class C, int N = 2>
  requires detail::Multipliable<A, B, C, N>
void matmul(const Stream& stream, const Array<A, N>& a, const Array<B, N>& b, const Array<C, N>& c,
            const MatmulOptions& options) {
  detail::check_device("matmul", stream, {{"a", a}, {"b", b}, {"c", c}});
  detail::check_extent("matmul", {"b", b}, N - 2, a.shape(N - 1), {"a", a});
  detail::check_extent("matmul", {"c", c}, N - 2, a.shape(N - 2), {"a", a});
  detail::check_extent("matmul", {"c", c}, N - 1, b.shape(N - 1), {"b", b});
  const Index count = N == 3 ? c.shape(0) : 1;
  if (N == 3 && a.shape(0) != 1) detail::check_extent("matmul", {"a", a}, 0, count, {"c", c});
  if (N == 3 && b.shape(0) != 1) detail::check_extent("matmul", {"b", b}, 0, count, {"c", c});
  detail::check_apart("matmul", {"c", c}, {"a", a});
  detail::check_apart("matmul", {"c", c}, {"b", b});
  detail::run_matmul<std::remove_const_t<A>, C>(
      stream, {detail::as_stack(a, count), detail::as_stack(b, count), detail::as_stack(c, count)},
      options.use_blas);
}

template <class A, class B, class C, int N = 2>
  requires detail::Multipliable<A, B, C, N>
void matmul(const Stream& stream, const Array<A, N>& a, const Array<B, N>& b,
            const Array<C, N>& c) {
  weft::matmul(stream, a, b, c, {});
}

template <class A, class B, class C, int N = 2>
  requires detail::Multipliable<A, B, C, N>
void matmul(const Array<A, N>& a, const Array<B, N>& b, const Array<C, N>& c,
            const MatmulOptions& options) {
  weft::matmul(default_stream(c.device()), a, b, c, options);
}

template <class A, class B, class C, int N = 2>
  requires detail::Multipliable<A, B, C, N>
void matmul(const Array<A, N>& a, const Array<B, N>& b, const Array<C, N>& c) {
  weft::matmul(a, b, c, {});
}

} // namespace weft
