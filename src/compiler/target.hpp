/// The seam between the shared passes and a kind of device.
#pragma once

#include "compiler/kernel.hpp"
#include "compiler/optimiser.hpp"

#include <memory>

namespace weft::detail::compiler {

/// What a target's code can tell a debugger or a profiler.
struct DebugSupport {
  contract::Symbols most = contract::Symbols::lines;
  bool names_entry = true;          ///< Otherwise its driver looks for `contract::kernel_symbol`.
  bool has_only_directives = false; ///< Lines go in as assembler directives, with no DWARF.
};

class Target {
public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  virtual llvm::TargetMachine& machine() = 0;
  virtual bool has_fma() const { return true; }
  virtual bool has_nvidia_estimates() const { return false; }
  /// Where arrays lie.
  virtual unsigned global_address_space() const { return 0; }
  virtual DebugSupport debug_support() const { return {}; }
  /// Whether a kernel with much maths should call the device library, rather than inline it.
  virtual bool prefers_calls() const { return false; }
  /// Whether part of a subgroup can wait and shuffle without the rest.
  virtual bool has_rows() const { return false; }
  /// Whether a kernel can call a function of the runtime.
  virtual bool can_call_host() const { return false; }

  /// Refuses what this device lacks, while the body still has its source lines.
  virtual void check(llvm::Function& /*body*/) const {}

  /// Lowers the intrinsics that are left, and builds `contract::kernel_symbol` around the body,
  /// which it inlines. Fills in how `binary` is to be launched.
  virtual llvm::Function& build_entry(const Kernel& kernel, Optimiser& optimiser,
                                      contract::Binary& binary) = 0;

  /// The last passes, once the device library is in.
  virtual void optimise(llvm::Function& entry, Optimiser& optimiser) = 0;

  /// Returns `Binary::code`, and fills in what else only the last step knows.
  virtual std::string emit(llvm::Module& module, contract::Binary& binary) = 0;
  /// The same, for people to read.
  virtual std::string emit_assembly(llvm::Module& module, contract::Binary& binary) {
    return emit(module, binary);
  }
};

/// Refuses a back end or an architecture that it does not know.
std::unique_ptr<Target> make_target(const contract::TargetSpec& spec);

} // namespace weft::detail::compiler
