/// `weft::allocate` and `weft::Allocator`.
#include "support.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <set>

namespace conformance {
namespace {

template <class T> using Shared = std::vector<T, weft::Allocator<T>>;

class Heap : public testing::Test {
protected:
  void SetUp() override {
    if (!weft::default_device().info().shares_pointers)
      GTEST_SKIP() << "skipped: this device has other addresses than the host";
  }
};

TEST_F(Heap, TheHostAndKernelsTakeTurnsOnAVector) {
  for (const Index length : {1, 100, 5000, 300'000}) {
    Shared<int> values(length);
    std::iota(values.begin(), values.end(), 0);
    for (int round = 0; round < 3; ++round) {
      weft::for_each(length, [&](Index i) { values[i] += 2; });
      weft::synchronize();
      for (int& value : values) --value;
    }
    EXPECT_TRUE(same(std::vector<int>(values.begin(), values.end()),
                     tabulate<int>(length, [](Index i) { return i + 3; })));
  }
}

struct State {
  virtual int tenfold() const { return 10 * step; }
  int step = 1;

protected:
  ~State() = default;
};
struct Counter final : State {};

Counter* new_counter() { return new (weft::allocate(sizeof(Counter))) Counter; }

// Each has a new process, since Weft stops copying from the heap for good.
TEST_F(Heap, AnObjectThatAKernelWroteIsNotCopiedStale) {
  in_new_process([] {
    Counter* counter = new_counter();
    const Array<int> seen(4);
    for (Index round = 0; round < 4; ++round) {
      weft::for_each(1, [=](Index) { seen[round] = counter->step; });
      weft::for_each(1, [=](Index) { counter->step *= 2; });
    }
    EXPECT_TRUE(holds(seen, {1, 2, 4, 8}));
  });
}

TEST_F(Heap, NorIsOneThatAHostFunctionWrites) {
  in_new_process([] {
    State* state = new_counter();
    const Array<int> seen(1);
    const weft::Stream stream;
    Gate gate(stream);
    stream.enqueue([=] { state->step = 7; });
    weft::for_each(stream, 1, [=](Index) { seen[0] = state->tenfold() + state->step; });
    gate.open();
    EXPECT_EQ(seen.get(0), 77);
  });
}

TEST_F(Heap, NorIsOneThatChangesBetweenAGraphsLaunches) {
  in_new_process([] {
    Counter* counter = new_counter();
    const Array<int> seen(1);
    const weft::Graph graph = weft::capture(weft::default_stream(), [&] {
      weft::for_each(1, [=](Index) { seen[0] = counter->step; });
    });
    counter->step = 9;
    graph.launch();
    EXPECT_EQ(seen.get(0), 9);
  });
}

TEST_F(Heap, KernelsFollowPointersThatLieInIt) {
  Shared<Shared<int>> rows;
  for (int row = 0; row < 20; ++row) rows.emplace_back(row + 1, row);
  const Array<int> totals(20);
  weft::for_each(20, [&](Index row) {
    for (int& cell : rows[row]) totals[row] += cell++;
  });
  EXPECT_TRUE(holds(totals, [](Index row) { return row * (row + 1); }));
  weft::synchronize();
  EXPECT_EQ(rows[7][3], 8);
}

TEST_F(Heap, FreedMemoryLivesUntilItsWorkIsDone) {
  for (const Index length : {8, 100'000}) {
    const std::size_t bytes = length * sizeof(int);
    auto* source = static_cast<int*>(weft::allocate(bytes));
    std::fill_n(source, length, 5);
    const Array<int> out(length);
    const weft::Stream stream;
    Gate gate(stream);
    weft::for_each(stream, length, [=](Index i) { out[i] = source[i]; });
    weft::deallocate(source);
    std::vector<void*> others(200);
    for (void*& other : others) other = std::memset(weft::allocate(bytes), 0, bytes);
    gate.open();
    EXPECT_TRUE(holds_only(out, 5));
    std::ranges::for_each(others, weft::deallocate);
  }
}

TEST_F(Heap, BlocksAreAlignedAndApartOnManyThreads) {
  on_threads(4, [](int thread) {
    Dice dice(thread);
    std::map<std::byte*, std::size_t> live;
    for (int step = 0; step < 10'000; ++step) {
      if (live.size() < 300 && dice.between(0, 2) > 0) {
        const auto bytes = static_cast<std::size_t>(dice.between(0, 1 << dice.between(0, 17)));
        auto* block = static_cast<std::byte*>(weft::allocate(bytes));
        ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block) % alignof(std::max_align_t), 0U);
        ASSERT_TRUE(live.emplace(block, bytes).second);
        std::memset(block, static_cast<int>(bytes + thread), bytes);
      } else if (!live.empty()) {
        const auto [block, bytes] =
            *std::next(live.begin(), dice.between(0, static_cast<Index>(live.size()) - 1));
        ASSERT_EQ(std::count(block, block + bytes, static_cast<std::byte>(bytes + thread)), bytes);
        live.erase(block);
        weft::deallocate(block);
      }
    }
    for (const auto& [block, bytes] : live) weft::deallocate(block);
  });
}

TEST_F(Heap, BlocksThatKernelsUsedAreUsedAgain) {
  std::set<int*> addresses;
  for (int round = 0; round < 3000; ++round) {
    Shared<int> values(1000);
    addresses.insert(values.data());
    weft::for_each(1000, [&](Index i) { values[i] = 1; });
    if (round % 10 == 0) weft::synchronize();
  }
  EXPECT_LT(addresses.size(), 1000U);
}

TEST_F(Heap, ATypeKeepsItsAlignment) {
  struct alignas(512) Wide {
    int value;
  };
  for (const std::size_t count : {1, 3, 100})
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Shared<Wide>(count).data()) % 512, 0U);
}

TEST_F(Heap, MistakesAreNamed) {
  int local = 0;
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::deallocate(&local); }, {"did not give"}));
  auto* block = static_cast<char*>(weft::allocate(100));
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::deallocate(block + 16); }, {"start"}));
  weft::deallocate(block);
  weft::deallocate(nullptr);
  EXPECT_TRUE(throws<weft::OutOfMemory>([] { weft::deallocate(weft::allocate(~std::size_t{0})); }));
}

TEST(DeviceHeap, KernelsOnAnyDeviceUseItsOwnMemory) {
  for (const Index length : {10, 100'000}) {
    auto* values = static_cast<int*>(
        weft::allocate(length * sizeof(int), weft::default_device(), weft::Memory::device));
    weft::for_each(length, [=](Index i) { values[i] = static_cast<int>(i % 3); });
    const auto total =
        weft::transform_reduce(length, 0, std::plus<>{}, [=](Index i) { return values[i]; });
    weft::deallocate(values);
    EXPECT_EQ(total.get(), length - 1);
  }
}

} // namespace
} // namespace conformance
