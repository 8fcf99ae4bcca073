#include "compiler/targets/cuda/outline_regions.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

namespace weft::detail::compiler {

namespace {

using llvm::BasicBlock;
using Blocks = llvm::ArrayRef<BasicBlock*>;

/// The assembler takes some seconds for this many.
constexpr std::size_t longest_kept_whole = 30'000;
/// A longer region pays less for passing its values.
constexpr std::size_t longest_region = 4000;
constexpr std::size_t shortest_region = longest_region / 8;

void cut_blocks(llvm::Function& function) {
  std::vector<llvm::Instruction*> cuts;
  for (BasicBlock& block : function) {
    std::size_t length = 0;
    for (auto next = block.getFirstNonPHIOrDbgOrAlloca(); next != block.end(); ++next)
      if (++length % shortest_region == 0) cuts.push_back(&*next);
  }
  // From the end, so that each cut moves few instructions.
  for (llvm::Instruction* cut : llvm::reverse(cuts)) cut->getParent()->splitBasicBlock(cut);
}

bool may_move(const BasicBlock& block) {
  const auto stays = [](const llvm::Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    return (call != nullptr && call->isConvergent()) ||
           llvm::isa<llvm::AllocaInst, llvm::ReturnInst>(instruction);
  };
  return !block.isEntryBlock() && llvm::none_of(block, stays);
}

/// Regions are runs of blocks in reverse post-order, which only their first block leads into.
std::vector<Blocks> find_regions(Blocks order) {
  llvm::DenseMap<const BasicBlock*, std::size_t> ranks, sizes;
  for (const auto [rank, block] : llvm::enumerate(order)) {
    ranks[block] = rank;
    sizes[block] = may_move(*block) ? block->size() : longest_kept_whole;
  }
  std::vector<Blocks> regions;
  for (std::size_t first = 0; first < order.size(); ++first) {
    Blocks best;
    std::size_t size = 0;
    std::size_t latest_source = first;
    for (std::size_t last = first; last < order.size(); ++last) {
      bool is_entered = false;
      if (last != first)
        for (const BasicBlock* source : llvm::predecessors(order[last])) {
          is_entered = is_entered || !ranks.contains(source) || ranks[source] < first;
          latest_source = std::max(latest_source, ranks.lookup(source));
        }
      size += sizes[order[last]];
      if (is_entered || size > longest_region) break;
      if (latest_source <= last && size >= shortest_region)
        best = order.slice(first, last + 1 - first);
    }
    if (best.empty()) continue;
    regions.push_back(best);
    first += best.size() - 1;
  }
  return regions;
}

} // namespace

void outline_regions(llvm::Function& function) {
  if (function.getInstructionCount() <= longest_kept_whole) return;
  cut_blocks(function);
  const llvm::ReversePostOrderTraversal traversal(&function);
  const std::vector<BasicBlock*> order(traversal.begin(), traversal.end());
  const llvm::CodeExtractorAnalysisCache cache(function);
  for (const Blocks region : find_regions(order))
    if (llvm::Function* part = llvm::CodeExtractor(region).extractCodeRegion(cache)) {
      // It has taken the kernel's attributes, and those of a launch are not for a function.
      part->setAttributes(part->getAttributes().removeFnAttributes(part->getContext()));
      part->setDoesNotThrow();
      part->addFnAttr(llvm::Attribute::NoInline);
    }
}

} // namespace weft::detail::compiler
