/// The debug information of a record: function names, file names and lines. With `-g` it also has
/// folders, and the variables of the user's own functions.
#pragma once

#include "plugin/debug_types.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/Module.h>

namespace weft::detail::plugin {

/// Written afresh, so that without `-g` it is the same in any folder.
class LineTables {
public:
  explicit LineTables(llvm::Module& module);

  /// Rewrites the locations and debug records in `copy`, which still has those of `original`.
  void rewrite(llvm::Function& copy, const llvm::Function& original);

  void finish() { builder_.finalize(); }

private:
  llvm::DIFile* file_of(const llvm::DIScope& scope);
  llvm::DILocalScope* scope_for(const llvm::DILocalScope& original);
  llvm::DILocation* place_for(const llvm::DILocation& original);
  void rewrite_variables(llvm::Instruction& instruction);

  llvm::DIBuilder builder_;
  DebugTypes types_;

  // Of the function that is being rewritten.
  llvm::DISubprogram* function_ = nullptr;
  bool keeps_folders_ = false;
  bool keeps_variables_ = false;
  llvm::DenseMap<const llvm::DILocalScope*, llvm::DILocalScope*> blocks_;
  llvm::SmallPtrSet<const llvm::DILocalVariable*, 16> declared_;
};

} // namespace weft::detail::plugin
