/// Views of arrays, and copies between them.
#include "support.hpp"

#include <array>
#include <limits>
#include <span>

namespace conformance {
namespace {

using weft::all;
using weft::UsageError;

TEST(Slice, TakesRangesStepsAndBackwardSteps) {
  const Array<int> x = counting(10);
  EXPECT_TRUE(holds(x.slice(Range{2, 5}), {2, 3, 4}));
  EXPECT_TRUE(holds(x.slice(Range{1, 10, 4}), {1, 5, 9}));
  EXPECT_TRUE(holds(x.slice(Range{1, 9, 4}), {1, 5}));
  EXPECT_TRUE(holds(x.slice(Range{9, -1, -3}), {9, 6, 3, 0}));
  EXPECT_TRUE(holds(x.slice(Range{9, -1, -1}).slice(Range{7, 0, -3}), {2, 5, 8}));
  EXPECT_TRUE(holds(x.slice(Range{3, 10, std::numeric_limits<Index>::max()}), std::vector{3}));
  EXPECT_TRUE(x.slice(Range{10, 10}).to_host().empty());
}

TEST(Slice, AnIndexRemovesADimensionAndTheMemoryIsShared) {
  const auto u = counting<int, 3>({2, 4, 10});
  const Array<int, 2> view = u.slice(all, 3, Range{1, 9, 3});
  EXPECT_EQ(view.shape(), Shape(2, 3));
  EXPECT_EQ(view.strides(), Shape(40, 3));
  EXPECT_EQ(view.data(), u.data() + 31);
  EXPECT_TRUE(holds(view, {31, 34, 37, 71, 74, 77}));
  view.set(1, 2, -1);
  EXPECT_EQ(u.get(1, 3, 7), -1);
}

TEST(Slice, OutOfRangeThrowsWithTheRangeAndTheExtent) {
  const auto u = Array<int, 2>({13, 17}).named("grid");
  EXPECT_TRUE(
      throws<UsageError>([&] { u.slice(all, Range{4, 18}); }, {"slice", "18", "17", "grid"}));
  EXPECT_TRUE(throws<UsageError>([&] { u.slice(21, all); }, {"slice", "21", "13"}));
  EXPECT_TRUE(throws<UsageError>([&] { u.slice(Range{-1, 3}, 0); }, {"slice", "-1"}));
  EXPECT_TRUE(throws<UsageError>([&] { u.slice(Range{13, -1, -1}, 0); }, {"slice", "13"}));
  EXPECT_TRUE(throws<UsageError>([&] { u.slice(Range{0, 3, 0}, 0); }, {"slice", "step"}));
}

TEST(Slice, WorksInsideKernels) {
  const auto u = counting<int, 2>({5, 7});
  const Array<Index> out(7);
  weft::for_each(7, [=](Index i) {
    const Array<const int> column = u.transposed().slice(i, Range{4, -1, -2});
    // NOLINTNEXTLINE(modernize-loop-convert): it tests indexing.
    for (Index j = 0; j < column.size(); ++j) out[i] = out[i] * 100 + column[j];
  });
  EXPECT_TRUE(holds(out, [](Index i) { return (28 + i) * 10'000 + (14 + i) * 100 + i; }));
}

TEST(Views, TransposedReversesTheDimensions) {
  const auto u = counting<int, 3>({2, 3, 4});
  EXPECT_EQ(u.transposed().shape(), Shape(4, 3, 2));
  EXPECT_EQ(u.transposed().get(3, 1, 0), u.get(0, 1, 3));
  EXPECT_TRUE(holds(counting<int, 2>({2, 3}).transposed(), {0, 3, 1, 4, 2, 5}));
}

TEST(Views, ReshapedNeedsContiguousElementsAndTheSameSize) {
  const auto u = counting<int, 3>({2, 3, 4});
  EXPECT_EQ(u.reshaped<2>({6, 4}).data(), u.data());
  EXPECT_EQ(u.slice(1, all, all).reshaped<1>(12).get(11), 23);
  EXPECT_TRUE(throws<UsageError>([&] { u.reshaped<2>({5, 7}); }, {"reshaped", "5", "7"}));
  EXPECT_TRUE(throws<UsageError>([&] { u.reshaped<2>({-6, -4}); }, {"reshaped", "-6"}));
  EXPECT_TRUE(
      throws<UsageError>([&] { u.transposed().reshaped<1>(24); }, {"reshaped", "contiguous"}));
}

TEST(Borrow, ViewsMemoryWithAnyStridesAndNeverFreesIt) {
  const Array<int> owner = counting(12);
  {
    const auto rows = Array<int, 2>::borrow(owner.data() + 9, {3, 2}, {-4, 2}, owner.device());
    EXPECT_TRUE(holds(rows, {9, 11, 5, 7, 1, 3}));
    weft::for_each(rows.shape(), [=](Index j, Index i) { rows(j, i) *= -1; });
    const auto repeated = Array<const int, 2>::borrow(owner.data(), {2, 3}, {0, 1});
    EXPECT_TRUE(holds(repeated, {0, -1, 2, 0, -1, 2}));
  }
  EXPECT_TRUE(holds_only(Array<int>(12, 99), 99));
  EXPECT_TRUE(holds(owner, [](Index i) { return i % 2 == 1 ? -i : i; }));
}

TEST(Borrow, LetsTheCpuWorkOnHostMemoryInPlace) {
  std::vector<int> host{1, 2, 3, 4};
  const auto x = Array<int>::borrow(host.data() + 1, 2, weft::device("cpu"));
  weft::for_each(x.size(), [=](Index i) { x[i] *= 10; });
  x.device().synchronize();
  EXPECT_TRUE(same(host, {1, 20, 30, 4}));
}

TEST(Borrow, RefusesWhatCannotBeAnArray) {
  const Array<int> owner(8);
  auto* const askew = reinterpret_cast<int*>(reinterpret_cast<char*>(owner.data()) + 1);
  EXPECT_TRUE(throws<UsageError>([] { Array<int>::borrow(nullptr, 3); }, {"borrow", "null"}));
  EXPECT_TRUE(throws<UsageError>([&] { Array<int>::borrow(askew, 3); }, {"borrow", "align"}));
  EXPECT_TRUE(throws<UsageError>([&] { Array<int>::borrow(owner.data(), -3); }, {"borrow", "-3"}));
  EXPECT_TRUE(Array<int>::borrow(nullptr, 0).empty());
}

TEST(Borrow, RefusesHostMemoryThatTheDeviceCannotReach) {
  if (weft::default_device().info().shares_host_memory)
    GTEST_SKIP() << "skipped: this device reaches host memory";
  std::vector<int> host(100);
  EXPECT_TRUE(throws<UsageError>([&] { Array<int>::borrow(host.data(), 100); }, {"borrow"}));
}

TEST(Copy, NeedsEqualShapesAndWritesNothingOtherwise) {
  const Array<int, 2> to({13, 17}, 5);
  std::vector<int> host(220, 1);
  EXPECT_TRUE(
      throws<UsageError>([&] { weft::copy(Array<int, 2>({17, 13}), to); }, {"copy", "13", "17"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::copy(host, to); }, {"copy", "220", "221"}));
  EXPECT_TRUE(throws<UsageError>([&] { weft::copy(to, host); }, {"copy", "220", "221"}));
  EXPECT_TRUE(holds_only(to, 5));
  EXPECT_TRUE(same(host, std::vector(220, 1)));
}

TEST(Copy, IsDoneWithASpanOnReturn) {
  const weft::Stream stream;
  const Array<int> x(500'000);
  std::vector<int> host = tabulate<int>(x.size(), std::identity{});
  weft::for_each(stream, x.size(), [=](Index i) { x[i] = -1; });
  weft::copy(stream, std::span<const int>(host), x);
  host.assign(host.size(), -2);
  weft::copy(stream, x, std::span(host));
  EXPECT_TRUE(same(host, tabulate<int>(x.size(), std::identity{})));
}

TEST(Copy, BetweenOverlappingViewsReadsTheOldValues) {
  constexpr Index n = 1'000'003;
  const Array<int> x = counting(n);
  weft::copy(x.slice(Range{0, n - 1}), x.slice(Range{1, n}));
  EXPECT_TRUE(holds(x, [](Index i) { return i == 0 ? 0 : i - 1; }));
  weft::copy(x.slice(Range{1, n}), x.slice(Range{0, n - 1}));
  x.set(n - 1, n - 1);
  weft::copy(x, x);
  weft::copy(x.slice(Range{n - 1, -1, -1}), x);
  EXPECT_TRUE(holds(x, [](Index i) { return n - 1 - i; }));

  const auto square = counting<int, 2>({301, 301});
  weft::copy(square.transposed(), square);
  EXPECT_TRUE(holds(square, [](Index i) { return i % 301 * 301 + i / 301; }));
}

TEST(Copy, ToMakesAnIndependentRowMajorArray) {
  const auto u = counting<int, 2>({2, 3});
  for (const weft::Device& device : weft::devices()) {
    const Array<int, 2> there = u.transposed().to(device);
    EXPECT_TRUE(there.device() == device);
    EXPECT_EQ(there.strides(), Shape(2, 1));
    EXPECT_TRUE(holds(there.to(u.device()), {0, 3, 1, 4, 2, 5}));
    weft::fill(there, 0);
    EXPECT_TRUE(holds(u, std::identity{}));
  }
}

/// A cube of random elements, beside a host copy that says what it should hold.
template <class T> struct Cube {
  static constexpr Index side = 19;

  /// A view, and where its elements are in `expected`, in row-major order.
  struct Part {
    Array<T, 3> view;
    std::vector<Index> places;
  };

  std::vector<T> expected;
  Array<T, 3> array;

  Cube(Dice& dice, weft::Device device)
      : expected(tabulate<T>(side * side * side, [&](Index) { return random_element(dice); })),
        array(weft::to_device(expected, device).template reshaped<3>({side, side, side})) {}

  static T random_element(Dice& dice) {
    T element;
    for (auto& byte : element) byte = static_cast<std::uint8_t>(dice.bits());
    return element;
  }

  static Range random_range(Dice& dice, Index length) {
    const Index step = length > 6 ? 1 : dice.one_of({1, 1, 2, 3});
    const Index reach = (length - 1) * step;
    const Index low = dice.between(0, side - 1 - reach);
    return dice.between(0, 3) == 0 ? Range{low + reach, low - 1, -step}
                                   : Range{low, low + reach + 1, step};
  }

  Part random_part(Dice& dice, const Shape<3>& shape) const {
    const std::array ranges{random_range(dice, shape[0]), random_range(dice, shape[1]),
                            random_range(dice, shape[2])};
    const bool turned = dice.between(0, 3) == 0;
    Part part{(turned ? array.transposed() : array).slice(ranges[0], ranges[1], ranges[2]), {}};
    for (Index n = 0; n < shape.count(); ++n) {
      const Index k = ranges[0].begin + n / shape[2] / shape[1] * ranges[0].step;
      const Index j = ranges[1].begin + n / shape[2] % shape[1] * ranges[1].step;
      const Index i = ranges[2].begin + n % shape[2] * ranges[2].step;
      part.places.push_back(turned ? (i * side + j) * side + k : (k * side + j) * side + i);
    }
    return part;
  }

  std::vector<T> values_in(const Part& part) const {
    return tabulate<T>(part.view.size(), [&](Index n) { return expected[part.places[n]]; });
  }
  void expect_in(const Part& part, const std::vector<T>& values) {
    for (std::size_t n = 0; n < values.size(); ++n) expected[part.places[n]] = values[n];
  }
};

/// Copies and fills random views, on the device under test and on `second`.
template <std::size_t Bytes> void check_random_transfers(weft::Device second) {
  using T = std::array<std::uint8_t, Bytes>;
  Dice dice(Bytes);
  std::array cubes{Cube<T>(dice, weft::default_device()), Cube<T>(dice, second)};
  for (int trial = 0; trial < 150; ++trial) {
    const auto extent = [&] { return dice.one_of({1, 2, 5, 6, 16, Cube<T>::side}); };
    const Shape<3> shape{extent(), extent(), extent()};
    const Cube<T>& source = cubes[dice.between(0, 1)];
    Cube<T>& target = cubes[dice.between(0, 1)];
    const auto from = source.random_part(dice, shape);
    const auto to = target.random_part(dice, shape);
    std::vector<T> values = source.values_in(from);
    ASSERT_TRUE(holds(from.view, values)) << Bytes << " bytes, trial " << trial;
    if (trial % 5 == 0) {
      values.assign(values.size(), Cube<T>::random_element(dice));
      weft::fill(to.view, values[0]);
    } else if (trial % 5 == 1) {
      for (T& value : values) value = Cube<T>::random_element(dice);
      weft::copy(values, to.view);
    } else {
      weft::copy(from.view, to.view);
    }
    target.expect_in(to, values);
    ASSERT_TRUE(holds(target.array, target.expected)) << Bytes << " bytes, trial " << trial;
  }
}

TEST(Copy, RandomViewsMatchAHostModel) {
  check_random_transfers<1>(weft::default_device());
  check_random_transfers<3>(weft::default_device());
  check_random_transfers<4>(weft::default_device());
  check_random_transfers<8>(weft::default_device());
  check_random_transfers<48>(weft::default_device());
}

TEST(Copy, RandomViewsOnTwoDevicesMatchAHostModel) {
  const auto other = other_device();
  if (!other) GTEST_SKIP() << needs_two_devices;
  check_random_transfers<3>(*other);
  check_random_transfers<8>(*other);
}

} // namespace
} // namespace conformance
