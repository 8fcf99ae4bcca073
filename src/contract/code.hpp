/// Bitcode, and what it shares with the rest of its program.
#pragma once

#include "contract/layout.hpp"

#include <string_view>

namespace weft::detail::contract {

enum class SymbolKind : std::uint8_t {
  inner,    ///< Defined here, for this code alone.
  exported, ///< A function or a constant that other files may use.
  alias,    ///< Another name that they may use, for its one entry in `uses`.
  imported, ///< A function or a constant that another file may export.
  variable  ///< Its value is taken at each launch, as is that of a constant that no file exports.
};

struct Symbol {
  SymbolKind kind = SymbolKind::inner;
  std::string name;                ///< In the bitcode. An inner symbol may have none here.
  std::vector<std::uint32_t> uses; ///< What its definition refers to.
  /// Its place in the table of host addresses beside the code. A unit's function has one if the
  /// file takes its address.
  std::uint32_t address = none;
  /// Of a variable or an imported constant, or of the object that such a function is called on.
  std::uint32_t layout = none;

  auto fields() { return std::tie(kind, name, uses, address, layout); }
};

/// A kernel's code, or a *unit*: all that one source file offers to the kernels of others.
struct Code {
  /// The sorted `name_hash` of each export and alias. It comes first, to be searched in place.
  std::vector<std::uint64_t> exports;
  std::vector<Symbol> symbols; ///< A kernel lists only its imports and variables.
  std::vector<Layout> layouts;
  std::uint64_t unpacked_size = 0; ///< If the bitcode is packed with zstd.
  std::string bitcode;             ///< Unoptimised host IR.

  auto fields() { return std::tie(exports, symbols, layouts, unpacked_size, bitcode); }
};

/// A unit only declares a function that no device could run. This attribute of the declaration
/// names the host's function that it cannot help calling.
inline constexpr std::string_view host_only_attribute = "weft-host-only";

/// FNV-1a.
constexpr std::uint64_t name_hash(std::string_view name) {
  std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100'0000'01b3;
  return hash;
}

} // namespace weft::detail::contract
