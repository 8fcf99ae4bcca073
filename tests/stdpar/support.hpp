#pragma once

#include "../conformance/support.hpp"

#include <algorithm>
#include <execution>
#include <numeric>

namespace conformance {

using std::execution::par;
using std::execution::par_unseq;

inline std::vector<int> random_values(Index count, Index seed, int spread = 50) {
  Dice dice(seed);
  return tabulate<int>(count, [&](Index) { return dice.between(-spread, spread); });
}

/// Catches what a test writes to the standard error.
class Warnings : public testing::Test {
protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override {
    const std::string rest = testing::internal::GetCapturedStderr();
    if (has_shared_heap()) EXPECT_EQ(rest, "");
  }

  static bool has_shared_heap() { return weft::default_device().info().shares_pointers; }

  /// Whether there have been so many lines since the last call, which hold `words`.
  static testing::AssertionResult warned(Index lines, Words words) {
    const std::string text = testing::internal::GetCapturedStderr();
    testing::internal::CaptureStderr();
    if (!has_shared_heap()) return mentions(text, {"runs on the host", "other addresses"});
    if (std::ranges::count(text, '\n') != lines)
      return testing::AssertionFailure() << "not " << lines << " lines: " << text;
    return mentions(text, words);
  }
};

/// Runs `call(values, out, policy...)` with `par` and with no policy, on copies of `values`, and
/// compares what it returns and all that it leaves.
template <class T, class Call>
testing::AssertionResult as_serial(const std::vector<T>& values, const Call& call) {
  std::vector<T> in[2]{values, values};
  std::vector<T> out[2]{std::vector<T>(2 * values.size()), std::vector<T>(2 * values.size())};
  const auto serial = call(in[0], out[0]);
  const auto parallel = call(in[1], out[1], par);
  if (!(parallel == serial))
    return testing::AssertionFailure()
           << "it gave " << testing::PrintToString(parallel) << ", not "
           << testing::PrintToString(serial) << ", of " << values.size();
  if (auto inputs = same(in[1], in[0]); !inputs) return inputs;
  return same(out[1], out[0]);
}

/// In the expression, `policy...` is `par` or nothing, `a` and `b` bound `in`, and `o` starts
/// `out`.
#define EXPECT_AS_SERIAL(values, ...)                                                              \
  EXPECT_TRUE(as_serial(values, [&](auto& in, auto& out, auto... policy) {                         \
    [[maybe_unused]] const auto a = in.begin(), b = in.end(), o = out.begin();                     \
    return __VA_ARGS__;                                                                            \
  }))

} // namespace conformance
