#include "dynamic/algorithms.hpp"
#include "dynamic/algorithms/checks.hpp"
#include "dynamic/grouped.hpp"

#include <weft/algorithm/fft.hpp>

#include <complex>

namespace weft::detail::dynamic {

using namespace algorithms;

namespace {

template <class T>
void transform(const Stream& stream, const Array& in, const Array& out, bool is_inverse) {
  using C = std::complex<T>;
  const FftDirection direction = is_inverse ? FftDirection::inverse : FftDirection::forward;
  if (in.type == out.type)
    return transform_lines<C>(stream, in.as<const C, 3>(), out.as<C, 3>(), direction);
  if (is_inverse) return transform_lines<C>(stream, in.as<const C, 3>(), out.as<T, 3>(), direction);
  transform_lines<C>(stream, in.as<const T, 3>(), out.as<C, 3>(), direction);
}

} // namespace

void fft(const Stream& stream, const Array& in, int axis, const Array& out, bool is_inverse) {
  const char* operation = is_inverse ? "inverse_fft" : "fft";
  const Checks checks{operation, stream};
  const Named source{"in", in};
  const Named target{"out", out};
  const Named& signal = is_inverse ? target : source;
  const Named& spectrum = is_inverse ? source : target;
  checks.input(source);
  checks.output(target, out.type);
  const bool is_single = spectrum.array.type == Type::complex64;
  if (!is_single) checks.type(spectrum, Type::complex128);
  if (signal.array.type != (is_single ? Type::float32 : Type::float64))
    checks.type(signal, spectrum.array.type);
  checks.rank(target, in.rank);
  check_axis(operation, in.rank, axis);
  check_spectrum(operation, source, target, axis, axis);
  check_apart(operation, target, source, InPlace::allowed);
  if (out.size() == 0) return;

  const Grouped lines(stream, in, {axis, axis + 1, in.rank});
  const Grouped result(stream, out, {axis, axis + 1, in.rank});
  (is_single ? transform<float> : transform<double>)(stream, *lines, *result, is_inverse);
  result.write_back();
}

} // namespace weft::detail::dynamic
