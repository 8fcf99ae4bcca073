// weft inspect
#include "cache/precompiled.hpp"
#include "commands.hpp"
#include "compiling.hpp"
#include "listings.hpp"
#include "runtime/jit/compiler_library.hpp"

#include <fmt/format.h>

namespace weft::detail::tool {
namespace {

std::string shape_of(const contract::Analysis& analysis) {
  if (!analysis.questions.empty()) return "compiled for the targets of its calls, at its launch";
  if (!analysis.refusal.empty()) return "cannot run on a device";
  return analysis.plan.axes == 0 ? "launch" : fmt::format("for_each, {}-D", analysis.plan.axes);
}

std::string show(const linking::LinkedKernel& kernel, const contract::TargetSpec& target,
                 const GroupSize& size, const InspectOptions& options) {
  contract::CompileRequest request{analyse(kernel.request), target, {}};
  contract::Binary binary{.refusal = request.analysis.refusal};
  if (binary.refusal.empty()) {
    const contract::Plan& plan = request.analysis.plan;
    request.specialisation = options.generic
                                 ? cache::generic_variant(plan)
                                 : cache::tuned_variant(request.analysis, request.target);
    if (plan.axes == 0) request.specialisation.group_size = size;
    request.output = options.emit == "ir" ? contract::Output::ir : contract::Output::assembly;
    binary = compile(request);
  }
  if (!binary.refusal.empty()) return "It cannot run there:\n" + binary.refusal + "\n";
  if (options.emit == "ir") return binary.code;
  return options.emit == "asm" ? assembly_of(target, binary) : resources_of(request, binary);
}

} // namespace

void inspect(const InspectOptions& options) {
  const contract::TargetSpec target = choose_target(options.target);
  const GroupSize size = parse_group_size(options.group_size);
  std::vector kernels = read_program(options.file, MissingLibrary::skip).kernels(1);
  if (kernels.empty()) refuse_empty(options.file);
  std::erase_if(kernels, [&](const linking::LinkedKernel& kernel) {
    return title_of(kernel).find(options.kernel) == std::string::npos;
  });
  if (kernels.empty())
    throw std::runtime_error(
        fmt::format("no kernel's name or place holds \"{}\".", options.kernel));

  for (const linking::LinkedKernel& kernel : kernels) {
    if (options.emit.empty() && options.target.empty())
      fmt::print("{}: {}\n", title_of(kernel), shape_of(analyse(kernel.request)));
    else
      fmt::print("== {}\n{}\n", title_of(kernel), show(kernel, target, size, options));
  }
}

} // namespace weft::detail::tool
