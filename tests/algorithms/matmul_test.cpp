#include "data.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <complex>
#include <thread>

namespace conformance {
namespace {

using weft::BFloat16;
using weft::Half;
using weft::UsageError;

struct Sizes {
  Index count, rows, inner, columns;
};

/// With a bit for each of a, b and c that is column-major.
template <class T, class Out = T>
void check_matmul(Sizes sizes, unsigned transposed = 0, weft::MatmulOptions options = {}) {
  const auto [count, rows, inner, columns] = sizes;
  const auto left = random_between<T>(count * rows * inner, -9, 9);
  const auto right = random_between<T>(count * inner * columns + 1, -9, 9);
  const auto stack = [&]<class Element>(Element first, Index height, Index width, unsigned bit) {
    if ((transposed & bit) == 0) return Array<Element, 3>({count, height, width}, first);
    return weft::detail::each_transposed(Array<Element, 3>({count, width, height}, first));
  };
  const auto a = stack(T{}, rows, inner, 1), b = stack(T{}, inner, columns, 2);
  const auto c = stack(Out(5), rows, columns, 4);
  weft::copy(left, a);
  weft::copy(std::span(right).first(b.size()), b);
  if (count == 1)
    weft::matmul(a.slice(0, weft::all, weft::all), b.slice(0, weft::all, weft::all),
                 c.slice(0, weft::all, weft::all), options);
  else
    weft::matmul(a, b, c, options);

  using Sum = decltype(T{} * T{});
  const std::vector<Sum> factors(right.begin(), right.end());
  std::vector<Sum> sums(c.size());
  for (Index row = 0; row < count * rows; ++row)
    for (Index k = 0; k < inner; ++k) {
      const Sum factor = left[row * inner + k];
      const Sum* from = factors.data() + (row / rows * inner + k) * columns;
      for (Index column = 0; column < columns; ++column)
        sums[row * columns + column] += factor * from[column];
    }
  EXPECT_TRUE(holds(c, [&](Index at) { return sums[at]; }))
      << count << " of " << rows << " x " << inner << " x " << columns << ", " << transposed;
}

constexpr weft::MatmulOptions own{.use_blas = false};

TEST(Matmul, MatchesASerialLoopAroundEveryTileBoundary) {
  for (const Sizes sizes : {Sizes{1, 1, 1, 1},
                            {1, 0, 3, 2},
                            {1, 3, 0, 2},
                            {0, 2, 2, 2},
                            {1, 63, 15, 65},
                            {1, 64, 16, 64},
                            {1, 129, 17, 127},
                            {1, 256, 260, 132},
                            {1, 193, 513, 5}})
    check_matmul<float>(sizes, 0, own);
  // A GPU takes larger tiles once they fill it.
  const Index count = weft::default_device().info().compute_units / 4 + 1;
  for (const Sizes sizes : {Sizes{count, 129, 17, 255}, {count, 256, 32, 256}})
    check_matmul<float>(sizes, 0, own);
}

TEST(Matmul, TakesStacksAndThinShapes) {
  for (const Sizes sizes : {Sizes{300, 3, 3, 3},
                            {7, 20, 33, 70},
                            {1, 301, 700, 1},
                            {2, 2, 517, 301},
                            {3, 5, 9001, 6},
                            {1, 1, 70'001, 1}})
    for (const unsigned transposed : {0, 7}) check_matmul<float>(sizes, transposed, own);
}

TEST(Matmul, UsesAStackOfOneForEveryProduct) {
  const auto a = counting<float, 3>({5, 20, 20});
  const Array<float, 3> ones({1, 20, 20}, 1.0F), c({5, 20, 20});
  weft::matmul(a, ones, c);
  EXPECT_TRUE(holds(c, [](Index at) { return at / 20 * 400 + 190; }));
  weft::matmul(ones, a, c);
  EXPECT_TRUE(holds(c, [](Index at) { return at / 400 * 8000 + 3800 + at % 20 * 20; }));
}

TEST(Matmul, SumsHalvesInFloatAndRoundsOnce) {
  for (const Sizes sizes : {Sizes{1, 128, 64, 128}, {2, 131, 333, 77}, {1, 3, 500, 40}})
    check_matmul<Half>(sizes, sizes.count == 2 ? 2 : 0, own);
  check_matmul<BFloat16, float>({1, 70, 136, 264}, 0, own);
}

TEST(Matmul, ReadsNothingBeyondAFactorOfHalves) {
  const Array<Half, 2> a({128, 60}, Half(1)), all({64, 128}, Half(NAN)), c({128, 128});
  const auto b = all.slice(Range{0, 60}, weft::all);
  weft::fill(b, Half(1));
  weft::matmul(a, b, c);
  EXPECT_TRUE(holds_only(c, Half(60)));
}

TEST(Matmul, AForkMayComeInTheMiddleOfALargeProduct) {
  const weft::Device cpu = weft::device("cpu");
  const Array<float, 2> a({1500, 1500}, 1.0F, cpu), c({1500, 1500}, cpu);
  for (int product = 0; product < 3; ++product) weft::matmul(a, a, c);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const pid_t child = fork();
  if (child == 0) _exit(0);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_EQ(c.get(1499, 1499), 1500);
}

TEST(Matmul, TakesLargeProductsOfHalves) {
  const Index count = weft::default_device().info().compute_units / 2 + 1;
  check_matmul<Half>({count, 256, 200, 256}, 0, own);
  check_matmul<BFloat16, float>({count, 129, 72, 300}, 7, own);
  if (!is_real_gpu()) return;
  // Fewer slabs than are fetched ahead, and many turns of their ring.
  for (const Index inner : {8, 64, 1024})
    check_matmul<Half, float>({2 * count, 128, inner, 256}, 0, own);
}

TEST(Matmul, TakesOtherTypesAndLayouts) {
  check_matmul<double>({1, 131, 41, 135}, 1);
  check_matmul<std::complex<double>>({1, 67, 21, 69});
}

TEST(Matmul, GivesLargeProductsInEachLayoutToTheBlas) {
  const weft::DeviceInfo& info = weft::default_device().info();
  const bool is_cpu = info.kind == weft::DeviceKind::cpu;
  const Sizes sizes = is_cpu ? Sizes{2, 250, 260, 270} : Sizes{8, 504, 520, 528};
  const auto is_taken = [&]<class T>(T, weft::detail::BlasType type) {
    const Array<T, 3> a({sizes.count, sizes.rows, sizes.inner}),
        b({sizes.count, sizes.inner, sizes.columns}), c({sizes.count, sizes.rows, sizes.columns});
    return multiply_by_blas(weft::default_stream(), type, type, a.view().raw(), b.view().raw(),
                            c.view().raw());
  };
  if (!is_taken(0.0F, weft::detail::BlasType::float32))
    GTEST_SKIP() << (is_cpu ? "skipped: no BLAS is installed" : "skipped: this device has no BLAS");
  for (const unsigned transposed : {0, 1, 2, 7}) check_matmul<float>(sizes, transposed);
  check_matmul<double>(sizes, 5);
  if (!is_taken(Half{}, weft::detail::BlasType::half)) return;
  check_matmul<Half>(sizes, 2);
  check_matmul<BFloat16, float>(sizes, 1);
}

TEST(Matmul, RefusesShapesThatDoNotFitAndAnOutputThatIsAnInput) {
  const Array<float, 2> a({2, 3}), b({4, 5}), c({2, 5}), square({3, 3});
  EXPECT_TRUE(throws<UsageError>([&] { weft::matmul(a, b, c); }, {"{4, 5}", "3 rows", "{2, 3}"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::matmul(a, square, c); }, {"{2, 5}", "3 columns"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::matmul(a, square, a); }, {"c overlaps a"}));
  const Array<float, 3> two({2, 4, 4}), three({3, 4, 4}), out({3, 4, 4});
  EXPECT_TRUE(
      throws<UsageError>([&] { weft::matmul(three, two, out); }, {"{2, 4, 4}", "{3, 4, 4}"}));
}

} // namespace
} // namespace conformance
