/// What the targets that give each item a thread have in common.
#pragma once

#include "compiler/passes/lower/cover_box.hpp"
#include "compiler/target.hpp"

#include <llvm/Target/TargetMachine.h>

namespace weft::detail::compiler {

class PrivateTallies;

/// NVIDIA and AMD number these alike.
enum AddressSpace : unsigned {
  flat_space = 0,
  global_space = 1,
  local_space = 3,
  private_space = 5
};

/// Metadata on a load by which a thread reads its own row by whole lines.
inline constexpr llvm::StringLiteral own_row_mark = "weft.own_row";
/// And on one beside it whose address neighbouring threads have in common.
inline constexpr llvm::StringLiteral common_row_mark = "weft.common_row";

class GpuTarget : public Target {
public:
  explicit GpuTarget(std::unique_ptr<llvm::TargetMachine> machine) : machine_(std::move(machine)) {}

  llvm::TargetMachine& machine() final { return *machine_; }
  unsigned global_address_space() const final { return global_space; }
  llvm::Function& build_entry(const Kernel& kernel, Optimiser& optimiser,
                              contract::Binary& binary) override;
  void optimise(llvm::Function& entry, Optimiser& optimiser) override;

protected:
  virtual const Threads& threads() const = 0;
  /// LLVM's name for the scope of an atomic that the whole device sees.
  virtual llvm::StringRef device_scope() const { return "device"; }
  /// Lowers a grid's ids, local memory and exchanges, and notes what they need in `binary`.
  virtual void lower_groups(const Kernel& kernel, Optimiser& optimiser,
                            contract::Binary& binary) = 0;
  /// In a loop's group, whatever the launch asks for.
  virtual std::uint32_t least_threads() const { return 1; }
  virtual Tile tile_for(const Kernel& kernel, const AccessPatterns& patterns,
                        Optimiser& optimiser) const {
    return choose_tile(kernel, patterns, optimiser);
  }
  /// Whether a loop's threads should work together, through local memory or shuffles.
  virtual bool suits_cooperation() const { return true; }
  virtual bool has_wide_local_atomics() const { return true; }
  /// The entry point with no body yet. Its one parameter points to the argument block.
  virtual llvm::Function& declare_entry(const Kernel& kernel, const contract::Binary& binary) = 0;

  /// For `declare_entry`: the part that every target shares.
  static llvm::Function& make_entry(const Kernel& kernel, unsigned arguments_space);

private:
  void prepare_body(const Kernel& kernel, Optimiser& optimiser) const;
  llvm::Function& build_around(const Kernel& kernel, const contract::Binary& binary,
                               llvm::function_ref<void(llvm::IRBuilder<>&, llvm::Value*)> cover);

  // These are in gpu_loops.cpp.
  llvm::Function& build_loop(Kernel kernel, Optimiser& optimiser, contract::Binary& binary);
  bool shares_rows(const Kernel& kernel, const AccessPatterns& patterns, Optimiser& optimiser,
                   contract::LoopReport& report) const;
  void adopt(const Tile& tile, const Kernel& kernel, contract::Binary& binary);
  llvm::Function& build_with_tallies(const Kernel& kernel, const PrivateTallies& tallies,
                                     Optimiser& optimiser, contract::Binary& binary);
  llvm::Function& build_with_shared_rows(const Kernel& kernel, Optimiser& optimiser,
                                         contract::Binary& binary);
  llvm::Function& lower_cooperation(Kernel kernel, llvm::Function& entry, Optimiser& optimiser,
                                    contract::Binary& binary);

  std::unique_ptr<llvm::TargetMachine> machine_;
  bool is_blocked_ = false;
};

/// A variable in local memory. One with no `bytes` is as long as the launch makes it.
llvm::GlobalVariable* declare_local(llvm::Module& module, std::optional<std::uint64_t> bytes,
                                    llvm::Align alignment);

llvm::Constant* as_flat(llvm::Constant* address);

/// Lowers `weft_local_id`, given each item's number in row-major order.
void lower_local_ids(const Kernel& kernel,
                     llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&)> item);

} // namespace weft::detail::compiler
