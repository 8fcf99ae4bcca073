#include "runtime/jit/code_store.hpp"

#include "cache/disk_cache.hpp"
#include "cache/precompiled.hpp"
#include "drivers/library.hpp"
#include "runtime/jit/compiler_library.hpp"
#include "runtime/jit/settings.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"
#include "support/serial.hpp"
#include "support/setting.hpp"

namespace weft::detail {
namespace {

struct Stores {
  Stores() {
    const std::string_view folder = setting("WEFT_PRECOMPILED");
    if (folder.empty()) return;
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored))
      throw UsageError(concat("weft: WEFT_PRECOMPILED is \"", folder,
                              "\", which is not a folder. Make one with weft precompile."));
    precompiled.emplace(std::filesystem::absolute(folder, ignored), compiler);
  }

  /// Without it nothing says what the cache's code came from, so the cache is not used.
  std::string compiler = cache::compiler_identity(driver::own_folder());
  cache::DiskCache disk;
  std::optional<cache::Precompiled> precompiled;
};

/// The first call is under a `Busy`, so a fork cannot leave it half made.
const Stores& stores() {
  static const Stores& all = *new Stores;
  return all;
}

cache::Key key_for(std::initializer_list<std::string_view> question) {
  return cache::key_of({stores().compiler, cache::bytes_of(cache::key_of(question))});
}

template <class T>
std::optional<T> recall_as(std::initializer_list<std::string_view> question) try {
  const std::optional<std::string> bytes = recall(question);
  return bytes ? std::optional(serial::decode<T>(*bytes)) : std::nullopt;
} catch (const serial::Truncated&) {
  return std::nullopt;
}

/// Calls the compiler, whose absence means something else where there is a precompiled folder.
template <class Call> auto compiled(const Call& call) try {
  return call();
} catch (const CompileError& error) {
  if (!stores().precompiled) throw;
  throw CompileError(
      concat(error.what(),
             "\n  It is needed because WEFT_PRECOMPILED lacks a kernel for this program, device or "
             "group size, or was made by another Weft. See weft precompile --help."));
}

std::string question_for(const CodeName& name) {
  return concat(cache::bytes_of(name.kernel), serial::encode(name.device.target()),
                serial::encode(name.specialisation), name.device.code_identity());
}

double seconds_since(std::int64_t start) {
  return 1e-9 * static_cast<double>(steady_nanoseconds() - start);
}

} // namespace

std::string compiler_folder() { return std::string(driver::own_folder()); }

std::optional<std::string> recall(std::initializer_list<std::string_view> question) {
  return stores().compiler.empty() ? std::nullopt : stores().disk.load(key_for(question));
}

void remember(std::initializer_list<std::string_view> question, std::string_view answer) {
  // A library that was replaced while the program ran must not speak for the old one.
  if (!stores().compiler.empty() &&
      cache::compiler_identity(driver::own_folder()) == stores().compiler)
    stores().disk.store(key_for(question), answer);
}

contract::Analysis find_analysis(const contract::Hash& kernel, contract::AnalysisRequest request) {
  const std::initializer_list<std::string_view> question{"analysis", cache::bytes_of(kernel)};
  if (!dumps()) {
    std::optional<contract::Analysis> found =
        stores().precompiled ? stores().precompiled->analysis(kernel) : std::nullopt;
    if (!found) found = recall_as<contract::Analysis>(question);
    if (found) return std::move(*found);
  }
  request.dump_folder = new_dump_folder(kernel, request.record.description.name, "analysis");
  contract::Analysis analysis = compiled([&] { return analyse(request); });
  if (analysis.refusal.empty() || !analysis.questions.empty())
    remember(question, serial::encode(analysis));
  return analysis;
}

bool has_precompiled_folder() { return stores().precompiled.has_value(); }

std::optional<FoundCode> find_code(const CodeName& name) {
  if (dumps()) return std::nullopt;
  if (stores().precompiled && !name.specialisation.plain)
    if (auto binary =
            stores().precompiled->binary(name.kernel, name.device.target(),
                                         name.device.info().architecture, name.specialisation))
      return FoundCode{.binary = std::move(*binary), .is_precompiled = true};
  return recall_as<FoundCode>({"timed code", question_for(name)});
}

void require_compiler() { compiled(open_compiler); }

FoundCode compile_code(const CodeName& name, const contract::Analysis& analysis) {
  const contract::TargetSpec& target = name.device.target();
  const contract::CompileRequest request{
      analysis, target, name.specialisation, contract::Output::code,
      new_dump_folder(name.kernel, analysis.description.name, target.backend)};
  const std::int64_t start = steady_nanoseconds();
  contract::Binary binary = compiled([&] { return compile(request); });
  return {std::move(binary), seconds_since(start)};
}

void finish_code(const CodeName& name, FoundCode& code) {
  const std::int64_t start = steady_nanoseconds();
  name.device.finish_code(code.binary);
  code.compile_seconds += seconds_since(start);
  remember({"timed code", question_for(name)}, serial::encode(code));
}

} // namespace weft::detail
