/// What no device can run still gives the serial answer, with one line that says why.
#include "support.hpp"

#include <atomic>
#include <list>
#include <mutex>

namespace conformance {
namespace {

using OnTheHost = Warnings;

TEST_F(OnTheHost, AWriteToTheStackIsNamedOnce) {
  const std::vector<int> x = random_values(5000, 1);
  std::atomic<int> total{0};
  for (int round = 0; round < 3; ++round)
    std::for_each(par, x.begin(), x.end(), [&](int value) { total += value; });
  EXPECT_EQ(total, 3 * std::reduce(x.begin(), x.end()));
  EXPECT_TRUE(warned(1, {"std::for_each runs on the host", "`f.total`", "host_test.cpp:"}));
}

TEST_F(OnTheHost, NoItemRunsTwiceThoughOnlyTheLastReachesTheStack) {
  std::vector<int> x(1000, 1);
  x.back() = 5;
  int seen[2]{};
  std::for_each(par, x.begin(), x.end(), [notes = &seen[0]](int& value) {
    if (++value == 6) notes[value % 5] = 1;
  });
  EXPECT_EQ(std::reduce(x.begin(), x.end()), 2004);
  EXPECT_EQ(seen[1], 1);
  EXPECT_TRUE(warned(1, {"host memory", "notes"}));
}

TEST_F(OnTheHost, AnArrayOnTheStack) {
  int values[]{3, 1, 2, 0};
  std::sort(par, values, values + 4);
  EXPECT_TRUE(warned(1, {"std::sort", "not on the heap"}));
  std::inclusive_scan(par, values, values + 4, values);
  EXPECT_TRUE(same(std::vector(values, values + 4), {0, 1, 3, 6}));
  EXPECT_TRUE(warned(1, {"std::inclusive_scan"}));
}

TEST_F(OnTheHost, EachKindOfStepTakesValuesThatOwnMemory) {
  const auto is_short = [](const std::string& word) { return word.size() < 21; };
  const auto by_size = [](const std::string& p, const std::string& q) {
    return p.size() < q.size();
  };
  for (const Index n : {0, 1, 5, 300}) {
    const auto words = tabulate<std::string>(
        n, [](Index i) { return std::string(18, '-') + std::to_string(scramble(i) % 200); });
    EXPECT_AS_SERIAL(words, std::stable_sort(policy..., a, b, by_size), 0);
    EXPECT_AS_SERIAL(words, std::stable_partition(policy..., a, b, is_short) - a);
    EXPECT_AS_SERIAL(words, std::exclusive_scan(policy..., a, b, o, std::string(">")) - o);
    EXPECT_AS_SERIAL(words, std::reduce(policy..., a, b, std::string(), weft::Max{}));
  }
  EXPECT_TRUE(warned(4, {"std::sort", "std::partition", "std::exclusive_scan", "std::reduce"}));
}

TEST_F(OnTheHost, ALockAndANestedAlgorithm) {
  const std::vector<int> x(50, 2);
  std::mutex lock;
  std::vector<int> totals;
  std::for_each(par, x.begin(), x.end(), [&](int value) {
    const int total = std::reduce(par, x.begin(), x.end(), value);
    const std::scoped_lock held(lock);
    totals.push_back(total);
  });
  EXPECT_TRUE(same(totals, std::vector<int>(50, 102)));
  EXPECT_TRUE(warned(1, {"std::for_each"}));
}

TEST_F(OnTheHost, AFunctionObjectWithStateSeesEachElementInTurn) {
  std::vector<int> x(3000);
  std::generate(par, x.begin(), x.end(), [next = 0]() mutable { return next++; });
  EXPECT_TRUE(same(x, tabulate<int>(3000, std::identity{})));
  EXPECT_TRUE(warned(1, {"writes to host memory"}));
}

TEST_F(OnTheHost, AListOrAnAlgorithmWithNoKernels) {
  if (!has_shared_heap()) GTEST_SKIP() << "skipped: this device shares no pointers";
  const std::list<int> list{1, 2, 3};
  EXPECT_EQ(std::reduce(par, list.begin(), list.end()), 6);
  EXPECT_TRUE(warned(1, {"std::reduce", "random access"}));
  EXPECT_AS_SERIAL(random_values(9, 2), std::rotate(policy..., a, a + 4, b) - a);
  EXPECT_TRUE(warned(1, {"std::rotate", "one core"}));
}

TEST_F(OnTheHost, AnExceptionReachesTheCaller) {
  std::vector<int> x(100);
  std::atomic<int> calls{0};
  EXPECT_TRUE(throws<std::range_error>([&] {
    std::for_each(par, x.begin(), x.end(), [&](int) {
      if (++calls == 40) throw std::range_error("forty");
    });
  }));
  EXPECT_TRUE(warned(1, {"std::for_each"}));
}

} // namespace
} // namespace conformance
