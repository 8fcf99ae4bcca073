#include "launcher.hpp"

#include "compiler_arguments.hpp"

#include <algorithm>
#include <filesystem>

namespace weft::detail::tool {
namespace {

/// GCC could not link clang's bitcode, and neither reads the other's profiles.
bool suits_only_one_compiler(const std::string& option) {
  return std::ranges::any_of(std::initializer_list<const char*>{"-flto", "-fno-fat-lto",
                                                                "-ffat-lto", "-fprofile-generate",
                                                                "-fprofile-use", "-fauto-profile"},
                             [&](const char* start) { return option.starts_with(start); });
}

/// CMake has GCC include the header that it precompiles, for which clang would take the old result.
void remove_old_precompiled_header(const Arguments& arguments) {
  const auto output =
      std::ranges::adjacent_find(arguments, [](const auto& option, const auto& value) {
        return option == "-o" && value.ends_with(".gch");
      });
  if (output != arguments.end()) std::filesystem::remove(output[1]);
}

void adapt_from_gcc(Arguments& arguments, int version) {
  std::erase_if(arguments, suits_only_one_compiler);
  // The project has kept clear of GCC's warnings, not of clang's.
  std::erase_if(arguments, [](const std::string& word) { return word.starts_with("-Werror"); });
  arguments.insert(arguments.end(),
                   {"-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument",
                    "-Wno-unused-command-line-argument", "-fno-sanitize=function"});
  // From 14 on, GCC too puts a template's constraints in its symbol.
  if (version < 14) arguments.emplace_back("-fclang-abi-compat=17");
}

} // namespace

Command launcher_command(const Arguments& words) {
  const auto dashes = std::ranges::find(words, "--");
  Arguments arguments;
  Arguments through;
  std::string clang;
  int compiler_words = 1;
  int gcc = 0;
  for (auto word = words.begin(); word != dashes; ++word) {
    const std::string value = word->substr(word->find('=') + 1);
    if (word->starts_with("--weft-clang="))
      clang = value;
    else if (word->starts_with("--weft-through="))
      through.push_back(value);
    else if (word->starts_with("--weft-skip="))
      compiler_words += std::max(std::stoi(value), 0);
    else if (word->starts_with("--weft-gcc="))
      gcc = std::stoi(value);
    else
      arguments.push_back(*word);
  }
  if (words.end() - dashes <= compiler_words)
    throw WrongUsage("c++-launcher is for Weft's CMake package. To compile, use weft c++.");

  // The compiler's own folders are searched after those that the project names.
  arguments.insert(arguments.begin(), dashes + 1 + compiler_words, words.end());
  if (gcc != 0) {
    adapt_from_gcc(arguments, gcc);
    remove_old_precompiled_header(arguments);
  }
  Command command = compiler_command(arguments, clang);
  command.arguments.insert(command.arguments.begin(), through.begin(), through.end());
  return command;
}

} // namespace weft::detail::tool
