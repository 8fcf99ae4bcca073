/// Streams, events, and the order of work across streams, threads and devices.
#include "support.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>

namespace conformance {
namespace {

using weft::Stream;
using Cells = Array<std::uint32_t>;

/// Steps that give another answer in any other order.
std::uint32_t stirred(std::uint32_t cell, std::uint32_t with) { return cell * 31 + with + 1; }

void stir(const Stream& stream, const Cells& cells, const Array<const std::uint32_t>& with) {
  weft::for_each(stream, cells.size(), [=](Index i) { cells[i] = stirred(cells[i], with[i]); });
}

/// Arrays whose constructors have finished, so that no test depends on the default stream.
Cells settled(Index size, std::uint32_t value, weft::Device device = weft::default_device()) {
  const Cells cells(size, value, device);
  weft::default_stream(device).synchronize();
  return cells;
}

TEST(Stream, IsAHandleOnADevice) {
  const Stream stream(weft::default_device());
  EXPECT_TRUE(stream.device() == weft::default_device());
  EXPECT_TRUE(stream == Stream(stream));
  EXPECT_FALSE(stream == Stream());
  EXPECT_TRUE(stream.idle());
  EXPECT_TRUE(weft::Event().done());
  stream.wait(weft::Event());
  stream.record().synchronize();
  EXPECT_EQ(stream.native_handle() == nullptr,
            stream.device().id() == "cpu" || stream.device().info().backend == "vulkan");
}

TEST(Stream, EachThreadHasItsOwnDefault) {
  const Stream mine = weft::default_stream();
  EXPECT_TRUE(mine == weft::default_stream());
  const Gate gate(mine);
  on_threads(1, [&](int) {
    EXPECT_FALSE(mine == weft::default_stream());
    EXPECT_TRUE(device_works());
  });
}

TEST(Stream, OperationsReturnAtOnceAndRunInOrder) {
  const Stream stream;
  const Cells x = settled(1000, 0);
  const Cells y = settled(1000, 0);
  Gate gate(stream);
  weft::fill(stream, x, 2);
  weft::copy(stream, x, y);
  stir(stream, x, y);
  x.set(stream, 0, 5);
  const auto total = weft::sum(stream, x);
  const weft::Event event = stream.record();
  EXPECT_FALSE(stream.idle());
  EXPECT_FALSE(event.done());
  EXPECT_FALSE(total.ready());
  gate.open();
  event.synchronize();
  EXPECT_TRUE(stream.idle());
  EXPECT_TRUE(event.done());
  EXPECT_TRUE(total.ready());
  EXPECT_EQ(total.get(), 999 * stirred(2, 2) + 5);
}

TEST(Stream, AnEventIgnoresLaterWork) {
  const Stream stream;
  weft::fill(stream, settled(1 << 20, 0), 1);
  const weft::Event event = stream.record();
  const Gate gate(stream);
  event.synchronize();
  EXPECT_TRUE(event.done());
  EXPECT_FALSE(stream.idle());
}

TEST(Stream, WaitHoldsAStreamBackButNotTheCaller) {
  for (const weft::Device& device : weft::devices()) {
    const Stream first(device);
    const Stream second;
    const Cells x = settled(100, 1);
    Gate gate(first);
    second.wait(first.record());
    weft::fill(second, x, 2);
    EXPECT_FALSE(second.idle());
    gate.open();
    second.synchronize();
    EXPECT_TRUE(first.idle());
    EXPECT_TRUE(holds_only(x, 2));
  }
}

TEST(Stream, AReductionWaitsForItsOwnStreamOnly) {
  const Stream busy;
  const Stream free;
  const Cells input = settled(100'000, 3);
  const Cells output = settled(100'000, 0);
  const Gate gate(busy);
  stir(busy, output, input);
  EXPECT_EQ(weft::sum(free, input).get(), 300'000U);
  EXPECT_TRUE(holds_only(input, 3));
  EXPECT_FALSE(busy.idle());
}

TEST(Stream, WorkOnTheOtherHalfOfAnArrayIsNotHeldBack) {
  const Stream busy;
  const Cells x = settled(2000, 1);
  const Gate gate(busy);
  weft::fill(busy, x.slice(Range{0, 1000}), 2);
  weft::fill(x.slice(Range{1000, 2000}), 3);
  EXPECT_TRUE(holds_only(x.slice(Range{1000, 2000}), 3));
}

TEST(Stream, QueuedWorkOutlivesTheHandleAndTheThread) {
  const Cells x = settled(1000, 1);
  std::optional<Gate> gate;
  weft::Event event;
  on_threads(1, [&](int) {
    const Stream dropped;
    gate.emplace(dropped);
    event = dropped.record(); // Before the write, so that to read `x` is to wait for it too.
    stir(dropped, x, x);
    stir(weft::default_stream(), x, x);
  });
  EXPECT_FALSE(event.done());
  gate.reset();
  EXPECT_TRUE(holds_only(x, stirred(stirred(1, 1), stirred(1, 1))));
  EXPECT_TRUE(event.done());
}

TEST(Stream, DeviceSynchronizeWaitsForEveryStream) {
  const std::array<Stream, 3> streams{Stream(), Stream(), Stream()};
  for (const Stream& stream : streams) {
    const Cells x(1 << 20);
    for (int round = 0; round < 10; ++round) stir(stream, x, x);
  }
  weft::default_device().synchronize();
  for (const Stream& stream : streams) EXPECT_TRUE(stream.idle());
}

TEST(Ordering, ReadsAndWritesOnOtherStreamsWaitForEarlierOnes) {
  const Stream held;
  const Cells source = settled(1000, 1);
  const Cells target = settled(1000, 2);
  const Cells seen = settled(1000, 0);
  Gate gate(held);
  stir(held, target, source);
  weft::copy(Stream(), target, seen);                       // A read after a write.
  weft::fill(Stream(), source.slice(Range{999, 0, -2}), 7); // A write after a read.
  target.set(Stream(), 999, 8);                             // A write after a write.
  gate.open();
  EXPECT_TRUE(holds_only(seen, stirred(2, 1)));
  EXPECT_TRUE(holds(target, [](Index i) { return i == 999 ? 8 : stirred(2, 1); }));
}

TEST(Ordering, FollowsBorrowedViewsAndRawPointers) {
  const Stream held;
  const Cells x = settled(1000, 1);
  std::uint32_t* const raw = x.data();
  Gate gate(held);
  weft::fill(held, Cells::borrow(raw, 1000), 2);
  weft::for_each(Stream(), 1000, [=](Index i) { raw[i] *= 5; });
  gate.open();
  EXPECT_TRUE(holds_only(x, 10));
}

/// Issues random work on random streams, and expects what a serial run gives.
void check_random_program(weft::Device second_device) {
  constexpr Index size = 1 << 15;
  Dice dice(1);
  const std::array devices{weft::default_device(), second_device};
  std::vector<Stream> streams;
  std::vector<Cells> arrays;
  for (int n = 0; n < 4; ++n) {
    streams.emplace_back(devices[n % 2]);
    arrays.emplace_back(size, devices[n % 2]);
  }
  std::vector expected(4, std::vector<std::uint32_t>(size));
  std::optional<Gate> gate;
  for (std::uint32_t step = 0; step < 1500; ++step) {
    const Index to = dice.between(0, 3);
    const Index length = dice.one_of({4, 1000, size / 2});
    const Index at = 4 * dice.between(0, (size - length) / 4);
    const Index from_at = 4 * dice.between(0, (size - length) / 4);
    const Cells target = arrays[to].slice(Range{at, at + length});
    const Stream& stream = streams[to % 2 + 2 * dice.between(0, 1)];
    if (step % 100 == 0) gate.emplace(stream);
    if (step % 100 == 50) gate.reset();

    const Index action = dice.between(0, 5);
    const Index from = (to + (action == 1 ? 1 : 2)) % 4;
    const Cells source = arrays[from].slice(Range{from_at, from_at + length});
    if (action == 0)
      weft::fill(stream, target, step);
    else if (action == 1)
      weft::copy(stream, source, target);
    else
      stir(stream, target, source);
    for (Index i = 0; i < length; ++i) {
      std::uint32_t& cell = expected[to][at + i];
      const std::uint32_t other = expected[from][from_at + i];
      cell = action > 1 ? stirred(cell, other) : action == 1 ? other : step;
    }
    if (step % 100 == 99) ASSERT_TRUE(holds(arrays[to], expected[to])) << "step " << step;
  }
  for (int n = 0; n < 4; ++n) EXPECT_TRUE(holds(arrays[n], expected[n]));
}

TEST(Ordering, RandomWorkOnFourStreamsGivesTheSerialResult) {
  check_random_program(weft::default_device());
}

TEST(Ordering, RandomWorkOnTwoDevicesGivesTheSerialResult) {
  const auto other = other_device();
  if (!other) GTEST_SKIP() << needs_two_devices;
  check_random_program(*other);
}

TEST(Ordering, ThreadsThatUpdateOneArrayLoseNothing) {
  const Array<int> x(20'000);
  const Stream shared;
  on_threads(8, [&](int thread) {
    for (int round = 0; round < 100; ++round)
      weft::for_each(thread % 2 == 0 ? shared : weft::default_stream(), x.size(),
                     [=](Index i) { x[i] += 1; });
  });
  EXPECT_TRUE(holds_only(x, 800));
}

TEST(Enqueue, RunsInOrderWithTheArraysThatItDeclares) {
  const Stream held;
  const Stream stream;
  const Cells x = settled(1000, 1);
  const Cells y = settled(1000, 0);
  Gate gate(held);
  weft::fill(held, x, 2);
  stream.enqueue(weft::reads(x), weft::writes(y), [=] {
    weft::fill(stream, y, static_cast<std::uint32_t>(weft::sum(stream, x).get()));
  });
  stir(Stream(), y, x);
  weft::fill(Stream(), x, 3);
  gate.open();
  EXPECT_TRUE(holds_only(y, stirred(2000, 2)));
}

TEST(Enqueue, WhatItThrowsIsRaisedOnceByTheNextWait) {
  const Stream stream;
  stream.enqueue([] { throw std::range_error("out of paper"); });
  EXPECT_TRUE(throws<std::range_error>([&] { stream.synchronize(); }, {"out of paper"}));
  std::atomic<bool> ran = false;
  stream.enqueue([&] { ran = true; });
  stream.synchronize();
  EXPECT_TRUE(ran);
}

void fail_with(const Stream& stream, const char* message) {
  stream.enqueue([=] { throw std::range_error(message); });
}

TEST(Enqueue, AWaitRaisesOnlyTheFirstOfTheFailuresThatItCovers) {
  const Stream stream;
  fail_with(stream, "first");
  weft::for_each(stream, 1, [](Index) { throw std::domain_error("second"); });
  fail_with(stream, "third");
  const weft::Event so_far = stream.record();
  fail_with(stream, "fourth");
  fail_with(stream, "fifth");
  EXPECT_TRUE(throws<std::range_error>([&] { so_far.synchronize(); }, {"first"}));
  EXPECT_NO_THROW(so_far.synchronize());
  EXPECT_TRUE(throws<std::range_error>([&] { stream.synchronize(); }, {"fourth"}));
  EXPECT_NO_THROW(weft::synchronize());
}

TEST(Synchronize, AndAFenceOnTheHostWaitForEveryStreamOfEveryDevice) {
  for (const auto wait : {weft::synchronize, weft::fence}) {
    const Array<int> cell(1, weft::default_device(), {.memory = weft::Memory::pinned});
    const int* on_host = &cell.map()(0); // On Vulkan that is not the device's address.
    const Stream first;
    const Stream second(other_device().value_or(weft::default_device()));
    const auto dawdle = [] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
    first.enqueue(dawdle);
    weft::for_each(first, 1, [=](Index i) {
      weft::fence();
      cell[i] = 7;
    });
    second.enqueue(dawdle);
    second.enqueue(dawdle);
    wait();
    EXPECT_EQ(*on_host, 7);
    EXPECT_TRUE(first.idle() && second.idle());
  }
}

TEST(Synchronize, WaitsForAllBeforeItRaisesAndLosesNoStreamsFailure) {
  const std::array streams{Stream(), Stream(other_device().value_or(weft::default_device()))};
  for (const Stream& stream : streams) {
    fail_with(stream, "jammed");
    stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  }
  EXPECT_TRUE(throws<std::range_error>(weft::synchronize, {"jammed"}));
  EXPECT_TRUE(streams[0].idle() && streams[1].idle());
  EXPECT_TRUE(throws<std::range_error>(weft::synchronize, {"jammed"}));
  EXPECT_NO_THROW(weft::synchronize());
}

TEST(Synchronize, InAHostFunctionWaitsForEarlierWorkAndItsOwnButNotForLaterWork) {
  const Stream earlier;
  const Stream stream;
  const Stream later;
  const Cells x = settled(1000, 1);
  std::atomic<int> steps = 0;
  Gate holds_earlier(earlier);
  earlier.enqueue([&] { ++steps; });
  stream.enqueue(weft::writes(x), [&] {
    weft::fill(stream, x, 2);
    weft::synchronize();
    steps = steps == 1 && stream.idle() ? 2 : -1;
  });
  const Gate holds_later(later);
  holds_earlier.open();
  stream.synchronize();
  EXPECT_EQ(steps, 2);
}

TEST(Synchronize, IsRefusedWhereTheHostCannotWait) {
  const Stream stream;
  EXPECT_TRUE(throws<weft::UsageError>([&] { weft::capture(stream, weft::fence); }, {"capture"}));
  EXPECT_TRUE(throws<weft::UsageError>([&] { stream.native([](void*) { weft::synchronize(); }); },
                                       {"native"}));
}

TEST(TwoDevices, AKernelRunsWhereItsArraysAre) {
  const auto other = other_device();
  if (!other) GTEST_SKIP() << needs_two_devices;
  const Array<int> x(1000, 1, *other);
  const Gate gate(weft::default_stream());
  weft::for_each(x.size(), [=](Index i) { x[i] += 1; });
  const auto total =
      weft::transform_reduce(x.size(), 0, std::plus<>{}, [=](Index i) { return x[i]; });
  EXPECT_TRUE(total.device() == *other);
  EXPECT_EQ(total.get(), 2000);
}

TEST(TwoDevices, MixingThemInAKernelIsAnErrorThatNamesBoth) {
  const auto other = other_device();
  if (!other) GTEST_SKIP() << needs_two_devices;
  const Array<int> near(10);
  const Array<int> far(10, *other);
  const std::string here = near.device().id();
  const std::string there = other->id();
  EXPECT_TRUE(
      throws<weft::UsageError>([&] { weft::for_each(10, [=](Index i) { near[i] = far[i]; }); },
                               {here, there, "near", "far"}));
  EXPECT_TRUE(throws<weft::UsageError>(
      [&] { weft::for_each(Stream(), 10, [=](Index i) { far[i] = 1; }); }, {here, there, "far"}));
  EXPECT_TRUE(device_works());
}

} // namespace
} // namespace conformance
