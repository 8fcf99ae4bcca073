#include "../support/errors.hpp"
#include "contract/record.hpp"
#include "lazy_device.hpp"
#include "runtime/closure/closure_reader.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/jit/bound_kernel.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <optional>

namespace weft::test {
namespace {

namespace contract = detail::contract;

template <class Body> contract::Specialisation specialisation_of(const Body& body) {
  const detail::KernelCall call{detail::site_of<Body, Index>(), &body, {}};
  const detail::Kernel& kernel = *detail::BoundKernel::of(call).kernel;
  detail::ClosureReader captures;
  const detail::ClosureReader::Hold hold(captures);
  captures.examine(kernel, call, detail::device_of(kernel, call));
  return captures.specialisation();
}

auto assigner(const Array<int>& to, const Array<int>& from) {
  return [to, from](Index i) { to[i] = from[i]; };
}

void set_unless(const Stream& stream, const Array<int>& x, bool fails, std::string_view name = {}) {
  for_each(stream, 1,
           [=](Index i) {
             if (fails) weft_fail("as asked");
             x[i] += 1;
           },
           {.name = name});
}

TEST(Launch, FactsDescribeThisLaunchsViews) {
  const Array<int> x(64);
  const auto apart = specialisation_of(assigner(x.slice(Range{0, 8}), x.slice(Range{9, 41, 4})));
  ASSERT_EQ(apart.pointers.size(), 2U);
  EXPECT_TRUE(apart.narrow);
  EXPECT_NE(apart.pointers[0].alias_class, apart.pointers[1].alias_class);
  EXPECT_EQ(apart.pointers[0].aligned, 1);
  EXPECT_EQ(apart.pointers[0].unit_strides, 1);
  EXPECT_EQ(apart.pointers[0].aligned_strides, 0);
  EXPECT_EQ(apart.pointers[1].aligned, 0);
  EXPECT_EQ(apart.pointers[1].unit_strides, 0);
  EXPECT_EQ(apart.pointers[1].aligned_strides, 1);

  const auto repeated = Array<int>::borrow(x.data(), contract::narrow_limit, Shape<1>{0});
  const auto together = specialisation_of(assigner(x, repeated));
  EXPECT_FALSE(together.narrow);
  EXPECT_EQ(together.pointers[0].alias_class, together.pointers[1].alias_class);
}

TEST(Launch, OnlyWeftsOwnDeviceMemoryIsClaimedForAtomics) {
  const auto is_claimed = [](const Array<int>& x) {
    return specialisation_of([x](Index) { atomic_add(x[0], 1); }).pointers.at(0).in_device_memory !=
           0;
  };
  const LazyDevice lazy(1 << 30, LazyKind::with_device_memory_atomics);
  int foreign = 0;
  EXPECT_TRUE(is_claimed(Array<int>(1, lazy.device)));
  EXPECT_FALSE(is_claimed(Array<int>(1, lazy.device, {Memory::pinned})));
  EXPECT_FALSE(is_claimed(Array<int>(1, lazy.device, {Memory::shared})));
  EXPECT_FALSE(is_claimed(Array<int>::borrow(&foreign, 1, lazy.device)));
  EXPECT_FALSE(is_claimed(Array<int>(1, device("cpu"))));
}

TEST(Launch, AnEmptyOptionalIsForeignAndAFullOneIsOrdered) {
  const LazyDevice lazy;
  const Array<int> out(1, lazy.device);
  const auto body_for = [&](const std::optional<Array<int>>& maybe) {
    return [maybe, out](Index i) { out[i] = maybe ? (*maybe)[i] : -1; };
  };
  for_each(1, body_for(std::nullopt));
  EXPECT_EQ(out.get(0), -1);
  for_each(Stream(lazy.device), 1, body_for(Array<int>(1, 8, lazy.device)));
  EXPECT_EQ(out.get(0), 8);
}

TEST(Launch, ARawPointerLeadsToItsDeviceAndItsOrderEvenFromTheEnd) {
  const LazyDevice lazy;
  const Array<int> x(64, 1, lazy.device);
  const auto bump_last = [](int* end) { for_each(1, [end](Index) { end[-1] += 1; }); };
  bump_last(x.data() + 64);
  EXPECT_EQ(x.get(63), 2);

  int* dangling = Array<int>(1000, lazy.device).data() + 500;
  EXPECT_TRUE(mentions(thrown<UsageError>([&] { bump_last(dangling); }), "the capture `end`"));
}

TEST(Launch, ArraysOnTwoDevicesAreBothNamed) {
  const LazyDevice lazy;
  const std::string message = thrown<UsageError>(
      [&] { for_each(1, assigner(Array<int>(1, lazy.device), Array<int>(1, device("cpu")))); });
  EXPECT_TRUE(mentions(message, "`to` is on " + lazy.device.id()));
  EXPECT_TRUE(mentions(message, "`from` is on cpu"));
}

TEST(Launch, EachSpecialisationIsLoadedOnce) {
  const LazyDevice lazy;
  for (Index length = 1; length < 20; ++length) {
    const Array<int> x(length, lazy.device);
    for_each(length, assigner(x, Array<int>(length, lazy.device)));
    for_each(length, assigner(x, x));
  }
  lazy.device.synchronize();
  EXPECT_EQ(lazy.counts.loads, 2);
}

TEST(Launch, ARecordThatIsMissingDamagedOrOfAnotherVersionIsRefused) {
  const auto body = assigner({}, {});
  const std::byte* real = detail::site_of<decltype(assigner({}, {})), Index>()->record;
  contract::RecordHeader header;
  std::memcpy(&header, real, sizeof header);
  const auto message_with_change_at = [&](std::size_t offset) {
    std::vector<std::byte> record(real, real + sizeof header + header.size);
    record[offset] ^= std::byte{0x40};
    detail::KernelSite site{record.data(), nullptr, nullptr};
    return thrown<UsageError>([&] { detail::BoundKernel::of({&site, &body, {}}); });
  };
  EXPECT_TRUE(mentions(message_with_change_at(0), "damaged"));
  EXPECT_TRUE(
      mentions(message_with_change_at(offsetof(contract::RecordHeader, version)), "version"));
  EXPECT_TRUE(mentions(message_with_change_at(sizeof header + header.size / 2), "damaged"));
  EXPECT_TRUE(mentions(thrown<UsageError>([&] { detail::BoundKernel::of({nullptr, &body, {}}); }),
                       "`weft c++`"));
}

TEST(Reports, AFailureBelongsToItsOwnLaunch) {
  const Stream stream(device("cpu"));
  const Array<int> good(1, stream.device());
  const Array<int> bad(1, stream.device());
  set_unless(stream, good, false, "first");
  set_unless(stream, bad, true, "second");
  while (!stream.idle()) std::this_thread::yield();
  EXPECT_EQ(good.get(0), 1);
  const std::string message = thrown<KernelError>([&] { bad.get(0); });
  EXPECT_TRUE(mentions(message, "\"second\""));
  EXPECT_TRUE(mentions(message, "as asked"));
  set_unless(stream, bad, false);
  EXPECT_EQ(bad.get(0), 1);
}

TEST(Reports, BuffersAreReusedThoughNobodyWaitsAndNoFailureIsLost) {
  const LazyDevice lazy;
  const Stream stream(lazy.device);
  const Array<int> x(1, lazy.device);
  set_unless(stream, x, false);
  stream.synchronize(); // Launches that wait for the compiler take no buffer yet.
  for (int round = 1; round < 30000; ++round) set_unless(stream, x, round % 10000 == 5);
  EXPECT_EQ(lazy.counts.report_buffers, 2);
  EXPECT_THROW(x.get(0), KernelError);
  EXPECT_EQ(x.get(0), 29997);
}

TEST(Reports, AWaitWritesThePrintsThatItCovers) {
  const LazyDevice lazy;
  const Stream stream(lazy.device);
  std::vector<Event> events;
  for (int round = 0; round < 2; ++round) {
    for_each(stream, 1, [=](Index) { std::printf("round %d\n", round); });
    events.push_back(stream.record());
  }
  for (const char* expected : {"round 0\n", "round 1\n"}) {
    testing::internal::CaptureStdout();
    events.front().synchronize();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), expected);
    events.erase(events.begin());
  }
}

} // namespace
} // namespace weft::test
