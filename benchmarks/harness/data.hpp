/// Inputs whose right answers are known, and checks of them.
#pragma once

#include <weft/algorithm/reduce.hpp>
#include <weft/copy.hpp>
#include <weft/for_each.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace weft::detail::bench {

template <class T>
inline const std::string type_name = std::is_same_v<T, float> ? "float" : "double";

/// An odd number from -7 to 7 that looks random, from one of eight sequences.
///
/// Sums of these, and of their products, stay small enough to be exact in a `float` in any order.
/// So a reduction needs no tolerance, and one lost element shows.
constexpr int noise(Index i, int sequence) {
  auto bits = static_cast<std::uint32_t>(i) * 0x9e3779b1U;
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
  bits ^= bits >> 13;
  return 2 * static_cast<int>((bits >> (29 - 3 * sequence)) & 7U) - 7;
}

/// `array` is contiguous.
template <class T, int N> void fill_with_noise(const Array<T, N>& array, int sequence) {
  weft::for_each(array.size(), [flat = array.template reshaped<1>(array.size()), sequence](
                                   Index i) { flat[i] = static_cast<T>(noise(i, sequence)); });
}

constexpr std::uint64_t random_bits(Index i) {
  std::uint64_t bits = (static_cast<std::uint64_t>(i) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

/// Says how many of `count` indices are wrong, if any are. It needs no copy to the host.
template <class IsWrong>
std::string check_on_device(Device device, Index count, const IsWrong& is_wrong) {
  const Index wrong =
      weft::transform_reduce(default_stream(device), count, Index{0}, std::plus<>{}, is_wrong)
          .get();
  return wrong == 0 ? "" : std::to_string(wrong) + " elements are wrong";
}

inline std::string mismatch(const std::string& what, double actual, double expected) {
  return what + " is " + std::to_string(actual) + ", not " + std::to_string(expected);
}

/// Says which element first differs from `expected(i)` by more than a fused multiply-add can.
template <class T, class Expected>
std::string check_elements(const Array<T>& array, const Expected& expected) {
  const auto is_close = [](T actual, T wanted) {
    return std::abs(actual - wanted) <= 4 * std::numeric_limits<T>::epsilon() * std::abs(wanted);
  };
  // A piece at a time: to fault in a host copy of a large array takes longer than the timing did.
  constexpr Index piece = Index{1} << 20;
  std::vector<T> buffer(static_cast<std::size_t>(std::min(piece, array.size())));
  for (Index begin = 0; begin < array.size(); begin += piece) {
    const Index count = std::min(piece, array.size() - begin);
    const std::span<T> actual(buffer.data(), static_cast<std::size_t>(count));
    weft::copy(array.slice(Range{begin, begin + count}), actual);
    int wrong = 0; // Counting, unlike searching, vectorises.
    for (Index i = 0; i < count; ++i) wrong += is_close(actual[i], expected(begin + i)) ? 0 : 1;
    for (Index i = 0; wrong != 0 && i < count; ++i)
      if (!is_close(actual[i], expected(begin + i)))
        return mismatch("element " + std::to_string(begin + i), actual[i], expected(begin + i));
  }
  return "";
}

/// Checks the product of noise sequences 0 and 1. It multiplies both sides by a vector, which shows
/// any one wrong element and is exact.
inline std::string check_product(const std::vector<float>& c, Index n) {
  std::vector<double> b_sums(n);
  for (Index at = 0; at < n * n; ++at) b_sums[at / n] += noise(at, 1) * noise(at % n, 2);
  for (Index row = 0; row < n; ++row) {
    double actual = 0;
    double expected = 0;
    for (Index k = 0; k < n; ++k) {
      actual += double{c[row * n + k]} * noise(k, 2);
      expected += noise(row * n + k, 0) * b_sums[k];
    }
    if (actual != expected)
      return mismatch("the weighted sum of row " + std::to_string(row), actual, expected);
  }
  return "";
}

} // namespace weft::detail::bench
