/// Finds the functions that no device could run, so that a unit need not carry them.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace weft::detail::plugin {

class HostOnly {
public:
  /// A function of the host, such as `operator new`, that `function` cannot return without calling.
  /// Null if there may be a way round them all.
  const llvm::Function* culprit_in(const llvm::Function& function);

private:
  const llvm::Function* search(const llvm::Function& function);
  const llvm::Function* culprit_in(const llvm::BasicBlock& block);

  llvm::DenseMap<const llvm::Function*, const llvm::Function*> known_;
};

} // namespace weft::detail::plugin
