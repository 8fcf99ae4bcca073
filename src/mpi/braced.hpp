#pragma once

#include "support/concat.hpp"

#include <weft/index.hpp>

#include <span>

namespace weft::mpi::detail {

/// A shape as a program would write it.
inline std::string braced(std::span<const Index> values) {
  std::string text;
  for (const Index value : values) text += weft::detail::concat(text.empty() ? "{" : ", ", value);
  return text + "}";
}

} // namespace weft::mpi::detail
