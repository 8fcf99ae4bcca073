#include "runtime/jit/settings.hpp"

#include "cache/entry.hpp"
#include "profiler/other_tools.hpp"
#include "support/concat.hpp"
#include "support/setting.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <atomic>
#include <filesystem>

namespace weft::detail {
namespace {

/// The place of a variable's value among `values`. If it has none, that is 1.
int read_choice(const char* variable, std::initializer_list<std::string_view> values,
                const char* listed) {
  const std::string_view value = setting(variable);
  if (value.empty()) return 1;
  const auto* found = std::ranges::find(values, value);
  if (found == values.end())
    throw UsageError(concat("weft: ", variable, " is \"", value, "\", but takes ", listed, "."));
  return static_cast<int>(found - values.begin());
}

/// A kernel's name may hold anything, a slash too.
std::string as_file_name(std::string_view name) {
  std::string text(name.substr(0, 64));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return text;
}

contract::Checks read_checks() {
  const std::string_view value = setting("WEFT_CHECK");
  if (value == "1" || value == "all") return contract::Checks::all;
  return value == "bounds" ? contract::Checks::bounds : contract::Checks::none;
}

} // namespace

contract::Checks wanted_checks() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) known = static_cast<int>(read_checks());
  return static_cast<contract::Checks>(known.load(std::memory_order_relaxed));
}

void validate_checks() {
  if (const std::string_view value = setting("WEFT_CHECK");
      !value.empty() && value != "0" && read_checks() == contract::Checks::none)
    throw UsageError(concat("weft: WEFT_CHECK is \"", value, "\", but takes all, bounds, 1 or 0."));
}

bool optimises() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0)
    known = read_choice("WEFT_OPTIMISE", {"0", "1"}, "0 or 1");
  return known.load(std::memory_order_relaxed) != 0;
}

Adapting adapting() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) {
    const int chosen =
        read_choice("WEFT_ADAPT", {"0", "1", "eager", "each"}, "0, 1, eager or each");
    known = optimises() && !checks_thoroughly() ? chosen : 0;
  }
  return static_cast<Adapting>(known.load(std::memory_order_relaxed));
}

bool fuses() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0)
    known = read_choice("WEFT_FUSE", {"0", "1"}, "0 or 1") != 0 && may_adapt() &&
                    wanted_checks() == contract::Checks::none &&
                    profiler::wanted_symbols() != contract::Symbols::variables &&
                    setting("WEFT_PRECOMPILED").empty()
                ? 1
                : 0;
  return known.load(std::memory_order_relaxed) != 0;
}

bool is_exclusive() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0)
    known = read_choice("WEFT_EXCLUSIVE", {"1", "0"}, "0 or 1") == 0 ? 1 : 0;
  return known.load(std::memory_order_relaxed) != 0;
}

bool logs(std::string_view topic) {
  return concat(",", setting("WEFT_LOG"), ",").find(concat(",", topic, ",")) != std::string::npos;
}

bool dumps() { return !setting("WEFT_DUMP").empty(); }

std::string new_dump_folder(const contract::Hash& kernel, std::string_view name,
                            std::string_view stage) try {
  if (!dumps()) return "";
  const std::filesystem::path parent =
      std::filesystem::absolute(setting("WEFT_DUMP")) /
      concat(as_file_name(name), "-", cache::name_of(kernel).substr(0, 8));
  std::filesystem::create_directories(parent);
  // Other processes may be dumping there too, and nothing is overwritten.
  for (int number = 1;; ++number)
    if (const auto folder = parent / concat(stage, "-", number); create_directory(folder))
      return folder;
} catch (const std::filesystem::filesystem_error& error) {
  throw UsageError(concat("weft: WEFT_DUMP is \"", setting("WEFT_DUMP"),
                          "\", where no folder can be made: ", error.code().message(), "."));
}

} // namespace weft::detail
