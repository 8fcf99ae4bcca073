/// Fourier transforms along the middle of three dimensions.
#pragma once

#include <weft/algorithm/detail/butterflies.hpp>
#include <weft/constant.hpp>
#include <weft/copy.hpp>
#include <weft/for_each.hpp>

#include <bit>

namespace weft::detail {

/// An inverse transform is divided by its length.
enum class FftDirection : bool { forward, inverse };

template <class C> Phasor<typename C::value_type> phasor_of(const C& z) {
  return {z.real(), z.imag()};
}
template <class C, class T> void store_phasor(C& to, Phasor<T> z) { to = C(z.re, z.im); }

/// Calls `body(outer, along, inner)`, with the last extent that is not 1 innermost.
template <class Body>
void for_each_in_lines(const Stream& stream, Shape<3> shape, const Body& body) {
  const bool has_rows = shape[2] == 1;
  weft::for_each(stream, has_rows ? Shape<3>{1, shape[0], shape[1]} : shape,
                 [body, rows = constant(has_rows)](Index p, Index q, Index r) {
                   body(*rows ? q : p, *rows ? r : q, *rows ? 0 : r);
                 },
                 {.name = "fft"});
}

/// One pass of Stockham's algorithm, which joins `Radix` transforms of length `done`.
template <class C, int Radix> struct StockhamPass {
  using T = typename C::value_type;

  Array<const C, 3> from;
  Array<C, 3> to;
  Index count; ///< Of butterflies in a line.
  Index done;
  T sign; ///< The inverse is the forward transform between conjugations.
  T scale;

  void operator()(Index outer, Index j, Index inner) const {
    const Index k = j % done;
    std::array<Phasor<T>, Radix> twiddles{};
    std::array<Phasor<T>, Radix> x{};
    twiddles[1] = root_of_unity<T>(k, done * Radix);
#pragma unroll
    for (int r = 0; r < Radix; ++r) {
      // Halving the power keeps its rounding errors few.
      if (r > 1) twiddles[r] = twiddles[r / 2] * twiddles[r - r / 2];
      x[r] = detail::phasor_of(from(outer, j + r * count, inner));
      x[r].im *= sign;
      if (r > 0) x[r] = x[r] * twiddles[r];
    }
    x = detail::butterfly(x);
#pragma unroll
    for (int r = 0; r < Radix; ++r)
      to(outer, (j - k) * Radix + k + r * done, inner) = C(x[r].re * scale, x[r].im * sign * scale);
  }
};

/// The first of these that divides what is left of a length, or 0.
constexpr int radix_for(Index left) {
  for (const int radix : {8, 4, 2, 7, 5, 3})
    if (left % radix == 0) return radix;
  return 0;
}

constexpr bool has_small_factors(Index length) {
  while (const int radix = radix_for(length)) length /= radix;
  return length == 1;
}

template <class C>
void stockham(const Stream& stream, Array<const C, 3> from, const Array<C, 3>& out,
              FftDirection direction) {
  using T = typename C::value_type;
  const Shape<3> shape = out.shape();
  const Index length = shape[1];
  const bool is_inverse = direction == FftDirection::inverse;
  for (Index done = 1; done < length;) {
    const int radix = radix_for(length / done);
    const bool is_last = done * radix == length;
    const Array<C, 3> to = is_last ? out : Array<C, 3>::uninitialized(stream, shape);
    const auto run = [&]<int Radix>() {
      detail::for_each_in_lines(
          stream, {shape[0], length / Radix, shape[2]},
          StockhamPass<C, Radix>{from, to, length / Radix, done, is_inverse ? T{-1} : T{1},
                                 is_inverse && is_last ? 1 / static_cast<T>(length) : T{1}});
    };
    [&]<int... Radices>(std::integer_sequence<int, Radices...>) {
      ((radix == Radices ? run.template operator()<Radices>() : void()), ...);
    }(std::integer_sequence<int, 2, 3, 4, 5, 7, 8>{});
    from = to;
    done *= radix;
  }
}

/// Bluestein's algorithm, for any length: a convolution with a chirp, padded to a power of two.
template <class C>
void bluestein(const Stream& stream, const Array<const C, 3>& in, const Array<C, 3>& out,
               FftDirection direction) {
  using T = typename C::value_type;
  const Index length = in.shape(1);
  const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(2 * length - 1)));
  const bool is_inverse = direction == FftDirection::inverse;
  const auto chirp = Array<C>::uninitialized(stream, length);
  const auto filter = Array<C, 3>::uninitialized(stream, {1, padded, 1});
  const auto work = Array<C, 3>::uninitialized(stream, {in.shape(0), padded, in.shape(2)});

  const auto make_chirp = [=](Index k) {
    const Index distance = lesser(k, padded - k);
    const Phasor<T> root = root_of_unity<T>(distance * distance % (2 * length), 2 * length);
    const Phasor<T> z = is_inverse ? root.conjugate() : root;
    if (k < length) detail::store_phasor(chirp[k], z);
    detail::store_phasor(filter(0, k, 0), distance < length ? z.conjugate() : Phasor<T>{});
  };
  weft::for_each(stream, padded, make_chirp, {.name = "fft"});
  detail::for_each_in_lines(stream, work.shape(), [=](Index a, Index k, Index c) {
    detail::store_phasor(work(a, k, c),
                         k < length ? detail::phasor_of(in(a, k, c)) * detail::phasor_of(chirp[k])
                                    : Phasor<T>{});
  });
  detail::stockham<C>(stream, filter, filter, FftDirection::forward);
  detail::stockham<C>(stream, work, work, FftDirection::forward);
  detail::for_each_in_lines(stream, work.shape(), [=](Index a, Index k, Index c) {
    detail::store_phasor(work(a, k, c),
                         detail::phasor_of(work(a, k, c)) * detail::phasor_of(filter(0, k, 0)));
  });
  detail::stockham<C>(stream, work, work, FftDirection::inverse);
  const T scale = is_inverse ? 1 / static_cast<T>(length) : T{1};
  detail::for_each_in_lines(stream, out.shape(), [=](Index a, Index k, Index c) {
    detail::store_phasor(out(a, k, c),
                         detail::phasor_of(work(a, k, c)) * detail::phasor_of(chirp[k]) * scale);
  });
}

/// They have elements, and may be the same.
template <class C>
void transform_lines(const Stream& stream, const Array<const C, 3>& in, const Array<C, 3>& out,
                     FftDirection direction) {
  if (in.shape(1) == 1) {
    if (in.data() != out.data()) weft::copy(stream, in, out);
  } else if (has_small_factors(in.shape(1))) {
    detail::stockham(stream, in, out, direction);
  } else {
    detail::bluestein(stream, in, out, direction);
  }
}

/// From reals to the first half of their spectrum.
template <class C>
void transform_lines(const Stream& stream, const Array<const typename C::value_type, 3>& in,
                     const Array<C, 3>& out, FftDirection direction) {
  const auto whole = Array<C, 3>::uninitialized(stream, in.shape());
  detail::for_each_in_lines(stream, in.shape(),
                            [=](Index a, Index k, Index c) { whole(a, k, c) = C(in(a, k, c), 0); });
  detail::transform_lines<C>(stream, Array<const C, 3>(whole), whole, direction);
  weft::copy(stream, whole.slice(all, Range{0, out.shape(1)}, all), out);
}

/// And back.
template <class C>
void transform_lines(const Stream& stream, const Array<const C, 3>& in,
                     const Array<typename C::value_type, 3>& out, FftDirection direction) {
  const auto whole = Array<C, 3>::uninitialized(stream, out.shape());
  detail::for_each_in_lines(stream, out.shape(), [=](Index a, Index k, Index c) {
    const Index mirrored = whole.shape(1) - k;
    const auto z = detail::phasor_of(in(a, lesser(k, mirrored), c));
    whole(a, k, c) = C(z.re, k == 0 || k == mirrored ? 0 : k < mirrored ? z.im : -z.im);
  });
  detail::transform_lines<C>(stream, Array<const C, 3>(whole), whole, direction);
  detail::for_each_in_lines(stream, out.shape(), [=](Index a, Index k, Index c) {
    out(a, k, c) = whole(a, k, c).real();
  });
}

} // namespace weft::detail
