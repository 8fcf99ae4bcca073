/// The buffer through which kernels fail and print, since they never trap.
#pragma once

#include "contract/checks.hpp"

namespace weft::detail::contract {

/// Starts a report buffer, which the host zeroes but for `capacity` and `watcher`. 8-byte words
/// follow it.
struct ReportHeader {
  std::uint32_t failed;      ///< Set by the first item to fail, which also writes the next three.
  std::uint32_t failed_tag;  ///< `LaunchHeader::tag`.
  std::uint32_t failed_site; ///< A position in `Plan::sites`.
  std::uint32_t capacity;    ///< Words after this header.
  std::uint64_t used;    ///< Words asked for by prints. It goes past `capacity` if they don't fit.
  std::uint64_t dropped; ///< Prints that did not fit.
  Watcher* watcher;
  BadIndex bad_index; ///< If the site that failed is an index's.
};

/// Starts a print. One word follows for each argument that the format consumes, `*` included:
/// integers and pointers zero-extended, floating point as a `double`. A `%s` takes
/// `print_string_words` instead, holding the string cut to fit with its terminator.
///
/// Prints lie end to end. The first that does not fit writes nothing, so `words` reads 0 there.
struct PrintHeader {
  std::uint32_t tag;
  std::uint32_t site;
  std::uint64_t words; ///< With this header.
};

inline constexpr std::uint32_t print_string_words = 32;

} // namespace weft::detail::contract
