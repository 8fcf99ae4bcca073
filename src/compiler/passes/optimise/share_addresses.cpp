#include "compiler/passes/optimise/share_addresses.hpp"

#include "compiler/analysis/accesses.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>

namespace weft::detail::compiler {

using namespace llvm;

namespace {

/// The constant among its terms, or those of its start.
std::int64_t constant_in(const SCEV* formula) {
  if (const auto* walk = dyn_cast<SCEVAddRecExpr>(formula)) return constant_in(walk->getStart());
  if (const auto* sum = dyn_cast<SCEVAddExpr>(formula)) return constant_in(sum->getOperand(0));
  const auto* constant = dyn_cast<SCEVConstant>(formula);
  return constant != nullptr ? constant->getAPInt().getSExtValue() : 0;
}

struct Offset {
  Use* address;
  Value* base;
  std::uint64_t bytes;
};

} // namespace

void share_addresses(Function& function, Optimiser& optimiser) {
  std::vector<Offset> offsets;
  optimiser.with_evolution(function, [&](ScalarEvolution& evolution) {
    for (BasicBlock& block : function) {
      DenseMap<const SCEV*, std::pair<Value*, std::uint64_t>> firsts;
      for (Instruction& instruction : block)
        for (const Access& access : accesses_of(instruction)) {
          Value* address = access.address->get();
          if (access.size.value_or(0) == 0 ||
              function.getDataLayout().getIndexTypeSizeInBits(address->getType()) != 64)
            continue;
          const SCEV* formula = evolution.getSCEV(address);
          const auto constant = static_cast<std::uint64_t>(constant_in(formula));
          const SCEV* rest =
              evolution.getAddExpr(formula, evolution.getConstant(APInt(64, -constant)));
          const auto [first, is_new] = firsts.try_emplace(rest, address, constant);
          if (!is_new)
            offsets.push_back(
                {access.address, first->second.first, constant - first->second.second});
        }
    }
  });
  for (const auto& [address, base, bytes] : offsets) {
    IRBuilder<> builder(cast<Instruction>(address->getUser()));
    address->set(builder.CreatePtrAdd(base, builder.getInt64(bytes)));
  }
  optimiser.run(function, "early-cse<memssa>,adce");
}

} // namespace weft::detail::compiler
