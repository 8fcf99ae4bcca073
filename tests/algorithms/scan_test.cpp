#include "data.hpp"

#include <algorithm>
#include <cassert>

namespace conformance {
namespace {

using weft::UsageError;

template <class T, class Op> void check_scans(const std::vector<T>& host, const T& init, Op op) {
  std::vector<T> expected(host.size());
  const auto x = weft::to_device(host);
  const auto out = Array<T>::uninitialized(host.size());
  std::inclusive_scan(host.begin(), host.end(), expected.begin(), op);
  weft::inclusive_scan(x, out, op);
  EXPECT_TRUE(holds(out, expected));
  std::exclusive_scan(host.begin(), host.end(), expected.begin(), init, op);
  weft::exclusive_scan(x, x, init, op);
  EXPECT_TRUE(holds(x, expected));
}

TEST(Scan, OfIntegersMatchesTheStandardLibrary) {
  for (const Index n : edge_lengths({8192})) {
    check_scans(random_between<std::uint32_t>(n, 0, 1 << 30), 7U, std::plus<>{});
    check_scans(random_between<Index>(n, -(Index{1} << 36), Index{1} << 36), Index{-7},
                std::plus<>{});
  }
}

TEST(Scan, OfBytesAndOfNegativeMaximaMatchesTheStandardLibrary) {
  for (const Index n : {1, 8193, 3'000'000}) {
    check_scans(random_between<std::uint8_t>(n, 0, 255), std::uint8_t{3},
                std::bit_xor<std::uint8_t>{});
    check_scans(random_between<int>(n, -2'000'000'000, -1), -1'000'000, weft::Max{});
  }
}

TEST(Scan, MultipliesMatricesInTheSerialOrder) {
  for (const Index n : edge_lengths())
    check_scans(tabulate<Matrix>(n, Matrix::random), Matrix::random(-1), std::multiplies<>{});
}

TEST(Scan, WorksInTheTypeOfOutAndOnStridedViews) {
  const std::vector<std::uint8_t> host(20'000, 200);
  const auto out = scattered(std::vector<double>(host.size()));
  weft::inclusive_scan(scattered(host), out);
  EXPECT_TRUE(holds(out, [](Index i) { return 200.0 * (i + 1); }));
}

TEST(Scan, OfFloatsGivesTheSameBitsTenThousandTimesForALargeCountOfRuns) {
  const auto host = tabulate<float>(40'000, [](Index i) { return std::sin(i) * 1e3; });
  const auto x = weft::to_device(host);
  const Array<float> first(x.size());
  const Array<float> again(x.size());
  const weft::Scalar<int> differences(0);
  weft::inclusive_scan(x, first);
  for (int run = 0; run < 10'000; ++run) {
    weft::inclusive_scan(x, again);
    weft::for_each(x.size(), [=](Index i) {
      if (first[i] != again[i]) weft::atomic_add(*differences, 1);
    });
  }
  EXPECT_EQ(differences.get(), 0);
  weft::inclusive_scan(scattered(host), again);
  EXPECT_TRUE(holds_bits(again, first.to_host()));
}

TEST(Scan, InOnePassGivesTheSameAccurateBitsOnEveryRun) {
  // Enough tiles for three levels of their tree, with 32 lanes or with 16.
  const Index n = is_real_gpu() ? 40'000'003 : 4'500'003;
  const Array<float> x(n, 0.1F), first(n), again(n);
  weft::inclusive_scan(x, first);
  const auto count = [&](const auto& is_wrong) {
    return weft::transform_reduce(n, Index{0}, std::plus<>{}, is_wrong).get();
  };
  EXPECT_EQ(count([=](Index i) {
              return !(std::abs(first[i] / static_cast<float>(i + 1) - 0.1F) < 2e-5F);
            }),
            0);
  for (int run = 0; run < (is_real_gpu() ? 200 : 2); ++run) {
    weft::inclusive_scan(x, again);
    ASSERT_EQ(count([=](Index i) { return first[i] != again[i]; }), 0);
  }
}

TEST(Scan, OfALargeCountOfFloatsDoesNotStall) {
  const Array<float> x(Index{1} << 26, 1.0F);
  weft::inclusive_scan(x, x);
  EXPECT_EQ(x.get(x.size() - 1), 0x1p26F);
}

TEST(Scan, EightThreadsShareNoScratch) {
  on_threads(8, [](int thread) {
    const Array<std::uint32_t> x(weft::default_device().info().compute_units * 20'000, thread);
    weft::inclusive_scan(x, x);
    EXPECT_TRUE(holds(x, [&](Index i) { return thread * (i + 1); }));
  });
}

TEST(Scan, RefusesOtherLengthsAndPartialOverlapsAndWritesNothing) {
  const auto x = counting<std::uint32_t>(100);
  const auto part = [&](Index begin, Index end, Index step = 1) {
    return x.slice(Range{begin, end, step});
  };
  EXPECT_TRUE(throws<UsageError>([&] { weft::inclusive_scan(part(0, 30), part(50, 90)); },
                                 {"inclusive_scan", "30", "40"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::exclusive_scan(part(0, 50), part(3, 53), 0); },
                                 {"overlaps", "12 bytes"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::inclusive_scan(x, part(99, -1, -1)); }, {"overlaps"}));
  EXPECT_TRUE(holds(x, std::identity{}));

  weft::inclusive_scan(part(0, 100, 2), part(1, 100, 2));
  EXPECT_EQ(x.get(99), 49U * 50);
}

TEST(Offsets, StartAtZeroAndEndAtTheTotal) {
  EXPECT_TRUE(holds(weft::offsets(weft::to_device(std::vector{3, 0, 2})), {0, 3, 3, 5}));
  EXPECT_TRUE(holds(weft::offsets(Array<int>(0)), std::vector<Index>{0}));
  EXPECT_TRUE(holds(weft::offsets(Array<int>(70'000, 1 << 30)), [](Index i) { return i << 30; }));
}

TEST(CopyIf, MatchesTheStandardLibraryWhateverItKeeps) {
  for (const Index n : edge_lengths({8192})) {
    const auto host = random_between<int>(n, 0, 999);
    const auto x = weft::to_device(host);
    for (const int bound : {0, 3, 500, 1000}) {
      const auto below = [=](int value) { return value < bound; };
      std::vector<int> expected;
      std::ranges::copy_if(host, std::back_inserter(expected), below);
      EXPECT_TRUE(holds(weft::copy_if(x, below), expected)) << n << " below " << bound;
    }
  }
}

TEST(CopyIf, TakesStructsFromViewsInRowMajorOrder) {
  const auto grid =
      weft::to_device(tabulate<Matrix>(70 * 90, Matrix::random)).reshaped<2>({70, 90});
  const auto odd = [](const Matrix& m) { return m.b % 2; };
  std::vector<Matrix> expected;
  std::ranges::copy_if(grid.transposed().to_host(), std::back_inserter(expected), odd);
  EXPECT_TRUE(holds(weft::copy_if(grid.transposed(), odd), expected));
}

TEST(CopyIf, RaisesAFailedPredicateInsteadOfWaitingForItsTile) {
  const auto checked = [](int value) {
    assert(value != 9000);
    return true;
  };
  EXPECT_TRUE(throws<weft::KernelError>([&] { weft::copy_if(counting(100'000), checked); },
                                        {"value != 9000"}));
  EXPECT_TRUE(device_works());
}

TEST(Unique, KeepsTheFirstOfEachRun) {
  for (const Index n : edge_lengths({4096})) {
    auto host = random_between<double>(n, 0, 2);
    const auto kept = weft::unique(weft::to_device(host));
    host.erase(std::unique(host.begin(), host.end()), host.end());
    EXPECT_TRUE(holds(kept, host)) << n;
  }
  const auto same_tens = [](int a, int b) { return a / 10 == b / 10; };
  EXPECT_TRUE(holds(weft::unique(counting(35), same_tens), {0, 10, 20, 30}));
}

} // namespace
} // namespace conformance
