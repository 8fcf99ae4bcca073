#include "compiler/intrinsics.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace weft::detail::compiler {

namespace {

enum class Kind : std::uint8_t {
  pure,   ///< Its result depends on its arguments, the launch and the item.
  unique, ///< It touches no memory of the kernel's, but must stay where it is.
  final,  ///< It never returns.
  exchange,
  barrier
};

std::optional<Kind> kind_of(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<Kind>>(name)
#define WEFT_INTRINSIC(name, symbol, kind) .Case(symbol, Kind::kind)
#include "compiler/intrinsics.def"
      .Default(std::nullopt);
}

void describe(llvm::Function& function) {
  const std::optional<Kind> kind = kind_of(function.getName());
  if (!kind) return;
  function.setDoesNotThrow();
  function.addFnAttr(llvm::Attribute::NoCallback);
  // Two branches' calls must not become one, whose arguments are no longer constants.
  if (kind != Kind::pure || !function.arg_empty()) function.addFnAttr(llvm::Attribute::NoMerge);
  if (kind == Kind::pure) {
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    function.setNoSync();
    function.setSpeculatable();
    return;
  }
  if (kind == Kind::final) {
    function.setDoesNotReturn();
    function.addFnAttr(llvm::Attribute::Cold);
    return;
  }
  function.setWillReturn();
  function.setConvergent();
  if (kind != Kind::barrier) function.setOnlyAccessesInaccessibleMemory();
}

} // namespace

llvm::StringRef callee_name(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  if (call == nullptr) return {};
  const auto* callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand());
  return callee != nullptr ? callee->getName() : llvm::StringRef();
}

std::vector<llvm::CallBase*> calls_of(llvm::Module& module, llvm::StringRef name) {
  std::vector<llvm::CallBase*> calls;
  if (llvm::Function* function = module.getFunction(name))
    for (llvm::Use& use : function->uses())
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser()); call && call->isCallee(&use))
        calls.push_back(call);
  return calls;
}

std::vector<llvm::CallBase*> calls_in(llvm::Function& function, llvm::StringRef name) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (callee_name(instruction) == name) calls.push_back(llvm::cast<llvm::CallBase>(&instruction));
  return calls;
}

bool is_weft_intrinsic(llvm::StringRef name) { return kind_of(name).has_value(); }

bool is_sync(const llvm::Instruction& instruction) {
  const std::optional<Kind> kind = kind_of(callee_name(instruction));
  return kind == Kind::exchange || kind == Kind::barrier;
}

void describe_intrinsics(llvm::Module& module) {
  for (llvm::Function& function : module) describe(function);
  // A struct's padding goes through shuffles.
  for (const llvm::StringRef name : {intrinsic::shuffle, intrinsic::row_shuffle}) {
    if (llvm::Function* shuffle = module.getFunction(name)) {
      shuffle->removeParamAttr(0, llvm::Attribute::NoUndef);
      shuffle->removeRetAttr(llvm::Attribute::NoUndef);
    }
    for (llvm::CallBase* call : calls_of(module, name)) call->dropUBImplyingAttrsAndMetadata();
  }
}

llvm::CallInst* call_intrinsic(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                               llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> parameters;
  for (const llvm::Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, llvm::FunctionType::get(result, parameters, false));
  describe(*llvm::cast<llvm::Function>(callee.getCallee()));
  return builder.CreateCall(callee, arguments);
}

void replace(llvm::Instruction& instruction, llvm::Value* value) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

void replace_calls(llvm::Module& module, llvm::StringRef name,
                   llvm::function_ref<llvm::Value*(llvm::IRBuilder<>&, llvm::CallBase&)> make) {
  for (llvm::CallBase* call : calls_of(module, name)) {
    llvm::IRBuilder<> builder(call);
    replace(*call, make(builder, *call));
  }
}

void drop_unreached_calls(llvm::Module& module, llvm::StringRef name) {
  for (llvm::CallBase* call : calls_of(module, name))
    replace(*call, call->use_empty() ? nullptr : llvm::PoisonValue::get(call->getType()));
}

std::uint64_t constant_argument(const llvm::CallBase& call, unsigned position) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(position))->getZExtValue();
}

} // namespace weft::detail::compiler
