/// Checks and test data that the conformance tests share.
#pragma once

#include <weft/weft.hpp>

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace conformance {

using weft::Array;
using weft::Box;
using weft::Index;
using weft::Range;
using weft::Shape;

using Words = std::initializer_list<std::string_view>;

testing::AssertionResult mentions(std::string_view message, Words words);

/// Whether `action` throws an `Expected` whose message holds all of `words`.
template <class Expected>
testing::AssertionResult throws(const std::function<void()>& action, Words words = {}) {
  try {
    action();
  } catch (const Expected& error) {
    return mentions(error.what(), words);
  } catch (const std::exception& error) {
    return testing::AssertionFailure() << "another kind of error was thrown: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// Compares long sequences, and shows only the first difference.
template <class T>
testing::AssertionResult same(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  for (std::size_t i = 0; i < actual.size(); ++i)
    if (!(actual[i] == expected[i]))
      return testing::AssertionFailure() << "element " << i << " of " << actual.size() << " is "
                                         << testing::PrintToString(actual[i]) << ", not "
                                         << testing::PrintToString(expected[i]);
  return testing::AssertionSuccess();
}

template <class T, class F> std::vector<T> tabulate(Index count, const F& value_at) {
  std::vector<T> values;
  values.reserve(count);
  for (Index i = 0; i < count; ++i) values.push_back(static_cast<T>(value_at(i)));
  return values;
}

/// Whether the array's element number `i`, in row-major order, is `value_at(i)`.
template <class T, int N, std::invocable<Index> F>
testing::AssertionResult holds(const Array<T, N>& array, const F& value_at) {
  return same(array.to_host(), tabulate<std::remove_const_t<T>>(array.size(), value_at));
}

template <class T, int N>
testing::AssertionResult holds(const Array<T, N>& array,
                               const std::vector<std::remove_const_t<T>>& expected) {
  return same(array.to_host(), expected);
}

template <class T, int N>
testing::AssertionResult holds_only(const Array<T, N>& array, const std::remove_const_t<T>& value) {
  return same(array.to_host(), std::vector<std::remove_const_t<T>>(array.size(), value));
}

/// 0, 1, 2 and so on, in row-major order. It runs no kernel.
template <class T = int, int N = 1>
Array<T, N> counting(const std::type_identity_t<Shape<N>>& shape,
                     weft::Device device = weft::default_device()) {
  return weft::to_device(tabulate<T>(shape.count(), std::identity{}), device).reshaped(shape);
}

/// Whether `function` gives the same values in a kernel as on the host.
template <class F> testing::AssertionResult matches_host(const F& function, Index count = 301) {
  const Array<decltype(function(Index{}))> out(count);
  weft::for_each(count, [=](Index i) { out[i] = function(i); });
  return holds(out, function);
}

/// Well-mixed bits, the same on the host and in kernels.
constexpr std::uint64_t scramble(Index seed) {
  std::uint64_t bits = (static_cast<std::uint64_t>(seed) + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 29U)) * 0xd6e8feb86659fd93U;
  return bits ^ (bits >> 32U);
}

/// Random choices that are the same on every run, with every standard library.
class Dice {
public:
  explicit Dice(Index seed) : next_(seed * 1'000'003) {}

  std::uint64_t bits() { return scramble(next_++); }
  /// Both ends are included.
  Index between(Index low, Index high) {
    return low + static_cast<Index>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  Index one_of(std::initializer_list<Index> choices) {
    return choices.begin()[bits() % choices.size()];
  }

private:
  Index next_;
};

/// Matrices of wrapping integers: their product is exact and associative, and does not commute.
struct Matrix {
  std::uint32_t a, b, c, d;

  /// Invertible, so that a long product never collapses to zero.
  static Matrix random(Index seed) {
    const auto upper = static_cast<std::uint32_t>(scramble(seed));
    const auto lower = static_cast<std::uint32_t>(scramble(seed) >> 32U);
    return {1 + upper * lower, upper, lower, 1};
  }
  friend Matrix operator*(const Matrix& x, const Matrix& y) {
    return {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
            x.c * y.b + x.d * y.d};
  }
  friend bool operator==(const Matrix&, const Matrix&) = default;
};

/// Holds a stream's later work back until it is opened or destroyed. If Weft waits for that work
/// when it should not, the gate gives way in the end and fails the test.
class Gate {
public:
  explicit Gate(const weft::Stream& stream);
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { open(); }

  void open();

private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A device other than the one under test.
std::optional<weft::Device> other_device();
inline constexpr const char* needs_two_devices = "skipped: this machine has only one device";

/// Whether the device under test is the emulator, which cannot afford a GPU's sizes.
inline bool is_emulated() { return weft::default_device().name().starts_with("Emulated "); }
inline bool is_real_gpu() {
  return weft::default_device().info().kind == weft::DeviceKind::gpu && !is_emulated();
}

/// Whether a kernel still runs and gives the right answer.
testing::AssertionResult device_works();

/// Runs `work(0)` to `work(count - 1)` at once, each on a thread of its own.
void on_threads(int count, const std::function<void(int)>& work);

/// Runs `scenario` in a new process that has not used Weft yet, and expects its checks to pass and
/// the process to exit cleanly, with `error_output` (a regular expression) on its standard error.
void in_new_process(const std::function<void()>& scenario, const char* error_output = "");

/// Of a new process's standard error, which is a file.
Index log_length();
/// Repeats `step` until that log grows, and then while the new code comes into use. Returns how
/// often.
Index repeat_until_logged(const std::function<void()>& step, Index logged = log_length());

/// What `action` writes to the standard output.
std::string output_of(const std::function<void()>& action);

/// Twice `value`. No other file can see its body.
int defined_elsewhere(int value);

} // namespace conformance
