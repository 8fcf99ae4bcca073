// Compiles every kernel in a program for every kind of GPU, without one, and checks the code.
//
//   weft-compile-for-gpus PROGRAM all|in-turn [--ptxas PTXAS] [--refusals FILE]
//
// In turn, each kernel gets one of each back end's architectures. FILE has a line for each kernel
// that must be refused: its name, a colon and a space, and some words of the refusal.
#include "code_checks.hpp"
#include "records.hpp"

#include "compiler/pipeline.hpp"
#include "compiler/refusal.hpp"
#include "linking/program.hpp"

#include <cstdio>
#include <fstream>
#include <span>

namespace weft::detail::compiler::test {
namespace {

using Targets = std::vector<contract::TargetSpec>;

/// The first of each back end gets the plainest code, and the others the most tuned. sm_75 is the
/// oldest that ptxas 13 knows.
std::vector<Targets> all_targets() {
  constexpr std::uint32_t everything = contract::items_in_loops - 1;
  constexpr std::uint32_t needed =
      contract::float64 | contract::atomics64 | contract::local_atomics64 | contract::local_views;
  return {{cuda("sm_75"), cuda("sm_90")},
          {{"hip", "gfx90a", 64, 4096}, {"hip", "gfx942", 64, 4096}, {"hip", "gfx1100", 32, 4096}},
          {{"opencl", "spirv", 16, 512,
            needed | contract::fused_multiply_add | contract::small_integers}},
          {{"vulkan", "spirv", 64, 128, needed}, {"vulkan", "spirv", 32, 256, everything}}};
}

struct Options {
  bool in_turn;
  std::string ptxas{};
  std::string refusals{};
};

/// The refusals that are expected and have not yet come.
class Refusals {
public:
  explicit Refusals(const std::string& path) {
    if (path.empty()) return;
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    for (std::string line; std::getline(file, line);)
      if (!line.empty() && !line.starts_with('#')) lines_.push_back(line);
  }

  /// Whether a line expects this refusal. Each line serves once.
  bool cross_off(const std::string& kernel, const std::string& refusal) {
    const std::string start = kernel + ": ";
    const auto line = std::ranges::find_if(lines_, [&](const std::string& each) {
      return each.starts_with(start) && refusal.find(each.substr(start.size())) != refusal.npos;
    });
    if (line == lines_.end()) return false;
    lines_.erase(line);
    return true;
  }

  const std::vector<std::string>& left() const { return lines_; }

private:
  std::vector<std::string> lines_;
};

std::string problem_with(const contract::AnalysisRequest& kernel, std::size_t turn,
                         const Options& options, Refusals& refusals) try {
  const contract::Analysis analysis = analyse(kernel);
  if (!analysis.questions.empty())
    return refusals.cross_off(kernel.record.description.name, analysis.refusal) ? ""
                                                                                : analysis.refusal;
  for (const Targets& targets : all_targets())
    for (std::size_t number = 0; number < targets.size(); ++number) {
      if (options.in_turn && number != turn % targets.size()) continue;
      const contract::TargetSpec& target = targets[number];
      contract::CompileRequest request = (number == 0 ? generic : tuned)(analysis, target);
      if (turn % 5 == 0) request.specialisation.tooling.symbols = contract::Symbols::lines;
      const contract::Binary binary = compile(request);
      const std::string fault = target.backend == "cuda"
                                    ? fault_in_ptx(request, binary, options.ptxas)
                                : target.backend == "hip" ? fault_in_code_object(request, binary)
                                                          : fault_in_spirv(request, binary);
      if (!fault.empty()) return target.backend + " " + target.architecture + ": " + fault;
    }
  return "";
} catch (const Refusal& refusal) {
  return refusals.cross_off(kernel.record.description.name, refusal.what()) ? "" : refusal.what();
} catch (const std::exception& error) {
  return error.what();
}

int check(const std::string& program, const Options& options) {
  linking::Program file;
  file.add(program);
  const std::vector<linking::LinkedKernel> kernels = file.kernels();
  Refusals refusals(options.refusals);
  int failures = 0;
  for (std::size_t turn = 0; const linking::LinkedKernel& linked : kernels) {
    const std::string problem = problem_with(linked.request, turn++, options, refusals);
    if (problem.empty()) continue;
    const contract::Description& kernel = linked.request.record.description;
    std::printf("%s (%s:%u):\n%s\n", kernel.name.c_str(), kernel.file.c_str(), kernel.line,
                problem.c_str());
    std::fflush(stdout);
    ++failures;
  }
  for (const std::string& line : refusals.left()) {
    std::printf("This refusal is expected, but did not come: %s\n", line.c_str());
    ++failures;
  }
  if (options.ptxas.empty()) std::puts("skipped: there is no ptxas to check the PTX");
  std::printf("%zu kernels, %d failures\n", kernels.size(), failures);
  return failures == 0 && !kernels.empty() ? 0 : 1;
}

int run(std::span<const std::string> words) {
  bool is_usable =
      words.size() >= 2 && words.size() % 2 == 0 && (words[1] == "all" || words[1] == "in-turn");
  Options options{.in_turn = is_usable && words[1] == "in-turn"};
  for (std::size_t at = 2; is_usable && at < words.size(); at += 2) {
    is_usable = words[at] == "--ptxas" || words[at] == "--refusals";
    (words[at] == "--ptxas" ? options.ptxas : options.refusals) = words[at + 1];
  }
  if (is_usable) return check(words[0], options);
  std::fputs("Usage: weft-compile-for-gpus PROGRAM all|in-turn [--ptxas PTXAS] [--refusals FILE]\n",
             stderr);
  return 2;
}

} // namespace
} // namespace weft::detail::compiler::test

int main(int argc, char** argv) try {
  return weft::detail::compiler::test::run(std::vector<std::string>(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
