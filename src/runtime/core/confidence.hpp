#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace weft::detail {

/// Whether to try something again. Once its failures outweigh its successes, it is skipped for ever
/// longer, so that what never pays costs next to nothing.
class Confidence {
public:
  /// Counts one chance.
  bool skips() {
    if (skips_ == 0) return false;
    --skips_;
    return true;
  }
  bool has_credit() const { return credit_ != 0; }

  void succeed() {
    credit_ = std::min<std::uint8_t>(credit_ + 2, most_credit);
    level_ = 0;
    skips_ = 0;
  }
  /// Allows one try, and forgets no failure.
  void lend() { credit_ = 1; }
  /// A success outweighs a `cost` of 1, and is even with 2.
  void fail(std::uint8_t cost = 1) {
    credit_ -= std::min(credit_, cost);
    if (credit_ != 0) return;
    // One more than each is a prime, so the tries fall on every place in a program's cycle.
    constexpr std::array<std::uint16_t, 6> pauses{4, 16, 66, 256, 1030, 4098};
    skips_ = pauses.at(level_);
    level_ = std::min<std::uint8_t>(level_ + 1, pauses.size() - 1);
  }
  /// It kept a device waiting.
  void stall() {
    constexpr std::uint8_t cost = 4;
    if (credit_ <= cost) level_ = std::max<std::uint8_t>(level_, 2);
    fail(cost);
  }

private:
  static constexpr std::uint8_t most_credit = 8;

  std::uint8_t credit_ = 0;
  std::uint8_t level_ = 0;
  std::uint16_t skips_ = 0;
};

} // namespace weft::detail
