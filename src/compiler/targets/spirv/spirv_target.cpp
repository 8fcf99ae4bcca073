#include "compiler/targets/spirv/spirv_target.hpp"

#include "compiler/analysis/function_size.hpp"
#include "compiler/dump.hpp"
#include "compiler/passes/legalise/flatten.hpp"
#include "compiler/passes/lower/link_device_library.hpp"
#include "compiler/passes/lower/make_reducible.hpp"
#include "compiler/passes/lower/move_tables.hpp"
#include "compiler/passes/optimise/infer_wide_alignment.hpp"
#include "compiler/passes/optimise/unroll_inner_loops.hpp"
#include "compiler/refusal.hpp"
#include "compiler/targets/cuda/cuda_target.hpp"
#include "compiler/targets/spirv/emit.hpp"
#include "compiler/targets/spirv/legalise/avoid_64_bit_faults.hpp"
#include "compiler/targets/spirv/legalise/check_features.hpp"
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
#include "compiler/targets/spirv/lower_groups.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/Local.h>

#include <bit>

namespace weft::detail::compiler::spirv {

namespace {

/// A driver that makes loops of items keeps all their variables on one thread's stack.
constexpr std::uint64_t stack_bytes = 4 << 20;

class SpirvTarget final : public GpuTarget {
public:
  /// The optimiser takes a GPU's costs and address spaces from NVPTX, which makes none of the code.
  SpirvTarget(contract::TargetSpec spec, DialectMaker make_dialect)
      : GpuTarget(make_ptx_machine("sm_70")), spec_(std::move(spec)), make_dialect_(make_dialect) {}

  bool has_fma() const override { return spec_.has(contract::fused_multiply_add); }
  DebugSupport debug_support() const override {
    return {.most = contract::Symbols::name, .names_entry = false};
  }
  void check(llvm::Function& body) const override { check_features(body, spec_); }

  void optimise(llvm::Function& entry, Optimiser& optimiser) override {
    run<inline_everything>(entry);
    // Such a driver turns a plain inner loop inside out, to vectorise it over the items.
    if (spec_.has(contract::items_in_loops)) run<unroll_inner_loops>(entry, 1);
    GpuTarget::optimise(entry, optimiser);
    run<expand_block_moves>(entry);
    run<move_tables>(*entry.getParent(), global_space);
    optimiser.run(entry,
                  "sroa,expand-reductions,scalarizer<load-store>,infer-address-spaces,early-cse,"
                  "instcombine<no-verify-fixpoint>,scalarizer,infer-alignment");
    run<infer_wide_alignment>(entry, optimiser);
    if (spec_.has(contract::items_in_loops))
      run<keep_access_order>(entry);
    else if (!optimiser.is_plain())
      optimiser.run(entry, "separate-const-offset-from-gep,early-cse,load-store-vectorizer");
    legalise(entry, optimiser);
  }

  std::string emit(llvm::Module& module, contract::Binary& binary) override {
    Writer out;
    return spirv::emit(*module.getFunction(contract::kernel_symbol), *make_dialect_(out, spec_),
                       binary);
  }

private:
  bool is_shader() const {
    Writer unused;
    return make_dialect_(unused, spec_)->is_shader();
  }

  void legalise(llvm::Function& entry, Optimiser& optimiser) const {
    run<resolve_pointers>(entry);
    run<expand_atomics>(entry, spec_);
    optimiser.expand_wide_operations(entry);
    run<emulate_reals>(entry, spec_);
    run<link_device_library>(*entry.getParent(), Arithmetic{has_fma()});
    run<inline_everything>(entry);
    optimiser.run(entry, "instsimplify,simplifycfg,early-cse");
    if (is_shader()) run<avoid_64_bit_faults>(entry);
    run<expand_intrinsics>(entry);
    run<expand_wide_integers>(entry);
    optimiser.run(entry, "lower-switch,adce,break-crit-edges");
    run<make_reducible>(entry, optimiser);
    llvm::removeUnreachableBlocks(entry);
    run<hide_compared_zeros>(entry);
    if (is_shader()) {
      run<hide_swapped_bytes>(entry);
      run<hide_tested_products>(entry);
      run<hide_wide_bounds>(entry);
      run<hide_sign_factors>(entry);
      run<hide_low_bits>(entry);
    }
    if (spec_.has(contract::items_in_loops)) {
      run<hide_divisions>(entry);
      run<force_continuations>(entry);
    }
  }

  const Threads& threads() const override { return built_ins_; }

  void lower_groups(const Kernel& kernel, Optimiser& optimiser, contract::Binary& binary) override {
    spirv::lower_groups(kernel, optimiser, binary);
  }

  std::uint32_t least_threads() const override {
    return spec_.has(contract::items_in_loops) ? least_loop_items : 1;
  }

  bool suits_cooperation() const override { return !spec_.has(contract::items_in_loops); }
  bool has_wide_local_atomics() const override {
    return spec_.has(contract::local_atomics64) && spec_.has(contract::local_views);
  }

  Tile tile_for(const Kernel& kernel, const AccessPatterns& patterns,
                Optimiser& optimiser) const override {
    if (!spec_.has(contract::items_in_loops)) return choose_tile(kernel, patterns, optimiser);
    // Such a driver pays for each group, and vectorises best what is plainest. But a group runs on
    // one thread, so long items need small groups.
    const llvm::DominatorTree dominators(*kernel.body);
    const bool is_plain = llvm::LoopInfo(dominators).empty();
    const std::uint64_t most = is_plain ? 4096 : 8;
    return {.threads = static_cast<std::uint32_t>(std::bit_floor(std::clamp<std::uint64_t>(
                stack_bytes / 4 / (private_bytes(*kernel.body) + 1), least_loop_items, most))),
            .tests_groups = is_plain};
  }

  llvm::Function& declare_entry(const Kernel& kernel, const contract::Binary& binary) override {
    const std::uint64_t bytes = private_bytes(*kernel.body) *
                                (kernel.is_grid ? kernel.group_items() : binary.group_threads);
    if (spec_.has(contract::items_in_loops) && bytes > stack_bytes)
      throw Refusal({.what = "the variables of a group's items take " +
                             std::to_string(bytes >> 10) + " KiB, and this device has room for " +
                             std::to_string(stack_bytes >> 10),
                     .advice = "Use smaller groups, or keep the data in an Array."});
    return make_entry(kernel, global_space);
  }

  contract::TargetSpec spec_;
  DialectMaker make_dialect_;
  BuiltIns built_ins_;
};

} // namespace

std::unique_ptr<Target> make_target(const contract::TargetSpec& spec, DialectMaker make_dialect) {
  return std::make_unique<SpirvTarget>(spec, make_dialect);
}

} // namespace weft::detail::compiler::spirv
