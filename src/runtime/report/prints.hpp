/// Finishes on the host the `printf` calls that kernels made.
#pragma once

#include "contract/plan.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

/// The text of one call, from arguments packed as contract/report.hpp says.
std::string format_print(std::string_view format, std::span<const std::uint64_t> arguments);

/// Prints that were taken from report buffers, so that no lock is held while they are written.
class Prints {
public:
  /// `site` must outlive this.
  void add(const contract::ReportSite& site, std::span<const std::uint64_t> arguments);

  /// Writes each to its file, and to stderr how many were lost.
  void write() const {
    if (!calls_.empty() || dropped != 0) write_all();
  }

  std::uint64_t dropped = 0;

private:
  struct Call {
    const contract::ReportSite* site;
    std::size_t words;
  };

  void write_all() const;

  std::vector<Call> calls_;
  std::vector<std::uint64_t> words_;
};

} // namespace weft::detail
