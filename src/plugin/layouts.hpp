/// Keeps the layouts that go into a record few, in a program whose classes all point to each other.
#pragma once

#include "contract/layout.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace weft::detail::plugin {

/// An object beyond either of these has no layout, so a launch copies nothing from it.
inline constexpr std::int64_t largest_object = 0x7fff'ffff;
inline constexpr std::size_t most_pointers_in_object = 4096;

/// The layouts that `targets` name, and as many as fit of those that they lead to, nearest first.
/// Each target is renumbered to suit. One whose layout has no size becomes `contract::none`.
std::vector<contract::Layout>
select_layouts(llvm::ArrayRef<std::uint32_t*> targets,
               llvm::function_ref<const contract::Layout&(std::uint32_t)> layout);

} // namespace weft::detail::plugin
