#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace weft::detail::profiler {

/// The most bytes that arrays with no name have held at once. An array gets its name after it is
/// made, and is then taken out of the past too.
class UnnamedPeak {
public:
  /// An array's number must be above all earlier ones, and above 0.
  void add(std::uint64_t array, std::uint64_t bytes) {
    live_ += bytes;
    periods_[array] = {live_, std::max(live_, peak())};
  }

  void free(std::uint64_t array, std::uint64_t bytes) {
    live_ -= bytes;
    join_to_previous(periods_.find(array));
  }

  void name(std::uint64_t array, std::uint64_t bytes) {
    for (auto period = periods_.find(array); period != periods_.end(); ++period) {
      period->second.peak -= bytes;
      period->second.so_far = std::max(period->second.peak, std::prev(period)->second.so_far);
    }
    free(array, bytes);
  }

  std::uint64_t peak() const { return periods_.rbegin()->second.so_far; }

private:
  /// From the making of one living array to that of the next.
  struct Period {
    std::uint64_t peak = 0;
    std::uint64_t so_far = 0; ///< The peak of this and all earlier ones.
  };
  using Periods = std::map<std::uint64_t, Period>;

  void join_to_previous(Periods::iterator period) {
    Period& previous = std::prev(period)->second;
    previous = {std::max(previous.peak, period->second.peak), period->second.so_far};
    periods_.erase(period);
  }

  Periods periods_{{0, {}}};
  std::uint64_t live_ = 0;
};

} // namespace weft::detail::profiler
