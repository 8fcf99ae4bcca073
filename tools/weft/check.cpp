// weft check
#include "commands.hpp"
#include "contract/tally.hpp"
#include "support/compiler_arguments.hpp"

#include <cstdio>
#include <fstream>
#include <set>

namespace weft::detail::tool {
namespace {

namespace tally = contract::tally;

/// Says what was found, and also what was not looked for.
std::string summary_of(const std::multiset<std::string, std::less<>>& lines, bool only_bounds) {
  const std::size_t findings = lines.count(tally::finding);
  if (lines.empty()) return "no kernel ran on this machine, so nothing was checked.";
  std::string text =
      findings == 0 ? "no faults found."
                    : std::to_string(findings) + (findings == 1 ? " fault" : " faults") + " found.";
  if (only_bounds)
    text += " Only indices were checked.";
  else if (lines.contains(tally::ran_elsewhere))
    text += " Off the CPU only indices are checked: for races and the rest, set WEFT_DEVICE=cpu.";
  return text;
}

Outcome check_and_report(const CheckOptions& options) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "tally";
  if (!std::ofstream(file)) throw std::runtime_error("cannot write to " + file.string() + ".");
  const Outcome outcome =
      run({options.command,
           {{"WEFT_CHECK", options.only_bounds ? "bounds" : "all"}, {tally::file_variable, file}}});

  std::multiset<std::string, std::less<>> lines;
  std::ifstream written(file);
  for (std::string line; std::getline(written, line);) lines.insert(line);
  std::fprintf(stderr, "weft check: %s\n", summary_of(lines, options.only_bounds).c_str());
  return lines.contains(tally::finding) ? Outcome{.status = 1} : outcome;
}

} // namespace

void run_checked(const CheckOptions& options) {
  if (options.command.empty())
    throw WrongUsage(
        "there is no command to check. Put it after --, as in: weft check -- ./program");
  end_like(check_and_report(options));
}

} // namespace weft::detail::tool
