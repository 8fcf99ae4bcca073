/// What the plugin embeds in a program: a record for each kernel, and a unit for each file.
#pragma once

#include "contract/code.hpp"

#include <array>

namespace weft::detail::contract {

/// Raised whenever a record, an intrinsic, a compiler message or the layout of a view changes.
inline constexpr std::uint32_t version = 3;
/// Version 2 only lacks `PointerKind::elements`, functions' addresses, and the intrinsics for rows
/// and hints. Version 1 also lacks `weft_traversal` and `weft_visit`.
constexpr bool can_read(std::uint32_t stored_version) {
  return 1 <= stored_version && stored_version <= version;
}

/// The ELF section that holds a program's records, each aligned to 8 bytes.
inline constexpr std::string_view record_section = "weft_kernels";
/// Holds three 8-byte extents, by axis, for each launch whose group size is a constant.
inline constexpr std::string_view group_size_section = "weft_group_sizes";
inline constexpr std::array<char, 8> record_magic{'W', 'E', 'F', 'T', 'K', 'R', 'N', 'L'};

/// Units lie like records, in a section of their own.
inline constexpr std::string_view unit_section = "weft_code";
inline constexpr std::array<char, 8> unit_magic{'W', 'E', 'F', 'T', 'C', 'O', 'D', 'E'};

/// A running program finds each unit by an ELF note with this name, whose type is `version`.
inline constexpr std::string_view unit_note = "Weft";

/// The note's contents: distances from themselves, which hold before a library is relocated.
struct UnitNote {
  std::int32_t unit = 0;
  std::int32_t addresses = 0; ///< See `Symbol::address`.
};

/// The name of the kernel's function in a record's bitcode. It takes the closure's address, then
/// one index for each dimension of a loop.
inline constexpr std::string_view body_symbol = "weft.body";

using Hash = std::array<std::uint8_t, 16>;

/// Starts every record and unit. Its first two members keep their place in every version.
struct RecordHeader {
  std::array<char, 8> magic = record_magic;
  std::uint32_t version = contract::version;
  std::uint32_t size = 0; ///< Of the encoded `Record` or `Code` that follows.
  Hash hash{};            ///< The 128-bit XXH3 of those bytes, in canonical (big-endian) order.
};

/// What only the source can tell about a kernel.
struct Description {
  std::string name; ///< The function that holds the lambda, or a function object's type.
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t closure_size = 0;
  std::uint32_t closure_alignment = 1;
  std::vector<CapturedPointer> pointers; ///< In order of offset, one for each offset.
  std::vector<ByteRange> tables;         ///< The closure's outermost built-in arrays.
  std::vector<Layout> layouts;           ///< Of the objects that its pointers lead to.

  auto fields() {
    return std::tie(name, file, line, closure_size, closure_alignment, pointers, tables, layouts);
  }
};

struct Record {
  Description description;
  Code code; ///< The body, and all that it reaches in its own file.

  auto fields() { return std::tie(description, code); }
};

} // namespace weft::detail::contract
