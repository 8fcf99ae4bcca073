#pragma once

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace weft::detail::compiler {

/// A kernel's bitcode, read into a context of its own whose errors are kept rather than fatal.
class LoadedModule {
public:
  static constexpr struct FromUser {
  } from_user{};

  /// An empty one.
  LoadedModule();
  explicit LoadedModule(llvm::StringRef bitcode);
  /// Takes text too, and throws `Refusal` for what is not valid IR.
  LoadedModule(const std::string& ir, FromUser /*tag*/);

  llvm::Module& module() const { return *module_; }
  /// `contract::body_symbol`.
  llvm::Function& body() const;

  /// Makes the module the machine's, with no debug information and nothing visible from outside.
  void retarget(const llvm::TargetMachine& machine);

  std::string bitcode() const;
  /// Each throws if Weft has made a mistake, before or after a back end has met it.
  void verify() const;
  void check_diagnostics() const;

private:
  static void keep_errors(const llvm::DiagnosticInfo* diagnostic, void* loaded);

  std::string errors_;
  std::string excess_; ///< One of them that is the kernel's fault, and not Weft's.
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

} // namespace weft::detail::compiler
