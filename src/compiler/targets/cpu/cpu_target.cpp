#include "compiler/targets/cpu/cpu_target.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/dump.hpp"
#include "compiler/intrinsics.hpp"
#include "compiler/passes/instrument/watch_accesses.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/loops/arrange_loop.hpp"
#include "compiler/passes/loops/privatise_tallies.hpp"
#include "compiler/passes/lower/expand_matches.hpp"
#include "compiler/passes/lower/place_local_memory.hpp"
#include "compiler/passes/lower/return_on_abandon.hpp"
#include "compiler/passes/optimise/split_long_blocks.hpp"
#include "compiler/passes/optimise/unroll_inner_loops.hpp"
#include "compiler/passes/optimise/vector_variants.hpp"
#include "compiler/passes/plan/lower_failures.hpp"
#include "compiler/targets/cpu/build_loops.hpp"
#include "compiler/targets/cpu/choose_blocks.hpp"
#include "compiler/targets/cpu/cpu_machine.hpp"
#include "compiler/targets/cpu/cut_uniform_chains.hpp"
#include "compiler/targets/cpu/hoist_checks.hpp"
#include "compiler/targets/cpu/index_cost.hpp"
#include "compiler/targets/cpu/interleave_chains.hpp"
#include "compiler/targets/cpu/isolate_divisions.hpp"
#include "compiler/targets/cpu/keep_item_order.hpp"
#include "compiler/targets/cpu/parallel_loops.hpp"
#include "compiler/targets/cpu/split_at_barriers.hpp"
#include "compiler/targets/cpu/stream_stores.hpp"
#include "compiler/targets/cpu/vectorise_outer_loop.hpp"
#include "compiler/targets/link_object.hpp"
#include "compiler/targets/machine.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/MC/MCSubtargetInfo.h>

namespace weft::detail::compiler {

namespace {

using Builder = llvm::IRBuilder<>;

// Beyond these, a pass whose time is quadratic would take most of the compilation.
constexpr std::uint64_t most_unrolling_work = 1'000'000;
constexpr unsigned most_vectorised_instructions = 40'000;

/// A CPU has no use for `read_once`'s hint, and LLVM vectorises no loop that holds one.
void drop_load_hints(llvm::Function& body) {
  for (llvm::Instruction& instruction : llvm::instructions(body))
    if (llvm::isa<llvm::LoadInst>(instruction))
      instruction.setMetadata(llvm::LLVMContext::MD_nontemporal, nullptr);
}

class CpuTarget final : public Target {
public:
  explicit CpuTarget(const contract::TargetSpec& spec) : machine_(spec.architecture) {}

  llvm::TargetMachine& machine() override { return *machine_; }
  bool has_fma() const override {
    return is_arm() || machine_->getMCSubtargetInfo()->checkFeatures("+fma");
  }
  DebugSupport debug_support() const override { return {.most = contract::Symbols::variables}; }
  bool prefers_calls() const override { return true; }
  bool can_call_host() const override { return true; }

  llvm::Function& build_entry(const Kernel& kernel, Optimiser& optimiser,
                              contract::Binary& binary) override {
    run<drop_load_hints>(*kernel.body);
    // Each thread's own data is on another page.
    replace_calls(kernel.module(), intrinsic::thread_hint,
                  [](llvm::IRBuilder<>& builder, llvm::CallBase& call) {
                    llvm::Value* own = builder.CreateIntrinsic(llvm::Intrinsic::thread_pointer,
                                                               {builder.getPtrTy()}, {});
                    return builder.CreateTrunc(
                        builder.CreateLShr(builder.CreatePtrToInt(own, builder.getInt64Ty()), 12),
                        call.getType());
                  });
    llvm::Function& entry = kernel.is_grid ? build_grid(kernel, optimiser, binary)
                                           : build_loop(kernel, optimiser, binary);
    run<inline_calls>(entry);
    hoists_checks_ = kernel.request->analysis.plan.watches.empty() &&
                     llvm::any_of(kernel.request->analysis.plan.sites, [](const auto& site) {
                       return site.kind == contract::ReportSite::Kind::index;
                     });
    streams_ = kernel.request->specialisation.tuning.stores == contract::Tuning::Stores::streamed;
    // A tiled loop does little but gather, which AMD's processors do faster by separate loads.
    avoids_gathers_ = (binary.loop.remarks & contract::tiled) != 0 &&
                      machine_->getTargetCPU().starts_with("znver");
    return entry;
  }

  void optimise(llvm::Function& entry, Optimiser& optimiser) override {
    optimiser.simplify(entry);
    if (optimiser.is_plain()) return machine_->setOptLevel(llvm::CodeGenOptLevel::None);
    if (hoists_checks_) {
      optimiser.run(entry, "loop(loop-rotate),loop-simplify,lcssa");
      run<hoist_checks>(entry);
      optimiser.simplify(entry);
    }
    if (entry.getInstructionCount() <= most_vectorised_instructions && !has_too_many_loops(entry))
      vectorise(entry, optimiser);
    if (streams_) run<stream_stores>(entry, optimiser);
  }

  std::string emit(llvm::Module& module, contract::Binary& /*binary*/) override {
    return link_object(generate_code(*machine_, module, llvm::CodeGenFileType::ObjectFile),
                       Imports::from_host);
  }

  std::string emit_assembly(llvm::Module& module, contract::Binary& /*binary*/) override {
    return generate_listing(machine(), module);
  }

private:
  bool is_arm() const { return machine_->getTargetTriple().isAArch64(); }

  void avoid_gathers(llvm::Function& function) const {
    function.addFnAttr("target-features",
                       machine_->getTargetFeatureString().str() + ",+prefer-no-gather");
  }

  void vectorise(llvm::Function& function, Optimiser& optimiser) const {
    // A loop that holds any vector value, such as a std::complex<float>, is not vectorised.
    optimiser.run(function,
                  "scalarizer<load-store>,early-cse,float2int,loop(loop-rotate,loop-deletion)");
    run<allow_unrolling>(function);
    run<offer_vector_variants>(function);
    // The vectoriser starts with these, and must find the loops as they were judged.
    optimiser.run(function, "loop-simplify,lcssa");
    run<isolate_divisions>(function);
    run<cut_uniform_chains>(function);
    run<keep_item_order>(function, optimiser);
    run<interleave_chains>(function, optimiser);
    if (avoids_gathers_) avoid_gathers(function);
    optimiser.run(function, "loop-vectorize");
    for (llvm::Function* called : run<expand_vector_variants>(function)) {
      optimiser.simplify(*called);
      vectorise(*called, optimiser);
    }
    run<split_long_blocks>(function);
    // LLVM's SLP vectoriser moves stores past the gathers that it makes from a variable's memory.
    if (!is_arm()) avoid_gathers(function);
    optimiser.run(function, "infer-alignment,loop-load-elim,instcombine<no-verify-fixpoint>,"
                            "simplifycfg<switch-to-lookup;no-keep-loops;hoist-common-insts;"
                            "sink-common-insts>,slp-vectorizer,vector-combine,"
                            "instcombine<no-verify-fixpoint>");
    if (loop_pass_work(function) <= most_unrolling_work) optimiser.run(function, "loop-unroll<O3>");
    optimiser.run(
        function,
        "sroa<preserve-cfg>,infer-alignment,instcombine<no-verify-fixpoint>,loop-mssa(licm),"
        "instsimplify,div-rem-pairs,simplifycfg");
    function.removeFnAttr("target-features");
  }

  /// A thread's copies of the tallies are its workspace.
  static llvm::Function& build_loop(Kernel kernel, Optimiser& optimiser, contract::Binary& binary) {
    const auto in_workspace = [&](Builder& builder, std::uint64_t offset, std::uint64_t /*bytes*/) {
      llvm::Function* function = builder.GetInsertBlock()->getParent();
      return builder.CreateInBoundsPtrAdd(function->getArg(function->arg_size() - 1),
                                          builder.getInt64(offset));
    };
    const PrivateTallies tallies = run<privatise_tallies>(kernel, TallyHome{.block = in_workspace});
    binary.loop.remarks |= tallies.remarks();
    run<return_on_abandon>(*kernel.body);
    // Such a body has chosen its vector loops, and it is enough to simplify it once, in the entry.
    Blocks blocks;
    if (!has_independent_loops_ready(*kernel.body)) {
      optimiser.simplify(*kernel.body);
      const AccessPatterns patterns = arrange_loop(kernel, optimiser, binary);
      blocks = choose_blocks(kernel, patterns, optimiser, binary.loop);
      remark_on_obstacles(kernel, patterns, false, binary);
    }
    llvm::Function& entry = build_rows(kernel, blocks, optimiser, binary);
    if (tallies.empty()) return entry;

    Builder builder(&entry.front().front());
    tallies.clear(builder, builder.getInt32(1));
    builder.SetInsertPoint(entry.back().getTerminator());
    tallies.flush(builder, entry.getArg(0), builder.getInt32(1));
    binary.workspace_bytes = tallies.bytes();
    // To flush a cell takes as long as this many private updates.
    constexpr std::uint64_t flush_cost = 16;
    binary.least_chunk = 4 * flush_cost * tallies.cells();
    return entry;
  }

  static llvm::Function& build_rows(const Kernel& kernel, const Blocks& blocks,
                                    Optimiser& optimiser, contract::Binary& binary) {
    run<mark_independent_loops>(*kernel.body);
    binary.index_cost = index_cost(*kernel.body);
    using Share = contract::Tuning::Share;
    const contract::Tuning& tuning = kernel.request->specialisation.tuning;
    RowLoop plain{calling(*kernel.body), group_accesses(*kernel.body)};

    if (blocks.jammed > 1) {
      binary.tile[0] = blocks.jammed;
      const RowLoop jammed{.iteration = calling(run<jam_row>(kernel, blocks.jammed)),
                           .step = blocks.jammed};
      return run<build_loops>(kernel, plain, jammed, blocks.strips);
    }
    const bool is_cached = tuning.stores == contract::Tuning::Stores::cached;
    const bool across_indices =
        // Its items' variables would need the workspace too.
        (binary.loop.remarks & contract::private_tallies) == 0 &&
        (tuning.share == Share::more ||
         (tuning.share == Share::usual && is_cached && !optimiser.is_plain() &&
          suits_outer_loop_vectorisation(kernel, optimiser)));
    if (const auto block = across_indices ? run<vectorise_outer_loop>(kernel) : std::nullopt) {
      // It is left with the ends of rows.
      run<unroll_inner_loops>(*kernel.body, 1);
      binary.tile[0] = outer_loop_width;
      binary.workspace_bytes = block->scratch_bytes;
      return run<build_loops>(
          kernel, plain, RowLoop{.iteration = calling(*block->function), .step = outer_loop_width},
          blocks.strips);
    }
    if (tuning.share != Share::usual) plain.interleaving = tuning.share == Share::least ? 1 : 4;
    if (is_cached) return run<build_loops>(kernel, plain, std::nullopt, blocks.strips);
    RowLoop aligned = plain;
    aligned.alignment = contract::wide_access_bytes;
    plain.interleaving = 1;
    return run<build_loops>(kernel, plain, aligned, blocks.strips);
  }

  /// Calls a body, or what `split_at_barriers` made of one. Local memory follows its scratch
  /// memory.
  static decltype(RowLoop::iteration) calling(llvm::Function& body,
                                              std::uint64_t scratch_bytes = 0) {
    return [&body, scratch_bytes](Builder& builder, const LoopIteration& iteration) {
      llvm::SmallVector<llvm::Value*> arguments{
          iteration.arguments, iteration.indices[0], iteration.indices[1], iteration.indices[2],
          builder.CreateInBoundsPtrAdd(iteration.workspace, builder.getInt64(scratch_bytes))};
      arguments.resize(body.arg_size(), iteration.workspace);
      builder.CreateCall(&body, arguments);
    };
  }

  /// The workspace holds the items' scratch memory, then static and dynamic local memory.
  static llvm::Function& build_grid(const Kernel& kernel, Optimiser& optimiser,
                                    contract::Binary& binary) {
    const auto local_at = [&](Builder& builder, std::uint64_t offset) {
      return builder.CreateInBoundsPtrAdd(kernel.body->getArg(Kernel::local_parameter),
                                          builder.getInt64(offset));
    };
    run<expand_matches>(kernel.module());
    run<keep_sync_loops_rolled>(*kernel.body);
    binary.local_bytes =
        run<place_local_memory>(kernel, optimiser, [&](Builder& builder, const LocalBlock& block) {
          return local_at(builder, block.offset);
        });
    const std::uint64_t static_bytes = llvm::alignTo(binary.local_bytes, max_local_alignment);
    replace_calls(
        kernel.module(), intrinsic::dynamic_local_memory,
        [&](Builder& builder, llvm::CallBase&) { return local_at(builder, static_bytes); });
    optimiser.simplify(*kernel.body);
    run<mark_independent_loops>(*kernel.body);

    const auto last_site =
        static_cast<std::uint32_t>(kernel.request->analysis.plan.sites.size() - 1);
    const SplitGroup group = run<split_at_barriers>(
        *kernel.body, GroupShape{kernel.group_size(), kernel.request->target.subgroup_size},
        [&](Builder& builder, llvm::Value* arguments) {
          using contract::LaunchHeader;
          if (!kernel.request->analysis.plan.watches.empty())
            tell_watcher_of_divergence(builder, arguments);
          record_failure(
              builder,
              load_header(builder, arguments, builder.getPtrTy(), offsetof(LaunchHeader, report)),
              load_header(builder, arguments, builder.getInt32Ty(), offsetof(LaunchHeader, tag)),
              builder.getInt32(last_site));
        });
    binary.reports |= !kernel.request->analysis.plan.sites.empty();
    binary.workspace_bytes = group.scratch_bytes + static_bytes;

    Kernel whole = kernel;
    whole.body = group.function;
    return run<build_loops>(whole, RowLoop{calling(*group.function, group.scratch_bytes)},
                            std::nullopt, Strips{});
  }

  CpuMachine machine_;
  bool streams_ = false;
  bool avoids_gathers_ = false;
  bool hoists_checks_ = false;
};

} // namespace

std::unique_ptr<Target> make_cpu_target(const contract::TargetSpec& spec) {
  return std::make_unique<CpuTarget>(spec);
}

} // namespace weft::detail::compiler
