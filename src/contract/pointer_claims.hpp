/// When code that was compiled for some facts about a pointer may run with others.
#pragma once

#include "contract/request.hpp"

namespace weft::detail::contract {

/// Whether `claim` holds of `fact`, apart from its alias class, which depends on the other
/// pointers.
constexpr bool holds_apart_from_aliasing(const PointerFacts& claim, const PointerFacts& fact) {
  return claim.aligned <= fact.aligned && (claim.unit_strides & ~fact.unit_strides) == 0 &&
         (claim.aligned_strides & ~fact.aligned_strides) == 0 &&
         claim.in_device_memory <= fact.in_device_memory;
}

} // namespace weft::detail::contract
