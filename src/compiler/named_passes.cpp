#include "compiler/named_passes.hpp"

#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/loaded_module.hpp"
#include "compiler/passes/instrument/check_indices.hpp"
#include "compiler/passes/legalise/bind_failures.hpp"
#include "compiler/passes/legalise/bind_maths.hpp"
#include "compiler/passes/legalise/check_legality.hpp"
#include "compiler/passes/legalise/fix_contraction.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/legalise/fold_aggregates.hpp"
#include "compiler/passes/legalise/fold_long_double.hpp"
#include "compiler/passes/legalise/link_units.hpp"
#include "compiler/passes/legalise/lower_markers.hpp"
#include "compiler/passes/legalise/order_zeros.hpp"
#include "compiler/passes/legalise/reveal_pointers.hpp"
#include "compiler/passes/legalise/settle_signs.hpp"
#include "compiler/passes/legalise/strip_host_code.hpp"
#include "compiler/passes/legalise/translate_neon.hpp"
#include "compiler/passes/legalise/translate_x86.hpp"
#include "compiler/passes/loops/reorder_sums.hpp"
#include "compiler/passes/lower/expand_matches.hpp"
#include "compiler/passes/lower/link_device_library.hpp"
#include "compiler/passes/lower/make_reducible.hpp"
#include "compiler/passes/lower/return_on_abandon.hpp"
#include "compiler/passes/optimise/fold_bounded_tests.hpp"
#include "compiler/passes/optimise/hoist_loads.hpp"
#include "compiler/passes/optimise/infer_address_spaces.hpp"
#include "compiler/passes/optimise/infer_wide_alignment.hpp"
#include "compiler/passes/optimise/share_addresses.hpp"
#include "compiler/passes/optimise/split_long_blocks.hpp"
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
#include "compiler/passes/specialise/mark_aliasing.hpp"
#include "compiler/passes/specialise/mark_device_atomics.hpp"
#include "compiler/refusal.hpp"
#include "compiler/target.hpp"
#include "compiler/targets/cpu/cut_uniform_chains.hpp"
#include "compiler/targets/cpu/hoist_checks.hpp"
#include "compiler/targets/cpu/interleave_chains.hpp"
#include "compiler/targets/cpu/isolate_divisions.hpp"
#include "compiler/targets/cpu/keep_item_order.hpp"
#include "compiler/targets/cpu/parallel_loops.hpp"
#include "compiler/targets/cpu/stream_stores.hpp"
#include "compiler/targets/cuda/aggregate_atomics.hpp"
#include "compiler/targets/cuda/allow_dependent_launch.hpp"
#include "compiler/targets/cuda/compare_arguments_as_integers.hpp"
#include "compiler/targets/cuda/keep_reducible.hpp"
#include "compiler/targets/cuda/outline_regions.hpp"
#include "compiler/targets/cuda/pipeline_loads.hpp"
#include "compiler/targets/cuda/stage_rows.hpp"
#include "compiler/targets/cuda/stream_loads.hpp"
#include "compiler/targets/spirv/legalise/avoid_64_bit_faults.hpp"
#include "compiler/targets/spirv/legalise/emulate_reals.hpp"
#include "compiler/targets/spirv/legalise/expand_atomics.hpp"
#include "compiler/targets/spirv/legalise/expand_block_moves.hpp"
#include "compiler/targets/spirv/legalise/expand_intrinsics.hpp"
#include "compiler/targets/spirv/legalise/expand_wide_integers.hpp"
#include "compiler/targets/spirv/legalise/force_continuations.hpp"
#include "compiler/targets/spirv/legalise/hide_compared_zeros.hpp"
#include "compiler/targets/spirv/legalise/hide_divisions.hpp"
#include "compiler/targets/spirv/legalise/hide_low_bits.hpp"
#include "compiler/targets/spirv/legalise/hide_sign_factors.hpp"
#include "compiler/targets/spirv/legalise/hide_swapped_bytes.hpp"
#include "compiler/targets/spirv/legalise/hide_tested_products.hpp"
#include "compiler/targets/spirv/legalise/hide_wide_bounds.hpp"
#include "compiler/targets/spirv/legalise/keep_access_order.hpp"
#include "compiler/targets/spirv/legalise/resolve_pointers.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Target/TargetMachine.h>

#include <map>

namespace weft::detail::compiler {

namespace {

/// All that a pass may ask for.
struct Bench {
  explicit Bench(const contract::PassRequest& request)
      : context(request.context), chosen(context.compilation.target.backend.empty()
                                             ? nullptr
                                             : make_target(context.compilation.target)),
        loaded(request.ir, LoadedModule::from_user),
        optimiser(chosen ? &chosen->machine() : nullptr, context.compilation.specialisation.plain) {
    if (context.compilation.analysis.bitcode.empty())
      analysis().description = context.analysis.record.description;
    if (chosen) {
      module().setTargetTriple(chosen->machine().getTargetTriple());
      module().setDataLayout(chosen->machine().createDataLayout());
    }
  }

  llvm::Module& module() const { return loaded.module(); }
  contract::Analysis& analysis() { return context.compilation.analysis; }

  /// The kernel, under the name that it has at its stage, or else the first function.
  llvm::Function& function() const {
    for (const std::string_view name : {contract::kernel_symbol, std::string_view("body"),
                                        std::string_view(contract::body_symbol)})
      if (llvm::Function* found = module().getFunction(name); found && !found->isDeclaration())
        return *found;
    for (llvm::Function& found : module())
      if (!found.isDeclaration()) return found;
    throw Refusal({.what = "the IR defines no function"});
  }

  /// For the passes that read the closure.
  llvm::Function& body() const {
    if (function().arg_empty() || !function().getArg(0)->getType()->isPointerTy() ||
        function().arg_size() > 4)
      throw Refusal(
          {.what = "the pass needs a kernel that takes its closure, and then up to three indices"});
    return function();
  }

  Target& target() const {
    if (!chosen) throw Refusal({.what = "the pass needs a target", .advice = "Give --target."});
    return *chosen;
  }

  /// For the passes that come after `bind_arguments`.
  Kernel kernel() {
    if (function().arg_size() != Kernel::local_parameter + 1)
      throw Refusal({.what = "the pass needs the IR as bind_arguments leaves it"});
    const unsigned axes = analysis().plan.axes;
    return {&function(), &context.compilation, axes == 0, axes == 0 ? 3 : axes};
  }

  contract::PassContext context;
  std::unique_ptr<Target> chosen; ///< Null in the analysis.
  LoadedModule loaded;
  Optimiser optimiser;
};

using Pass = void (*)(Bench&);

/// A pass that takes only a module or a function, and perhaps the optimiser or the target.
template <auto Run> std::pair<const llvm::StringRef, Pass> simple() {
  return {name_of_pass<Run>(), [](Bench& bench) {
            using Type = decltype(Run);
            if constexpr (std::is_invocable_v<Type, llvm::Module&>)
              Run(bench.module());
            else if constexpr (std::is_invocable_v<Type, llvm::Function&>)
              Run(bench.function());
            else if constexpr (std::is_invocable_v<Type, llvm::Function&, Optimiser&>)
              Run(bench.function(), bench.optimiser);
            else
              Run(bench.function(), bench.context.compilation.target);
          }};
}

template <auto... Run> std::map<llvm::StringRef, Pass> simple_passes() {
  return {simple<Run>()...};
}

std::map<llvm::StringRef, Pass> all_passes() {
  using namespace spirv;
  std::map<llvm::StringRef, Pass> passes = simple_passes<
      allow_unrolling, avoid_64_bit_faults, bind_failures, bind_maths, cut_uniform_chains,
      describe_intrinsics, drop_unused, emulate_reals, expand_atomics, expand_block_moves,
      expand_intrinsics, expand_matches, expand_vector_variants, expand_wide_integers,
      fix_contraction, flatten, flatten_by_rewriting, flatten_further, fold_aggregates,
      fold_bounded_tests, fold_long_double, force_continuations, hide_compared_zeros,
      hide_divisions, hide_low_bits, hide_sign_factors, hide_swapped_bytes, hide_tested_products,
      hide_wide_bounds, hoist_checks, hoist_loads, infer_address_spaces, infer_wide_alignment,
      inline_calls, inline_everything, interleave_chains, isolate_divisions, keep_access_order,
      keep_item_order, keep_reducible, keep_sync_loops_rolled, outline_regions, pipeline_loads,
      lower_markers, mark_independent_loops, mark_indices, mark_slices, offer_vector_variants,
      order_zeros, resolve_pointers, return_on_abandon, settle_signs, split_long_blocks,
      keep_maths_out_of_line, allow_dependent_launch, compare_arguments_as_integers, stream_loads,
      stream_stores, strip_host_code, reveal_pointers, translate_neon, translate_x86,
      unroll_short_loops, make_reducible, lower_visits, reorder_sums, share_addresses,
      stage_rows>();
  passes["link_units"] = [](Bench& b) { link_units(b.module(), b.context.analysis); };
  passes["check_legality"] = [](Bench& b) {
    if (const auto problems = check_legality(b.function()); !problems.empty())
      throw Refusal(problems);
  };
  passes["lower_prints"] = [](Bench& b) { lower_prints(b.function(), b.analysis().plan.sites); };
  passes["extend_closure"] = [](Bench& b) {
    extend_closure(b.body(), b.context.analysis, {}, b.analysis());
  };
  passes["devirtualise"] = [](Bench& b) {
    devirtualise(b.body(), b.context.analysis, b.optimiser);
  };
  passes["fail_at_strays"] = [](Bench& b) {
    fail_at_strays(b.body(), b.analysis().description, b.analysis().plan.stray);
  };
  passes["find_scalars"] = [](Bench& b) {
    find_scalars(b.body(), b.analysis().description, b.analysis().plan);
  };
  passes["make_plan"] = [](Bench& b) {
    make_plan(b.body(), b.analysis().description, b.analysis().plan);
  };
  passes["find_traversal"] = [](Bench& b) { find_traversal(b.body(), b.analysis().plan); };
  passes["summarise_indices"] = [](Bench& b) {
    summarise_indices(b.body(), b.analysis().description, b.analysis().plan);
  };
  passes["find_tallies"] = [](Bench& b) {
    find_tallies(b.body(), b.analysis().description, b.analysis().plan);
  };
  passes["check_indices"] = [](Bench& b) {
    check_indices(b.body(), b.analysis().description, b.analysis().plan.sites);
  };
  passes["lower_failures"] = [](Bench& b) {
    lower_failures(b.function(), b.analysis().plan.sites);
  };
  passes["lower_contraction"] = [](Bench& b) {
    lower_contraction(b.function(), b.target().has_fma());
  };
  passes["fix_scalars"] = [](Bench& b) {
    fix_scalars(b.body(), b.context.compilation.specialisation.values);
  };
  passes["mark_aliasing"] = [](Bench& b) {
    mark_aliasing(b.body(), {b.body(), b.analysis().description}, b.context.compilation);
  };
  passes["mark_device_atomics"] = [](Bench& b) {
    mark_device_atomics(b.body(), {b.body(), b.analysis().description}, b.context.compilation);
  };
  passes["apply_facts"] = [](Bench& b) {
    apply_facts(b.body(), {b.body(), b.analysis().description}, b.context.compilation,
                b.target().global_address_space());
  };
  passes["bind_arguments"] = [](Bench& b) {
    bind_arguments(b.body(), b.context.compilation, b.target().global_address_space());
  };
  passes["aggregate_atomics"] = [](Bench& b) { aggregate_atomics(b.kernel()); };
  passes["build_entry"] = [](Bench& b) {
    contract::Binary unused;
    b.target().build_entry(b.kernel(), b.optimiser, unused);
  };
  passes["link_device_library"] = [](Bench& b) {
    link_device_library(b.module(), {b.target().has_fma(), b.target().has_nvidia_estimates()});
  };
  passes["simplify"] = [](Bench& b) { b.optimiser.simplify(b.function()); };
  passes["optimise"] = [](Bench& b) { b.target().optimise(b.function(), b.optimiser); };
  return passes;
}

void run_named(Bench& bench, const std::string& name) {
  static const std::map<llvm::StringRef, Pass> passes = all_passes();
  if (const auto found = passes.find(name); found != passes.end()) return found->second(bench);
  try {
    bench.optimiser.run(bench.function(), name);
  } catch (const std::logic_error& error) {
    throw Refusal(
        {.what = "\"" + name + "\" is not a pass of Weft's, and LLVM says: " + error.what(),
         .advice = "Weft's are " + llvm::join(llvm::make_first_range(passes), ", ") + "."});
  }
}

} // namespace

contract::Binary run_passes(const contract::PassRequest& request) {
  Bench bench(request);
  for (const std::string& name : request.passes) {
    run_named(bench, name);
    bench.loaded.verify();
  }
  contract::Binary binary;
  llvm::raw_string_ostream(binary.code) << bench.module();
  return binary;
}

} // namespace weft::detail::compiler
