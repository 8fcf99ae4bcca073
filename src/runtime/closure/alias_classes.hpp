#pragma once

#include "contract/request.hpp"
#include "runtime/core/access.hpp"

#include <span>

namespace weft::detail {

/// Puts pointers in one class exactly when a chain of overlaps, each with a write on one side,
/// joins them. Classes count from 1 as they first appear, so equal patterns give equal facts. If
/// there are more than 255, all pointers get class 0.
void assign_alias_classes(std::span<Reach> reaches, std::span<contract::PointerFacts> facts);

} // namespace weft::detail
