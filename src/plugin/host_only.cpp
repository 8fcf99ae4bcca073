#include "plugin/host_only.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

namespace weft::detail::plugin {
namespace {

/// It need not know them all: one that it misses only makes a unit larger.
bool is_the_hosts(llvm::StringRef symbol) {
  // clang-format off
  constexpr llvm::StringLiteral names[] = {
      "malloc", "calloc", "realloc", "fopen", "fclose", "fread", "fwrite",
      "getenv", "weft_kernel_site"};
  // Allocation, the standard library's compiled part, Weft's runtime, and threads.
  constexpr llvm::StringLiteral prefixes[] = {
      "_Znw", "_Zna", "_ZSt", "_ZNSt", "_ZNKSt", "_ZNSo", "_ZNSi", "_ZN4weft6Stream",
      "_ZNK4weft6Stream", "_ZNK4weft6Device", "_ZN4weft14default_", "_ZN4weft6detail8allocate",
      "_ZN4weft6detail4read", "MPI_", "pthread_", "__kmpc_"};
  // clang-format on
  return llvm::is_contained(names, symbol) ||
         llvm::any_of(prefixes, [&](llvm::StringRef prefix) { return symbol.starts_with(prefix); });
}

bool returns(const llvm::BasicBlock& block) {
  return llvm::isa<llvm::ReturnInst>(block.getTerminator());
}

} // namespace

const llvm::Function* HostOnly::culprit_in(const llvm::Function& function) {
  // A recursive call finds the null.
  if (const auto [known, is_new] = known_.try_emplace(&function, nullptr); !is_new)
    return known->second;
  const llvm::Function* culprit = search(function);
  return known_[&function] = culprit;
}

const llvm::Function* HostOnly::search(const llvm::Function& function) {
  if (function.isDeclaration())
    return !function.doesNotReturn() && is_the_hosts(function.getName()) ? &function : nullptr;
  // In a kernel, one that only throws becomes a failure.
  if (llvm::none_of(function, returns)) return nullptr;

  const llvm::Function* first = nullptr;
  llvm::SmallSetVector<const llvm::BasicBlock*, 16> reached;
  reached.insert(&function.getEntryBlock());
  for (std::size_t done = 0; done != reached.size();) {
    const llvm::BasicBlock& block = *reached[done++];
    if (block.isLandingPad()) continue;
    if (const llvm::Function* culprit = culprit_in(block)) {
      if (first == nullptr) first = culprit;
    } else if (returns(block)) {
      return nullptr;
    } else {
      reached.insert_range(llvm::successors(&block));
    }
  }
  return first;
}

const llvm::Function* HostOnly::culprit_in(const llvm::BasicBlock& block) {
  for (const llvm::Instruction& instruction : block)
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction))
      if (const auto* callee = llvm::dyn_cast<llvm::Function>(
              call->getCalledOperand()->stripPointerCastsAndAliases()))
        if (const llvm::Function* culprit = culprit_in(*callee)) return culprit;
  return nullptr;
}

} // namespace weft::detail::plugin
