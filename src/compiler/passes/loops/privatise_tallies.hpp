#pragma once

#include "compiler/kernel.hpp"

#include <functional>
#include <map>

namespace weft::detail::compiler {

/// By use.
using TallyUpdates = std::map<std::size_t, std::vector<llvm::AtomicRMWInst*>>;

/// Those of the tallies (see `find_tallies`) that overlap no other pointer. No index can tell if
/// they are late.
TallyUpdates updates_of_lone_tallies(const Kernel& kernel);

/// Where the private copies of tallies lie, and who shares them.
struct TallyHome {
  unsigned global_address_space = 0;
  /// Makes the address of a block. Each call with one `offset` must give the same block.
  std::function<llvm::Value*(llvm::IRBuilder<>&, std::uint64_t offset, std::uint64_t bytes)> block;
  /// Makes a thread's number among those that share the blocks. Empty if it has them to itself.
  std::function<llvm::Value*(llvm::IRBuilder<>&)> thread{};
  /// Those threads spread over several copies of a tally, as far as this many bytes allow.
  std::uint64_t room = 0;
  bool takes_wide_cells = true; ///< Of 8 bytes.
};

/// The private copies of a kernel's tallies. See `privatise_tallies`.
class PrivateTallies {
public:
  bool empty() const { return tallies_.empty(); }
  std::uint64_t bytes() const { return tallies_.size() * block_bytes() * (is_hashed_ ? 2 : 1); }
  std::uint16_t remarks() const;
  std::uint64_t cells() const;

  // In these, `threads` is how many share the copies, as an `i32`. The builder stands before an
  // instruction, and is left there.
  void clear(llvm::IRBuilder<>& builder, llvm::Value* threads) const;
  /// Adds the copies to the arrays. It touches only the cells that were updated.
  void flush(llvm::IRBuilder<>& builder, llvm::Value* arguments, llvm::Value* threads) const;

private:
  friend PrivateTallies privatise_tallies(const Kernel& kernel, TallyHome home);

  struct Tally {
    std::int64_t pointer_offset; ///< In the argument block.
    llvm::AtomicRMWInst::BinOp operation;
    llvm::Type* type;
    std::uint32_t cell_bytes;
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode*>> metadata; ///< For its updates.
  };

  std::uint64_t block_bytes() const { return std::uint64_t{span_} * copies_; }
  llvm::Value* thread(llvm::IRBuilder<>& builder) const;
  llvm::Value* cell_at(llvm::IRBuilder<>& builder, std::size_t tally, llvm::Value* cell,
                       llvm::Value* copy) const;
  llvm::Value* array_of(llvm::IRBuilder<>& builder, const Tally& tally,
                        llvm::Value* arguments) const;
  /// Where a table notes which cell of the array `slot` stands for: its number plus 1, or 0.
  llvm::Value* tag_at(llvm::IRBuilder<>& builder, std::size_t tally, llvm::Value* slot) const;
  llvm::Value* find_slot(llvm::IRBuilder<>& builder, std::size_t tally, llvm::Value* number,
                         llvm::Value* arguments, llvm::BasicBlock& if_taken) const;
  void flush_cell(llvm::IRBuilder<>& builder, std::size_t number, llvm::Value* cell,
                  llvm::Value* arguments) const;
  void redirect(llvm::AtomicRMWInst& update, std::size_t tally, llvm::Value* arguments) const;

  TallyHome home_;
  std::vector<Tally> tallies_;
  std::uint32_t span_ = 0; ///< The bytes of an array that a copy stands for.
  std::uint32_t copies_ = 1;
  bool is_hashed_ = false;
};

/// Reduction privatisation. An update of the first `Tuning::tally_bits` of a tally's addresses goes
/// to a private copy instead. Any other still goes to the array, so the code suits every size.
///
/// With `Tallies::hashed`, the copy is a direct-mapped cache of any cells, which aggregates the
/// updates of a large array's busy ones. A thread that has it to itself evicts a slot's last cell.
/// In a group, the first cell keeps the slot, and the others are updated in the array.
///
/// It is legal for `updates_of_lone_tallies`. The caller must
/// `clear` the copies before the body runs, and `flush` them after it.
PrivateTallies privatise_tallies(const Kernel& kernel, TallyHome home);

} // namespace weft::detail::compiler
