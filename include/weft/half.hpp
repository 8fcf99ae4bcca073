/// Floating-point numbers of 16 bits, for storing. Arithmetic on them is done in `float`.
///
/// They are converted with integers, which every device and host library has. A conversion from
/// `float` rounds to the nearest, ties to even.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace weft {

/// IEEE 754's binary16.
struct Half {
  std::uint16_t bits = 0;

  Half() = default;
  explicit Half(float value) {
    const auto whole = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = whole & 0x7fff'ffffU;
    const std::uint32_t normal = (size - 0x3800'0000U + 0xfffU + (size >> 13 & 1U)) >> 13;
    // Adding a half rounds to a multiple of the least subnormal.
    const std::uint32_t subnormal =
        std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f00'0000U;
    const std::uint32_t special = size > 0x7f80'0000U ? 0x7e00U : 0x7c00U;
    const std::uint32_t finite = size < 0x3880'0000U ? subnormal : normal;
    bits = static_cast<std::uint16_t>((whole >> 16 & 0x8000U) |
                                      (size >= 0x4780'0000U ? special : finite));
  }
  Half& operator=(float value) { return *this = Half(value); }
  operator float() const {
    const std::uint32_t size = bits & 0x7fffU;
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    const std::uint32_t normal = (size << 13) + (size >= 0x7c00U ? 0x7000'0000U : 0x3800'0000U);
    return std::bit_cast<float>((bits & 0x8000U) << 16 | (size < 0x400U ? subnormal : normal));
  }
};

/// A `float`'s range, with 8 bits of precision.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto whole = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (whole & 0x7fff'ffffU) > 0x7f80'0000U;
    bits = static_cast<std::uint16_t>(is_nan ? whole >> 16 | 0x40U
                                             : (whole + 0x7fffU + (whole >> 16 & 1U)) >> 16);
  }
  BFloat16& operator=(float value) { return *this = BFloat16(value); }
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

namespace detail {
template <class T>
concept HalfPrecision = std::same_as<T, Half> || std::same_as<T, BFloat16>;
} // namespace detail

} // namespace weft
