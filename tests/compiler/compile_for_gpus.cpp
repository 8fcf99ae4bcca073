// Compiles every kernel in a program for every kind of GPU, without one, and checks the code.
//
//   weft-compile-for-gpus PROGRAM all|in-turn [PTXAS]
//
// In turn, each kernel gets one of each back end's architectures.
#include "code_checks.hpp"
#include "records.hpp"

#include "compiler/pipeline.hpp"
#include "compiler/refusal.hpp"
#include "linking/program.hpp"

#include <cstdio>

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
  std::string ptxas;
};

std::string problem_with(const contract::AnalysisRequest& kernel, std::size_t turn,
                         const Options& options) try {
  const contract::Analysis analysis = analyse(kernel);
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
  const bool expected = kernel.record.description.file.find("refus") != std::string::npos;
  return expected ? "" : refusal.what();
} catch (const std::exception& error) {
  return error.what();
}

int check(const std::string& program, const Options& options) {
  linking::Program file;
  file.add(program);
  const std::vector<linking::LinkedKernel> kernels = file.kernels();
  int failures = 0;
  for (std::size_t turn = 0; const linking::LinkedKernel& linked : kernels) {
    const std::string problem = problem_with(linked.request, turn++, options);
    if (problem.empty()) continue;
    const contract::Description& kernel = linked.request.record.description;
    std::printf("%s (%s:%u):\n%s\n", kernel.name.c_str(), kernel.file.c_str(), kernel.line,
                problem.c_str());
    std::fflush(stdout);
    ++failures;
  }
  std::printf("%zu kernels, %d failures%s\n", kernels.size(), failures,
              options.ptxas.empty() ? "; the check by ptxas was skipped, as it is not installed"
                                    : "");
  return failures == 0 && !kernels.empty() ? 0 : 1;
}

} // namespace
} // namespace weft::detail::compiler::test

int main(int argc, char** argv) try {
  if (argc == 3 || argc == 4)
    return weft::detail::compiler::test::check(
        argv[1], {std::string_view(argv[2]) == "in-turn", argc == 4 ? argv[3] : ""});
  std::fputs("Usage: weft-compile-for-gpus PROGRAM all|in-turn [PTXAS]\n", stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
