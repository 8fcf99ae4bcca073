/// Where Weft's files and the compiler are.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace weft::detail::tool {

/// A build folder or an installed copy: bin/, lib/ and include/ side by side.
struct Installation {
  std::filesystem::path root;

  /// The one that holds the running program.
  static Installation current();

  std::filesystem::path headers() const { return root / "include"; }
  std::filesystem::path libraries() const { return root / "lib"; }
  std::filesystem::path plugin() const { return libraries() / "libweft-plugin.so"; }

  /// Throws unless it has all that building a program takes.
  void require_complete() const;
};

/// The running program's file, with links followed.
std::filesystem::path this_program();

/// The clang++ that `WEFT_CLANG` names, or else the one that built Weft, or else one of the same
/// version on `PATH`.
std::optional<std::filesystem::path> find_clang();

/// Like `find_clang`, but throws if there is none.
std::filesystem::path require_clang();

/// A few letters that change whenever the plugin, `clang` or clang's libraries do.
std::string toolchain_identity(const Installation& weft, const std::filesystem::path& clang);

} // namespace weft::detail::tool
