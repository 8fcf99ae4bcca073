#include "data.hpp"

#include <algorithm>
#include <complex>

namespace conformance {
namespace {

using weft::UsageError;

TEST(Transform, WorksInPlaceAndBetweenViews) {
  const auto x = counting<int, 2>({30, 70});
  weft::transform(x, x, [](int value) { return 2 * value; });
  const Array<double, 2> out({70, 30});
  weft::transform(x.transposed(), out, [step = 0.5](int value) { return value + step; });
  EXPECT_TRUE(holds(out, [](Index i) {
    const Index source = i % 30 * 70 + i / 30;
    return 2 * source + 0.5;
  }));
}

TEST(Transform, RefusesOtherShapesAndATransposeInPlace) {
  const auto x = counting<int, 2>({4, 4});
  const auto negate = std::negate<>{};
  EXPECT_TRUE(throws<UsageError>([&] { weft::transform(x, Array<int, 2>({4, 5}), negate); },
                                 {"{4, 4}", "{4, 5}"}));
  EXPECT_TRUE(
      throws<UsageError>([&] { weft::transform(x, x.transposed(), negate); }, {"overlaps"}));
  EXPECT_TRUE(holds(x, std::identity{}));
}

/// Outputs are refused exactly when they share an element with the input in another place.
TEST(Transform, TellsOverlappingViewsFromInterleavedOnes) {
  const auto x = counting<int, 2>({12, 12});
  Dice dice(1);
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Index rows = dice.between(1, 4);
    const Index columns = dice.between(1, 4);
    const auto random_view = [&] {
      const auto range = [&](Index count) {
        const Index step = dice.between(1, 3);
        const Index low = dice.between(0, 11 - (count - 1) * step);
        const Index high = low + (count - 1) * step;
        return dice.bits() % 2 == 0 ? Range{low, high + 1, step} : Range{high, low - 1, -step};
      };
      const Range down = range(rows);
      return (dice.bits() % 2 == 0 ? x : x.transposed()).slice(down, range(columns));
    };
    weft::iota(x);
    const auto in = random_view();
    const auto out = random_view();
    const auto sources = in.to_host();
    const auto targets = out.to_host();
    const bool overlap =
        sources != targets && std::ranges::find_first_of(sources, targets) != sources.end();
    refused += overlap ? 1 : 0;
    EXPECT_EQ(throws<UsageError>([&] { weft::transform(in, out, std::negate<>{}); }), overlap)
        << trial;
  }
  EXPECT_GT(refused, 20);
}

TEST(Iota, CountsInRowMajorOrderOfAView) {
  const Array<double, 2> x({3, 2});
  weft::iota(x.transposed(), 0.5);
  EXPECT_TRUE(holds(x, {0.5, 3.5, 1.5, 4.5, 2.5, 5.5}));
}

TEST(Reverse, MatchesTheStandardLibrary) {
  for (const Index n : edge_lengths()) {
    const auto x = counting(n);
    weft::reverse(x);
    EXPECT_TRUE(holds(x, [&](Index i) { return n - 1 - i; }));
  }
}

/// Searches NumPy's edges.
template <class T>
std::vector<Index> count_by_edges(const std::vector<T>& values, Index bins, double low,
                                  double high) {
  using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;
  const auto edges = tabulate<Real>(bins, [&](Index k) {
    const volatile double distance =
        static_cast<double>(k) * ((high - low) / static_cast<double>(bins));
    return distance + low;
  });
  std::vector<Index> counts(bins);
  for (const Real x : values)
    if (x >= edges[0] && x <= static_cast<Real>(high))
      ++counts[std::ranges::upper_bound(edges, x) - edges.begin() - 1];
  return counts;
}

template <class T>
void check_histogram(const std::vector<T>& values, Index bins, double low, double high) {
  EXPECT_TRUE(holds(weft::histogram(weft::to_device(values), bins, low, high),
                    count_by_edges(values, bins, low, high)))
      << values.size() << " values in " << bins << " bins from " << low << " to " << high;
}

TEST(Histogram, IncludesTheTopAndDropsNanAndOutliers) {
  const auto x = weft::to_device(std::vector{-0.1, 0.0, 0.99, 1.0, 3.0, 4.0, 4.1, nan, infinity});
  EXPECT_TRUE(holds(weft::histogram(x, 4, 0, 4), {2, 1, 0, 2}));
  EXPECT_TRUE(holds(weft::histogram(Array<double>(0), 2, 0, 1), {0, 0}));
}

TEST(Histogram, MatchesASerialCountForAnyLengthAndNumberOfBins) {
  for (const Index n : edge_lengths()) check_histogram(random_between<int>(n, -5, 55), 49, 0, 49);
  for (const Index bins : {1, 256, 30'000, 100'000, 1'000'000})
    check_histogram(random_between<int>(300'000, 0, 1'000'000), bins, 17, 999'999);
}

template <class T> void check_values_beside_edges() {
  for (const auto [low, high] :
       {std::pair{0.0, 1.0}, {-3.3, 7.7}, {1e6, 1e6 + 9}, {-1e-30, 1e-29}, {-3e38, 3e38}})
    for (const Index bins : {10, 77, 5000}) {
      std::vector<T> values;
      for (Index k = 0; k <= bins; ++k) {
        const auto edge =
            static_cast<T>(low + (high - low) * static_cast<double>(k) / static_cast<double>(bins));
        const T far = std::numeric_limits<T>::infinity();
        values.insert(values.end(),
                      {std::nextafter(edge, -far), edge, std::nextafter(edge, far),
                       static_cast<T>(edge + (high - low) / 1e3 / static_cast<double>(bins))});
      }
      if (!weft::default_device().info().keeps_denormals)
        std::erase_if(values, [](T value) { return std::fpclassify(value) == FP_SUBNORMAL; });
      check_histogram(values, bins, low, high);
    }
}

TEST(Histogram, PutsValuesBesideAnEdgeOnTheRightSide) {
  check_values_beside_edges<float>();
  check_values_beside_edges<double>();
}

TEST(Histogram, RefusesBinsThatCannotBe) {
  const Array<double> x(3);
  EXPECT_TRUE(throws<UsageError>([&] { weft::histogram(x, -2, 0, 1); }, {"-2 bins"}));
  for (const double high : {1.0, 0.5, nan, infinity})
    EXPECT_TRUE(throws<UsageError>([&] { weft::histogram(x, 4, 1, high); }, {"4 bins from 1 to"}));
}

TEST(Algorithms, QueueBehindOtherWorkWithoutWaitingForIt) {
  const weft::Stream stream;
  const auto x = counting(10'000);
  const Array<Index> places(x.size());
  Gate gate(stream);
  weft::reverse(stream, x);
  weft::sort(stream, x);
  weft::lower_bound(stream, x, x, places);
  weft::inclusive_scan(stream, places, places);
  const auto counts = weft::histogram(stream, x, 2, 0, 10'000);
  const auto last = weft::maximum(stream, places);
  EXPECT_FALSE(last.ready());
  gate.open();
  EXPECT_EQ(last.get(), 9999 * 5000);
  EXPECT_TRUE(holds_only(counts, 5000));
}

TEST(Algorithms, RefuseArraysOnTwoDevices) {
  const auto other = other_device();
  if (!other) GTEST_SKIP() << needs_two_devices;
  EXPECT_TRUE(throws<UsageError>([&] { weft::sort_by_key(counting(5), counting(5, *other)); },
                                 {other->id(), weft::default_device().id()}));
}

} // namespace
} // namespace conformance
