/// Index summaries: which bytes each index of a loop touches, as a formula of its captures.
#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>
#include <vector>

namespace weft::detail::contract {

/// An integer in the closure.
struct Factor {
  std::uint32_t offset = 0;
  std::uint16_t size = 0;
  std::uint16_t is_signed = 0;

  auto operator<=>(const Factor&) const = default;
};

struct Monomial {
  std::int64_t coefficient = 0;
  std::vector<Factor> factors;

  bool operator==(const Monomial&) const = default;
  auto fields() { return std::tie(coefficient, factors); }
};

/// A sum, modulo 2^64.
using Polynomial = std::vector<Monomial>;

inline std::uint64_t value_of(const Factor& factor, std::span<const std::byte> closure) {
  std::uint64_t bits = 0;
  // A copy of known length is one instruction.
  if (factor.size == sizeof bits) {
    std::memcpy(&bits, &closure[factor.offset], sizeof bits);
    return bits;
  }
  std::memcpy(&bits, &closure[factor.offset], factor.size);
  const std::uint64_t sign = std::uint64_t{factor.is_signed} << (8 * factor.size - 1);
  return (bits ^ sign) - sign;
}

inline std::uint64_t sum_of(const Polynomial& polynomial, std::span<const std::byte> closure) {
  std::uint64_t sum = 0;
  for (const auto& [coefficient, factors] : polynomial) {
    auto product = static_cast<std::uint64_t>(coefficient);
    for (const Factor& factor : factors) product *= value_of(factor, closure);
    sum += product;
  }
  return sum;
}

/// An index's *cell* is at the captured pointer, plus `origin`, plus each axis's step times the
/// index on that axis. The index touches only the bytes from `low` up to `high` past its cell.
struct Footprint {
  bool is_known = false; ///< Otherwise any index may touch any byte.
  Polynomial origin;
  std::vector<Polynomial> steps; ///< One for each of the three axes.
  std::int64_t low = 0;
  std::int64_t high = 0;
  /// A bit for each dimension of the view along which the index may also move to any subscript.
  std::uint8_t free_dims = 0;
  /// Every index writes all of those bytes, and none reads any.
  bool is_overwritten = false;
  /// It holds only of indices from 0 up to 2^31.
  bool assumes_narrow = false;

  auto fields() {
    return std::tie(is_known, origin, steps, low, high, free_dims, is_overwritten, assumes_narrow);
  }
};

} // namespace weft::detail::contract
