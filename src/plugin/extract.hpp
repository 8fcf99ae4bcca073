/// Copies code out of the host's module.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

namespace weft::detail::plugin {

struct Extracted {
  struct Global {
    llvm::GlobalValue* original;
    llvm::GlobalValue* copy;
  };

  std::unique_ptr<llvm::Module> module;
  std::vector<Global> globals; ///< The roots come first.
};

/// Whether this definition is sure to be what the program uses, from start to end.
bool is_settled(const llvm::GlobalValue& global);

/// The settled definition that an alias stands for, or else `global` itself.
llvm::GlobalValue& behind_alias(llvm::GlobalValue& global);

/// Copies `roots` and all that they reach with `in_kernel()` true. The work is in proportion to
/// that, not to the file.
///
/// Every definition becomes internal. What is not settled, or not `wanted`, is only declared.
/// Nothing that depends on the rest of the file is kept, so that a kernel in a header has the same
/// bytes wherever it is compiled.
///
/// At `-O1` clang forbids the unrolling of every loop. `restore_unrolling` takes that back.
Extracted extract(llvm::ArrayRef<llvm::GlobalValue*> roots,
                  llvm::function_ref<bool(const llvm::GlobalValue&)> wanted,
                  bool restore_unrolling);

} // namespace weft::detail::plugin
