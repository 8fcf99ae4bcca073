/// Kernels that some driver compiled wrongly, rejected or crashed on, until Weft worked round it.
#include "support.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <limits>

namespace conformance {
namespace {

/// Small and large values of either sign.
template <class T> std::vector<T> samples(Index seed) {
  return tabulate<T>(301, [=](Index i) {
    return std::bit_cast<std::int64_t>(scramble(seed + i)) >> scramble(i - seed) % 64;
  });
}

/// Like `matches_host`, but the operands come from memory, so that the driver sees their width.
template <class T, class F> testing::AssertionResult matches_host_on_pairs(const F& function) {
  const std::vector<T> first = samples<T>(1000);
  const std::vector<T> second = samples<T>(2000);
  const Array<T> a = weft::to_device(first);
  const Array<T> b = weft::to_device(second);
  const Array<decltype(function(T{}, T{}))> out(a.size());
  weft::for_each(a.size(), [=](Index i) { out[i] = function(a[i], b[i]); });
  return holds(out, [&](Index i) { return function(first[i], second[i]); });
}

template <class T> void check_overflow_tests() {
  constexpr std::uint64_t most = std::numeric_limits<T>::max();
  EXPECT_TRUE(matches_host_on_pairs<T>([](T a, T b) {
    T product = 0;
    return __builtin_mul_overflow(a, b, &product) ? T{5} : product;
  }));
  EXPECT_TRUE(matches_host_on_pairs<T>(
      [=](T a, T b) { return static_cast<T>(std::min(std::uint64_t{a} * b, most)); }));
}

TEST(DriverFault, ProductsAreTestedForOverflow) {
  check_overflow_tests<std::uint8_t>();
  check_overflow_tests<std::uint16_t>();
  check_overflow_tests<std::uint32_t>();
}

TEST(DriverFault, AClampedLongWordHasAnUpperHalf) {
  EXPECT_TRUE(matches_host_on_pairs<std::uint32_t>([](std::uint64_t a, std::uint64_t b) {
    std::uint64_t sum = 0;
    return (__builtin_add_overflow(a, 3, &sum) ? ~0ULL : sum) ^ b << 20U;
  }));
  EXPECT_TRUE(matches_host_on_pairs<std::uint64_t>([](std::uint64_t a, std::uint64_t b) {
    return (a + b < a ? ~0ULL : a + b) ^ (a > b ? a - b : 0);
  }));
  EXPECT_TRUE(matches_host_on_pairs<Index>([](Index a, Index b) {
    Index sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? a < 0 ? INT64_MIN : INT64_MAX : sum;
  }));
  EXPECT_TRUE(matches_host_on_pairs<Index>(
      [](Index a, std::uint64_t b) { return std::clamp<Index>(a, 0, 0xffff'ffff) * b; }));
  EXPECT_TRUE(matches_host_on_pairs<Index>([](Index a, std::uint64_t b) {
    const Index low = static_cast<std::uint32_t>(a);
    return std::max<Index>(low - static_cast<Index>(b % 8) - 1, 0) * b + (b >> 32U);
  }));
  EXPECT_TRUE(matches_host_on_pairs<Index>([](Index a, std::uint64_t b) {
    return std::clamp<Index>(a, INT32_MIN, INT32_MAX) * b + std::clamp<Index>(a, 0, 0xffff) * b;
  }));
}

// The driver compared the upper half with its other constants, so each kernel has some.
TEST(DriverFault, TheLowestBitOfALongWordIsTestedAlone) {
  EXPECT_TRUE(matches_host_on_pairs<Index>([](Index a, Index b) {
    std::uint64_t all = 0;
    _Pragma("unroll") for (std::uint64_t round = 1; round <= 12; ++round) {
      const std::uint64_t salt = round * 0x7f4a'7c15'9e37'79b9;
      const auto real = static_cast<float>(all % 1000) * (0.37F * static_cast<float>(round));
      Index sum = 0;
      const bool wraps = __builtin_add_overflow(a, static_cast<Index>(all ^ b ^ salt), &sum);
      all = all * 31 + (wraps ? salt >> 7U : sum) + static_cast<std::uint32_t>(real);
    }
    return all;
  }));
  EXPECT_TRUE(matches_host_on_pairs<std::uint64_t>([](std::uint64_t a, std::uint64_t b) {
    Index rest = 0;
    return (__builtin_sub_overflow(a, b, &rest) ? b >> 3U : rest) * 0x9e37'79b9'7f4a'7c15;
  }));
  EXPECT_TRUE(matches_host_on_pairs<std::uint64_t>([](std::uint64_t a, std::uint64_t b) {
    const std::uint64_t mixed = a * 33 + b;
    const auto mask = static_cast<std::int8_t>(-(mixed & 1U));
    return static_cast<std::uint32_t>(static_cast<int>(b) % 7 * mask) + mixed * 0x0100'0000'437f;
  }));
}

TEST(DriverFault, ALongCounterStopsAtZero) {
  EXPECT_TRUE(matches_host_on_pairs<std::uint64_t>(
      [](std::uint64_t a, std::uint64_t b) { return (a == 0 ? a : a - 1) * b; }));
  const auto count_down = [](std::uint64_t a, std::uint64_t b) {
    auto total = static_cast<std::uint32_t>(b);
#pragma clang loop unroll(disable)
    for (Index count = 12; count-- > 0;) {
      if (a % 4 != 0) total = total * 5 + static_cast<std::uint32_t>(a / (total | 1U));
      total = total * 3 + static_cast<std::int16_t>(count) * 0x45a3;
    }
    return total;
  };
  EXPECT_TRUE(matches_host_on_pairs<std::uint64_t>(count_down));
}

TEST(DriverFault, AWordTimesItsSignBitKeepsItsSign) {
  EXPECT_TRUE(matches_host_on_pairs<std::int32_t>(
      [](std::int32_t a, std::int32_t b) { return Index{a} * (Index{1} << 31) + b; }));
}

template <class T> void check_short_words() {
  using Signed = std::make_signed_t<T>;
  EXPECT_TRUE(matches_host_on_pairs<T>([](T a, T b) { return std::popcount(a) * 100U + b; }));
  EXPECT_TRUE(matches_host_on_pairs<T>([](T a, T b) { return std::countr_zero(a) * 100U + b; }));

  constexpr Signed least = std::numeric_limits<Signed>::min();
  const Array<Signed> in(64);
  const Array<int> out(in.size());
  weft::fill(in, least);
  weft::for_each(in.size(), [=](Index i) {
    out[i] =
        static_cast<Signed>(-in[i]) * static_cast<int>(i) + static_cast<Signed>(std::abs(in[i]));
  });
  EXPECT_TRUE(holds(out, [=](Index i) { return least * static_cast<int>(i + 1); }));
}

TEST(DriverFault, ShortWordsWrapAndHaveNoMoreBitsThanTheirOwn) {
  check_short_words<std::uint8_t>();
  check_short_words<std::uint16_t>();
}

TEST(DriverFault, ThreadsThatEnterALoopByDifferentWaysEachCountForThemselves) {
  const std::vector<std::uint32_t> values = samples<std::uint32_t>(4000);
  const Array<std::uint32_t> in = weft::to_device(values), out(in.size());
  const auto walk = [](const auto& table, Index i) {
    std::uint32_t total = 1;
    Index count = 6;
    if (table[i] % 3 == 0) goto test;
  body:
    total =
        total * 3 + table[(i + count) % 301] % static_cast<std::uint32_t>(table[count] % 128 + 1);
  test:
    if (table[(i + total) % 301] % 16 == 0) return total;
    if (count-- > 1) goto body;
    return ~total;
  };
  weft::for_each(in.size(), [=](Index i) { out[i] = walk(in, i); });
  EXPECT_TRUE(holds(out, [&](Index i) { return walk(values, i); }));
}

struct alignas(2) Bytes {
  std::uint8_t low, high;
  bool operator==(const Bytes&) const = default;
};

TEST(DriverFault, TwoBytesAreSwappedAndStored) {
  using std::uint16_t;
  EXPECT_TRUE(matches_host_on_pairs<uint16_t>(
      [](uint16_t a, uint16_t /*b*/) -> uint16_t { return __builtin_bswap16(a); }));
  EXPECT_TRUE(matches_host_on_pairs<uint16_t>([](uint16_t a, uint16_t b) {
    const auto bytes = std::bit_cast<Bytes>(static_cast<uint16_t>(a + b));
    return Bytes{bytes.high, bytes.low};
  }));
}

TEST(DriverFault, TwoBytesOfAWiderValueAreSwappedAndUsed) {
  using std::uint32_t;
  EXPECT_TRUE(matches_host_on_pairs<uint32_t>([](uint32_t a, uint32_t b) {
    return std::uint64_t{b} * 31 + __builtin_bswap16(static_cast<std::uint16_t>(a));
  }));
  EXPECT_TRUE(matches_host_on_pairs<uint32_t>(
      [](uint32_t a, uint32_t b) { return ((a >> 24) | (a >> 8 & 0xff00)) + b; }));
}

template <class Counter> testing::AssertionResult counts_down_from_a_remainder() {
  return matches_host_on_pairs<std::uint32_t>([](std::uint32_t a, std::uint32_t b) {
    std::uint32_t total = 1;
    auto left = static_cast<Counter>(a % 3);
    do
      for (std::uint32_t k = 0; k < b % 6; ++k)
        total = total * 3 + k + static_cast<std::uint32_t>(left);
    while (left-- > 1);
    return total;
  });
}

TEST(DriverFault, ALoopThatStartsBelowItsLimitRunsOnce) {
  EXPECT_TRUE(counts_down_from_a_remainder<std::uint8_t>());
  EXPECT_TRUE(counts_down_from_a_remainder<std::int32_t>());
  EXPECT_TRUE(counts_down_from_a_remainder<std::int64_t>());
}

constexpr int primes[] = {2, 3, 5, 7};

TEST(DriverFault, APointerLeadsToATableOrToOtherMemory) {
  const Array<int> in = counting(8);
  const Array<int> out(8);
  weft::for_each(8, [=](Index i) { out[i] = *(in[i] < 4 ? &primes[i] : &in[i]); });
  EXPECT_TRUE(holds(out, {2, 3, 5, 7, 4, 5, 6, 7}));
  weft::launch(weft::Grid<1>{1, 8}, [=](weft::Item<1> item) {
    const Index me = item.local_id();
    int* shared = item.local<int, 8>();
    shared[me] = 10 * in[me];
    item.barrier();
    const int* from = me < 3 ? &primes[1] : shared;
    out[me] = from[in[me]];
  });
  EXPECT_TRUE(holds(out, {3, 5, 7, 30, 40, 50, 60, 70}));
}

TEST(DriverFault, ALoadBehindATestForNullIsNotMade) {
  const Array<double> out(8);
  const Array<double**> tables(1);
  weft::for_each(8, [=](Index i) {
    double** table = tables[0];
    out[i] = table != nullptr ? (*table)[i] : 1;
  });
  EXPECT_TRUE(holds_only(out, 1.0));
}

TEST(DriverFault, LoadsBehindATestOfTheirIndexAreNotMade) {
  const Array<int> table = counting(64);
  const Array<Index> far(1, (Index{1} << 44) + (1 << 28));
  for (const Index items : {1, 64}) {
    const Array<int> out(items);
    weft::launch(weft::Grid<1>{1, items}, [=](weft::Item<1> item) {
      const Index me = item.local_id();
      int* shared = item.local<int, 64>();
      int own[64] = {};
      shared[me] = own[table[me]] = 1;
      item.barrier();
      const Index at = far[0];
      int sum = 7;
      if (at < 64) sum += table[at];
      if (at < 63) sum += shared[at];
      if (at < 62) sum += own[at];
      out[me] = sum;
    });
    EXPECT_TRUE(holds_only(out, 7));
  }
}

TEST(DriverFault, ALoopReadsNothingAfterItsLastItemHasLeft) {
  const Array<Index> next = weft::to_device(std::vector<Index>{1, 2, Index{1} << 44});
  const Array<Index> out(64);
  weft::for_each(64, [=](Index i) {
    Index sum = 0;
    for (Index at = next[0]; sum != 1000; sum += at) {
      if (at >= next.size()) break;
      at = next[at];
    }
    out[i] = sum;
  });
  EXPECT_TRUE(holds_only(out, 2 + (Index{1} << 44)));
}

TEST(DriverFault, TheLargestVariablesWorkOrAreRefused) {
  constexpr int count = 131'000;
  const Array<int> out(16, 5);
  try {
    weft::launch(weft::Grid<1>{2, 8}, [=](weft::Item<1> item) {
      const auto me = static_cast<int>(item.global_id());
      int own[count];
      for (int k = 0; k < count; ++k) own[k] = k ^ me;
      item.barrier();
      out[me] = own[out[me]];
    });
    EXPECT_TRUE(holds(out, [](Index i) { return 5 ^ i; }));
  } catch (const weft::CompileError& error) {
    // A GPU's driver may refuse it for itself.
    EXPECT_TRUE(mentions(error.what(), {"variables", "Array"}) ||
                mentions(error.what(), {"did not accept"}))
        << error.what();
  }
}

constexpr Index many = 4096;

struct Point {
  float x, y;
  bool operator==(const Point&) const = default;
};

TEST(DriverFault, AnItemReadsWhatItWroteUnderAnotherName) {
  const Array<Point> in(many, Point{2, 5});
  const Array<Point> out = in; // NOLINT(performance-unnecessary-copy-initialization)
  weft::for_each(many, [=](Index i) {
    out[i].x = in[i].x + 1;
    out[i].y = in[i].x * in[i].y;
  });
  EXPECT_TRUE(holds_only(out, Point{3, 15}));
}

TEST(DriverFault, AnItemsAccessesToAChosenMemberStayInOrder) {
  using Pair = std::array<float, 2>;
  for (const int axis : {0, 1}) {
    const Array<Pair> pairs(many, Pair{2, 5});
    const Array<float> out(many);
    weft::for_each(many, [=](Index i) {
      const float first = pairs[i][0];
      pairs[i][axis] = 0;
      out[i] = first + pairs[i][1];
    });
    EXPECT_TRUE(holds_only(out, axis == 1 ? 2.F : 7.F));
    weft::for_each(many, [=](Index i) {
      pairs[i][0] = 9;
      out[i] = pairs[i][axis];
      pairs[i][1] = 8;
    });
    EXPECT_TRUE(holds_only(out, axis == 1 ? 0.F : 9.F));
  }
}

TEST(DriverFault, AValueThatWasReadOutlivesALaterStore) {
  const Array<unsigned, 2> cells({1, 256}, 5);
  const Array<unsigned, 2> out({1, 256});
  weft::launch(weft::Grid<2>{{1, 2}, {1, 128}}, [=, same = cells](weft::Item<2> item) {
    const Index i = item.global_id(0);
    const Index j = item.global_id(1);
    const unsigned before = same(i, j);
    cells(i, j) += 12;
    item.barrier();
    const unsigned both = 100 * before + same(i, j);
    item.barrier();
    out(i, j) += both;
  });
  EXPECT_TRUE(holds_only(out, 517));
}

TEST(DriverFault, AValueFromLocalMemoryOutlivesABarrier) {
  const Array<int> out = counting(64);
  weft::launch(weft::Grid<1>{1, 64}, [=](weft::Item<1> item) {
    const Index me = item.local_id();
    int* shared = item.local<int, 64>();
    shared[me] = out[me];
    item.barrier();
    const int taken = shared[me ^ 1];
    item.barrier();
    shared[me] = -1;
    item.barrier();
    out[me] = taken + shared[63 - me];
  });
  EXPECT_TRUE(holds(out, [](Index i) { return (i ^ 1) - 1; }));
}

TEST(DriverFault, EachItemKeepsItsOwnArrayAcrossABarrier) {
  const Array<int> out = counting(66);
  weft::launch(weft::Grid<1>{2, 33}, [=](weft::Item<1> item) {
    const Index i = item.global_id(0);
    const int own[4] = {out[i], 1, 2, 3};
    item.barrier();
    item.barrier();
    assert(!out.empty() || out[i] != item.local_id());
    out[i] += own[out.size() % 2];
  });
  EXPECT_TRUE(holds(out, [](Index i) { return 2 * i; }));
}

TEST(DriverFault, ItemsPartInALoopWhoseFirstIterationMaySkipABarrier) {
  const Array<int> out = counting(64);
  weft::launch(weft::Grid<1>{4, 16}, [=](weft::Item<1> item) {
    const Index i = item.global_id(0);
    Index count = 3;
    if (item.group_id(0) % 4 == 0) goto test;
  body:
    item.barrier();
    if (out[i] % 2 == 0) out[i] += 100;
  test:
    if (count-- > 1) goto body;
    item.barrier();
  });
  EXPECT_TRUE(holds(out, [](Index i) { return i + (i % 2 != 0 ? 0 : i < 16 ? 200 : 300); }));
}

TEST(DriverFault, TheLeastOrGreatestOfThreeKeepsANegation) {
  const auto check = []<class T>(T) {
    const auto negated = [](T value) { return static_cast<T>(0U - static_cast<unsigned>(value)); };
    const auto third = [](T a, T b) { return static_cast<T>(a ^ b >> 3); };
    EXPECT_TRUE(matches_host_on_pairs<T>(
        [=](T a, T b) { return std::min(third(a, b), std::min(b, negated(a))); }));
    EXPECT_TRUE(matches_host_on_pairs<T>(
        [=](T a, T b) { return std::max(negated(a), std::max(b, third(a, b))); }));
  };
  check(std::int32_t{});
  check(std::uint32_t{});
  check(std::int16_t{});
}

TEST(DriverFault, ASubgroupsBarrierIsNotItsGroups) {
  const Index lanes = weft::default_device().info().subgroup_size;
  const Array<int> out(4 * lanes);
  weft::launch(weft::Grid<1>{1, out.size()}, [=](weft::Item<1> item) {
    const weft::Subgroup own = item.subgroup();
    for (int turn = own.id(); turn < own.count(); ++turn) {
      own.barrier();
      out[item.local_id()] += 1;
    }
  });
  EXPECT_TRUE(holds(out, [&](Index i) { return 4 - i / lanes; }));
}

TEST(DriverFault, AnItemsAccessesToItsOwnArrayStayInOrder) {
  EXPECT_TRUE(matches_host(
      [](Index i) {
        const auto bits = static_cast<unsigned>(scramble(i));
        unsigned own[3] = {bits, bits >> 8U, bits >> 16U};
        const unsigned first = own[0];
        own[bits % 3] = 0;
        return first + 3 * own[1] + 5 * own[2];
      },
      many));
}

} // namespace
} // namespace conformance
