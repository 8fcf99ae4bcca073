/// What DLPack 1 wraps around a tensor. nanobind declares the tensor itself.
#pragma once

#include "dynamic/array.hpp"

#include <nanobind/ndarray.h>

namespace weft::detail::python::dlpack {

using Tensor = nanobind::dlpack::dltensor;

struct Unversioned {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  Tensor tensor;
  void* context = nullptr;
  void (*deleter)(Unversioned*) = nullptr;
};

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";
  enum Flag : std::uint8_t { read_only = 1, copied = 2 };

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* context = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

inline nanobind::dlpack::dtype dtype_of(dynamic::Type type) {
  using Code = nanobind::dlpack::dtype_code;
  constexpr std::array by_kind{Code::Bool, Code::Int, Code::UInt, Code::Float, Code::Complex};
  const Code code = type == dynamic::Type::bfloat16
                        ? Code::Bfloat
                        : by_kind.at(static_cast<std::size_t>(info_of(type).kind));
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * info_of(type).size), 1};
}

/// The letter for a kind in NumPy's type strings, as in "<f8".
inline constexpr std::string_view kind_letters = "biufc";

} // namespace weft::detail::python::dlpack
