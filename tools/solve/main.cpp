// The work of `weft solve`, which has checked the command line and passes it on as NAME=VALUE. It
// is a program of its own so that the other commands start without the solvers' libraries.
#include <weft/copy.hpp>
#include <weft/error.hpp>
#include <weft/sparse/matrix_market.hpp>
#include <weft/sparse/solver.hpp>

#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <thread>

namespace weft::detail::solve {
namespace {

using namespace sparse;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Settings = std::map<std::string, std::string>;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

template <class Enum> Enum named(const std::string& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value)
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  throw UsageError("weft: there is no method or preconditioner \"" + name + "\".");
}

Options options_of(const Settings& settings) {
  return {.method = named(settings.at("method"), Method::gmres),
          .preconditioner = named(settings.at("preconditioner"), Preconditioner::schwarz),
          .rtol = std::strtod(settings.at("rtol").c_str(), nullptr),
          .max_iterations = std::stoll(settings.at("max-iterations")),
          .restart = std::stoll(settings.at("restart")),
          .keep_history = settings.at("history") == "1"};
}

/// A terminal gets one line that is redrawn, and a log a new one every few seconds.
Report wait_with_progress(const Solve& pending) {
  const bool is_live = isatty(STDERR_FILENO) != 0;
  const Clock::duration interval = is_live ? 100ms : 2000ms;
  const Clock::time_point start = Clock::now();
  for (Clock::time_point due = start + interval; !pending.done();
       std::this_thread::sleep_for(2ms)) {
    if (Clock::now() < due) continue;
    due = Clock::now() + interval;
    const auto [iterations, residual] = pending.progress();
    std::fprintf(stderr, "%siteration %ld, residual %.2e, %.1f s%s", is_live ? "\r" : "",
                 iterations, residual, seconds_since(start), is_live ? "\033[K" : "\n");
  }
  if (is_live) std::fputs("\r\033[K", stderr);
  return pending.wait();
}

struct Result {
  Options options;
  Report report{};
  Array<double> x{};
  double setup_seconds = 0;
  double solve_seconds = 0;
};

Result solve_once(const Csr<double>& a, const Array<double>& b, const Options& options) {
  Clock::time_point start = Clock::now();
  const Solver solver(a, options);
  Result result{.options = solver.options(),
                .x = Array<double>(a.rows(), a.device()),
                .setup_seconds = seconds_since(start)};
  start = Clock::now();
  result.report = wait_with_progress(solver.solve(b, result.x));
  result.solve_seconds = seconds_since(start);
  return result;
}

/// Only a solve can tell that a symmetric matrix is not definite.
Result solve(const Csr<double>& a, const Array<double>& b, Options options) {
  Result result = solve_once(a, b, options);
  const Reason reason = result.report.reason;
  if (options.method != Method::automatic || result.options.method != Method::cg ||
      (reason != Reason::indefinite && reason != Reason::breakdown))
    return result;
  std::fputs("The matrix is not definite, so gmres takes over from cg.\n", stderr);
  options.method = Method::gmres;
  return solve_once(a, b, options);
}

Array<double> right_hand_side(const Csr<double>& a, const std::string& file) {
  if (file.empty()) {
    const Array<double> b(a.rows(), a.device());
    multiply(a, Array<double>(a.cols(), 1.0, a.device()), b);
    return b;
  }
  const Array<double> b = read_matrix_market_vector<double>(file, a.device());
  if (b.size() != a.rows())
    throw UsageError("weft: " + file + " has " + std::to_string(b.size()) +
                     " elements, but the matrix has " + std::to_string(a.rows()) + " rows.");
  return b;
}

std::string json_number(double value) {
  char text[32];
  return std::isfinite(value) ? std::string(text, std::to_chars(text, std::end(text), value).ptr)
                              : "null";
}

void print_json(const Csr<double>& a, const Result& result) {
  const Report& report = result.report;
  std::printf(R"({"rows": %ld, "nnz": %ld, "converged": %s, "reason": "%s", "iterations": %ld, )"
              R"("residual": %s, "method": "%s", "preconditioner": "%s", "device": "%s", )"
              R"("setup_seconds": %.6f, "solve_seconds": %.6f)",
              a.rows(), a.nnz(), report.converged ? "true" : "false",
              to_string(report.reason).c_str(), report.iterations,
              json_number(report.residual).c_str(), to_string(result.options.method).c_str(),
              to_string(result.options.preconditioner).c_str(), a.device().id().c_str(),
              result.setup_seconds, result.solve_seconds);
  std::string history;
  for (const double residual : report.history)
    history += (history.empty() ? "" : ", ") + json_number(residual);
  if (result.options.keep_history) std::printf(R"(, "history": [%s])", history.c_str());
  std::puts("}");
}

void print_text(const Csr<double>& a, const Result& result) {
  const Report& report = result.report;
  for (Index iteration = 0; const double residual : report.history)
    std::printf("%8ld  %.6e\n", iteration++, residual);
  std::printf("Matrix:    %ld rows, %ld entries\n", a.rows(), a.nnz());
  std::printf("Method:    %s, preconditioner %s, on %s\n", to_string(result.options.method).c_str(),
              to_string(result.options.preconditioner).c_str(), a.device().id().c_str());
  std::printf("Result:    %s after %ld iteration%s\n", to_string(report.reason).c_str(),
              report.iterations, report.iterations == 1 ? "" : "s");
  std::printf("Residual:  %.3e\n", report.residual);
  std::printf("Time:      %.3f s to set up, %.3f s to solve\n", result.setup_seconds,
              result.solve_seconds);
}

int run(const Settings& settings) {
  const std::string& id = settings.at("device");
  const std::string& file = settings.at("matrix");
  const std::string& output = settings.at("output");
  const auto a = read_matrix_market<double>(file, id.empty() ? default_device() : device(id));
  if (a.rows() != a.cols())
    throw UsageError("weft: " + file + " has " + std::to_string(a.rows()) + " rows and " +
                     std::to_string(a.cols()) + " columns, but solve needs a square matrix.");
  const Result result = solve(a, right_hand_side(a, settings.at("rhs")), options_of(settings));
  (settings.at("json") == "1" ? print_json : print_text)(a, result);
  if (std::fflush(stdout) != 0) throw Error("weft: cannot write to the standard output.");
  if (!result.report.converged)
    throw Error("weft: the solve did not converge (" + to_string(result.report.reason) + "). " +
                explain(result.report.reason) +
                (output.empty() ? "" : " " + output + " was not written."));
  if (!output.empty()) write_matrix_market(output, result.x);
  return 0;
}

} // namespace
} // namespace weft::detail::solve

int main(int argc, char** argv) try {
  weft::detail::solve::Settings settings;
  for (const std::string word : std::span(argv + 1, argv + argc))
    settings[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  if (settings.contains("matrix")) return weft::detail::solve::run(settings);
  std::fputs("This is a part of weft solve. Run that instead.\n", stderr);
  return 2;
} catch (const std::exception& error) {
  const bool is_signed = std::string_view(error.what()).starts_with("weft:");
  std::fprintf(stderr, "%s%s\n", is_signed ? "" : "weft: ", error.what());
  return 1;
}
