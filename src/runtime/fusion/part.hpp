/// One command, as fusion sees it.
#pragma once

#include "contract/composition.hpp"
#include "runtime/core/command.hpp"
#include "runtime/jit/kernel.hpp"

#include <weft/detail/traversal.hpp>

namespace weft::detail {

/// Whether it is a launch that has no code yet, or is being timed, and so runs alone this time.
bool is_busy(const Command& command);

/// Why `command` is fused with nothing, as the end of a sentence that starts with its name. Null if
/// it may be. It has a `Fusible`, and is not busy.
const char* obstacle_of(Command& command);

/// A footprint, worked out for one launch. See `contract::Footprint`.
struct Cells {
  bool is_known = false;
  bool is_exact = false; ///< No subscript is free.
  std::uintptr_t origin = 0;
  std::array<std::int64_t, 3> steps{};
  std::int64_t low = 0;
  std::int64_t high = 0;

  /// The cell of the box's first index.
  std::uintptr_t first_in(const contract::IndexBox& box) const;
  /// All that the box's indices touch.
  AddressRange range_in(const contract::IndexBox& box) const;
};

/// It points into its command, which has no obstacle.
struct Part {
  enum class Role : std::uint8_t {
    loop,
    visitor, ///< A reduction over `box`.
    rows     ///< A reduction of each row in `box`.
  };

  explicit Part(Command& command);

  const contract::Plan& plan() const { return source->kernel->plan(); }
  std::string_view name() const;
  std::string title() const { return source->kernel->title(name()); }
  Traversal traversal() const;
  Cells cells_of(std::size_t use) const;

  const Fusible* source;
  const PreparedLaunch* launch; ///< Null for a fill or a copy.
  Role role = Role::loop;
  contract::IndexBox box; ///< The indices that it works on.
};

/// As a real, since the hull of two boxes may have any size.
double count_of(const contract::IndexBox& box);

} // namespace weft::detail
