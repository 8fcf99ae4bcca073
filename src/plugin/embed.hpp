/// Puts records and units into the host's module.
#pragma once

#include <llvm/IR/Module.h>

namespace weft::detail::plugin {

/// Returns the `KernelSite` of an encoded `Record`.
llvm::GlobalVariable* embed_record(llvm::Module& host, const std::string& record,
                                   llvm::ArrayRef<llvm::Constant*> addresses);

/// Adds an encoded `Code`, and the note by which the runtime finds it.
void embed_unit(llvm::Module& host, const std::string& unit,
                llvm::ArrayRef<llvm::Constant*> addresses);

} // namespace weft::detail::plugin
