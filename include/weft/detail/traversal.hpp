/// How Weft's own reductions tell fusion which way they take through their data.
#pragma once

#include <weft/detail/intrinsics.hpp>
#include <weft/index.hpp>

#include <cstdint>

namespace weft::detail {

/// A kernel's promise, which the runtime reads from its closure.
struct Traversal {
  enum class Kind : Index {
    none,
    /// It passes each index of the box through `weft_visit` exactly once, and then does all its
    /// work on that index in the same item.
    visits,
    /// Each group, or each index of a loop, takes the next `rows_per_group` rows of axis 0.
    rows
  };
  /// The work on row `r` touches only the bytes from `low` up to `high`, past `address + r * step`.
  struct Rows {
    std::uintptr_t address = 0;
    Index step = 0;
    Index low = 0;
    Index high = 0;
  };

  Kind kind = Kind::none;
  Shape<3> begin{0, 0, 0}; ///< By axis, from the contiguous one.
  Shape<3> end{1, 1, 1};
  Index rows_per_group = 0;
  Rows input{};
  Rows output{};
};

/// The kernel `Body`, with a promise.
template <class Body> struct Traversing : Body {
  Traversal traversal;

  template <class Where> void operator()(Where where) const {
    weft_traversal(&traversal);
    Body::operator()(where);
  }
};

} // namespace weft::detail
