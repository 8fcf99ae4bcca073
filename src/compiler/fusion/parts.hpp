/// The parts of a fused kernel, as functions of one module.
#pragma once

#include "contract/composition.hpp"

#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

/// By axis.
using Indices = std::array<llvm::Value*, 3>;

struct Part {
  const contract::Analysis* analysis;
  /// It takes its own closure, three indices by axis, and then the address of each shared cell.
  llvm::Function* function;
  std::uint32_t offset;    ///< Of its closure in the fused one.
  std::uint32_t first_use; ///< The number of its first use among those of all parts.
};

/// A cell that tied uses share.
struct Cell {
  const Part* part; ///< It has the use that leads them.
  const contract::PointerUse* leader;
  contract::Keeping keeping;
  /// What they touch of it.
  std::int64_t low;
  std::int64_t high;
  /// The part that first writes all of that, unless it stays in memory.
  std::size_t writer;
  llvm::Align alignment{1}; ///< That of the address at `low`.
};

/// Loads the parts into `module`, and has their tied uses go through the cells.
///
/// A part that visits has other cells at each visit. It gets them from calls of `cell_call`, which
/// take the cell's number and the `weft_visit` of axis 0.
class Parts {
public:
  static constexpr llvm::StringLiteral cell_call = "weft.cell";
  static constexpr unsigned first_cell_parameter = 4;

  Parts(llvm::Module& module, const contract::CompositionRequest& request);

  const std::vector<Part>& all() const { return parts_; }
  const std::vector<Cell>& cells() const { return cells_; }
  std::uint32_t closure_size() const { return closure_size_; }

private:
  void find_cells(const contract::Recipe& recipe);
  void load(Part& part);
  void build_transfer(const Part& part);
  void redirect_accesses(const Part& part, llvm::Function& body);

  llvm::Module* module_;
  std::vector<Part> parts_;
  std::vector<Cell> cells_;
  std::vector<std::optional<std::size_t>> cell_of_use_;
  std::uint32_t closure_size_ = sizeof(contract::FusedHeader);
  std::uint32_t local_sites_ = 0;
};

/// The address at `offset` past `base`.
llvm::Value* past(llvm::IRBuilder<>& builder, llvm::Value* base, std::int64_t offset);

/// Where `use` has its cell in memory. `closure` is its part's own.
llvm::Value* address_of_cell(llvm::IRBuilder<>& builder, llvm::Value* closure,
                             const contract::Description& description,
                             const contract::PointerUse& use, const Indices& indices);

} // namespace weft::detail::compiler
