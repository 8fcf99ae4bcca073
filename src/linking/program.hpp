/// Reads the kernels of a program without running it.
#pragma once

#include "linking/link.hpp"

#include <deque>
#include <filesystem>
#include <set>

namespace weft::detail::linking {

using GroupSize = std::array<std::uint32_t, 3>; ///< By axis, the contiguous one first.

class Program {
public:
  /// Add files in the order that they would be loaded. Throws, naming the file, if it cannot be
  /// read or is damaged.
  void add(const std::filesystem::path& file);

  /// Those of the first `files` files, each once. A function is taken from its caller's own file if
  /// it is there, and otherwise from the first that has it.
  std::vector<LinkedKernel> kernels(std::size_t files = ~std::size_t{0}) const;

  /// Those that its source has as constants.
  const std::set<GroupSize>& group_sizes() const { return group_sizes_; }

private:
  struct File {
    std::vector<StoredCode> records;
    std::vector<StoredCode> units;
  };

  std::optional<StoredCode> find_unit(const std::string& name, const StoredCode& from) const;

  std::deque<std::string> sections_; ///< What the files' records and units point into.
  std::vector<File> files_;
  std::set<GroupSize> group_sizes_;
};

inline constexpr std::uint64_t largest_group = 4096;

} // namespace weft::detail::linking
