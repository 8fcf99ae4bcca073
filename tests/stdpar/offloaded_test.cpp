/// The standard's algorithms on the device: each gives the serial answer, with no warning.
#include "support.hpp"

#include <deque>
#include <ranges>

namespace conformance {
namespace {

using Offloaded = Warnings;

constexpr Index lengths[] = {0, 1, 2, 333, 70'001};
constexpr auto is_odd = [](int x) { return x % 2 != 0; };
constexpr auto by_tens = [](int x, int y) { return x / 10 < y / 10; };

TEST_F(Offloaded, Loops) {
  for (const Index n : lengths) {
    const std::vector<int> x = random_values(n, 1);
    int scale = 3;
    EXPECT_AS_SERIAL(x, std::for_each_n(policy..., a, n, [&](int& v) { v *= scale; }) - a);
    EXPECT_AS_SERIAL(x, std::transform(policy..., a, b, o, [=](int v) { return v + scale; }) - o);
    EXPECT_AS_SERIAL(x, std::transform(policy..., a, b, x.rbegin(), a, std::minus<>{}) - a);
    EXPECT_AS_SERIAL(x, std::fill_n(policy..., o, n - 1, scale) - o);
    EXPECT_AS_SERIAL(x, std::generate_n(policy..., o, n, [] { return 4; }) - o);
    EXPECT_AS_SERIAL(x, std::copy(policy..., a, b, o) - o);
    EXPECT_AS_SERIAL(x, std::move(policy..., a, b, o) - o);
    EXPECT_AS_SERIAL(x, std::swap_ranges(policy..., a, b, o) - o);
    EXPECT_AS_SERIAL(x, std::reverse(policy..., a, b), std::reverse_copy(policy..., a, b, o) - o);
    EXPECT_AS_SERIAL(x, std::replace(policy..., a, b, 1, 9),
                     std::replace_copy(policy..., a, b, o, 2, 8) - o);
    EXPECT_AS_SERIAL(x, std::adjacent_difference(policy..., a, b, o) - o);
  }
}

TEST_F(Offloaded, ReductionsAndScans) {
  const auto twice = [](int v) { return 2 * v; };
  const auto add = [](int p, int q) { return p + q; };
  for (const Index n : lengths) {
    const std::vector<int> x = random_values(n, 2);
    EXPECT_AS_SERIAL(x, std::reduce(policy..., a, b));
    EXPECT_AS_SERIAL(x, std::reduce(policy..., a, b, 7, add));
    EXPECT_AS_SERIAL(x, std::transform_reduce(policy..., a, b, x.begin(), Index{1}));
    EXPECT_AS_SERIAL(x, std::inclusive_scan(policy..., a, b, a) - a);
    EXPECT_AS_SERIAL(x, std::exclusive_scan(policy..., a, b, out.rbegin(), 5) - out.rbegin());
    EXPECT_AS_SERIAL(x, std::transform_inclusive_scan(policy..., a, b, o, add, twice, 3) - o);

    const auto factors = tabulate<Matrix>(n, Matrix::random);
    EXPECT_AS_SERIAL(factors, std::inclusive_scan(policy..., a, b, o, std::multiplies<>{}) - o);
  }
}

TEST_F(Offloaded, Searches) {
  for (const Index n : lengths) {
    std::vector<int> x = random_values(n, 3);
    if (n > 2) x[n - 2] = 99;
    EXPECT_AS_SERIAL(x, std::count(policy..., a, b, 7));
    for (const int wanted : {7, 99, 100})
      EXPECT_AS_SERIAL(x, std::find(policy..., a, b, wanted) - a);
    EXPECT_AS_SERIAL(x, std::pair(std::all_of(policy..., a, b, is_odd),
                                  std::is_partitioned(policy..., a, b, is_odd)));
    EXPECT_AS_SERIAL(x, std::adjacent_find(policy..., a, b) - a);
    EXPECT_AS_SERIAL(x, std::is_sorted_until(policy..., a, b) - a);
    EXPECT_AS_SERIAL(x, std::mismatch(policy..., o, o + n, o + n, out.end()).first - o);
    EXPECT_AS_SERIAL(x, std::equal(policy..., a, b, o));
    EXPECT_AS_SERIAL(x, std::max_element(policy..., a, b, by_tens) - a);
    x = random_values(n, 4);
    EXPECT_AS_SERIAL(x, std::minmax_element(policy..., a, b).first - a);
    EXPECT_AS_SERIAL(x, std::minmax_element(policy..., a, b).second - a);
  }
}

TEST_F(Offloaded, SortsAndSelections) {
  for (const Index n : lengths) {
    const std::vector<int> x = random_values(n, 5);
    EXPECT_AS_SERIAL(x, std::sort(policy..., a, b), 0);
    EXPECT_AS_SERIAL(x, std::stable_sort(policy..., in.rbegin(), in.rend(), by_tens), 0);
    EXPECT_AS_SERIAL(x, std::stable_partition(policy..., a, b, is_odd) - a);
    EXPECT_AS_SERIAL(x, std::partition_copy(policy..., a, b, o, o + n, is_odd).second - o);
    EXPECT_AS_SERIAL(x, std::remove_copy(policy..., a, b, o, 3) - o);
    EXPECT_AS_SERIAL(x, in.erase(std::remove_if(policy..., a, b, is_odd), b) - a);
    EXPECT_AS_SERIAL(random_values(n, 6, 1), in.erase(std::unique(policy..., a, b), b) - a);
  }
}

/// It gives a reference to its own member, as users' often do.
struct Counter {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = int;
  using difference_type = int;
  using pointer = const int*;
  using reference = const int&;

  const int& operator*() const { return value; }
  Counter operator+(int count) const { return {value + count}; }
  int operator-(const Counter& other) const { return value - other.value; }

  int value;
};

int squared(int x) { return x * x; }

TEST_F(Offloaded, OverOtherIteratorsAndCallables) {
  constexpr int n = 3000;
  const auto cells = std::make_unique<int[]>(n);
  const auto indices = std::views::iota(Index{0}, Index{n});
  auto policy = par_unseq;
  std::for_each(policy, indices.begin(), indices.end(), [&](Index i) { cells[i] = int(i % 7); });
  std::deque<int> queue(n);
  std::transform(par, cells.get(), cells.get() + n, queue.begin(), squared);
  const std::function<int(int)> term = [&](int i) { return queue[i] - cells[i]; };
  EXPECT_EQ(std::transform_reduce(par, Counter{0}, Counter{7}, 0, std::plus<>{}, term), 91 - 21);
  EXPECT_EQ(queue.back(), 9);
}

TEST_F(Offloaded, AnItemMayRunAnAlgorithmItself) {
  const std::vector<std::vector<int>> rows(40, random_values(30, 7));
  std::vector<int> totals(40);
  std::transform(par, rows.begin(), rows.end(), totals.begin(),
                 [](const auto& row) { return std::reduce(par, row.begin(), row.end()); });
  EXPECT_TRUE(same(totals, std::vector<int>(40, std::reduce(rows[0].begin(), rows[0].end()))));
}

TEST_F(Offloaded, AReductionOfRowsSums) {
  const auto rows =
      tabulate<std::vector<int>>(700, [](Index i) { return random_values(i % 40, i); });
  const auto sum_of = [](const std::vector<int>& row) {
    return std::accumulate(row.begin(), row.end(), 0);
  };
  EXPECT_EQ(std::transform_reduce(par, rows.begin(), rows.end(), 5, std::plus<>{}, sum_of),
            std::transform_reduce(rows.begin(), rows.end(), 5, std::plus<>{}, sum_of));
}

TEST_F(Offloaded, TheItemsAreInAKernel) {
  std::vector<int> places(5);
  std::generate(par, places.begin(), places.end(), [] { return weft::in_kernel() ? 1 : 0; });
  EXPECT_TRUE(same(places, std::vector<int>(5, has_shared_heap() ? 1 : 0)));
  std::generate(std::execution::seq, places.begin(), places.end(),
                [] { return weft::in_kernel() ? 1 : 0; });
  EXPECT_TRUE(same(places, std::vector<int>(5, 0)));
}

} // namespace
} // namespace conformance
