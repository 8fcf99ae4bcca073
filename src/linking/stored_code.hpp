/// A record or a unit, where it lies in a program.
#pragma once

#include "contract/record.hpp"

#include <stdexcept>

namespace weft::detail::linking {

/// Its message completes "the file ...".
struct Unreadable : std::runtime_error {
  using runtime_error::runtime_error;
};

struct StoredCode {
  contract::RecordHeader header;
  std::string_view bytes;                 ///< What follows the header.
  const void* const* addresses = nullptr; ///< In a running program. See `Symbol::address`.

  /// `start` is at a header in memory. Nothing is checked yet.
  static StoredCode at(const void* start, const void* const* addresses);

  /// Throws `Unreadable` unless it is whole, and of this version.
  void check(const std::array<char, 8>& magic) const;

  /// Whether a unit has an export with this name's hash. It reads only the few bytes that tell.
  bool may_export(std::string_view name) const;
};

} // namespace weft::detail::linking
