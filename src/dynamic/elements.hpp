/// The C++ type of each `Type`.
#pragma once

#include "dynamic/array.hpp"

#include <weft/half.hpp>

#include <bit>
#include <complex>
#include <type_traits>

namespace weft::detail::dynamic {

/// What arithmetic on a `T` is done in.
template <class T> using Computed = std::conditional_t<HalfPrecision<T>, float, T>;

/// Calls `use(std::type_identity<T>{})`.
template <class Use> decltype(auto) with_type(Type type, const Use& use) {
  switch (type) {
  case Type::boolean: return use(std::type_identity<bool>{});
  case Type::int8: return use(std::type_identity<std::int8_t>{});
  case Type::int16: return use(std::type_identity<std::int16_t>{});
  case Type::int32: return use(std::type_identity<std::int32_t>{});
  case Type::int64: return use(std::type_identity<std::int64_t>{});
  case Type::uint8: return use(std::type_identity<std::uint8_t>{});
  case Type::uint16: return use(std::type_identity<std::uint16_t>{});
  case Type::uint32: return use(std::type_identity<std::uint32_t>{});
  case Type::uint64: return use(std::type_identity<std::uint64_t>{});
  case Type::float16: return use(std::type_identity<Half>{});
  case Type::bfloat16: return use(std::type_identity<BFloat16>{});
  case Type::float32: return use(std::type_identity<float>{});
  case Type::float64: return use(std::type_identity<double>{});
  case Type::complex64: return use(std::type_identity<std::complex<float>>{});
  case Type::complex128: break;
  }
  return use(std::type_identity<std::complex<double>>{});
}

} // namespace weft::detail::dynamic
