/// A user's project in a temporary folder, built with `weft c++` and run on the default device.
#pragma once

#include "../support/outcomes.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <gmock/gmock.h>

#include <fstream>

namespace weft::detail::building {

using tool::Arguments;
using tool::Outcome;
using tool::Prints;
using tool::Succeeds;
using tool::SucceedsQuietly;

/// A target of `weft precompile` whose code runs on every processor of this machine's kind.
#ifdef __aarch64__
inline constexpr const char* lowest_cpu_level = "armv8-a";
#else
inline constexpr const char* lowest_cpu_level = "x86-64-v2";
#endif

class Project : public testing::Test {
protected:
  std::string path(const std::string& name) const { return folder_.path() / name; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  Outcome cxx(Arguments arguments) const {
    arguments.insert(arguments.begin(), {installation.root / "bin/weft", "c++"});
    return tool::capture({arguments});
  }

  /// Builds the program that `run` runs.
  Outcome build(Arguments arguments) const {
    arguments.insert(arguments.end(), {"-o", path("program")});
    return cxx(arguments);
  }

  /// The program starts with an empty cache, and leaves nothing outside the folder.
  Outcome run(Arguments arguments = {}) const {
    arguments.insert(arguments.begin(), path("program"));
    return tool::capture({arguments,
                          {{"WEFT_CACHE_DIR", path("cache")},
                           {"LLVM_PROFILE_FILE", path("profile")},
                           // CUDA maps memory where AddressSanitizer would otherwise forbid it.
                           {"ASAN_OPTIONS", "protect_shadow_gap=0"}}});
  }

  tool::Installation installation = tool::Installation::current();

private:
  tool::TemporaryFolder folder_;
};

} // namespace weft::detail::building
