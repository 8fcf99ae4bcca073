/// What only a launch can tell, and yet changes a kernel's analysis. A kernel is analysed once for
/// each set of these that its launches meet.
#pragma once

#include "contract/layout.hpp"

#include <compare>

namespace weft::detail::contract {

/// A symbol of the kernel's own code, which is file 0, or of one of the units linked to it.
struct SymbolPlace {
  std::uint32_t file = 0;
  std::uint32_t symbol = 0;

  auto operator<=>(const SymbolPlace&) const = default;
};

inline constexpr SymbolPlace no_symbol{none, none};

/// A way to an address on the host. It starts at a variable, or else at the closure, and adds the
/// first offset. For each further one, it reads the pointer there and adds that offset.
struct Route {
  SymbolPlace variable = no_symbol;
  std::vector<std::int64_t> offsets;
  std::uint32_t word_bytes = 8; ///< Of the word there, if one is read.

  auto operator<=>(const Route&) const = default;
  auto fields() { return std::tie(variable, offsets, word_bytes); }
};

/// The word at the end of a route, which decides where a call goes.
struct Pin {
  Route route;
  bool is_known = false;  ///< Otherwise a kernel may change it.
  std::uint64_t bits = 0; ///< 0 if the route meets a null pointer, or if there is a `function`.
  SymbolPlace function = no_symbol; ///< The one whose address it is.

  auto operator<=>(const Pin&) const = default;
  auto fields() { return std::tie(route, is_known, bits, function); }
};

/// A `std::vector` on the host that the launch copies, into room for so many elements.
struct CopiedVector {
  std::string path;
  std::uint32_t room = 0;

  auto operator<=>(const CopiedVector&) const = default;
  auto fields() { return std::tie(path, room); }
};

/// A *path* names a captured pointer in every plan of a kernel.
struct Assumptions {
  std::vector<Pin> pins;
  std::vector<std::string> on_device; ///< The paths of objects that need no copy.
  std::vector<CopiedVector> vectors;
  std::vector<std::string> stray; ///< The paths of pointers to memory that the device cannot use.

  auto operator<=>(const Assumptions&) const = default;
  auto fields() { return std::tie(pins, on_device, vectors, stray); }
};

} // namespace weft::detail::contract
