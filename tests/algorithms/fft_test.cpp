#include "data.hpp"

#include <complex>
#include <numbers>

namespace conformance {
namespace {

using Exact = std::complex<long double>;
using Single = std::complex<float>;
using weft::Axis;
using weft::Shape;

template <class T> std::vector<T> noise(Index count) {
  return tabulate<T>(count, [](Index i) {
    const auto part = [](Index k) { return static_cast<float>(scramble(k) % 201) / 100 - 1; };
    if constexpr (std::is_class_v<T>)
      return T(part(2 * i), part(2 * i + 1));
    else
      return T{part(i)};
  });
}

/// By the definition, along lines of `length` whose elements are `stride` apart.
std::vector<Exact> transformed(const std::vector<Exact>& x, Index length, Index stride) {
  const auto roots = tabulate<Exact>(length, [&](Index k) {
    return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / length);
  });
  return tabulate<Exact>(std::ssize(x), [&](Index at) {
    const Index k = at / stride % length;
    Exact total = 0;
    for (Index j = 0; j < length; ++j) total += x[at + (j - k) * stride] * roots[j * k % length];
    return total;
  });
}

template <class T> std::vector<Exact> exactly(const std::vector<T>& x) {
  return {x.begin(), x.end()};
}

/// In the root mean square, to a few units of rounding.
template <class T, int N>
testing::AssertionResult is_near(const Array<T, N>& actual, const std::vector<Exact>& wanted) {
  long double error = 0;
  long double size = 0;
  for (std::size_t i = 0; const Exact value : exactly(actual.to_host())) {
    error += std::norm(value - wanted.at(i));
    size += std::norm(wanted.at(i++));
  }
  const long double units = std::sqrt(error / size) /
                            std::numeric_limits<typename weft::detail::PartOf<T>::type>::epsilon();
  if (units <= 8) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it is " << units << " units out, of " << actual.size();
}

template <class T, int N> Array<T, N> holding(const std::vector<T>& values, Shape<N> shape) {
  return weft::to_device(values).reshaped(shape);
}

template <class C> void check_lengths() {
  for (const Index n : {1, 2, 3, 4, 5, 7, 8, 11, 16, 30, 97, 210, 512, 1009, 2048}) {
    const std::vector<C> x = noise<C>(n);
    const Array<C> out(n);
    weft::fft(weft::to_device(x), out);
    EXPECT_TRUE(is_near(out, transformed(exactly(x), n, 1)));
    weft::inverse_fft(out, out);
    EXPECT_TRUE(is_near(out, exactly(x)));
  }
}

TEST(Fft, AnyLengthMatchesTheDefinitionAndComesBack) {
  check_lengths<Single>();
  if (weft::default_device().info().has_float64) check_lengths<std::complex<double>>();
}

TEST(Fft, AlongOneAxisOrAllOfAnyView) {
  const std::vector<Single> x = noise<Single>(Index{6} * 11 * 4);
  const Array<Single, 3> in = holding(x, Shape<3>{6, 11, 4});
  const Array<Single, 3> out = Array<Single, 3>({4, 11, 6}).transposed();
  std::vector<Exact> all = exactly(x);
  for (int axis = 0; axis < 3; ++axis) {
    weft::fft(in, out, Axis{axis});
    EXPECT_TRUE(is_near(out, transformed(exactly(x), in.shape(axis), in.stride(axis))));
    all = transformed(all, in.shape(axis), in.stride(axis));
  }
  weft::fft(in, out);
  EXPECT_TRUE(is_near(out, all));
  weft::inverse_fft(out, in);
  EXPECT_TRUE(is_near(in, exactly(x)));
}

TEST(Fft, RealsGiveHalfOfTheLastAxis) {
  for (const Index n : {1, 2, 9, 12, 13}) {
    const std::vector<float> x = noise<float>(5 * n);
    const std::vector<Exact> whole = transformed(transformed(exactly(x), n, 1), 5, n);
    const Index half = n / 2 + 1;
    const auto wanted =
        tabulate<Exact>(5 * half, [&](Index at) { return whole[at / half * n + at % half]; });
    const Array<Single, 2> spectrum({5, half});
    const Array<float, 2> back({5, n});
    weft::fft(holding(x, Shape<2>{5, n}), spectrum);
    weft::inverse_fft(spectrum, back);
    EXPECT_TRUE(is_near(spectrum, wanted));
    EXPECT_TRUE(is_near(back, exactly(x)));
  }
}

TEST(Fft, LargeImpulsesBecomeWaves) {
  for (const Index n : {Index{1} << 21, Index{1'000'003}}) {
    constexpr Index place = 654'321;
    const Array<Single> x(n);
    x.set(place, 1);
    weft::fft(x, x);
    EXPECT_TRUE(is_near(x, tabulate<Exact>(n, [&](Index k) {
                          const auto turns = static_cast<double>(k * place % n) / n;
                          return Exact(std::polar(1.0, -2 * std::numbers::pi * turns));
                        })));
  }
}

TEST(Fft, MistakesAreNamed) {
  const Array<Single> z(9);
  const auto part = [&](Index from, Index to) { return z.slice(weft::Range{from, to}); };
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::fft(Array<float>(8), z); }, {"must have 5"}));
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::fft(z, z, Axis{1}); }, {"Axis{1}"}));
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::fft(part(0, 4), part(1, 5)); }, {"overlap"}));
  weft::fft(part(0, 0), part(0, 0));
}

} // namespace
} // namespace conformance
