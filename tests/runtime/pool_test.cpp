#include "../support/errors.hpp"
#include "lazy_device.hpp"
#include "runtime/timeline/stream_state.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace weft::test {
namespace {

constexpr Index mebibyte = 1 << 20;

TEST(Pool, ABusyBlockGoesBackToItsOwnStreamAndNotToAnother) {
  const LazyDevice lazy;
  const Stream first(lazy.device);
  const Stream second(lazy.device);
  const int* address = nullptr;
  {
    const auto x = Array<int>::uninitialized(first, 100);
    fill(first, x, 1);
    address = x.data();
  }
  EXPECT_NE(Array<int>::uninitialized(second, 100).data(), address);
  const auto other = Array<int>::uninitialized(first, 100);
  EXPECT_EQ(Array<int>::uninitialized(first, 100).data(), address);
}

TEST(Pool, ANewArrayWaitsForTheUsesThatItInherits) {
  const LazyDevice lazy;
  const Stream first(lazy.device);
  const Stream second(lazy.device);
  const auto out = Array<int>::uninitialized(first, 1);
  {
    const auto old = Array<int>::uninitialized(first, 1);
    fill(first, old, 1);
    copy(first, old, out);
  }
  const auto reused = Array<int>::uninitialized(first, 1);
  ASSERT_EQ(lazy.counts.allocations, 2);
  fill(second, reused, 2);
  second.synchronize();
  EXPECT_EQ(out.get(0), 1);
  EXPECT_EQ(reused.get(0), 2);
}

TEST(Pool, DoesNotGrowWhileTheHostRunsAhead) {
  const LazyDevice lazy;
  const Stream stream(lazy.device);
  for (int round = 0; round < 20000; ++round) fill(stream, Array<int>(10, lazy.device), round);
  EXPECT_LE(lazy.counts.allocations, 1001);
  const std::size_t small = lazy.counts.bytes;
  for (int round = 0; round < 30; ++round)
    Array<char>::uninitialized(16 * mebibyte, lazy.device).set(stream, 0, 'x');
  EXPECT_EQ(lazy.counts.bytes - small, std::size_t{64} * mebibyte);
}

TEST(Pool, FinishesWithSpareBlocksAndFreesThemBeforeGivingUp) {
  const LazyDevice lazy(16 * mebibyte);
  const Array<char> out(1, lazy.device);
  copy(Array<char>(mebibyte, 'a', lazy.device).slice(Range{0, 1}), out);
  const auto large = Array<char>::uninitialized(15 * mebibyte, lazy.device);
  EXPECT_EQ(out.get(0), 'a');
  EXPECT_THROW(Array<char>(2 * mebibyte, lazy.device), OutOfMemory);
  EXPECT_EQ(Array<char>(1000, 'b', lazy.device).get(999), 'b');
}

TEST(Pool, WaitsForDeferredWorkToGiveItsMemoryBack) {
  const LazyDevice lazy(16 * mebibyte);
  const Stream& stream = default_stream(lazy.device);
  stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); });
  for (int round = 0; round < 10; ++round) EXPECT_NO_THROW(Array<char>(6 * mebibyte, lazy.device));
}

TEST(Pool, KeepsAnEighthOfTheDeviceAtMost) {
  const LazyDevice lazy(16 * mebibyte);
  for (Index size = 1000; size < 8 * mebibyte; size += size / 4)
    Array<char>::uninitialized(size, lazy.device);
  EXPECT_LE(lazy.counts.bytes, std::size_t{2} * mebibyte);
}

TEST(Pool, OnAGpuFreesNothingUntilTheDeviceIsSynchronisedOrAsked) {
  const LazyDevice gpu(64 * mebibyte, LazyKind::linked_gpu);
  Array<char>::uninitialized(32 * mebibyte, gpu.device);
  Array<char>::uninitialized(mebibyte, gpu.device);
  constexpr std::size_t gap = 256; // It follows the larger block.
  EXPECT_EQ(gpu.counts.bytes, std::size_t{33} * mebibyte + gap);
  gpu.device.synchronize();
  EXPECT_EQ(gpu.counts.bytes, std::size_t{1} * mebibyte);
  gpu.device.release_memory();
  EXPECT_EQ(gpu.counts.bytes, 0U);
}

TEST(Pool, ReleasesWhatFinishedWorkIsStillGivingBack) {
  const LazyDevice lazy;
  const Stream stream(lazy.device);
  // It stands for the thread that drains the stream, held up after its work is seen to be done.
  ++stream.state().releasing;
  const std::jthread slow([&, held = Array<int>::uninitialized(stream, 1)]() mutable {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    held = {};
    --stream.state().releasing;
  });
  lazy.device.release_memory();
  EXPECT_EQ(lazy.counts.bytes, 0U);
}

TEST(Pool, RefusesShapesThatCannotExist) {
  const LazyDevice lazy;
  constexpr Index huge = Index{1} << 32;
  EXPECT_THROW((Array<int, 2>({-1, 0}, lazy.device)), UsageError);
  EXPECT_THROW((Array<int, 2>({huge, huge}, lazy.device)), OutOfMemory);
  EXPECT_TRUE(mentions(thrown<OutOfMemory>([&] { Array<int>(huge, lazy.device); }), "17179869184"));
  EXPECT_EQ(lazy.counts.allocations, 0);
  EXPECT_TRUE((Array<int, 3>::uninitialized({huge, 0, huge}, lazy.device).to_host().empty()));
}

TEST(Pool, HonoursAnyAlignment) {
  struct alignas(4096) Page {
    char first;
  };
  const Array<Page> pages(3, Page{'p'}, LazyDevice().device);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(pages.data()) % alignof(Page), 0U);
  EXPECT_EQ(pages.get(2).first, 'p');
}

TEST(Borrow, OfAnArraysOwnMemoryIsOrderedWithIt) {
  const LazyDevice lazy;
  const Array<int> x(10, 3, lazy.device);
  EXPECT_EQ(Array<int>::borrow(x.data() + 5, 5, lazy.device).get(0), 3);
  EXPECT_THROW(Array<int>::borrow(x.data() + 5, 6, lazy.device), UsageError);
}

TEST(Borrow, KeepsADriversBufferOnlyWhileItsWorkRuns) {
  const LazyDevice lazy;
  int cell = 0;
  for (int round = 0; round < 20000; ++round)
    fill(Array<int>::borrow(&cell, 1, lazy.device), round);
  EXPECT_GE(lazy.counts.borrowed, 1000);
  EXPECT_LE(lazy.counts.borrowed, 3000);
  lazy.device.synchronize();
  EXPECT_EQ(cell, 19999);
}

} // namespace
} // namespace weft::test
