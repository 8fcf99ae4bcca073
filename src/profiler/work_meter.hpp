#pragma once

#include "contract/work.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

namespace weft::detail::profiler {

/// Works out a kernel's `contract::Work` for each launch.
class WorkMeter {
public:
  explicit WorkMeter(contract::Work work) : work_(std::move(work)), values_(work_.steps.size()) {
    for (const Step& step : work_.steps) {
      if (step.kind == Kind::argument) inputs_.emplace_back(step, 0);
      if (step.kind == Kind::sample) samples_ = 32;
    }
  }

  const contract::Work& work() const { return work_; }

  /// The mean for one item, of each term.
  const std::vector<double>& measure(std::span<const std::byte> arguments) {
    bool is_new = means_.empty();
    for (auto& [step, last] : inputs_) {
      const std::int64_t value = read(step, arguments);
      is_new |= std::exchange(last, value) != value;
    }
    if (!is_new) return means_;
    means_.assign(work_.terms.size(), 0);
    for (int sample = 0; sample < samples_; ++sample) {
      for (std::size_t step = 0; step < values_.size(); ++step)
        values_[step] = evaluate(work_.steps[step], arguments, sample);
      for (std::size_t term = 0; term < means_.size(); ++term)
        means_[term] += std::max(0.0, values_[work_.terms[term].amount]) / samples_;
    }
    return means_;
  }

private:
  using Step = contract::WorkStep;
  using Kind = Step::Kind;

  static std::int64_t read(const Step& step, std::span<const std::byte> arguments) {
    std::uint64_t bits = 0;
    if (step.number >= 0 && step.number + step.c <= std::ssize(arguments))
      std::memcpy(&bits, &arguments[step.number], step.c);
    const unsigned unused = 64 - 8 * step.c;
    return static_cast<std::int64_t>(bits << unused) >> unused;
  }

  static std::int64_t whole(double value) {
    return std::abs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : INT64_MAX;
  }

  /// Each dimension visits every 32nd part of [0, 1) once, in an order of its own.
  double fraction(int sample, std::int64_t dimension) const {
    constexpr double golden = 0.618033988749895;
    const auto part =
        static_cast<double>((sample * (1 + 12 * dimension) + 5 * dimension) % samples_);
    return (part + std::fmod(golden * static_cast<double>(sample + dimension + 1), 1.0)) / samples_;
  }

  double evaluate(const Step& step, std::span<const std::byte> arguments, int sample) const {
    if (step.kind == Kind::constant) return step.number;
    if (step.kind == Kind::argument) return read(step, arguments);
    const double a = values_[step.a];
    const double b = values_[step.b];
    switch (step.kind) {
    case Kind::sample: return std::floor(a * fraction(sample, step.number));
    case Kind::share: return a / step.number;
    case Kind::select: return a != 0 ? b : values_[step.c];
    case Kind::add: return a + b;
    case Kind::subtract: return a - b;
    case Kind::multiply: return a * b;
    case Kind::divide: return b == 0 ? 0 : std::trunc(a / b);
    case Kind::remainder: return b == 0 ? 0 : std::fmod(a, b);
    case Kind::shift_left: return whole(a) << (whole(b) & 63);
    case Kind::shift_right: return whole(a) >> (whole(b) & 63);
    case Kind::bit_and: return whole(a) & whole(b);
    case Kind::bit_or: return whole(a) | whole(b);
    case Kind::bit_xor: return whole(a) ^ whole(b);
    case Kind::equal: return a == b ? 1 : 0;
    case Kind::less: return a < b ? 1 : 0;
    default: return (a < b) == ((a < 0) == (b < 0)) ? 1 : 0;
    }
  }

  contract::Work work_;
  int samples_ = 1;
  std::vector<std::pair<Step, std::int64_t>> inputs_; ///< With the values that `means_` is for.
  std::vector<double> values_;
  std::vector<double> means_;
};

} // namespace weft::detail::profiler
