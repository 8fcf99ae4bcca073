/// What the targets that use an LLVM back end share.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace weft::detail::compiler {

/// For this processor, NVPTX or AMDGPU. It fuses no floating-point operations of its own accord.
std::unique_ptr<llvm::TargetMachine> make_machine(llvm::StringRef triple, llvm::StringRef processor,
                                                  llvm::StringRef features);

std::string generate_code(llvm::TargetMachine& machine, llvm::Module& module,
                          llvm::CodeGenFileType kind);
/// Assembly with comments.
std::string generate_listing(llvm::TargetMachine& machine, llvm::Module& module);

} // namespace weft::detail::compiler
