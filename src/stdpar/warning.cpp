#include <weft/stdpar/runtime.hpp>

#include <cstdio>
#include <string>

namespace weft::detail::stdpar {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(std::min(line.find_first_not_of(' '), line.size()));
}

/// A refusal has a title, and then each cause on a line, with its places further in below it.
std::string in_one_line(std::string_view message) {
  constexpr std::string_view prefix = "weft: ";
  if (message.starts_with(prefix)) message.remove_prefix(prefix.size());
  std::string line(take_line(message));
  if (line.ends_with(':')) line.append(" ").append(take_line(message));
  if (message.starts_with("    ")) line.append(", ").append(take_line(message));
  return line;
}

} // namespace

void warn_of_host(const char* algorithm, std::string_view why) {
  std::fprintf(stderr, "weft: warning: std::%s runs on the host: %s\n", algorithm,
               in_one_line(why).c_str());
}

} // namespace weft::detail::stdpar
