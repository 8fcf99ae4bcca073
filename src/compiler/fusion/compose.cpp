#include "compiler/fusion/compose.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/dump.hpp"
#include "compiler/fusion/schedules.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/loaded_module.hpp"
#include "compiler/optimiser.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/plan/find_scalars.hpp"
#include "compiler/passes/plan/lower_failures.hpp"
#include "compiler/passes/plan/make_plan.hpp"
#include "compiler/passes/plan/summarise_indices.hpp"
#include "compiler/refusal.hpp"

namespace weft::detail::compiler {

namespace {

contract::Description describe(const Parts& parts) {
  contract::Description whole{.closure_size = parts.closure_size(),
                              .closure_alignment = contract::wide_access_bytes};
  for (const Part& part : parts.all()) {
    const contract::Description& own = part.analysis->description;
    whole.name += (whole.name.empty() ? "" : " + ") + own.name;
    whole.closure_alignment = std::max(whole.closure_alignment, own.closure_alignment);
    for (contract::CapturedPointer pointer : own.pointers) {
      pointer.offset += part.offset;
      pointer.target = contract::none;
      whole.pointers.push_back(std::move(pointer));
    }
    for (const contract::ByteRange& table : own.tables)
      whole.tables.push_back({table.offset + part.offset, table.size});
  }
  return whole;
}

} // namespace

contract::Analysis compose(const contract::CompositionRequest& request) {
  LoadedModule loaded;
  const Parts parts(loaded.module(), request);
  contract::Analysis fused{.description = describe(parts)};
  llvm::Function& body = build_schedule(loaded.module(), parts, request.recipe);
  Dump dump(contract::AnalysisRequest{.record = {fused.description, {}},
                                      .dump_folder = request.dump_folder},
            loaded.module());
  run<lower_visits>(body);
  Optimiser().run(body, "sroa,early-cse,adce,simplifycfg");
  run<drop_unused>(body);

  contract::Plan& plan = fused.plan;
  plan.own_size = fused.description.closure_size;
  plan.axes = static_cast<std::uint8_t>(body.arg_size() - 1);
  plan.has_loops = has_loop(body);
  plan.private_bytes = private_bytes(body);
  run<find_scalars>(body, fused.description, plan);
  run<make_plan>(body, fused.description, plan);
  if (plan.untraced) throw Refusal({.what = "its pointers cannot be followed once it is fused"});
  run<lower_failures>(body, plan.sites);
  dump.finish();
  fused.bitcode = loaded.bitcode();
  return fused;
}

} // namespace weft::detail::compiler
