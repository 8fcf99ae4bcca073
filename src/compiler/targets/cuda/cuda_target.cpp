#include "compiler/targets/cuda/cuda_target.hpp"

#include "compiler/dump.hpp"
#include "compiler/passes/lower/make_reducible.hpp"
#include "compiler/passes/optimise/hoist_loads.hpp"
#include "compiler/refusal.hpp"
#include "compiler/targets/cuda/aggregate_atomics.hpp"
#include "compiler/targets/cuda/allow_dependent_launch.hpp"
#include "compiler/targets/cuda/avoid_assembler_faults.hpp"
#include "compiler/targets/cuda/compare_arguments_as_integers.hpp"
#include "compiler/targets/cuda/keep_reducible.hpp"
#include "compiler/targets/cuda/lower_groups.hpp"
#include "compiler/targets/cuda/lower_panels.hpp"
#include "compiler/targets/cuda/outline_regions.hpp"
#include "compiler/targets/cuda/pipeline_loads.hpp"
#include "compiler/targets/cuda/prefetch_rows.hpp"
#include "compiler/targets/cuda/stage_rows.hpp"
#include "compiler/targets/cuda/stream_loads.hpp"
#include "compiler/targets/cuda/threads.hpp"
#include "compiler/targets/gpu_target.hpp"
#include "compiler/targets/machine.hpp"

namespace weft::detail::compiler {

namespace {

constexpr llvm::StringLiteral ptx_triple = "nvptx64-nvidia-cuda";

/// The newest architecture of PTX 7.8 that `architecture` runs. Drivers translate it for later
/// GPUs.
std::string ptx_architecture(llvm::StringRef architecture) {
  llvm::StringRef digits = architecture;
  unsigned number = 0;
  if (digits.consume_front("sm_") && !digits.getAsInteger(10, number))
    for (const unsigned known : {90U, 89U, 86U, 80U, 75U, 70U})
      if (known <= number) return "sm_" + std::to_string(known);
  throw Refusal({.what = "\"" + architecture.str() + "\" is not an architecture from sm_70 on"});
}

class CudaTarget final : public GpuTarget {
public:
  explicit CudaTarget(const contract::TargetSpec& spec)
      : GpuTarget(make_ptx_machine(spec.architecture)) {}

  bool has_nvidia_estimates() const override { return true; }
  /// NVIDIA's assembler stops optimising if it meets more than directives.
  DebugSupport debug_support() const override { return {.has_only_directives = true}; }

  bool has_rows() const override { return true; }

  llvm::Function& build_entry(const Kernel& kernel, Optimiser& optimiser,
                              contract::Binary& binary) override {
    is_dependent_launch_ = binary.dependent_launch =
        kernel.request->specialisation.dependent_launch &&
        kernel.request->target.has(contract::dependent_launches);
    binary.loop.may_aggregate_in_lanes = 1;
    if (kernel.request->specialisation.tuning.tallies == contract::Tuning::Tallies::in_lanes &&
        run<aggregate_atomics>(kernel))
      binary.loop.remarks |= contract::aggregated_atomics;
    llvm::Function& entry = GpuTarget::build_entry(kernel, optimiser, binary);
    reads_whole_lines_ = (binary.loop.remarks & contract::whole_lines) != 0;
    may_stage_rows_ = reads_whole_lines_ && binary.group_threads == warp_size &&
                      kernel.request->target.has(contract::asynchronous_copies);
    return entry;
  }

  void optimise(llvm::Function& entry, Optimiser& optimiser) override {
    GpuTarget::optimise(entry, optimiser);
    if (!optimiser.is_plain()) {
      has_staged_rows_ = may_stage_rows_ && run<stage_rows>(entry, optimiser);
      if (reads_whole_lines_) run<prefetch_rows>(entry, optimiser);
      run<hoist_loads>(entry);
      run<pipeline_loads>(entry);
      run<stream_loads>(entry);
      if (is_dependent_launch_) run<allow_dependent_launch>(entry);
    }
    run<make_reducible>(entry, optimiser);
    run<keep_reducible>(entry);
    run<outline_regions>(entry);
    run<compare_arguments_as_integers>(entry);
  }

  std::string emit(llvm::Module& module, contract::Binary& binary) override {
    if (has_staged_rows_) binary.loop.remarks |= contract::staged_rows;
    // One architecture has `wgmma`, and no other GPU runs its code.
    const auto hopper =
        multiplies_panels(module) ? make_machine(ptx_triple, "sm_90a", "+ptx80") : nullptr;
    return avoid_assembler_faults(
        generate_code(hopper ? *hopper : machine(), module, llvm::CodeGenFileType::AssemblyFile));
  }

private:
  const Threads& threads() const override { return threads_; }

  void lower_groups(const Kernel& kernel, Optimiser& optimiser, contract::Binary& binary) override {
    binary.local_bytes = compiler::lower_groups(kernel, optimiser);
  }

  /// The argument block is read where the driver puts it, and never copied for each thread.
  llvm::Function& declare_entry(const Kernel& kernel, const contract::Binary& binary) override {
    llvm::LLVMContext& context = kernel.body->getContext();
    const std::uint32_t size = kernel.request->analysis.plan.argument_size;
    const bool direct = size <= kernel.request->target.max_direct_arguments;
    llvm::Function& entry = make_entry(kernel, direct ? flat_space : global_space);
    entry.setCallingConv(llvm::CallingConv::PTX_Kernel);
    if (direct)
      entry.addParamAttrs(
          0, llvm::AttrBuilder(context)
                 .addByValAttr(llvm::ArrayType::get(llvm::Type::getInt8Ty(context), size))
                 .addAttribute("nvvm.grid_constant"));

    if (!kernel.is_grid) {
      entry.addFnAttr("nvvm.maxntid", std::to_string(binary.group_threads));
      return entry;
    }
    const auto [x, y, z] = kernel.group_size();
    entry.addFnAttr("nvvm.reqntid", (llvm::Twine(x) + "," + llvm::Twine(y * z) + ",1").str());
    // ptxas ignores a number that the multiprocessor cannot hold.
    if (const std::uint32_t groups = kernel.request->specialisation.resident_groups; groups != 0)
      entry.addFnAttr("nvvm.minctasm", std::to_string(groups));
    return entry;
  }

  CudaThreads threads_;
  bool is_dependent_launch_ = false;
  bool reads_whole_lines_ = false;
  bool may_stage_rows_ = false;
  bool has_staged_rows_ = false;
};

} // namespace

std::unique_ptr<llvm::TargetMachine> make_ptx_machine(llvm::StringRef architecture) {
  return make_machine(ptx_triple, ptx_architecture(architecture), "+ptx78");
}

std::unique_ptr<Target> make_cuda_target(const contract::TargetSpec& spec) {
  return std::make_unique<CudaTarget>(spec);
}

} // namespace weft::detail::compiler
