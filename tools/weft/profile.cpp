// weft profile
#include "commands.hpp"
#include "profile/output_file.hpp"
#include "profile/report.hpp"
#include "profile/scratch.hpp"
#include "support/clock.hpp"
#include "support/compiler_arguments.hpp"
#include "support/installation.hpp"

#include <algorithm>
#include <csignal>
#include <sstream>

namespace weft::detail::tool {
namespace {

using namespace profile;

struct Output {
  OutputFile file;
  std::string (*format)(const Report&);
};

volatile std::sig_atomic_t was_interrupted = 0;

/// A signal that was meant for the command, or a launcher's second one, must not cost the report.
void outlive_interruptions() {
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ})
    if (std::signal(signal, [](int /*signal*/) { was_interrupted = 1; }) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

std::vector<Output> check_outputs(const ProfileOptions& options) {
  std::vector<Output> outputs;
  std::vector<std::filesystem::path> taken;
  for (const auto& [path, format] : {std::pair{&options.json, &as_json},
                                     {&options.trace, &as_trace},
                                     {&options.html, &as_page}}) {
    if (!*path) continue;
    outputs.push_back({OutputFile(**path), format});
    taken.push_back(std::filesystem::weakly_canonical(std::filesystem::absolute(**path)));
    if (std::ranges::count(taken, taken.back()) > 1)
      throw WrongUsage("\"" + **path + "\" is named for two outputs. Give each a file of its own.");
  }
  return outputs;
}

/// Ranks on other machines are likelier to see the working folder than this machine's temporary
/// one.
std::filesystem::path scratch_parent(const ProfileOptions& options, bool is_rank) {
  if (!options.scratch.empty()) return options.scratch;
  const std::string program = std::filesystem::path(options.command[0]).filename();
  const bool is_launcher =
      program.starts_with("mpirun") || program.starts_with("mpiexec") || program == "srun";
  if ((is_rank || is_launcher) && access(".", W_OK) == 0) return ".";
  return setting("TMPDIR").empty() ? "/tmp" : setting("TMPDIR");
}

void measure_roofline(profile::Device& device, std::vector<std::string>& warnings) try {
  Command command{{Installation::current().libraries() / "weft-roofline", device.name},
                  {{"WEFT_DEVICE", device.id},
                   {"WEFT_ADAPT", "0"},
                   {"WEFT_CHECK", ""},
                   {"WEFT_PRECOMPILED", ""}}};
  if (device.id == "cpu")
    command.environment["WEFT_NUM_THREADS"] = std::to_string(device.compute_units);
  const Outcome outcome = capture(command);
  Roofline roof;
  if (!(std::istringstream(outcome.out) >> roof.bytes >> roof.float32_operations >>
        roof.float64_operations))
    throw std::runtime_error(outcome.err.empty() ? "it " + outcome.describe()
                                                 : outcome.err.substr(0, outcome.err.find('\n')));
  device.roofline = roof;
} catch (const std::runtime_error& error) {
  warnings.push_back(concat("The roofline of ", device.id, " was not measured: ", error.what()));
}

void add_warnings(Report& report, const ProfileOptions& options, std::int64_t missing_ranks) {
  if (report.processes.empty())
    report.warnings.emplace_back(
        "No process of the command used Weft, or none could see the scratch folder.");
  if (missing_ranks > 0)
    report.warnings.push_back(
        concat(missing_ranks, " rank(s) had not finished, or do not share the scratch folder."));
  std::uint64_t untimed = 0;
  for (const Row& row : report.rows)
    untimed += row.calls > row.timed && row.kind <= RowKind::region ? row.calls - row.timed : 0;
  if (untimed != 0)
    report.warnings.push_back(
        concat(untimed, " call(s) were not seen to end. They are counted, but not timed."));
  if (report.dropped_events != 0 && (options.trace || options.html))
    report.warnings.push_back(concat("The timeline has each process's first ", options.events,
                                     " events, and lacks ", report.dropped_events,
                                     ". The totals have all. --events raises the limit."));
}

/// Returns whether every file was written.
bool report_on(Report& report, const std::vector<Output>& outputs) {
  std::string text = as_text(report);
  bool written = true;
  for (const Output& output : outputs) {
    try {
      output.file.write(output.format(report));
    } catch (const std::system_error& error) {
      text += concat("weft: ", error.what(), "\n");
      written = false;
    }
  }
  std::fputs(text.c_str(), stderr);
  return written;
}

Outcome profile_and_report(const ProfileOptions& options) {
  const std::vector<Output> outputs = check_outputs(options);
  std::optional<profiler::Rank> rank = profiler::rank_from_environment();
  if (rank && rank->count == 1) rank.reset();
  outlive_interruptions();
  Scratch scratch(scratch_parent(options, rank.has_value()), rank,
                  options.json.value_or("") + options.trace.value_or("") +
                      options.html.value_or(""));

  Command command{options.command};
  const std::uint64_t events = options.trace || options.html ? options.events : 0;
  for (const char* variable : profiler::request_variables)
    command.environment[variable] = concat(events, ":", scratch.path().native());
  const std::int64_t start = steady_nanoseconds();
  Outcome outcome;
  try {
    outcome = run(command);
  } catch (const std::system_error&) {
    scratch.finish(true);
    throw;
  }
  const std::int64_t elapsed = steady_nanoseconds() - start;
  if (!scratch.finish(!outcome.succeeded())) return outcome;

  Report report = read_report(scratch.path());
  report.command = options.command;
  report.outcome = outcome;
  report.elapsed = elapsed;
  add_warnings(report, options, scratch.missing());
  const bool is_hurried =
      (rank && !outcome.succeeded()) || outcome.signal == SIGINT || outcome.signal == SIGTERM;
  for (Id number = 0; profile::Device& device : report.devices) {
    const auto ran_here = [id = number++](const Row& row) {
      return row.kind == RowKind::kernel && row.device == id;
    };
    if (!options.no_roofline && !is_hurried && was_interrupted == 0 &&
        std::ranges::any_of(report.rows, ran_here))
      measure_roofline(device, report.warnings);
  }
  if (!report_on(report, outputs) && outcome.succeeded()) outcome.status = 1;
  return outcome;
}

} // namespace

void run_profiled(const ProfileOptions& options) {
  if (options.command.empty())
    throw WrongUsage(
        "there is no command to profile. Put it after --, as in: weft profile -- ./program");
  end_like(profile_and_report(options));
}

} // namespace weft::detail::tool
