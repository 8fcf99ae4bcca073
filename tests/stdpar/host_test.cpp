/// What no device can run still gives the serial answer, with one line that says why.
#include "support.hpp"

#include <unistd.h>

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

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

TEST_F(OnTheHost, NoFunctionObjectWithStateIsSharedAmongCores) {
  const std::vector<int> x = random_values(3000, 3);
  const auto on_first_thread = [first = std::this_thread::get_id()](auto... /*values*/) mutable {
    std::this_thread::yield();
    return std::this_thread::get_id() == first;
  };
  std::vector<int> out(x.size());
  EXPECT_EQ(std::count_if(par, x.begin(), x.end(), on_first_thread), 3000);
  EXPECT_TRUE(std::all_of(par, x.begin(), x.end(), on_first_thread));
  EXPECT_TRUE(std::equal(par, x.begin(), x.end(), x.begin(), on_first_thread));
  EXPECT_EQ(std::copy_if(par, x.begin(), x.end(), out.begin(), on_first_thread), out.end());
  EXPECT_EQ(std::transform_reduce(par, x.begin(), x.end(), 0, std::plus<>{}, on_first_thread),
            3000);
  EXPECT_TRUE(warned(5, {"std::count", "std::copy_if"}));
}

TEST_F(OnTheHost, APredicateThatTheDeviceHasAskedIsNotAskedAgain) {
  const auto x = tabulate<int>(100, [](Index i) { return static_cast<int>(i / 2); });
  std::vector<int> seen(50);
  const auto is_new = [marks = seen.data()](int value) {
    return std::atomic_ref(marks[value]).exchange(1) == 0;
  };
  int kept[100]{};
  EXPECT_EQ(std::copy_if(par, x.begin(), x.end(), &kept[0], is_new), kept + 50);
  EXPECT_TRUE(same(std::vector(kept, kept + 50), tabulate<int>(50, std::identity{})));
  EXPECT_TRUE(warned(1, {"std::copy_if"}));
}

TEST_F(OnTheHost, NorIsAHeavyBodyWhoseOperatorIsRefused) {
  std::vector<int> x(100, 3);
  const auto doubled_often = [](int& value) {
    while (value % 8 != 0) value *= 2;
    return ++value;
  };
  const auto add = [](int a, int b) { return getpid() > 0 ? a + b : 0; };
  EXPECT_EQ(std::transform_reduce(par, x.begin(), x.end(), 0, add, doubled_often), 2500);
  EXPECT_TRUE(warned(1, {"std::reduce"}));
}

TEST_F(OnTheHost, ValuesTooWideForTheResultAndPackedBits) {
  if (!has_shared_heap()) GTEST_SKIP() << "skipped: this device shares no pointers";
  const std::vector<long> wide(1000, 10'000'000'000);
  const auto add = [](long a, long b) { return (a + b) % 1'000'000'007; };
  EXPECT_EQ(std::reduce(par, wide.begin(), wide.end(), 0, add), 999'930'007);
  EXPECT_TRUE(warned(1, {"std::reduce", "fit in the result's type"}));
  std::vector<bool> bits(wide.size());
  std::transform(par, wide.begin(), wide.end(), bits.begin(), [](long value) { return value > 0; });
  EXPECT_EQ(std::count(bits.begin(), bits.end(), true), 1000);
  EXPECT_TRUE(warned(1, {"std::transform", "vector<bool>"}));
}

TEST_F(OnTheHost, AnotherStreamKeepsItsFailure) {
  const weft::Stream other;
  other.enqueue([] { throw std::range_error("the other's"); });
  int values[4]{};
  std::fill(par, values, values + 4, 6);
  EXPECT_EQ(values[3], 6);
  EXPECT_TRUE(warned(1, {"std::fill"}));
  EXPECT_TRUE(throws<std::range_error>([&] { other.synchronize(); }));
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
