#include "compiler/pipeline.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/loaded_module.hpp"
#include "compiler/passes/instrument/check_indices.hpp"
#include "compiler/passes/instrument/count_work.hpp"
#include "compiler/passes/instrument/describe_source.hpp"
#include "compiler/passes/instrument/watch_accesses.hpp"
#include "compiler/passes/legalise/bind_failures.hpp"
#include "compiler/passes/legalise/bind_maths.hpp"
#include "compiler/passes/legalise/check_legality.hpp"
#include "compiler/passes/legalise/fix_contraction.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/legalise/fold_long_double.hpp"
#include "compiler/passes/legalise/host_abi.hpp"
#include "compiler/passes/legalise/link_units.hpp"
#include "compiler/passes/legalise/lower_markers.hpp"
#include "compiler/passes/legalise/order_zeros.hpp"
#include "compiler/passes/legalise/settle_signs.hpp"
#include "compiler/passes/legalise/strip_host_code.hpp"
#include "compiler/passes/lower/link_device_library.hpp"
#include "compiler/passes/lower/place_local_memory.hpp"
#include "compiler/passes/optimise/fold_bounded_tests.hpp"
#include "compiler/passes/optimise/vector_variants.hpp"
#include "compiler/passes/plan/extend_closure.hpp"
#include "compiler/passes/plan/fail_at_strays.hpp"
#include "compiler/passes/plan/find_scalars.hpp"
#include "compiler/passes/plan/find_tallies.hpp"
#include "compiler/passes/plan/lower_failures.hpp"
#include "compiler/passes/plan/lower_prints.hpp"
#include "compiler/passes/plan/make_plan.hpp"
#include "compiler/passes/plan/summarise_indices.hpp"
#include "compiler/passes/plan/unroll_short_loops.hpp"
#include "compiler/passes/specialise/apply_facts.hpp"
#include "compiler/passes/specialise/bind_arguments.hpp"
#include "compiler/passes/specialise/bind_rows.hpp"
#include "compiler/passes/specialise/mark_aliasing.hpp"
#include "compiler/passes/specialise/mark_device_atomics.hpp"
#include "compiler/target.hpp"

namespace weft::detail::compiler {

namespace {

std::vector<Problem> legalise(llvm::Function& body, Optimiser& optimiser) {
  run<bind_maths>(*body.getParent());
  run<lower_markers>(body);
  undo_host_conventions(body, optimiser);
  run<fold_long_double>(body);
  optimiser.run(body, "lower-expect,lower-constant-intrinsics,sroa,early-cse,adce,simplifycfg");
  return check_legality(body);
}

/// Tells a launch what to do about each pointer that leads to no memory of its device.
void note_origins(llvm::ArrayRef<PointerOrigin> origins, contract::Analysis& analysis) {
  contract::Plan& plan = analysis.plan;
  for (contract::PointerUse& use : plan.uses) {
    const auto& [path, problem] = origins[use.pointer];
    if (problem)
      use.refusal = Refusal(*problem).what();
    else if (!use.always_followed && !llvm::is_contained(plan.stray, use.pointer) &&
             analysis.description.pointers[use.pointer].kind == contract::PointerKind::raw)
      use.path_if_optional = path;
  }
  // A launch need not look at a vector that it could not copy, or that the kernel only measures.
  llvm::erase_if(plan.objects, [&](const contract::HostObject& object) {
    // A vector's end is listed just after its start.
    const auto use = std::ranges::find_if(plan.uses, [&](const contract::PointerUse& known) {
      return known.pointer == object.use.pointer || known.pointer == object.use.pointer + 1;
    });
    return object.element_size != 0 && object.parts.empty() &&
           (use == plan.uses.end() || use->written);
  });
}

std::string emit(Target& target, llvm::Module& module, contract::Output output,
                 contract::Binary& binary) {
  if (output == contract::Output::code) return target.emit(module, binary);
  if (output == contract::Output::assembly) return target.emit_assembly(module, binary);
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

} // namespace

contract::Analysis analyse(const contract::AnalysisRequest& request) {
  LoadedModule loaded(request.record.code.bitcode);
  llvm::Module& module = loaded.module();
  llvm::Function& body = loaded.body();
  Dump dump(request, module);
  Optimiser optimiser;

  run<link_units>(module, request);
  if (request.checks != contract::Checks::none) run<mark_indices>(module);
  run<mark_slices>(module);
  run<describe_intrinsics>(module);
  run<strip_host_code>(module);
  run<bind_failures>(module);
  run<bind_maths>(module);
  run<flatten>(body, optimiser);
  Devirtualised calls = run<devirtualise>(body, request, optimiser);
  std::vector<Problem> problems = legalise(body, optimiser);
  if (!problems.empty()) {
    run<flatten_further>(body, optimiser);
    problems = legalise(body, optimiser);
  }
  if (!problems.empty()) {
    run<flatten_by_rewriting>(body, optimiser);
    problems = legalise(body, optimiser);
  }
  if (!problems.empty() && !calls.questions.empty())
    return {.refusal =
                Refusal({.what = "it makes an indirect call, whose target only a launch can tell"})
                    .what(),
            .questions = std::move(calls.questions)};
  if (!problems.empty()) throw Refusal(problems);
  run<settle_signs>(body, optimiser);
  run<drop_unused>(body);
  run<fix_contraction>(body);
  run<order_zeros>(body);

  contract::Analysis analysis;
  analysis.plan.axes = static_cast<std::uint8_t>(body.arg_size() - 1);
  run<find_traversal>(body, analysis.plan);
  run<lower_prints>(body, analysis.plan.sites);
  const std::vector<PointerOrigin> origins =
      run<extend_closure>(body, request, calls.receivers, analysis);
  if (!analysis.plan.objects.empty()) optimiser.run(body, "early-cse,adce");
  for (const auto& [number, origin] : llvm::enumerate(origins))
    if (llvm::is_contained(request.assumptions.stray, origin.path))
      analysis.plan.stray.push_back(static_cast<std::uint32_t>(number));
  if (!analysis.plan.stray.empty())
    run<fail_at_strays>(body, analysis.description, analysis.plan.stray);
  // A check would report each copy, gdb stop in only one, and a group's loops may hold barriers.
  if (request.checks == contract::Checks::none && !request.keeps_loops && analysis.plan.axes > 0)
    run<unroll_short_loops>(body, optimiser);
  analysis.plan.has_loops = has_loop(body);
  analysis.plan.private_bytes = private_bytes(body);
  run<find_scalars>(body, analysis.description, analysis.plan);
  run<make_plan>(body, analysis.description, analysis.plan);
  run<summarise_indices>(body, analysis.description, analysis.plan);
  if (request.checks == contract::Checks::none)
    run<find_tallies>(body, analysis.description, analysis.plan);
  note_origins(origins, analysis);
  if (request.checks == contract::Checks::all)
    run<mark_watches>(body, analysis.description, analysis.plan.watches);
  if (request.checks != contract::Checks::none)
    run<check_indices>(body, analysis.description, analysis.plan.sites);
  run<lower_failures>(body, analysis.plan.sites);
  run<drop_unused>(body);
  dump.finish();
  analysis.bitcode = loaded.bitcode();
  return analysis;
}

contract::Binary compile(const contract::CompileRequest& request) {
  const std::unique_ptr<Target> target = make_target(request.target);
  LoadedModule loaded(request.analysis.bitcode);
  Dump dump(request, loaded.module());
  Optimiser optimiser(&target->machine(), request.specialisation.plain);

  target->check(loaded.body());
  SourceDescriber source(loaded.body(), request, target->debug_support());
  loaded.retarget(target->machine());
  run<lower_visits>(loaded.body());
  run<lower_contraction>(loaded.body(), target->has_fma());
  contract::Binary binary{.reports = !calls_of(loaded.module(), intrinsic::report).empty()};
  replace_calls(loaded.module(), intrinsic::permuted, [&](llvm::IRBuilder<>&, llvm::CallBase&) {
    binary.loop.remarks |= contract::permuted_dimensions;
    return nullptr;
  });
  run<fix_scalars>(loaded.body(), request.specialisation.values);
  const PointsTo points_to(loaded.body(), request.analysis.description);
  run<mark_aliasing>(loaded.body(), points_to, request);
  run<mark_device_atomics>(loaded.body(), points_to, request);
  run<apply_facts>(loaded.body(), points_to, request, target->global_address_space());
  const Kernel kernel = run<bind_arguments>(loaded.body(), request, target->global_address_space());
  run<bind_rows>(kernel, target->has_rows());
  binary.reports |= run<lower_watches>(kernel, target->can_call_host());
  if (request.output == contract::Output::work) return {.code = count_work(kernel, optimiser)};
  if (request.output == contract::Output::local_bytes)
    return {.local_bytes = count_local_memory(kernel, optimiser)};
  source.prepare(kernel, binary);

  llvm::Function& entry = target->build_entry(kernel, optimiser, binary);
  run<link_device_library>(loaded.module(),
                           Arithmetic{target->has_fma(), target->has_nvidia_estimates()});
  if (target->prefers_calls()) run<keep_maths_out_of_line>(entry, optimiser);
  run<inline_calls>(entry);
  for (llvm::Function& function : loaded.module())
    if (!function.isDeclaration()) run<lower_contraction>(function, target->has_fma());
  if (!optimiser.is_plain()) run<fold_bounded_tests>(entry);
  target->optimise(entry, optimiser);
  run<drop_unused>(entry);
  source.finish(entry, binary);

  loaded.verify();
  binary.code = run<emit>(*target, loaded.module(), request.output, binary);
  loaded.check_diagnostics();
  dump.add_code(binary.code);
  dump.finish();
  return binary;
}

} // namespace weft::detail::compiler
