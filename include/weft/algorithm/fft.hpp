/// Discrete Fourier transforms, of any length.
#pragma once

#include <weft/algorithm/axis.hpp>
#include <weft/algorithm/detail/fft_lines.hpp>

namespace weft {

namespace detail {

/// `Signal` is the complex type `Spectrum`, or the type of its parts.
template <class Signal, class Spectrum>
concept HasSpectrum = Number<std::remove_const_t<Spectrum>> && std::is_class_v<Spectrum> &&
                      (std::same_as<const Signal, const Spectrum> ||
                       std::same_as<const Signal, const typename Spectrum::value_type>) &&
                      sizeof(Spectrum) <= 16;

template <class T, int N> bool has_lines(const Array<T, N>& array, int axis) {
  return (N == 3 && axis == 1) || array.is_contiguous();
}

template <class T, int N> Array<T, 3> lines_of(const Array<T, N>& array, int axis) {
  if constexpr (N == 3)
    if (axis == 1) return array;
  Shape<3> shape{1, 1, 1};
  for (int dim = 0; dim < N; ++dim) shape[dim < axis ? 0 : dim == axis ? 1 : 2] *= array.shape(dim);
  return array.reshaped(shape);
}

template <class C, class In, class Out, int N>
void transform_along(const Stream& stream, Array<const In, N> in, const Array<Out, N>& out,
                     int axis, FftDirection direction) {
  if (!detail::has_lines(in, axis)) {
    const auto dense = Array<In, N>::uninitialized(stream, in.shape());
    weft::copy(stream, in, dense);
    in = dense;
  }
  const bool is_direct = detail::has_lines(out, axis);
  const Array<Out, N> result = is_direct ? out : Array<Out, N>::uninitialized(stream, out.shape());
  detail::transform_lines<C>(stream, detail::lines_of(in, axis), detail::lines_of(result, axis),
                             direction);
  if (!is_direct) weft::copy(stream, result, out);
}

/// Along the dimensions from `first` to `last`, of which a real signal's spectrum halves the last.
template <class In, class Out, int N>
void run_fft(const Stream& stream, const Array<In, N>& in, const Array<Out, N>& out, Index first,
             Index last, FftDirection direction) {
  using E = std::remove_const_t<In>;
  using C = std::conditional_t<std::is_class_v<E>, E, Out>;
  const char* operation = direction == FftDirection::forward ? "fft" : "inverse_fft";
  check_device(operation, stream, {{"in", in}, {"out", out}});
  check_axis(operation, N, last);
  check_spectrum(operation, {"in", in}, {"out", out}, first, last);
  check_apart(operation, {"out", out}, {"in", in}, InPlace::allowed);
  if (out.empty()) return;
  const auto others = [&](Array<const C, N> from, const Array<C, N>& to) {
    for (auto axis = static_cast<int>(first); axis < last; ++axis, from = to)
      detail::transform_along<C, C>(stream, from, to, axis, direction);
    return from;
  };
  const auto axis = static_cast<int>(last);
  if constexpr (std::is_class_v<Out>) {
    detail::transform_along<C, E>(stream, Array<const E, N>(in), out, axis, direction);
    others(out, out);
  } else {
    const auto room = first < last ? Array<C, N>::uninitialized(stream, in.shape()) : Array<C, N>();
    detail::transform_along<C, C>(stream, others(in, room), out, axis, direction);
  }
}

} // namespace detail

/// Sets `out[k]` to the sum of `in[j] * exp(-2πijk/n)`, along every dimension. `out` is of
/// `std::complex`, and may be `in`. If `in` is real, `out` has `n / 2 + 1` along the last.
template <class In, class Out, int N>
  requires detail::HasSpectrum<In, Out>
void fft(const Stream& stream, const Array<In, N>& in, const Array<Out, N>& out) {
  detail::run_fft(stream, in, out, 0, N - 1, detail::FftDirection::forward);
}

/// Along one dimension.
template <class In, class Out, int N>
  requires detail::HasSpectrum<In, Out>
void fft(const Stream& stream, const Array<In, N>& in, const Array<Out, N>& out, Axis axis) {
  detail::run_fft(stream, in, out, axis.dim, axis.dim, detail::FftDirection::forward);
}

template <class In, class Out, int N, std::same_as<Axis>... Along>
  requires detail::HasSpectrum<In, Out>
void fft(const Array<In, N>& in, const Array<Out, N>& out, Along... axis) {
  weft::fft(default_stream(out.device()), in, out, axis...);
}

/// Undoes `fft`, so it divides by the length.
template <class In, class Out, int N>
  requires detail::HasSpectrum<Out, In>
void inverse_fft(const Stream& stream, const Array<In, N>& in, const Array<Out, N>& out) {
  detail::run_fft(stream, in, out, 0, N - 1, detail::FftDirection::inverse);
}

template <class In, class Out, int N>
  requires detail::HasSpectrum<Out, In>
void inverse_fft(const Stream& stream, const Array<In, N>& in, const Array<Out, N>& out,
                 Axis axis) {
  detail::run_fft(stream, in, out, axis.dim, axis.dim, detail::FftDirection::inverse);
}

template <class In, class Out, int N, std::same_as<Axis>... Along>
  requires detail::HasSpectrum<Out, In>
void inverse_fft(const Array<In, N>& in, const Array<Out, N>& out, Along... axis) {
  weft::inverse_fft(default_stream(out.device()), in, out, axis...);
}

} // namespace weft
