/// Algorithms over a body's values, with several values, steps and grids.
#include "../conformance/support.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

namespace conformance {
namespace {

constexpr Index lengths[] = {1, 77, 70'001};

int noise(Index i) { return static_cast<int>(scramble(i) % 2001) - 1000; }

std::vector<Index> indices_of(const Range& range) {
  std::vector<Index> all;
  for (Index i = range.begin; range.step > 0 ? i < range.end : i > range.end; i += range.step)
    all.push_back(i);
  return all;
}

TEST(RangeLoop, VisitsTheIndicesOfTheSerialLoopAndReducesInItsOrder) {
  Dice dice(3);
  for (int round = 0; round < 60; ++round) {
    const Range range{dice.between(-50, 250), dice.between(-50, 250),
                      dice.one_of({1, 1, 2, 7, 400, -1, -3})};
    std::vector<int> expected(301);
    std::vector<Matrix> running;
    Matrix product{1, 0, 0, 1};
    for (const Index i : indices_of(range)) {
      ++expected[i + 50];
      running.push_back(product = product * Matrix::random(i));
    }
    const Array<int> visits(301);
    weft::for_each(range, [=](int i) { visits[i + 50] += 1; });
    EXPECT_TRUE(holds(visits, expected));
    const auto factor = [](Index i) { return Matrix::random(i); };
    EXPECT_EQ(weft::transform_reduce(range, Matrix{1, 0, 0, 1}, std::multiplies<>{}, factor).get(),
              product);
    const Array<Matrix> scanned(running.size());
    weft::transform_inclusive_scan(range, scanned, std::multiplies<>{}, factor);
    EXPECT_TRUE(holds(scanned, running));
  }
}

TEST(RangeLoop, TheWidestRangesWorkAndBadOnesAreNamed) {
  constexpr Index most = std::numeric_limits<Index>::max();
  const Array<Index> seen(3);
  weft::transform_inclusive_scan(Range{-most - 1, most, most}, seen, weft::Max{},
                                 [](Index i) { return i; });
  EXPECT_TRUE(holds(seen, {-most - 1, -1, most - 1}));
  EXPECT_TRUE(
      throws<weft::UsageError>([] { weft::for_each(Range{0, 5, 0}, [](Index) {}); }, {"step"}));
  EXPECT_TRUE(throws<weft::UsageError>(
      [] { weft::for_each(Range{Index{1} << 40, 0, -(1 << 30)}, [](int) {}); }, {"32-bit"}));
}

TEST(SeveralValues, OneOperatorOrOneForEach) {
  for (const Index n : lengths) {
    const auto values = tabulate<int>(n, noise);
    const int sum = std::reduce(values.begin(), values.end());
    EXPECT_EQ(weft::transform_reduce(n, std::array{1, 2, 3}, std::plus<>{},
                                     [](Index i) { return std::array{noise(i), 1, -noise(i)}; })
                  .get(),
              (std::array<int, 3>{sum + 1, static_cast<int>(n) + 2, 3 - sum}));
    EXPECT_EQ(weft::transform_reduce(n, std::pair{0.F, Index{0}}, std::plus<>{},
                                     [](Index i) { return std::pair{0.5F, i}; })
                  .get(),
              std::pair(0.5F * static_cast<float>(n), n * (n - 1) / 2));

    Matrix product{1, 0, 0, 1};
    for (Index i = 0; i < n; ++i) product = product * Matrix::random(i);
    const auto each = weft::transform_reduce(
        n, std::tuple{0, 9999, Matrix{1, 0, 0, 1}},
        std::tuple{std::plus<>{}, weft::Min{}, std::multiplies<>{}},
        [](Index i) { return std::tuple{noise(i), noise(i), Matrix::random(i)}; });
    EXPECT_EQ(each.get(), std::tuple(sum, std::ranges::min(values), product));
  }
}

TEST(SeveralValues, AnOperatorThatTakesThemWholeStillDoes) {
  const auto least = weft::transform_reduce(9, std::pair{99, 99}, weft::Min{},
                                            [](int i) { return std::pair{(i - 4) * (i - 4), i}; });
  EXPECT_EQ(least.get(), std::pair(0, 4));
}

TEST(GridReduction, CombinesEveryItemInOrder) {
  for (const Index groups : {0, 1, 37}) {
    const weft::Grid<2> grid{{groups, 2}, {3, 8}};
    const auto product = weft::transform_reduce(
        grid, Matrix{1, 0, 0, 1}, std::multiplies<>{}, [](weft::Item<2> item) {
          const auto places = item.local_array<Index, 3, 8>();
          places(item.local_id(0), item.local_id(1)) = item.group_id() * 24 + item.local_id();
          item.barrier();
          return Matrix::random(places(2 - item.local_id(0), item.local_id(1)));
        });
    Matrix expected{1, 0, 0, 1};
    for (Index i = 0; i < groups * 48; ++i)
      expected = expected * Matrix::random(i / 24 * 24 + (2 - i % 24 / 8) * 8 + i % 8);
    EXPECT_EQ(product.get(), expected);
  }
}

TEST(AutomaticGroups, CoverEachIndexOnce) {
  for (const Shape<3> shape : {Shape{1, 1, 1}, Shape{5, 40, 3}, Shape{2, 3, 700}, Shape{0, 4, 4}}) {
    weft::Grid<3> grid = weft::grid_for(shape);
    EXPECT_LE(grid.group_size.count(), weft::automatic_group_size());
    grid.local_bytes = 16 + grid.group_size.count() * sizeof(int);
    const Array<int, 3> visits(shape);
    weft::launch(grid, [=](weft::Item<3> item) {
      const auto ones = item.dynamic_local_array<int>(Shape{item.group_size()}, 16);
      ones[item.local_id()] = 1;
      item.barrier();
      const Shape at{item.global_id(0), item.global_id(1), item.global_id(2)};
      if (at[0] < shape[0] && at[1] < shape[1] && at[2] < shape[2])
        visits(at) += ones[ones.size() - 1 - item.local_id()];
    });
    EXPECT_TRUE(holds_only(visits, 1));
  }
}

TEST(ArgminOfABody, GivesTheValueAndItsLowestIndex) {
  const auto body = [](Index i) { return noise(i) / 100; };
  for (const Range range : {Range{5, 6}, Range{-9, 70'000}, Range{9000, 3, -7}}) {
    std::vector<Index> all = indices_of(range);
    std::ranges::sort(all);
    const auto [least, at] = weft::argmin(range, body).get();
    EXPECT_EQ(at, *std::ranges::min_element(all, {}, body));
    EXPECT_EQ(least, body(at));
    EXPECT_EQ(weft::argmax(range, body).get().index, *std::ranges::max_element(all, {}, body));
  }
  const auto peak = weft::argmax(Box<2>{{1, 2}, {90, 300}}, [](Index j, Index i) {
    return (j == 40 && i == 250) || (j == 41 && i == 3) ? 2.F : 1.F;
  });
  EXPECT_EQ(peak.get().index, Shape(40, 250));
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::argmin(0, body); }, {"argmin", "no indices"}));
}

TEST(ScanOfABody, MatchesTheSerialScan) {
  for (const Index n : lengths) {
    std::vector<int> expected = tabulate<int>(2 * n, noise);
    std::exclusive_scan(expected.begin(), expected.end(), expected.begin(), 5);
    const Array<int> out(2 * n);
    weft::transform_exclusive_scan(2 * n, out, 5, std::plus<>{}, [](Index i) { return noise(i); });
    EXPECT_TRUE(holds(out, expected));
    weft::fill(out, 0);
    weft::transform_exclusive_scan(Shape{n, 2}, out, 5, std::plus<>{},
                                   [](Index j, Index i) { return noise(2 * j + i); });
    EXPECT_TRUE(holds(out, expected));
  }
  EXPECT_TRUE(throws<weft::UsageError>(
      [] {
        weft::transform_inclusive_scan(4, Array<int>(3), std::plus<>{}, [](int i) { return i; });
      },
      {"out", "4 indices"}));
}

TEST(Partition, IsStable) {
  for (const Index n : {Index{0}, lengths[0], lengths[1], lengths[2]})
    for (const int limit : {-2000, 300, 2000}) {
      std::vector<int> expected = tabulate<int>(n, noise);
      const auto values = weft::to_device(expected);
      const auto is_low = [limit](int x) { return x < limit; };
      const auto rest = std::stable_partition(expected.begin(), expected.end(), is_low);
      EXPECT_EQ(weft::partition(values, is_low).get(), rest - expected.begin());
      EXPECT_TRUE(holds(values, expected));
    }
}

TEST(Iterators, GoThroughAViewInRowMajorOrder) {
  const Array<int, 2> matrix({4, 6});
  {
    const auto columns = matrix.transposed().map();
    static_assert(std::ranges::random_access_range<decltype(columns)>);
    std::iota(columns.begin(), columns.end(), 0);
  }
  EXPECT_TRUE(holds(matrix, [](Index i) { return i % 6 * 4 + i / 6; }));
  const Array<int> totals(4);
  weft::for_each(4, [=](Index row) {
    const auto cells = matrix.slice(row, Range{5, -1, -2});
    totals[row] = std::accumulate(cells.begin(), cells.end(), 100 * *cells.begin());
    for (int& cell : cells) cell = -1;
  });
  EXPECT_TRUE(holds(totals, [](Index row) { return 2036 + 103 * row; }));
  EXPECT_EQ(weft::count_if(matrix, [](int cell) { return cell == -1; }).get(), 12);
  EXPECT_TRUE(throws<weft::UsageError>([&] { *matrix.begin() = 1; }, {"iterating", "map()"}));
}

TEST(ComplexAtomics, AddUpBothParts) {
  const Array<std::complex<float>> cells(3);
  weft::for_each(3000, [=](Index i) {
    weft::atomic_add(cells[i % 3], {2.F, 1.F});
    weft::atomic_sub(cells[i % 3], {1.F, 4.F});
  });
  EXPECT_TRUE(holds_only(cells, {1000.F, -3000.F}));
}

} // namespace
} // namespace conformance
