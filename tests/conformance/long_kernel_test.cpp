/// A very long kernel is compiled by other means than a short one, and must give the same bits.
#include "support.hpp"

#include <cmath>
#include <utility>

namespace conformance {
namespace {

/// Calls `step(0)` to `step(Count - 1)`, each in a copy of its own.
template <int Count, class Step> void written_out(const Step& step) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (void)std::initializer_list<int>{(step(K), 0)...};
  }(std::make_integer_sequence<int, Count>());
}

TEST(LongKernel, KeepsTheOrderOfAccessesInOneBlock) {
  constexpr int steps = 240;
  constexpr Index rows = 7;
  constexpr Index columns = 45;
  const auto step = [](const auto& at, int k) {
    at(k * 3 % rows) += at(k % rows) * 5 + k;
    at(k * 5 % rows) ^= at((k + 2) % rows) >> 1U;
  };
  const auto table = counting<std::uint32_t, 2>({rows, columns});
  std::vector<std::uint32_t> expected = table.to_host();
  for (Index i = 0; i < columns; ++i)
    for (int k = 0; k < steps; ++k)
      step([&](Index row) -> auto& { return expected[row * columns + i]; }, k);

  weft::for_each(columns, [=](Index i) {
    written_out<steps>([&](int k) { step([&](Index row) -> auto& { return table(row, i); }, k); });
  });
  EXPECT_TRUE(holds(table, expected));
}

TEST(LongKernel, GetsTheSameBitsFromMathsFunctions) {
  constexpr int steps = 48;
  constexpr Index count = 301;
  // Some angles take the slow path, and some calls are under a condition.
  const auto x = weft::to_device(tabulate<float>(
      count, [](Index i) { return i % 37 == 0 ? 1e30 : static_cast<double>(i) / 16 - 5; }));
  const auto term = [](float value, int k) {
    const float angle = std::sin(value * static_cast<float>(k + 1));
    return angle > 0 ? std::pow(angle, value / 64) : std::exp(angle);
  };
  const Array<float, 2> in_a_loop({steps, count});
  const Array<float, 2> in_a_row({steps, count});
  weft::for_each(count, [=](Index i) {
    for (int k = 0; k < in_a_loop.shape(0); ++k) in_a_loop(k, i) = term(x[i], k);
  });
  weft::for_each(
      count, [=](Index i) { written_out<steps>([&](int k) { in_a_row(k, i) = term(x[i], k); }); });
  EXPECT_TRUE(holds(in_a_row, in_a_loop.to_host()));
}

TEST(LongKernel, GetsTheSameBitsOnceItIsCutIntoFunctions) {
  if (weft::default_device().info().architecture == "spirv")
    GTEST_SKIP() << "skipped: this device would take minutes to compile it";
  constexpr int steps = 1000;
  constexpr Index count = 301;
  const auto x = weft::to_device(tabulate<double>(count, [](Index i) { return 1 + i / 64.0; }));
  const auto step = [](double& carried, double& out, double value, int k) {
    carried = carried / 2 + std::exp(-k / value / 99);
    if (carried > value) out += carried;
  };
  const Array<double, 2> in_a_loop({steps, count});
  const Array<double, 2> in_a_row({steps, count});
  weft::for_each(count, [=](Index i) {
    double carried = 0;
    for (int k = 0; k < in_a_loop.shape(0); ++k) step(carried, in_a_loop(k, i), x[i], k);
  });
  weft::for_each(count, [=](Index i) {
    double carried = 0;
    written_out<steps>([&](int k) { step(carried, in_a_row(k, i), x[i], k); });
  });
  EXPECT_TRUE(holds(in_a_row, in_a_loop.to_host()));
}

TEST(LongKernel, CompilesAChainOfBranchesThatEveryIndexTakesAlike) {
  const auto chain = [](std::uint32_t mode) {
    std::uint32_t total = 1;
    written_out<60>([&](int k) {
      switch ((mode + k) % 6) {
      case 0:
      case 3: break;
      default: total = total * 3 + 1;
      }
    });
    return total;
  };
  const Array<std::uint32_t> out(301);
  const auto mode = static_cast<std::uint32_t>(out.size());
  weft::for_each(out.size(), [=](Index i) { out[i] = i + chain(mode); });
  EXPECT_TRUE(holds(out, [&](Index i) { return i + chain(mode); }));
}

} // namespace
} // namespace conformance
