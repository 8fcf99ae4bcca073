#include "compiler_arguments.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string_view>
#include <utility>

namespace weft::detail::tool {
namespace {

namespace fs = std::filesystem;

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The words of a response file, with its quotes and backslashes undone.
Arguments read_words(std::istream& file) {
  Arguments words;
  std::string word;
  char quote = 0;
  for (char c = 0; file.get(c);) {
    if (c == '\\') {
      if (file.get(c)) word += c;
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || std::isspace(static_cast<unsigned char>(c)) == 0) {
      word += c;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

/// `open` holds the files being read, so that one that names itself is left for clang to refuse.
void expand_response_files(const Arguments& given, Arguments& open, Arguments& expanded) {
  for (const std::string& word : given) {
    std::error_code ignored;
    // A pipe can be read only once, and that is for clang to do.
    if (!word.starts_with('@') || !fs::is_regular_file(word.substr(1), ignored) ||
        std::ranges::find(open, word) != open.end()) {
      expanded.push_back(word);
      continue;
    }
    std::ifstream file(word.substr(1));
    open.push_back(word);
    expand_response_files(read_words(file), open, expanded);
    open.pop_back();
  }
}

bool takes_next_word(std::string_view option) {
  return is_any_of(option, {"-o",
                            "-x",
                            "-I",
                            "-D",
                            "-U",
                            "-L",
                            "-B",
                            "-T",
                            "-u",
                            "-z",
                            "-MF",
                            "-MT",
                            "-MQ",
                            "-MJ",
                            "-include",
                            "-include-pch",
                            "-imacros",
                            "-isystem",
                            "-iquote",
                            "-idirafter",
                            "-isysroot",
                            "--sysroot",
                            "-target",
                            "--std",
                            "--param",
                            "-mllvm",
                            "-Xclang",
                            "-Xlinker",
                            "-Xassembler",
                            "-Xanalyzer",
                            "-Xpreprocessor"});
}

/// What a command line asks the compiler to do.
struct Job {
  std::string standard;       ///< The last one named, such as "gnu++17".
  bool has_cxx_input = false; ///< Something that may be C++, as far as -x tells.
  bool has_linkable_input = false;
  bool stops_before_linking = false;
  bool is_static = false;
  bool only_preprocesses = false;
  bool wants_stdpar = false;

  bool links() const { return has_linkable_input && !stops_before_linking; }

  void add_input(const fs::path& file, std::string_view language) {
    const bool by_name = language == "none";
    const bool is_header =
        by_name ? is_any_of(file.extension().native(), {".h", ".hh", ".hpp", ".hxx", ".H"})
                : language.ends_with("-header");
    has_linkable_input |= !is_header;
    has_cxx_input |= by_name || language.find("c++") != std::string_view::npos;
  }
};

Job read_job(const Arguments& given) {
  Arguments open;
  Arguments words;
  expand_response_files(given, open, words);

  Job job;
  std::string language = "none";
  bool options_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (options_ended || word == "-" || !word.starts_with('-')) {
      job.add_input(word, language);
    } else if (takes_next_word(word)) {
      if (++i == words.size()) throw WrongUsage(word + " needs a value after it");
      if (word == "-x") language = words[i];
      if (word == "--std") job.standard = words[i];
    } else if (word.starts_with("-x")) {
      language = word.substr(2);
    } else if (word.starts_with("-std=") || word.starts_with("--std=")) {
      job.standard = word.substr(word.find('=') + 1);
    } else {
      options_ended = word == "--";
      job.has_linkable_input |= word.starts_with("-l");
      job.only_preprocesses |= word == "-E";
      job.wants_stdpar |= word == "-fweft-stdpar";
      job.is_static |= is_any_of(word, {"-static", "--static", "-static-pie"});
      job.stops_before_linking |=
          is_any_of(word, {"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only", "--analyze",
                           "--precompile", "--compile", "--assemble", "--preprocess"});
    }
  }
  return job;
}

/// The option that brings `standard` up to C++20 in the same dialect, or nothing if it is there.
Arguments raise_standard(std::string_view standard) {
  if (standard.empty()) return {"-std=gnu++20"};
  const std::size_t plus = standard.find("++");
  if (plus == std::string_view::npos) return {};
  if (!is_any_of(standard.substr(plus + 2), {"98", "03", "0x", "11", "1y", "14", "1z", "17"}))
    return {};
  return {"-std=" + std::string(standard.substr(0, plus)) + "++20"};
}

/// Adds options that clang must not warn about when a step has no use for them.
void append_quietly(Arguments& to, const Arguments& options) {
  if (options.empty()) return;
  to.emplace_back("--start-no-unused-arguments");
  to.insert(to.end(), options.begin(), options.end());
  to.emplace_back("--end-no-unused-arguments");
}

bool is_only_gccs(std::string_view option) {
  if (!option.starts_with("-f")) return false;
  option.remove_prefix(option.starts_with("-fno-") ? 5 : 2);
  std::istringstream starts(WEFT_GCC_ONLY_FLAGS);
  for (std::string start; starts >> start;)
    if (option.starts_with(start)) return true;
  return false;
}

/// A program loads each of these only if it uses it.
Arguments optional_libraries(const Installation& weft) {
  Arguments options;
  for (const std::string name : {"weft-sparse", "weft-mpi"})
    if (fs::exists(weft.libraries() / ("lib" + name + ".so")))
      options.push_back("-Wl,--push-state,--as-needed,-l" + name + ",--pop-state");
  return options;
}

/// Makes make, ninja and ccache notice another clang or plugin.
Arguments toolchain_options(const Installation& weft, const fs::path& clang, const Job& job) {
  const std::string identity = toolchain_identity(weft, clang);
  Arguments options{"-fplugin-arg-weft-toolchain=" + identity, "-Xclang",
                    "-fdepfile-entry=" + weft.plugin().string(), "-Xclang",
                    "-fdepfile-entry=" + fs::canonical(clang).string()};
  // ccache sets this for the compilers that it runs.
  if (job.only_preprocesses && std::getenv("CCACHE_DISABLE") != nullptr)
    options.insert(options.end(), {"-DWEFT_TOOLCHAIN_PRAGMA=\"weft toolchain_" + identity + '"',
                                   "-include", weft.headers() / "weft/detail/ccache.hpp"});
  return options;
}

} // namespace

Arguments with_weft_arguments(const Installation& weft, const Arguments& given) {
  const Job job = read_job(given);
  if (job.links() && job.is_static)
    throw WrongUsage("a Weft program cannot be linked with -static: it loads drivers and kernels "
                     "as it runs.\n  Leave that option out.");

  const std::string plugin = weft.plugin();
  Arguments result;
  append_quietly(result, {"-fpass-plugin=" + plugin, "-fplugin=" + plugin});
  // Naming it would move it before the C++ library's headers, which wrap those in it.
  if (weft.headers() != "/usr/include") append_quietly(result, {"-isystem", weft.headers()});
  if (job.wants_stdpar) append_quietly(result, {"-isystem", weft.headers() / "weft/stdpar/shadow"});
  // It must come before any other allocator.
  if (job.wants_stdpar && job.links())
    append_quietly(result, {WEFT_STDPAR_WRAPS, "-Wl,--push-state,--no-as-needed", "-Xlinker",
                            weft.libraries() / "libweft-stdpar.so", "-Wl,--pop-state"});

  const auto end_of_options = std::ranges::find(given, "--");
  for (auto word = given.begin(); word != end_of_options; ++word) {
    const bool is_value = word != given.begin() && takes_next_word(word[-1]);
    if (!is_value && *word == "-fno-weft-embed")
      append_quietly(result, {"-Xclang", "-mllvm", "-Xclang", "-weft-embed=false"});
    else if (is_value || (!is_only_gccs(*word) && *word != "-fweft-stdpar"))
      result.push_back(*word);
  }
  if (job.has_cxx_input) append_quietly(result, raise_standard(job.standard));
  // -Wl would split a path at its commas.
  if (job.links()) {
    append_quietly(result, {"-L" + weft.libraries().string(), "-lweft", "-Xlinker", "-rpath",
                            "-Xlinker", weft.libraries()});
    append_quietly(result, optional_libraries(weft));
  }
  result.insert(result.end(), end_of_options, given.end());
  return result;
}

Command compiler_command(const Arguments& given, const fs::path& clang_given) {
  const Installation weft = Installation::current();
  const Arguments arguments = with_weft_arguments(weft, given);
  weft.require_complete();
  const fs::path clang = clang_given.empty() ? require_clang() : clang_given;
  const Job job = read_job(given);

  Command command{{clang, "--driver-mode=g++"}};
  // Unlike the system's linker, clang's own always reads -flto's objects. A later choice wins.
  if (job.links() && fs::exists(fs::canonical(clang).parent_path() / "ld.lld"))
    append_quietly(command.arguments, {"-fuse-ld=lld"});
  // After the user's, where a precompiled header has to be the first that is included.
  const auto end_of_options = std::ranges::find(arguments, "--");
  command.arguments.insert(command.arguments.end(), arguments.begin(), end_of_options);
  append_quietly(command.arguments, toolchain_options(weft, clang, job));
  command.arguments.insert(command.arguments.end(), end_of_options, arguments.end());
  return command;
}

} // namespace weft::detail::tool
