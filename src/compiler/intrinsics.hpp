/// The calls that stand for device operations until a pass replaces them.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>

#include <vector>

namespace weft::detail::compiler {

namespace intrinsic {

#define WEFT_INTRINSIC(name, symbol, kind) inline constexpr llvm::StringLiteral name = symbol;
#include "compiler/intrinsics.def"

/// Starts the names of the device library's functions.
inline constexpr llvm::StringLiteral library_prefix = "weft.lib.";

} // namespace intrinsic

/// Empty for an indirect call, and for what is not a call.
llvm::StringRef callee_name(const llvm::Value& value);

/// Every call of the function `name`, in no particular order.
std::vector<llvm::CallBase*> calls_of(llvm::Module& module, llvm::StringRef name);
/// Those in one function, in its order.
std::vector<llvm::CallBase*> calls_in(llvm::Function& function, llvm::StringRef name);

bool is_weft_intrinsic(llvm::StringRef name);

/// Whether the items of a group or subgroup meet at this instruction.
bool is_sync(const llvm::Instruction& instruction);

/// Gives the declared intrinsics the attributes that say what LLVM may do with them.
void describe_intrinsics(llvm::Module& module);

/// Calls an intrinsic, declaring it if need be.
llvm::CallInst* call_intrinsic(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments = {});

/// Erases `instruction`. Its users get `value`, which may be null if there are none.
void replace(llvm::Instruction& instruction, llvm::Value* value);

/// Replaces each call of `name` with what `make` returns. The builder stands at the call.
void replace_calls(llvm::Module& module, llvm::StringRef name,
                   llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, llvm::CallBase&)> make);

/// Takes out calls that can never run.
void drop_unreached_calls(llvm::Module& module, llvm::StringRef name);

/// Argument `position`, which is known to be a constant.
std::uint64_t constant_argument(const llvm::CallBase& call, unsigned position);

} // namespace weft::detail::compiler
