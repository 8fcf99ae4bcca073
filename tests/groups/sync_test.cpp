/// Atomics, fences, and barriers in awkward control flow.
#include "../conformance/support.hpp"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <cmath>
#include <limits>

namespace conformance {
namespace {

using weft::Grid;
using weft::Item;
using weft::KernelError;

bool on_cpu() { return weft::default_device().info().kind == weft::DeviceKind::cpu; }

template <class T> class AtomicsOn : public testing::Test {};
using CellTypes =
    testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>;
TYPED_TEST_SUITE(AtomicsOn, CellTypes);

template <class T> void update(T* cells, T operand) {
  weft::atomic_add(cells[0], operand);
  weft::atomic_sub(cells[1], operand);
  weft::atomic_min(cells[2], operand);
  weft::atomic_max(cells[3], operand);
  // Between them, these two cells keep every operand.
  weft::atomic_add(cells[4], weft::atomic_exchange(cells[5], operand));
  for (T seen = weft::atomic_load(cells[6]), expected = seen + 1; seen != expected;) {
    expected = seen;
    seen = weft::atomic_compare_exchange(cells[6], expected, expected + operand);
  }
  weft::atomic_store(cells[7], 9);
}

TYPED_TEST(AtomicsOn, ArraysAndLocalMemoryLoseNoUpdate) {
  using T = TypeParam;
  constexpr Index size = 96;
  constexpr Index groups = 8;
  const auto operand = [](Index i) {
    return static_cast<T>(static_cast<int>(scramble(i) % 64) - 32);
  };
  const Array<T, 2> out({groups + 1, 8});
  weft::launch(Grid<1>{.groups = groups, .group_size = size}, [=](Item<1> it) {
    T* cells = it.local<T, 8>();
    it.for_each(8, [&](Index j) { cells[j] = 0; });
    it.barrier();
    update(cells, operand(it.global_id()));
    update(&out(groups, 0), operand(it.global_id()));
    it.barrier();
    it.for_each(8, [&](Index j) { out(it.group_id(), j) = cells[j]; });
  });
  for (Index row = 0; row <= groups; ++row) {
    T sum = 0;
    T least = 0;
    T most = 0;
    for (Index i = 0; i < groups * size; ++i) {
      if (row != groups && row != i / size) continue;
      sum += operand(i);
      least = std::min(least, operand(i));
      most = std::max(most, operand(i));
    }
    const std::vector<T> got = out.slice(row, weft::all).to_host();
    EXPECT_TRUE(same(got, {sum, T{0} - sum, least, most, sum - got[5], got[5], sum, 9})) << row;
  }
}

TEST(Atomics, MinimumAndMaximumIgnoreNaN) {
  const auto cells = weft::to_device(std::vector<float>{NAN, NAN, 1, 1});
  weft::launch(Grid<1>{.groups = 2, .group_size = 40}, [=](Item<1> it) {
    const float operand = it.local_id() % 2 == 0 ? NAN : static_cast<float>(it.global_id() - 40);
    for (const int cell : {0, 2}) {
      weft::atomic_min(cells[cell], operand);
      weft::atomic_max(cells[cell + 1], operand);
    }
  });
  EXPECT_TRUE(holds(cells, std::vector<float>{-39, 39, -39, 39}));
}

TEST(Fences, AGroupMayWaitForWhatAnEarlierOneReleases) {
  if (!weft::default_device().info().groups_make_progress)
    GTEST_SKIP() << "skipped: this device does not promise that groups make progress";
  constexpr Index groups = 300;
  const Array<int> next_ticket(1);
  const Array<int> ready(groups);
  const Array<Index, 2> rows({groups, 48});
  weft::launch(Grid<1>{.groups = groups, .group_size = 48}, [=](Item<1> it) {
    const Index me = it.local_id();
    const int ticket = it.group_broadcast(me == 0 ? weft::atomic_add(next_ticket[0], 1) : 0, 0);
    Index value = me;
    if (ticket > 0) {
      while (weft::atomic_load(ready[ticket - 1]) == 0) continue;
      weft::acquire_fence();
      value = rows(ticket - 1, 47 - me) + 100;
    }
    rows(ticket, me) = value;
    it.barrier();
    if (me != 0) return;
    weft::release_fence();
    weft::atomic_store(ready[ticket], 1);
  });
  EXPECT_TRUE(
      holds(rows, [](Index i) { return i / 48 * 100 + (i / 48 % 2 == 0 ? i % 48 : 47 - i % 48); }));
}

TEST(Fences, ItemsMayTakeTurnsAtALockAndLoopWhileTheyHoldIt) {
  if (!weft::default_device().info().allows_locks)
    GTEST_SKIP() << "skipped: the device lacks allows_locks";
  const Array<int> lock(1);
  const Array<Index> counter(1);
  const Array<Index> turns(200);
  const Array<Index> ones(3, 1);
  weft::launch(Grid<1>{.groups = 2, .group_size = 100}, [=](Item<1> it) {
    while (weft::atomic_exchange(lock[0], 1) != 0) continue;
    weft::fence();
    const Index turn = counter[0];
    for (const auto one : ones) counter[0] += one;
    weft::fence();
    weft::atomic_store(lock[0], 0);
    it.barrier();
    turns[it.global_id()] = turn;
  });
  std::vector<Index> sorted = turns.to_host();
  std::ranges::sort(sorted);
  EXPECT_TRUE(same(sorted, tabulate<Index>(200, [](Index i) { return 3 * i; })));
}

TEST(Barrier, ALoopThatItemsRunTogetherAddsInTheOrderWritten) {
  const auto value = [](Index i) { return static_cast<float>(scramble(i) % 100'000) / 7; };
  const auto in = weft::to_device(tabulate<float>(1000, value));
  for (const Index size : {50, 64, 200}) {
    const Array<float> out(2 * size);
    weft::launch(Grid<1>{.groups = 2, .group_size = size}, [=](Item<1> it) {
      float total = 0;
      if (it.global_id() % 3 != 0)
        for (Index j = 0; j < in.size(); ++j) total += in[j] - in[it.global_id()];
      for (Index j = it.local_id(); j < in.size(); j += it.group_size()) total += in[j];
      out[it.global_id()] = total;
    });
    EXPECT_TRUE(holds(out, [&](Index i) {
      float total = 0;
      for (Index j = 0; i % 3 != 0 && j < 1000; ++j) total += value(j) - value(i);
      for (Index j = i % size; j < 1000; j += size) total += value(j);
      return total;
    })) << size;
  }
}

TEST(Barrier, AFailedItemEndsItsGroupWithItsOwnMessage) {
  const Array<int> out(128);
  const auto run = [&](Index bad) {
    weft::launch(Grid<1>{.groups = 2, .group_size = 64}, [=](Item<1> it) {
      assert(it.global_id() != bad);
      out[it.global_id()] = it.group_reduce(1, std::plus<>{});
    });
    out.device().synchronize();
  };
  EXPECT_TRUE(throws<KernelError>([&] { run(70); }, {"!= bad"}));
  run(-1);
  EXPECT_TRUE(holds_only(out, 64));
}

TEST(Barrier, OneItemActsAfterItThoughTheWholeGroupCouldHaveSkippedIt) {
  for (const int stopped : {0, 1}) {
    const Array<int> stop(1, stopped);
    const Array<int> totals(3);
    weft::launch(Grid<1>{.groups = 2, .group_size = 64}, [=](Item<1> it) {
      if (stop[0] != 0) return;
      const int total = it.group_reduce(1, std::plus<>{});
      if (it.local_id() != 0) return;
      totals[it.group_id()] += total;
      if (it.group_id() == 1) totals[2] += 1;
    });
    EXPECT_TRUE(holds(totals, stopped == 0 ? std::vector{64, 64, 1} : std::vector{0, 0, 0}));
  }
}

TEST(Barrier, TheCpuReportsItemsThatDoNotAllArrive) {
  if (!on_cpu()) GTEST_SKIP() << "skipped: only the CPU checks that items arrive";
  const Array<int> out(256);
  const auto run = [&](Index at_barrier, Index at_shuffle) {
    weft::launch(Grid<1>{.groups = 1, .group_size = 256}, [=](Item<1> it) {
      if (it.local_id() >= at_barrier) return;
      it.barrier();
      if (it.local_id() < at_shuffle) out[it.local_id()] = it.subgroup().reduce(1, weft::Max{});
    });
    out.device().synchronize();
  };
  const Index width = weft::default_device().info().subgroup_size;
  EXPECT_TRUE(throws<KernelError>([&] { run(255, 0); }, {"barrier"}));
  EXPECT_TRUE(throws<KernelError>([&] { run(width, 0); }, {"barrier"}));
  if (width > 1) EXPECT_TRUE(throws<KernelError>([&] { run(256, 1); }, {"barrier"}));
  run(0, 0);
  run(256, width);
  EXPECT_TRUE(holds(out, [&](Index i) { return i < width ? 1 : 0; }));
}

// A GPU may load each tile a turn ahead, even for no turns or one.
TEST(Barrier, ALoopOverTilesReadsEachOnce) {
  constexpr Index size = 64;
  for (const Index tiles : {0, 1, 2, 7}) {
    const Array<Index> x(tiles * size), out(size);
    weft::for_each(x.size(), [=](Index i) { x[i] = i; });
    weft::launch(Grid<1>{.groups = 1, .group_size = size}, [=](Item<1> it) {
      Index* tile = it.local<Index, size>();
      Index total = 0;
      for (Index first = 0; first < x.shape(0); first += size) {
        tile[it.local_id()] = x[first + it.local_id()];
        it.barrier();
        total = 3 * total + tile[size - 1 - it.local_id()];
        it.barrier();
      }
      out[it.local_id()] = total;
    });
    EXPECT_TRUE(holds(out, [&](Index i) {
      Index total = 0;
      for (Index tile = 0; tile < tiles; ++tile) total = 3 * total + tile * size + size - 1 - i;
      return total;
    })) << tiles;
  }
}

} // namespace
} // namespace conformance
